"""Read fresh pages of each kind, and count those that come out right."""

import argparse
import tempfile
from pathlib import Path

from PIL import Image

from appliance.options import Options
from appliance.pipeline import read_page
from benchmarks.corpus import open_models
from benchmarks.meaning.kinds import KINDS
from benchmarks.meaning.pages import find_faults, make_page, markdown_of
from benchmarks.meaning.typesetter import installed_typefaces, typefaces_in


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--pages", type=int, default=20, help="of each kind")
    parser.add_argument("--seed", type=int, default=0, help="of the first page")
    parser.add_argument("--fonts", type=Path, help="a folder of NAME-{Regular,Bold,Italic}.ttf")
    parser.add_argument("--sizes", type=int, nargs="+", default=[24, 28, 32, 40], help="in pixels")
    parser.add_argument("--keep", type=Path, help="a folder for the pages that come out wrong")
    parser.add_argument("--bundle", type=Path, default=Path("build/test-bundle"))
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    models = open_models(arguments)
    typefaces = typefaces_in(arguments.fonts) if arguments.fonts else installed_typefaces()
    for kind in arguments.kinds:
        right = 0
        for seed in range(arguments.seed, arguments.seed + arguments.pages):
            pixels, expected = make_page(kind, seed, typefaces, arguments.sizes)
            with tempfile.NamedTemporaryFile() as file:
                Image.fromarray(pixels).save(file.name, "PPM")
                page = read_page(models, Path(file.name), 0, Options(formulas="off"))
            faults = find_faults(page, expected)
            right += not faults
            if faults and arguments.keep:
                Image.fromarray(pixels).save(arguments.keep / f"{kind}-{seed}.png")
                print(f"  {kind} {seed}: {faults[0]}\n    {markdown_of(page)}")
        print(f"{kind}: {right} of {arguments.pages}", flush=True)


if __name__ == "__main__":
    main()
