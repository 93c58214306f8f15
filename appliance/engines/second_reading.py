"""UniRec's reading of doubtful text and of tables, held against the line reader's."""

from itertools import islice

from appliance.document import Block, Reason, Word
from appliance.engines.agreement import (
    DISPUTED,
    Said,
    are_alike,
    is_number,
    is_unsure,
    reconcile,
    words_of,
)
from appliance.engines.unified.table import table_cells
from appliance.geometry.boxes import boxes_of, grown, window
from appliance.layout.blocks import text_block
from appliance.layout.region import Region
from appliance.models.formula.html_table import parse_html_table
from appliance.models.loader import Models
from appliance.models.unified.doctags import TaggedText
from appliance.options import Options
from appliance.preprocess.page_image import PageImage
from appliance.text.rows import line_height
from appliance.text.script import WORD, spellings_in
from appliance.text.table_markup import table_html, table_text

PROSE = ("heading", "text", "list_item", "caption", "header", "footer", "footnote")
MARGIN = 0.3  # in line heights
# A budget that no true reading exceeds: byte-level tokens spell a Chinese character in three.
TOKENS_FOR_A_CHARACTER, TOKENS_FOR_A_CELL, SPARE_TOKENS = 3, 20, 32


def read_again(models: Models, image: PageImage, blocks: list[Block], options: Options) -> None:
    """Amend the blocks in place. A reading that fails changes nothing."""
    chosen = [block for block in blocks if _is_wanted(block, options)]
    if not chosen or image.orientation.vertical:  # its frame shows columns lying on their side
        return
    boxes = (grown(block.bbox, MARGIN * line_height(block.lines)) for block in chosen)
    crops = [image.pixels[window(box)] for box in boxes]
    readings = models.crops.read(crops, list(map(_budget, chosen)))
    spellings = spellings_in(line.text for block in blocks for line in block.lines)
    for block, reading in zip(chosen, readings, strict=True):
        answer = TaggedText(reading.text, reading.sureness.tolist())
        if reading.stop != "end":
            continue
        if block.type == "table":
            _amend_table(block, answer)
        else:
            _amend_text(block, words_of(answer), spellings)


def _is_wanted(block: Block, options: Options) -> bool:
    if block.type == "table":
        return options.unirec in ("tables", "all") and bool(block.lines)
    asked = options.unirec in ("text", "all") and block.type in PROSE
    return asked and any(map(is_unsure, _words(block)))


def _budget(block: Block) -> int:
    cells = TOKENS_FOR_A_CELL * len(block.cells)
    return SPARE_TOKENS + TOKENS_FOR_A_CHARACTER * len(block.text) + cells


def _amend_text(block: Block, second: list[Said], spellings: frozenset[str]) -> None:
    if are_alike(block.lines, second):
        before = [line.text for line in block.lines]
        reconcile(block.lines, second)
        if before != [line.text for line in block.lines]:
            block.text = text_block(Region(block.type, block.lines, block.bbox), spellings).text


def _amend_table(block: Block, answer: TaggedText) -> None:
    """The grid becomes UniRec's, and its words are those that the two readings settle on."""
    grid = parse_html_table(answer)
    contents = [content for row in grid for _, content in row]
    said = [words_of(content) for content in contents]
    second = [word for words in said for word in words]
    if len(set(map(len, grid))) != 1 or not are_alike(block.lines, second):
        return
    partners = reconcile(block.lines, second)
    in_turn = iter(partners)
    for content, words in zip(contents, said, strict=True):
        _settle(content, list(map(_settle_word, words, islice(in_turn, len(words)))))
    header_rows = {cell.row for cell in block.cells if cell.header}
    block.cells = table_cells(grid, block.bbox, boxes_of(_words(block)))
    for cell in block.cells:
        cell.header |= cell.row in header_rows  # UniRec seldom marks them
    block.html, block.text = table_html(block.cells), table_text(block.cells)
    block.confidence = round(sum(cell.confidence for cell in block.cells) / len(block.cells), 3)
    unseen = [word for word, partner in zip(second, partners, strict=True) if not partner]
    found = set(map(id, partners))
    dropped = [word for word in _words(block) if id(word) not in found]
    doubts: dict[Reason, bool] = {
        "doubtful_number": any(map(is_number, unseen)),
        # Words that are only split otherwise have the same characters on both sides.
        "irregular_table": "".join(w.text for w in unseen) != "".join(w.text for w in dropped),
    }
    block.review += [why for why, holds in doubts.items() if holds and why not in block.review]


def _settle_word(word: Said, partner: Word | None) -> Said:
    if partner:
        return Said(partner.text, partner.confidence)
    return Said(word.text, min(word.confidence, DISPUTED)) if is_number(word) else word


def _settle(content: TaggedText, words: list[Said]) -> None:
    """A cell is as sure as its least sure word."""
    texts = (word.text for word in words)
    content.characters = " ".join(WORD.sub(lambda _: next(texts), content.characters).split())
    least = min((word.confidence for word in words), default=1.0)
    content.sureness = [least] * len(content.characters)


def _words(block: Block) -> list[Word]:
    return [word for line in block.lines for word in line.words]
