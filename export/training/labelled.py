"""A folder of a site's own scans, each with its label beside it."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import msgspec

from appliance.document import SCHEMA_VERSION, Block, Document, Page
from appliance.intake.files import count_pages, load_page
from appliance.models.formula.reader import InkedFormula
from appliance.text import latex
from backends.bundle import describe_file
from backends.errors import PageboxError
from export.cache import digest_of
from export.gate.labelled_pages import LabelledPage, label_crop, load_upright
from export.site_files import list_visible_files
from export.training.errors import LabelError
from export.training.examples import Example, Reads, cut_out

LABEL_SUFFIXES = {".tex", ".json"}
PROBLEMS_SHOWN = 10
UNTURNED = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]


def read_labelled_examples(folder: Path, reads: Reads) -> list[Example]:
    """Check every file and give its examples, so that none stops the training hours later."""
    files = list_visible_files(folder)
    unused = {path for path in files if path.suffix in LABEL_SUFFIXES}
    examples: list[Example] = []
    problems: list[str] = []
    for scan in (path for path in files if path.suffix not in LABEL_SUFFIXES):
        name = str(scan.relative_to(folder))
        labels = [scan.with_suffix(".tex"), scan.with_name(f"{scan.name}.json")]
        unused -= set(labels)
        try:
            match [label.exists() for label in labels]:
                case [True, False]:
                    examples.append(_read_formula(name, scan, labels[0]))
                case [False, True]:
                    examples += _read_document(name, scan, labels[1], reads)
                case _:
                    raise LabelError(f"it needs one label, {labels[0].name} or {labels[1].name}")
        except (PageboxError, OSError) as error:
            problems.append(f"{name}: {error}")
    problems += [f"{label.relative_to(folder)}: it has no scan" for label in sorted(unused)]
    if problems:
        more = len(problems) - PROBLEMS_SHOWN
        shown = problems[:PROBLEMS_SHOWN] + [f"and {more} more"] * (more > 0)
        raise LabelError("\n  ".join([f"{folder} cannot be trained on:", *shown]))
    if not examples:
        raise LabelError(f"{folder} holds no labelled {' or '.join(reads) if reads else 'scan'}")
    return examples


def hash_folder(folder: Path) -> str:
    return digest_of(
        {str(f.relative_to(folder)): describe_file(f) for f in list_visible_files(folder)}
    )


def _read_formula(name: str, scan: Path, label: Path) -> Example:
    try:
        text = label.read_text("utf-8-sig").strip()
    except UnicodeDecodeError as error:
        raise LabelError(f"{label.name} is not UTF-8") from error
    if count_pages(scan, None) > 1:
        raise LabelError(f"it has several pages, and {label.name} can label only one")
    block = Block("formula", (0, 0, 0, 0), text, 1.0, latex=text)
    example = Example(name, partial(_load_crop, scan, block), text)
    _check_formula(example.load())
    return example


def _read_document(name: str, scan: Path, label: Path, reads: Reads) -> Iterator[Example]:
    try:
        document = msgspec.json.decode(label.read_bytes(), type=Document)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise LabelError(f"{label.name} is no result of `pagebox parse`: {error}") from error
    if document.schema != SCHEMA_VERSION:
        raise LabelError(f"{label.name} has schema {document.schema}, not {SCHEMA_VERSION}")
    for page in (page for page in document.pages if page.blocks):
        page.transform = page.transform or UNTURNED
        page.upright_size = page.upright_size or (page.width, page.height)
        labelled = _check_page(scan, page)
        place = f"{name} page {page.index}"
        if reads is None:
            yield Example(place, partial(load_upright, page, scan))
            continue
        for number, block in enumerate(labelled.blocks):
            if block.type in reads and (block.text or block.latex or block.cells):
                load = partial(_load_block, scan, page, number)
                yield Example(f"{place} block {number}", load, block.latex)


def _check_page(scan: Path, page: Page) -> LabelledPage:
    size = load_page(scan, page.index, None).size
    if size != (page.width, page.height):
        raise LabelError(
            f"page {page.index} is {size[0]}x{size[1]}, "
            f"but its label is for {page.width}x{page.height}"
        )
    labelled = load_upright(page, scan)
    height, width = labelled.pixels.shape[:2]
    for number, block in enumerate(labelled.blocks):
        x0, y0, x1, y1 = block.bbox
        if not (0 <= x0 < x1 <= width and 0 <= y0 < y1 <= height):
            raise LabelError(f"block {number} of page {page.index} has no box on the page")
        if block.type == "formula":
            _check_formula(cut_out(labelled, block))
    return labelled


def _check_formula(crop: LabelledPage) -> None:
    text = crop.blocks[0].latex or ""
    if not latex.is_valid(text):
        raise LabelError(
            f"`{text[:60]}` is not LaTeX that the box accepts: it must close what it opens, "
            "use known commands and have no $ signs"
        )
    if not InkedFormula.find(crop.pixels):
        raise LabelError(f"there is no ink where `{text[:60]}` should be")


def _load_crop(scan: Path, block: Block) -> LabelledPage:
    return label_crop(load_page(scan, 0, None).pixels, block)


def _load_block(scan: Path, page: Page, number: int) -> LabelledPage:
    labelled = load_upright(page, scan)
    return cut_out(labelled, labelled.blocks[number])
