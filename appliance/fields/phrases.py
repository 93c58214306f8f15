"""A page's blocks as phrases: runs of words with no wide gap, placed in the upright frame."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from appliance.document import Block, Line, Page, Word
from appliance.fields.passage import Area, Passage, Token
from appliance.geometry.transform import Part, upright_box

_WIDE_GAP = 1.1  # line heights; a space, even in justified or typewritten text, is narrower
_PROSE_WIDTH = 18  # line heights; a shorter line is an entry of its own and has not wrapped
_TILL_WIDTH = 48  # characters; a till's capitals fill their lines, and are no sentence
_RAGGED_EDGE = 6  # line heights by which a wrapped line may fall short of its block's edge
_WIDEST_LEADING = 2  # line heights from the middle of a line to the top of the next
_STARTS_AN_ENTRY = re.compile(r"[^:,;.。]{1,20}:")


def _area_of(part: Part, page: Page) -> Area:
    left, top, right, bottom = upright_box(part, page)
    return Area(left, top, max(right, left + 1), max(bottom, top + 1))


def find_phrases(page: Page) -> list[Passage]:
    phrases = (
        phrase
        for block in page.blocks
        if block.type != "barcode"
        for phrase in (_read_block(block, page) if block.lines else _estimate_phrases(block, page))
    )
    return [phrase for phrase in phrases if phrase.tokens]


def list_barcodes(page: Page) -> list[Passage]:
    codes = (block for block in page.blocks if block.type == "barcode")
    return [text for block in codes for text in _estimate_phrases(block, page)]


def _read_block(block: Block, page: Page) -> Iterator[Passage]:
    lines = [_read_line(line, page) for line in block.lines if line.text.strip()]
    column = _area_of(block, page)
    paragraph: list[Passage] = []
    for line in lines:
        if paragraph and (block.type == "table" or not _wraps(paragraph[-1], line, column)):
            yield from Passage.join("\n", paragraph).phrases
            paragraph = []
        paragraph.append(line)
    yield from Passage.join("\n", paragraph).phrases


def _wraps(line: Passage, following: Passage, column: Area) -> bool:
    area = line.area
    margins = area.left - column.left, column.right - area.right, following.area.left - column.left
    return (
        area.right - area.left > _PROSE_WIDTH * area.height
        and max(margins) < _RAGGED_EDGE * area.height
        and 0 < following.area.top - area.middle < _WIDEST_LEADING * area.height
        and not (line.raw.isupper() and len(line.raw) <= _TILL_WIDTH)
        and "\t" not in line.raw + following.raw
        and not (_STARTS_AN_ENTRY.match(line.text) and _STARTS_AN_ENTRY.match(following.text))
    )


def _read_line(line: Line, page: Page) -> Passage:
    words = [word for word in line.words if word.text.strip()]
    words = words or [Word(line.text, line.bbox, line.confidence)]
    whole = _area_of(line, page)
    raw, position = "", 0
    owners: list[Token | None] = []
    for word in words:
        area = _area_of(word, page)._replace(top=whole.top, bottom=whole.bottom)
        found = max(position, line.text.find(word.text, position))
        if owners and (previous := owners[-1]):
            wide = area.left - previous.area.right > _WIDE_GAP * whole.height
            gap = "\t" if wide else " " * (found > position)
            raw += gap
            owners += [None] * len(gap)
        token = Token(page.index, word.bbox, area, word.confidence, word.doubtful)
        raw += word.text
        owners += [token] * len(word.text)
        position = found + len(word.text)
    return Passage(raw, tuple(owners))


def _estimate_phrases(block: Block, page: Page) -> Iterator[Passage]:
    """A block without lines: its rows and columns are taken to be evenly spread."""
    area = _area_of(block, page)
    if block.cells:
        grid = [(c.row, c.column, c.column_span, c.text, c.bbox, c.confidence) for c in block.cells]
    else:
        texts = enumerate(block.text.splitlines())
        grid = [(row, 0, 1, text, block.bbox, block.confidence) for row, text in texts]
    rows = 1 + max((row for row, *_ in grid), default=0)
    columns = max((column + span for _, column, span, *_ in grid), default=1)
    heights = list(pairwise(np.linspace(area.top, area.bottom, rows + 1).tolist()))
    edges = np.linspace(area.left, area.right, columns + 1).tolist()
    for row, column, span, text, bbox, confidence in grid:
        top, bottom = heights[row]
        place = Area(edges[column], top, edges[column + span], bottom)
        token = Token(page.index, bbox, place, confidence, bool(block.review), estimated=True)
        words = " ".join(text.split())
        yield Passage(words, (token,) * len(words))
