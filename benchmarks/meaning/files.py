"""Read fresh born-digital PDFs and faxes of each kind, and count those that come out right."""

import argparse
import io
import tempfile
from collections.abc import Sequence
from pathlib import Path
from random import Random

from PIL import Image

from appliance.options import Options
from appliance.pipeline import read_page
from benchmarks.corpus import open_models
from benchmarks.meaning.kinds import Expected
from benchmarks.meaning.pages import find_faults, markdown_of
from benchmarks.meaning.pdf_kinds import PDF_KINDS, make_pdf
from benchmarks.meaning.typesetter import Typeface, Typesetter, installed_typefaces, typefaces_in

FAX_KINDS = ("fine_fax", "standard_fax", "flipped_bit")
_STRIP_OFFSETS, _STRIP_LENGTHS = 273, 279


def make_fax(
    kind: str, seed: int, typefaces: Sequence[Typeface], sizes: Sequence[int]
) -> tuple[bytes, Expected]:
    """One seed gives the same page at 204 x 196 dpi and at the standard 204 x 98."""
    random = Random(seed)
    page = Typesetter(random, typefaces[seed % len(typefaces)], random.choice(sizes))
    lines = [f"{page.words(3)} {page.amount()}" for _ in range(6)]
    for text in lines:
        page.line(text)
    rows = 2 if kind == "standard_fax" else 1
    image = Image.fromarray(page.scan()).reduce((1, rows)).convert("1", dither=Image.Dither.NONE)
    file = io.BytesIO()
    image.save(file, "TIFF", compression="group4", dpi=(204, 196 // rows), strip_size=1 << 20)
    data = bytearray(file.getvalue())
    if kind == "flipped_bit":
        tags = Image.open(file).getexif()
        data[tags[_STRIP_OFFSETS] + random.randrange(tags[_STRIP_LENGTHS])] ^= 1 << seed % 8
    return bytes(data), Expected(lines, or_flagged=kind == "flipped_bit")


def main() -> None:
    kinds = [*PDF_KINDS, *FAX_KINDS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", choices=kinds, default=kinds)
    parser.add_argument("--pages", type=int, default=20, help="of each kind")
    parser.add_argument("--seed", type=int, default=0, help="of the first page")
    parser.add_argument("--fonts", type=Path, help="a folder of NAME-{Regular,Bold,Italic}.ttf")
    parser.add_argument("--sizes", type=int, nargs="+", default=[24, 28, 32, 40], help="in pixels")
    parser.add_argument("--keep", type=Path, help="a folder for the files that come out wrong")
    parser.add_argument("--bundle", type=Path, default=Path("build/test-bundle"))
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    models = open_models(arguments)
    typefaces = typefaces_in(arguments.fonts) if arguments.fonts else installed_typefaces()
    for kind in arguments.kinds:
        right, make = 0, make_fax if kind in FAX_KINDS else make_pdf
        for seed in range(arguments.seed, arguments.seed + arguments.pages):
            data, expected = make(kind, seed, typefaces, arguments.sizes)
            with tempfile.NamedTemporaryFile() as file:
                Path(file.name).write_bytes(data)
                page = read_page(models, Path(file.name), 0, Options(formulas="off"))
            excused = expected.or_flagged and "incomplete_file" in page.review
            faults = [] if excused else find_faults(page, expected)
            right += not faults
            if faults and arguments.keep:
                (arguments.keep / f"{kind}-{seed}").write_bytes(data)
                print(f"  {kind} {seed}: {faults[0]}\n    {markdown_of(page)}")
        print(f"{kind}: {right} of {arguments.pages}", flush=True)


if __name__ == "__main__":
    main()
