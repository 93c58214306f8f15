"""Filled-in forms, scanned afresh, read with and without their enrolled blanks."""

import tempfile
import time
from collections import Counter
from itertools import product
from pathlib import Path

import cv2
from PIL import Image

from appliance import pipeline
from appliance.document import BBox, Page
from appliance.geometry.boxes import grown, share_inside
from appliance.models.loader import Models
from appliance.templates.cache import TemplateCache
from appliance.templates.enrolment import template_of
from appliance.templates.store import TemplateStore
from benchmarks.harness import NO_FORMULAS, make_parser, open_models, squeeze
from export.synthetic import Language, Sample, degrade
from export.synthetic.pages.form import form

SCANNER = ["skew", "noise", "jpeg"]
FORMS: list[tuple[int, Language]] = [(1, "en"), (2, "en"), (3, "zh"), (4, "zh")]
SLACK = 8  # pixels round an entry's true box


def pair_values(page: Page, sample: Sample) -> list[tuple[str, str]]:
    """What each entry and checkbox truly holds, and what the page has in its place."""
    words = [word for block in page.blocks for line in block.lines for word in line.words]
    boxes = [box for block in page.blocks for box in block.checkboxes]

    def is_at(box: BBox, truth: BBox) -> bool:
        return share_inside(box, grown(truth, SLACK)) > 0.5

    entries = [block.lines[1] for block in sample.blocks if len(block.lines) == 2]
    typed = [
        (squeeze(entry.text), squeeze("".join(w.text for w in words if is_at(w.bbox, entry.bbox))))
        for entry in entries
        if entry.text in sample.fields.values()
    ]
    ticks = [
        (str(truth.checked), "".join(str(b.checked) for b in boxes if is_at(b.bbox, truth.bbox)))
        for block in sample.blocks
        for truth in block.checkboxes
    ]
    return typed + ticks


def compare(models: Models, cache: TemplateCache, sample: Sample, path: Path) -> Counter[str]:
    Image.fromarray(sample.pixels).save(path)
    tally, values, kinds = Counter(pages=1), [], []
    for way, templates in ("ordinary", None), ("cached", cache):
        start = time.process_time()
        page = pipeline.read_page(models, path, 0, NO_FORMULAS, templates)
        tally[f"{way} ms"] = round(1000 * (time.process_time() - start))
        values.append(pair_values(page, sample))
        kinds.append([block.type for block in page.blocks])
        tally[f"{way} right"] = sum(truth == found for truth, found in values[-1])
    tally.update(recognised=bool(page.template), values=len(values[0]))
    tally["same kinds of block"] += kinds[0] == kinds[1]
    for (truth, ordinary), (_, cached) in zip(*values, strict=True):
        tally["equal"] += ordinary == cached
        if ordinary != cached:
            print(f"  {truth}: ordinary {ordinary!r}, cached {cached!r}")
    return tally


def main() -> None:
    parser = make_parser(__doc__, threads=1)
    parser.add_argument("--copies", type=int, default=5, help="of each form")
    parser.add_argument("--seed", type=int, default=0, help="of the entries and the scanner")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    models = open_models(arguments)
    total = Counter[str]()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for seed, language in FORMS:
            blank = degrade(form(seed, language), 0.2, seed, SCANNER)
            TemplateStore(folder).add(f"form{seed}", template_of(models, blank.pixels))
        cache = TemplateCache(folder)
        for copy, (seed, language) in product(range(arguments.copies + 1), FORMS):
            filling = arguments.seed + copy
            sample = degrade(
                form(seed, language, filling=filling), 0.5, 10 * filling + seed, SCANNER
            )
            tally = compare(models, cache, sample, folder / "copy.ppm")
            total.update(tally if copy else {})  # the first round only warms up
    print(dict(total))
    print(f"time with the cache: {total['cached ms'] / total['ordinary ms']:.0%}")


if __name__ == "__main__":
    main()
