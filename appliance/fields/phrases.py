"""A page's blocks as phrases: runs of words with no wide gap, placed in the upright frame."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from appliance.document import BBox, Block, Line, Page, Word
from appliance.fields.passage import Area, Passage, Token

_WIDE_GAP = 1.1  # line heights; a space, even in justified or typewritten text, is narrower
_PROSE_WIDTH = 18  # line heights; a shorter line is an entry of its own and has not wrapped
_RAGGED_EDGE = 6  # line heights by which a wrapped line may fall short of its block's edge
_WIDEST_LEADING = 2  # line heights from the middle of a line to the top of the next
_SINGULAR = 0.1  # near 45 degrees, a box no longer tells width from height
_STARTS_AN_ENTRY = re.compile(r"[^:,;.。]{1,20}:")


class _Frame:
    """Takes the client's boxes back to the upright page."""

    def __init__(self, page: Page) -> None:
        self.page = page.index
        self._inverse = np.linalg.inv(page.transform or np.eye(3)).tolist()
        # A client's box encloses a turned rectangle. Mapping its corners would swell it again,
        # so solve for the size that the rectangle had.
        turn = np.array(page.transform or np.eye(3))[:2, :2]
        self._unswell = np.linalg.pinv(np.abs(turn), _SINGULAR).tolist()

    def area(self, box: BBox) -> Area:
        x0, y0, x1, y1 = box
        x, y, w = (a * (x0 + x1) / 2 + b * (y0 + y1) / 2 + c for a, b, c in self._inverse)
        x, y = x / w, y / w
        width, height = (max(1, a * (x1 - x0) + b * (y1 - y0)) for a, b in self._unswell)
        return Area(x - width / 2, y - height / 2, x + width / 2, y + height / 2)


def phrases_of(page: Page) -> list[Passage]:
    frame = _Frame(page)
    phrases = (
        phrase
        for block in page.blocks
        if block.type != "barcode"
        for phrase in (_read(block, frame) if block.lines else _estimated(block, frame))
    )
    return [phrase for phrase in phrases if phrase.tokens]


def barcodes_of(page: Page) -> list[Passage]:
    codes = (block for block in page.blocks if block.type == "barcode")
    return [text for block in codes for text in _estimated(block, _Frame(page))]


def _read(block: Block, frame: _Frame) -> Iterator[Passage]:
    lines = [_line(line, frame) for line in block.lines if line.text.strip()]
    column = frame.area(block.bbox)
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
        and "\t" not in line.raw + following.raw
        and not (_STARTS_AN_ENTRY.match(line.text) and _STARTS_AN_ENTRY.match(following.text))
    )


def _line(line: Line, frame: _Frame) -> Passage:
    words = [word for word in line.words if word.text.strip()]
    words = words or [Word(line.text, line.bbox, line.confidence)]
    whole = frame.area(line.bbox)
    raw, position = "", 0
    owners: list[Token | None] = []
    for word in words:
        area = frame.area(word.bbox)._replace(top=whole.top, bottom=whole.bottom)
        found = max(position, line.text.find(word.text, position))
        if owners and (previous := owners[-1]):
            wide = area.left - previous.area.right > _WIDE_GAP * whole.height
            gap = "\t" if wide else " " * (found > position)
            raw += gap
            owners += [None] * len(gap)
        token = Token(frame.page, word.bbox, area, word.confidence, word.doubtful)
        raw += word.text
        owners += [token] * len(word.text)
        position = found + len(word.text)
    return Passage(raw, tuple(owners))


def _estimated(block: Block, frame: _Frame) -> Iterator[Passage]:
    """A block without lines: its rows and columns are taken to be evenly spread."""
    area = frame.area(block.bbox)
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
        token = Token(frame.page, bbox, place, confidence, bool(block.review), estimated=True)
        words = " ".join(text.split())
        yield Passage(words, (token,) * len(words))
