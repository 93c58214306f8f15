"""The self-test's pages and their truth."""

from pathlib import Path

import msgspec
import numpy as np
from PIL import Image

from appliance.text.table_markup import rows_of
from backends.bundle import SelfTestPage
from export.bundle_layout import SAMPLES_NAME
from export.synthetic import Kind, generate

# Name to the generator's kind and seed, and the clockwise turn that makes the page upright.
PAGES: dict[str, tuple[Kind, int, int]] = {
    "text": ("contract", 0, 0),
    "turned": ("contract", 1, 90),
    "table": ("table_page", 0, 0),
    "formula": ("formula_page", 0, 0),
}


def write_samples(folder: Path) -> None:
    samples = {}
    for name, (kind, seed, rotation) in PAGES.items():
        page = generate(kind, seed)
        turned = np.rot90(page.pixels, rotation // 90)
        Image.fromarray(turned).convert("L").save(folder / f"{name}.png")
        samples[name] = SelfTestPage(
            file=f"{name}.png",
            rotation=rotation,
            text="\n".join(b.text for b in page.blocks if b.text and b.type != "formula"),
            tables=[
                [[cell.text for cell in row] for row in rows_of(block.cells)]
                for block in page.blocks
                if block.cells
            ],
            formulas=[block.latex for block in page.blocks if block.latex],
        )
    (folder / SAMPLES_NAME).write_bytes(msgspec.json.encode(samples))
