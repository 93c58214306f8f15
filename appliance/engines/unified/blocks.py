"""One answer of the unified model to blocks, each with the reasons to doubt it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from appliance.document import BBox, Block, BlockType, Checkbox, Line, Reason
from appliance.engines.unified.ink import falls_short, lacks_ink, letters_of
from appliance.engines.unified.table import (
    drop_phantom_columns,
    drops_row,
    fills_blank_cell,
    is_regular,
    table_cells,
)
from appliance.geometry.boxes import (
    Boxes,
    centred_in,
    height_of,
    rounded,
    share_inside,
    width_of,
    window,
)
from appliance.imaging.ink import Ink
from appliance.models.formula.reader import InkedFormula
from appliance.models.generation.vocabulary import DecodedText
from appliance.models.unified.doctags import CHECKBOX_TAGS, GRID, Element, TaggedText, parse_doctags
from appliance.pixels import Pixels
from appliance.text.comparison import strip_marks
from appliance.text.doubt import flag_block
from appliance.text.latex import split_number
from appliance.text.numbers import AMOUNT
from appliance.text.script import chinese_share
from appliance.text.table_markup import table_html, table_text

TYPES: dict[str, BlockType] = {
    "title": "heading",
    "list_item": "list_item",
    "otsl": "table",
    "formula": "formula",
    "picture": "figure",
    "chart": "figure",
    "caption": "caption",
    "page_header": "header",
    "page_footer": "footer",
    "footnote": "footnote",
    "code": "code",
}
SECTION = "section_header_level_"
SAME_PLACE = 0.8  # of a box's area; neighbours overlap by far less
SHORTEST_LINE = 5  # letters and digits; two readings of one text may differ by fewer
SURE_AMOUNT = 0.98  # by the reader, for the model's other reading to be doubted
SURE_TEXT = 0.9  # mean probability; cleanly read print is above 0.97
SURE_DIGIT = 0.6  # below this, another reading of the number was nearly as likely


def blocks_of(reading: DecodedText, view: BBox, pixels: Pixels, ink: Ink) -> list[Block]:
    """`view` is the part of the page that the model was shown."""
    elements = parse_doctags(reading.text, reading.sureness)
    letters = letters_of(ink)
    blocks: list[Block] = []
    said: set[str] = set()
    for element in elements:
        box = _place_element(element, view)
        inside = letters[centred_in(letters, box)]
        finished = element.closed or reading.stop == "end"
        block = _block(element, box, inside, pixels, finished)
        if not finished:
            block.review.append("generation_cut_short")
        if block.text and any(_restates(block, earlier) for earlier in blocks):
            continue
        repeated = block.text in said
        said.add(block.text)
        printed = re.sub(r"\\[a-zA-Z]+", "", block.text)  # without LaTeX's commands
        if not element.box or lacks_ink(printed, box, ink):
            # Were the text real and only its box wrong, its ink is still there to be read.
            if repeated or block.confidence < SURE_TEXT:
                continue
            block.review.append("low_confidence")
        if block.text or block.cells or (element.box and block.type == "figure"):
            block.review = list(dict.fromkeys(block.review))
            blocks.append(block)
    return blocks


def check_against_lines(block: Block, lines: Sequence[Line]) -> Block:
    """The model may skip one of many similar lines, or change a number. Ink shows neither."""
    if block.type in ("figure", "formula") or not block.text:
        return block
    own = [line for line in lines if share_inside(line.bbox, block.bbox) > SAME_PLACE]
    numbers = (word for line in own for word in line.words if AMOUNT.search(word.text))
    if any(
        x.confidence > SURE_AMOUNT and strip_marks(x.text) not in strip_marks(block.text)
        for x in numbers
    ):
        block = flag_block(block, "doubtful_number")
    said, seen = strip_marks(block.text), [strip_marks(line.text) for line in own]
    lacking = sum(map(len, seen)) - len(said)
    lost = [text for text, count in Counter(seen).items() if said.count(text) < count]
    if not any(SHORTEST_LINE <= len(text) < 1.3 * lacking for text in lost):
        return block
    return flag_block(block, "irregular_table" if block.cells else "unread_ink")


def _restates(block: Block, earlier: Block) -> bool:
    return share_inside(block.bbox, earlier.bbox) > SAME_PLACE and block.text in earlier.text


def _place_element(element: Element, view: BBox) -> BBox:
    """An element without a box gets an empty one, so that it covers no ink."""
    scale = np.array([width_of(view), height_of(view)] * 2) / GRID
    return rounded(np.array(element.box or (0, 0, 0, 0)) * scale + view[:2] * 2)


def _block(element: Element, box: BBox, letters: Boxes, pixels: Pixels, finished: bool) -> Block:
    contents = [element.content, *(content for row in element.rows for _, content in row)]
    whole = TaggedText(
        "".join(content.characters for content in contents),
        [probability for content in contents for probability in content.sureness],
    )
    block = Block(TYPES.get(element.tag, "text"), box, whole.text, round(whole.confidence, 3))
    block.review = list(_doubts(whole))
    if element.tag == "title":
        block.level = 1
    elif element.tag.startswith(SECTION):
        block.type, block.level = "heading", min(6, 1 + int(element.tag.removeprefix(SECTION)))
    elif element.tag in CHECKBOX_TAGS:
        block.checkboxes = [Checkbox(box, element.tag == "checkbox_selected", block.text)]
    if block.type == "formula":
        return _fill_formula(block, pixels, finished)
    if block.type == "table":
        rows = drop_phantom_columns(element.rows)
        block.cells = table_cells(rows, box, letters)
        block.text, block.html = table_text(block.cells), table_html(block.cells)
        fits = is_regular(rows, letters) and not fills_blank_cell(block.cells, letters)
        if not fits or drops_row(block.cells, letters) or falls_short(block.text, letters):
            block.review.append("irregular_table")
    elif block.type != "figure" and falls_short(block.text, letters):
        block.review.append("unread_ink")
    return block


def _fill_formula(block: Block, pixels: Pixels, finished: bool) -> Block:
    text, number = split_number(block.text)
    block = replace(block, text=text, equation_number=number)
    if inked := InkedFormula.find(pixels[window(block.bbox)]):
        checked = inked.check(text, block.confidence, finished)
        return checked.fill(replace(block, text=checked.latex))
    return flag_block(block, "invalid_latex")


def _doubts(content: TaggedText) -> Iterator[Reason]:
    if content.confidence < SURE_TEXT:
        yield "low_confidence"
    if content.weakest_digit < SURE_DIGIT:
        yield "doubtful_number"
    if chinese_share(content.characters):
        yield "unverified_chinese"
