"""UniRec's reading of doubtful text and of tables, held against the line reader's."""

from collections.abc import Callable
from itertools import islice

from msgspec.structs import replace

from appliance.document import Block, Reason, Word
from appliance.engines.agreement import (
    Said,
    are_alike,
    is_unsure,
    reconcile,
    words_of,
)
from appliance.engines.unified.table import table_cells
from appliance.geometry.boxes import boxes_of, grown, window
from appliance.layout.blocks import text_block
from appliance.layout.region import Region
from appliance.models.formula.crop_model import CropModel
from appliance.models.formula.html_table import parse_html_table
from appliance.models.unified.doctags import TaggedText
from appliance.options import UniRec
from appliance.preprocess.page_image import PageImage
from appliance.text.doubt import Doubt, doubts_of, flag_block, words_in
from appliance.text.numbers import has_digit
from appliance.text.rows import line_height
from appliance.text.script import WORD, spellings_in
from appliance.text.table_markup import set_cells

PROSE = ("heading", "text", "list_item", "caption", "header", "footer", "footnote")
DISPUTED = 0.5  # the confidence of a cell where one of two readings is wrong
MARGIN = 0.3  # in line heights
# A budget that no true reading exceeds: byte-level tokens spell a Chinese character in three.
TOKENS_FOR_A_CHARACTER, TOKENS_FOR_A_CELL, SPARE_TOKENS = 3, 20, 32


def read_again(
    load_model: Callable[[], CropModel], image: PageImage, blocks: list[Block], which: UniRec
) -> list[Block]:
    """The blocks, amended. A reading that fails changes nothing."""
    chosen = {place: block for place, block in enumerate(blocks) if _is_wanted(block, which)}
    if not chosen or image.orientation.vertical:  # its frame shows columns lying on their side
        return blocks
    boxes = (grown(block.bbox, MARGIN * line_height(block.lines)) for block in chosen.values())
    crops = [image.pixels[window(box)] for box in boxes]
    readings = load_model().read(crops, list(map(_budget, chosen.values())))
    spellings = spellings_in(line.text for block in blocks for line in block.lines)
    blocks = blocks.copy()
    for (place, block), reading in zip(chosen.items(), readings, strict=True):
        answer = TaggedText(reading.text, reading.sureness.tolist())
        if reading.stop == "end" and block.type == "table":
            blocks[place] = _amend_table(block, answer)
        elif reading.stop == "end":
            blocks[place] = _amend_text(block, words_of(answer), spellings)
    return blocks


def _is_wanted(block: Block, which: UniRec) -> bool:
    if block.type == "table":
        return which in ("tables", "all") and bool(block.lines)
    asked = which in ("text", "all") and block.type in PROSE
    return asked and any(map(is_unsure, words_in(block)))


def _budget(block: Block) -> int:
    cells = TOKENS_FOR_A_CELL * len(block.cells)
    return SPARE_TOKENS + TOKENS_FOR_A_CHARACTER * len(block.text) + cells


def _amend_text(block: Block, second: list[Said], spellings: frozenset[str]) -> Block:
    if not are_alike(block.lines, second):
        return block
    lines, _ = reconcile(block.lines, second)
    read = text_block(Region(block.type, lines, block.bbox), spellings)
    return replace(block, text=read.text, confidence=read.confidence, lines=read.lines)


def _amend_table(block: Block, answer: TaggedText) -> Block:
    """The grid becomes UniRec's, and its words are those that the two readings settle on."""
    grid = parse_html_table(answer)
    contents = [content for row in grid for _, content in row]
    said = [words_of(content) for content in contents]
    second = [word for words in said for word in words]
    if len(set(map(len, grid))) != 1 or not are_alike(block.lines, second):
        return block
    lines, partners = reconcile(block.lines, second)
    block, in_turn = replace(block, lines=lines), iter(partners)
    for content, words in zip(contents, said, strict=True):
        _settle(content, list(map(_settle_word, words, islice(in_turn, len(words)))))
    header_rows = {cell.row for cell in block.cells if cell.header}  # UniRec seldom marks them
    cells = table_cells(grid, block.bbox, boxes_of(words_in(block)))
    cells = [replace(cell, header=cell.header or cell.row in header_rows) for cell in cells]
    unseen = "".join(w.text for w, partner in zip(second, partners, strict=True) if not partner)
    dropped = "".join(word.text for word in words_in(block) if word not in partners)
    # Words that are only split otherwise have the same characters on both sides.
    doubts: dict[Reason, bool] = {
        "doubtful_number": has_digit(unseen),
        "irregular_table": unseen != dropped,
    }
    return flag_block(set_cells(block, cells), *(why for why, holds in doubts.items() if holds))


def _settle_word(word: Said, partner: Word | None) -> Said:
    text, confidence = (partner or word).text, (partner or word).confidence
    disputed = Doubt.MODELS_DISAGREE in doubts_of(partner) if partner else has_digit(text)
    return Said(text, min(confidence, DISPUTED) if disputed else confidence)


def _settle(content: TaggedText, words: list[Said]) -> None:
    """A cell is as sure as its least sure word."""
    texts = (word.text for word in words)
    content.characters = " ".join(WORD.sub(lambda _: next(texts), content.characters).split())
    least = min((word.confidence for word in words), default=1.0)
    content.sureness = [least] * len(content.characters)
