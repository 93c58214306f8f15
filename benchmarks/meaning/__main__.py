"""Read fresh scans, born-digital PDFs and faxes of each kind, and count those that are right."""

from functools import partial
from pathlib import Path

from benchmarks.harness import make_parser, open_models, read_image
from benchmarks.meaning.faxes import FAX_KINDS, make_fax
from benchmarks.meaning.kinds import KINDS
from benchmarks.meaning.pages import find_faults, make_png, markdown_of
from benchmarks.meaning.pdf_kinds import PDF_KINDS, make_pdf
from benchmarks.meaning.typesetter import installed_typefaces, typefaces_in

MAKERS = {
    **{kind: partial(make_png, kind) for kind in KINDS},
    **{kind: partial(make_fax, kind) for kind in FAX_KINDS},
    **{f"pdf_{kind}": partial(make_pdf, kind) for kind in PDF_KINDS},
}


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--kinds", nargs="+", choices=MAKERS, default=list(MAKERS))
    parser.add_argument("--pages", type=int, default=20, help="of each kind")
    parser.add_argument("--seed", type=int, default=0, help="of the first page")
    parser.add_argument("--fonts", type=Path, help="a folder of NAME-{Regular,Bold,Italic}.ttf")
    parser.add_argument("--sizes", type=int, nargs="+", default=[24, 28, 32, 40], help="in pixels")
    parser.add_argument("--keep", type=Path, help="a folder for the pages that come out wrong")
    arguments = parser.parse_args()
    models = open_models(arguments)
    typefaces = typefaces_in(arguments.fonts) if arguments.fonts else installed_typefaces()
    for kind in arguments.kinds:
        wrong = silent = 0
        for seed in range(arguments.seed, arguments.seed + arguments.pages):
            data, expected = MAKERS[kind](seed, typefaces, arguments.sizes)
            page = read_image(models, data)
            if faults := find_faults(page, expected):
                wrong, silent = wrong + 1, silent + (not page.review)
                if arguments.keep:
                    (arguments.keep / f"{kind}-{seed}").write_bytes(data)
                    print(f"  {kind} {seed} {page.review}: {faults[0]}\n    {markdown_of(page)}")
        right = arguments.pages - wrong
        print(f"{kind}: {right} of {arguments.pages}; {silent} wrong and unflagged", flush=True)


if __name__ == "__main__":
    main()
