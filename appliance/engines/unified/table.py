"""A table in the model's OTSL tags to cells, placed and checked by the ink."""

from collections.abc import Sequence

import numpy as np

from appliance.document import BBox, Cell
from appliance.geometry.boxes import Boxes, rounded
from appliance.models.unified.doctags import TaggedText
from appliance.text.script import WORD

TagRows = Sequence[Sequence[tuple[str, TaggedText]]]

JOINS_LEFT, JOINS_UP = {"lcel", "xcel"}, {"ucel", "xcel"}
# In letter heights. A space between words is narrower.
NARROWEST_GUTTER = 1.5
# A gutter may be crossed by this share of the rows: headers and notes that span columns.
SPANNING_SHARE = 0.12
# In letter heights. Narrower ink is a currency sign or a footnote mark set apart from its number.
NARROWEST_COLUMN = 1.5
FEWEST_ROWS = 4  # in a shorter table, a lost row shows as a surplus of ink
WELL_FILLED = 0.8  # of a column's rows
SURE_TO_SHOW = 3  # letters or digits; one or two small ones may have passed for dust


def table_cells(rows: TagRows, box: BBox, letters: Boxes) -> list[Cell]:
    """Short rows are filled up, and a join with nothing to join is a cell of its own."""
    width = max(map(len, rows), default=0)
    grid = [[*row, *[("ecel", TaggedText())] * (width - len(row))] for row in rows]
    xs = _edges(letters, box, 0, width)
    ys = _edges(letters, box, 1, len(grid))
    taken = np.zeros((len(grid), width), bool)
    cells = []
    for row, column in np.ndindex(taken.shape):
        if taken[row, column]:
            continue
        right, bottom = column + 1, row + 1
        while right < width and grid[row][right][0] in JOINS_LEFT and not taken[row, right]:
            right += 1
        while bottom < len(grid) and grid[bottom][column][0] in JOINS_UP:
            if any(tag not in JOINS_LEFT | JOINS_UP for tag, _ in grid[bottom][column:right]):
                break
            bottom += 1
        taken[row:bottom, column:right] = True
        parts = [content for line in grid[row:bottom] for _, content in line[column:right]]
        cells.append(
            Cell(
                row,
                column,
                " ".join(part.text for part in parts if part.text),
                rounded((xs[column], ys[row], xs[right], ys[bottom])),
                round(min(part.confidence for part in parts), 3),
                row_span=bottom - row,
                column_span=right - column,
                header=grid[row][column][0] == "ched",
            )
        )
    return cells


def drop_phantom_columns(rows: TagRows) -> TagRows:
    """One span too wide makes the model add an empty cell to every row. Ragged rows are left."""
    if len(set(map(len, rows))) != 1:
        return rows
    kept = [
        place
        for place, column in enumerate(zip(*rows, strict=True))
        if not place
        or any(content.text for _, content in column)
        or JOINS_LEFT.isdisjoint(tag for tag, _ in column)
    ]
    return [[row[place] for place in kept] for row in rows]


def is_regular(rows: TagRows, letters: Boxes) -> bool:
    """Whether all rows are equally long, and have room for each column that the ink shows."""
    widths = set(map(len, rows))
    return len(widths) == 1 and _inked_columns(letters) <= widths.pop()


def fills_blank_cell(cells: list[Cell], letters: Boxes) -> bool:
    """Whether a cell has text and no ink. Only a grid that the ink shows whole can tell."""
    height = max((cell.row + cell.row_span for cell in cells), default=0)
    width = max((cell.column + cell.column_span for cell in cells), default=0)
    if (height, width) != (len(_gaps(letters, 1)) + 1, _inked_columns(letters)):
        return False
    written = (cell.bbox for cell in cells if sum(map(str.isalnum, cell.text)) >= SURE_TO_SHOW)
    return not all(
        ((letters[:, 2:] > box[:2]) & (letters[:, :2] < box[2:])).all(axis=1).any()
        for box in written
    )


def drops_row(cells: list[Cell], letters: Boxes) -> bool:
    """Whether more printed lines have ink in all the well-filled columns than the rows can fill.

    A row takes as many such lines as its shortest entry has words, if every word is wrapped.
    """
    height = max((cell.row + cell.row_span for cell in cells), default=0)
    width = max((cell.column + cell.column_span for cell in cells), default=0)
    if height < FEWEST_ROWS or width != _inked_columns(letters):
        return False
    words, inked = np.zeros((height, width)), {}
    lines = np.searchsorted(_gaps(letters, 1).mean(axis=1), letters[:, 1::2].mean(axis=1))
    middles = letters[:, ::2].mean(axis=1)
    for cell in cells:
        place = np.s_[
            cell.row : cell.row + cell.row_span, cell.column : cell.column + cell.column_span
        ]
        words[place] = len(WORD.findall(cell.text.replace("-", "- ")))
        if cell.column_span == 1 and cell.column not in inked:
            inked[cell.column] = set(lines[(middles > cell.bbox[0]) & (middles < cell.bbox[2])])
    filled = [column for column in inked if (words[:, column] > 0).mean() >= WELL_FILLED]
    printed = set.intersection(*(inked[column] for column in filled)) if filled else set()
    return bool(printed and len(printed) > words[:, filled].min(axis=1).sum())


def _inked_columns(letters: Boxes) -> int:
    if not len(letters):
        return 0
    height = float(np.median(letters[:, 3] - letters[:, 1]))
    gaps = _gaps(letters, 0)
    gutters = gaps[gaps[:, 1] - gaps[:, 0] >= NARROWEST_GUTTER * height]
    starts = np.append(letters[:, 0].min(), gutters[:, 1])
    ends = np.append(gutters[:, 0], letters[:, 2].max())
    return int((ends - starts >= NARROWEST_COLUMN * height).sum())


def _gaps(letters: Boxes, axis: int) -> Boxes:
    """The start and end of each stretch along the axis that next to no letter lies in."""
    starts, ends = letters[:, axis].astype(int), np.ceil(letters[:, axis + 2]).astype(int)
    size = int(ends.max(initial=0)) + 1
    depth = np.cumsum(np.bincount(starts, minlength=size) - np.bincount(ends, minlength=size))
    inked = np.flatnonzero(depth > (SPANNING_SHARE * depth.max() if axis == 0 else 0))
    breaks = np.flatnonzero(np.diff(inked) > 1)
    return np.column_stack([inked[breaks] + 1, inked[breaks + 1]]).astype(np.float64)


def _edges(letters: Boxes, box: BBox, axis: int, count: int) -> list[float]:
    """The model gives no cell a box, so the grid runs through the widest gaps, or else evenly."""
    low, high = box[axis], box[axis + 2]
    gaps = _gaps(letters, axis)
    if not 0 < count <= len(gaps) + 1:
        return list(np.linspace(low, high, count + 1))
    widest = gaps[np.argsort(gaps[:, 0] - gaps[:, 1], kind="stable")[: count - 1]]
    return [low, *np.sort(widest.mean(axis=1)).clip(low, high), high]
