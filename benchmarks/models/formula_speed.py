"""What each of a page's twelve display formulas adds to its time with `--formulas off`."""

import tempfile
import time
from pathlib import Path
from random import Random

from PIL import Image

from appliance.intake.files import load_page
from appliance.models.loader import Models
from appliance.options import Options
from appliance.pipeline import read_page
from appliance.pixels import to_grey
from benchmarks.harness import make_parser, open_models
from export.synthetic.canvas import A4, Canvas
from export.synthetic.flow import Flow
from export.synthetic.fonts import SERIF, Font
from export.synthetic.formulas import place_formula, random_latex, typeset
from export.synthetic.sample import DPI

FORMULAS = 12
FONT = Font(SERIF[0], 11)
LEAD_IN = "When the terms on both sides have been gathered and the constants put in, we find that"
MARGIN, TALLEST = 50, 34  # points; twelve of that height fill the page


def generate_formulas(count: int) -> list[Image.Image]:
    random = Random(0)
    return [typeset(random_latex(random), "cm", FONT.size, DPI) for _ in range(count)]


def load_coverage(path: Path) -> Image.Image:
    return Image.fromarray(255 - to_grey(load_page(path, 0, None).pixels))


def write_page(formulas: list[Image.Image], path: Path) -> None:
    canvas = Canvas(A4, DPI)
    flow = Flow(canvas, MARGIN, MARGIN, 1, 1.2, justified=False)
    for mask in formulas:
        mask.thumbnail((flow.width * canvas.scale, TALLEST * canvas.scale))
        flow.paragraph(LEAD_IN, FONT)
        place_formula(canvas, "", mask, canvas.width / 2, flow.y)
        flow.y += mask.height / canvas.scale + 7
    Image.fromarray(canvas.pixels()).save(path)


def time_page(models: Models, path: Path, options: Options) -> tuple[float, int]:
    """Seconds, and the number of formulas found."""
    start = time.perf_counter()
    page = read_page(models, path, 0, options)
    return time.perf_counter() - start, sum(block.type == "formula" for block in page.blocks)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("crops", type=Path, nargs="*", help="black on white; else 24 are generated")
    arguments = parser.parse_args()
    models = open_models(arguments)
    formulas = list(map(load_coverage, arguments.crops)) or generate_formulas(2 * FORMULAS)
    print(f"{models.backend.device}\n\n| formulas found | off, s | on, s | more for each, s |")
    print("|---" * 4 + "|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "page.png")
        write_page(generate_formulas(2), path)
        time_page(models, path, Options())  # loads the models
        for first in range(0, len(formulas), FORMULAS):
            write_page(formulas[first : first + FORMULAS], path)
            off = min(time_page(models, path, Options(formulas="off"))[0] for _ in range(2))
            on, found = time_page(models, path, Options())
            print(f"| {found} | {off:.2f} | {on:.2f} | {(on - off) / max(1, found):.2f} |")


if __name__ == "__main__":
    main()
