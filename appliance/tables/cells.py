"""Put every word of a table into its cell, and read again the inked cells that have none."""

from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from appliance.document import BBox, Cell, Line
from appliance.geometry.boxes import Boxes, boxes_of, height_of, rounded, width_of
from appliance.imaging.ink import component_stats
from appliance.imaging.ruling_lines import RulingLines
from appliance.layout.phrases import Phrases
from appliance.models.reader import Reader
from appliance.ocr.lines import read_each
from appliance.ocr.missed_text import polygon_round
from appliance.preprocess.page_image import PageImage
from appliance.tables.grid import Grid, Span
from appliance.text.doubt import Doubt, raise_doubt
from appliance.text.numbers import FIGURE
from appliance.text.rows import line_height, row_text, text_rows
from appliance.text.script import is_wide, join_lines
from appliance.text.spacing import rewrite_line, split_line

# In line heights: how far the ink of a neighbouring cell or of a border may reach into a cell.
INSET = 0.15
RINGS = ("O", "o")


def fill_cells(
    reader: Reader,
    image: PageImage,
    grid: Grid,
    spans: list[Span],
    phrases: Phrases,
    header_rows: int,
    rulings: RulingLines,
) -> tuple[list[Cell], list[Line], bool]:
    """The cells, their lines in the same order, and whether an inked cell stayed unread."""
    spans = sorted(spans)
    owner = np.empty(grid.shape, int)
    for number, (top, left, bottom, right) in enumerate(spans):
        owner[top:bottom, left:right] = number
    contents: list[list[Line]] = [[] for _ in spans]
    taken, members = boxes_of(phrases.lines), defaultdict(list)
    for number, place in enumerate(grid.places(taken)):
        members[owner[place]].append(number)
    for phrase in (line for own in members.values() for line in phrases.rejoin(own)):
        for piece in _pieces(phrase, grid, owner):
            contents[owner[grid.places(boxes_of([piece]))[0]]].append(piece)

    height = line_height(phrases.lines)
    empty = (number for number, lines in enumerate(contents) if not lines)
    inked = {n: ink for n in empty if (ink := _ink_in(image, rulings, grid.box(spans[n]), height))}
    # A phrase may run on through the cells beside its own.
    inked = {n: ink for n, ink in inked.items() if not _touches(taken, ink)}
    second = read_each(reader, image, [polygon_round(ink, height) for ink in inked.values()])
    unread = set()
    for (number, ink), line in zip(inked.items(), second, strict=True):
        if line:
            contents[number].append(line)
        elif height_of(ink) > 0.4 * height:
            unread.add(number)

    contents = _mend_lone_zeros(spans, contents)
    cells, lines = [], []
    for number, ((top, left, bottom, right), content) in enumerate(
        zip(spans, contents, strict=True)
    ):
        rows = text_rows(content)
        lines += [line for row in rows for line in row]
        words = [word.confidence for line in content for word in line.words]
        confidence = 0.0 if number in unread else min(words, default=1.0)
        text, box = join_lines(map(row_text, rows)), grid.box(spans[number])
        cells.append(
            Cell(top, left, text, box, confidence, bottom - top, right - left, top < header_rows)
        )
    return cells, lines, bool(unread)


def _mend_lone_zeros(spans: list[Span], contents: list[list[Line]]) -> list[list[Line]]:
    """By itself, 0 reads as O. Its column settles it."""
    lone = [
        (number, left, lines[0])
        for number, ((top, left, _, _), lines) in enumerate(zip(spans, contents, strict=True))
        if top and len(lines) == 1
    ]
    lead = Counter[int]()  # of figures over other entries, by column
    for _, column, line in lone:
        lead[column] += 0 if line.text in RINGS else 1 if FIGURE.fullmatch(line.text) else -1
    contents = contents.copy()
    for number, column, line in lone:
        if line.text in RINGS and lead[column] > 0:
            zero = raise_doubt(replace(line.words[0], text="0"), Doubt.LOOKALIKE)
            contents[number] = [rewrite_line(line, [zero])]
    return contents


def _pieces(phrase: Line, grid: Grid, owner: np.ndarray) -> list[Line]:
    """Words go to cells one by one, since columns may stand a mere space apart."""
    if len(phrase.words) < 2 or height_of(phrase.bbox) > width_of(phrase.bbox):
        return [phrase]
    row = grid.places(boxes_of([phrase]))[0][0]
    homes = [owner[row, column] for _, column in grid.places(boxes_of(phrase.words))]
    neighbours = enumerate(zip(pairwise(homes), pairwise(phrase.words), strict=True), 1)
    cuts = [
        number
        for number, ((home, next_home), words) in neighbours
        # A name that runs over a border is still one name.
        if home != next_home
        and any(FIGURE.fullmatch(word.text) for word in words)
        and not any(is_wide(word.text[0]) for word in words)
    ]
    return split_line(phrase, cuts)


def _ink_in(image: PageImage, rulings: RulingLines, cell: BBox, height: float) -> BBox | None:
    """The box round the ink that lies wholly within a cell."""
    inset = INSET * height
    inner = rounded((cell[0] + inset, cell[1] + inset, cell[2] - inset, cell[3] - inset))
    area = image.ink.within(inner)
    patch = image.ink.mask[area] & ~rulings.mask[area]
    if not patch.any():
        return None
    stats = component_stats(patch)
    x0, y0 = stats[:, 0], stats[:, 1]
    x1, y1 = x0 + stats[:, 2], y0 + stats[:, 3]
    clear = (x0 > 0) & (y0 > 0) & (x1 < patch.shape[1]) & (y1 < patch.shape[0])
    clear &= stats[:, 2:4].max(axis=1) > max(1, INSET * height * image.ink.scale)
    if not clear.any():
        return None
    found = np.array([x0[clear].min(), y0[clear].min(), x1[clear].max(), y1[clear].max()])
    return rounded(found / image.ink.scale + np.tile(inner[:2], 2))


def _touches(boxes: Boxes, box: BBox) -> bool:
    return bool(((boxes[:, :2] < box[2:]) & (boxes[:, 2:] > box[:2])).all(axis=1).any())
