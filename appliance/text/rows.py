"""Lines that stand side by side, grouped into rows."""

from itertools import pairwise
from statistics import median

import numpy as np
from numpy.typing import NDArray

from appliance.document import BBox, Line
from appliance.geometry.boxes import Boxes, height_of, shared_height, shared_width, union
from appliance.text.script import is_wide

Row = list[Line]

# In line heights: a wider gap parts two entries of a row, and is no space between words.
ENTRY_GAP = 2.0
# In line heights: lines whose middles are this close stand on one row.
SAME_ROW = 0.4
# The share of their height that two lines of a row have in common: side by side, and overlapping.
_LEVEL_BESIDE, _LEVEL_OVERLAPPING = 0.5, 0.8


def line_height(lines: list[Line]) -> float:
    """The median height. Taken from words, as a slanted or bent line's own box is too high."""
    heights = [height_of(line.words[len(line.words) // 2].bbox) for line in lines]
    return max(1.0, median(heights)) if heights else 1.0


def text_rows(lines: list[Line]) -> list[Row]:
    """Group lines into rows, top to bottom and each left to right."""
    rows: list[Row] = []
    for line in sorted(lines, key=lambda line: line.bbox[1] + line.bbox[3]):
        home = next((row for row in rows[:-3:-1] if _continues(row, line)), None)
        if home is None:
            rows.append([line])
        else:
            home.append(line)
    return [sorted(row, key=lambda line: line.bbox[0]) for row in rows]


def group_by_level(boxes: Boxes, gap: float) -> list[NDArray[np.intp]]:
    """Rows of things other than lines: their numbers, parted where middles lie `gap` apart."""
    middles = boxes[:, 1::2].mean(axis=1)
    order = np.argsort(middles)
    return np.split(order, 1 + np.flatnonzero(np.diff(middles[order]) > gap)) if len(boxes) else []


def _continues(row: Row, line: Line) -> bool:
    if line.bbox[1] >= row[-1].bbox[3] and line.bbox[1] >= row[0].bbox[3]:
        return False
    middle = line.bbox[0] + line.bbox[2]
    nearest = min(row, key=lambda other: abs(other.bbox[0] + other.bbox[2] - middle))
    left, right = (nearest, line) if nearest.bbox[0] < line.bbox[0] else (line, nearest)
    # The facing ends decide, so that rows which slope or curl stay whole.
    a, b = left.words[-1].bbox, right.words[0].bbox
    height = min(height_of(a), height_of(b))
    beside = shared_width(nearest.bbox, line.bbox) < height
    return shared_height(a, b) > (_LEVEL_BESIDE if beside else _LEVEL_OVERLAPPING) * height


def row_box(row: Row) -> BBox:
    return union(line.bbox for line in row)


def row_text(row: Row) -> str:
    text = row[0].text
    for before, line in pairwise(row):
        touching = -shared_width(before.bbox, line.bbox) < height_of(line.bbox)
        text += (
            line.text
            if touching and is_wide(text[-1]) and is_wide(line.text[0])
            else f" {line.text}"
        )
    return text


def has_entries(row: Row) -> bool:
    """Whether the row is several things side by side, like a label and its value."""
    pairs = pairwise(row)
    return any(-shared_width(a.bbox, b.bbox) > ENTRY_GAP * height_of(b.bbox) for a, b in pairs)
