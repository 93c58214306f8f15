"""Real pages to learn from: tagged PDFs, and folders whose truth.jsonl has each page's blocks."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random

import msgspec
import numpy as np

from appliance.document import Line
from appliance.geometry.boxes import boxes_of
from appliance.imaging.ruling_lines import find_ruling_lines
from appliance.intake import files
from appliance.intake.scan import TaggedLine
from appliance.layout.figures import find_drawings
from appliance.layout.phrases import Phrases
from appliance.layout.segmentation import KINDS
from appliance.layout.sketch import PageSketch, sketch_page
from appliance.layout.tagged import find_owners
from appliance.layout.text_shape import LIST_MARKER, SENTENCE_END
from appliance.ocr.missed_text import drawn_ink
from appliance.pixels import Pixels
from appliance.preprocess.page_image import PageImage
from appliance.text.rows import line_height
from export.training.errors import LabelError
from export.training.layout.examples import UNKNOWN, LabelledSketch
from export.training.scorers.folders import FolderReader, LabelledFile

PAGES_OF_A_FILE = 14  # more would teach one file's style
LEAST_TAGGED = 0.7  # of a page's lines
WIDEST_LEADING = 0.7  # line heights
BRIEF_CHARACTERS = 120  # a shorter text with no full stop may be a heading, whatever its tag
MARGIN = 0.12  # of the page's height. Untagged text there is a running head or foot.
# DP-Bench's labels. A block type of our own stands for itself.
_LABELS: dict[str, tuple[str, ...]] = {
    "paragraph": ("text", "list_item", "code"),
    "heading1": ("heading",),
    "list": ("list_item", "text"),
    "index": ("text", "list_item"),
    "chart": ("figure",),
    "equation": ("formula",),
    **{kind: (kind,) for kind in KINDS},
}
_OF_SEVERAL_BLOCKS = ("list", "index")


class LabelledBlock(msgspec.Struct):
    label: str
    bbox: tuple[float, float, float, float]  # in shares of the page


class LabelledLayout(LabelledFile):
    blocks: list[LabelledBlock]  # of the file's first page


def read_labelled(reader: FolderReader, folder: Path) -> Iterator[LabelledSketch]:
    for record, (page, *_) in reader.read(folder, LabelledLayout):
        if strange := {block.label.lower() for block in record.blocks} - _LABELS.keys():
            raise LabelError(
                f"{record.file} has the label {min(strange)!r}; the labels are {', '.join(_LABELS)}"
            )
        lines = [line for block in page.blocks for line in block.lines]
        if page.rotation or not lines or not record.blocks:
            continue
        sketch = _sketch(files.load_page(folder / record.file, 0, None).pixels, lines)
        owners = find_owners(
            sketch.boxes, np.array([b.bbox for b in record.blocks]) * (sketch.size * 2)
        )
        labels = ["" if n == UNKNOWN else record.blocks[n].label.lower() for n in owners]
        kinds = np.array(
            [[kind in _LABELS.get(label, KINDS) for kind in KINDS] for label in labels]
        )
        yield LabelledSketch(
            sketch, kinds, np.where(np.isin(labels, _OF_SEVERAL_BLOCKS), UNKNOWN, owners)
        )


def read_tagged(folder: Path) -> Iterator[LabelledSketch]:
    for path in sorted(folder.glob("*.pdf")):
        count = files.count_pages(path, None)
        for index in sorted(Random(path.name).sample(range(count), min(count, PAGES_OF_A_FILE))):
            scan = files.load_page(path, index, None)
            if scan.tags and scan.embedded_lines and not scan.embedded_turn:
                sketch = _sketch(scan.pixels, scan.embedded_lines)
                owners = find_owners(sketch.boxes, boxes_of(scan.tags))
                if (owners != UNKNOWN).mean() > LEAST_TAGGED:
                    tags = [None if n == UNKNOWN else scan.tags[n] for n in owners]
                    yield _label_by_tags(sketch, tags)


def cut_out_tables(page: LabelledSketch) -> Iterator[LabelledSketch]:
    """Tags give a table's rows and cells, but not its columns or spans."""
    if page.places is None:
        return
    sketch = page.sketch
    for block in np.unique(page.blocks[page.places[:, 2] > 0]):
        own = page.blocks == block
        texts = [text for text, inside in zip(sketch.texts, own, strict=True) if inside]
        table = replace(sketch, texts=texts, boxes=sketch.boxes[own], looks=sketch.looks[own])
        yield LabelledSketch(table, page.kinds[own], page.blocks[own], page.places[own])


def _sketch(pixels: Pixels, lines: list[Line]) -> PageSketch:
    image, height = PageImage.of(pixels), line_height(lines)
    rulings = find_ruling_lines(image.ink, height)
    drawings = find_drawings(image, drawn_ink(image, lines, rulings, []), height)
    return sketch_page(image, Phrases(image, lines, rulings).lines, rulings, drawings)


def _label_by_tags(sketch: PageSketch, tags: list[TaggedLine | None]) -> LabelledSketch:
    """Authors tag much as plain paragraphs, so that tag rules out only what a text cannot be."""
    texts: dict[int, list[str]] = {}
    for tag, text in zip(tags, sketch.texts, strict=True):
        texts.setdefault(tag.block if tag else UNKNOWN, []).append(text)

    def allow(tag: TaggedLine | None, level: float) -> tuple[str, ...]:
        edge: tuple[str, ...] = ("header",) * (level < MARGIN) + ("footer",) * (level > 1 - MARGIN)
        if not tag:
            return edge or KINDS
        own = texts[tag.block]
        brief = sum(map(len, own)) < BRIEF_CHARACTERS and not own[-1].endswith(".")
        if tag.kind == "text":
            listed = ("list_item",) * bool(LIST_MARKER.match(own[0]))
            return (
                "text",
                "caption",
                "footnote",
                "code",
                *listed,
                *("heading", "figure", *edge) * brief,
            )
        if tag.kind == "heading" and not brief and SENTENCE_END.search(own[-1]):
            return KINDS
        return (tag.kind, *("heading",) * (brief and tag.kind == "list_item"))

    levels = (sketch.boxes[:, 1] / sketch.size[1]).tolist()
    kinds = np.array([[kind in own for kind in KINDS] for own in map(allow, tags, levels)])
    blocks = np.array([tag.block if tag else UNKNOWN for tag in tags])
    for block in {tag.block for tag in tags if tag and tag.kind != "table"}:
        # One tag may hold several paragraphs, or a list that was typed by hand.
        boxes = sketch.boxes[blocks == block]
        gaps = (boxes[1:, 1] - boxes[:-1, 3]) / (boxes[1:, 3] - boxes[1:, 1]).clip(1)
        if (gaps > WIDEST_LEADING).any() or any(map(LIST_MARKER.match, texts[block][1:])):
            blocks[blocks == block] = UNKNOWN
    places = [
        (tag.row, tag.cell, tag.row + 1, tag.cell + 1, 0)
        if tag and tag.kind == "table"
        else (0,) * 5
        for tag in tags
    ]
    return LabelledSketch(sketch, kinds, blocks, np.array(places))
