"""Where a table's rows and columns part. The model proposes; lines and alignment correct it."""

import re
from bisect import bisect
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from appliance.document import BBox, Line
from appliance.geometry.boxes import Boxes, boxes_of, rounded, runs_in
from appliance.imaging.ruling_lines import RulingLines, ruled_positions
from appliance.models.table import Structure
from appliance.text.numbers import FIGURE
from appliance.text.rows import Row, row_box, text_rows

Positions = NDArray[np.float64]
Span = tuple[int, int, int, int]  # first row and column, and those past the last

# A ruling line at least this share of the table long parts its rows or columns.
LONG_RULING = 0.5
# A gutter may be crossed by this share of the rows: the headings that span it.
MOST_CROSSING = 0.25
STAGGER = 0.65  # line heights


@dataclass(frozen=True)
class Grid:
    xs: Positions  # of the borders, the outer ones included
    ys: Positions

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.ys) - 1, len(self.xs) - 1

    def places(self, boxes: Boxes) -> list[tuple[int, int]]:
        """The row and column in which each box has its centre."""
        rows = np.searchsorted(self.ys[1:-1], boxes[:, 1::2].mean(axis=1))
        columns = np.searchsorted(self.xs[1:-1], boxes[:, ::2].mean(axis=1))
        return list(zip(rows.tolist(), columns.tolist(), strict=True))

    def box(self, span: Span) -> BBox:
        return rounded((self.xs[span[1]], self.ys[span[0]], self.xs[span[3]], self.ys[span[2]]))


def find_grid(
    box: BBox, phrases: list[Line], structure: Structure, rulings: RulingLines, height: float
) -> Grid:
    rows = text_rows(phrases)
    ruled_xs = ruled_positions(
        rulings.down[:, [1, 0, 3, 2]], LONG_RULING * (box[3] - box[1]), height
    )
    ruled_ys = ruled_positions(rulings.across, LONG_RULING * (box[2] - box[0]), height)
    xs = _column_borders(box, rows, _between(structure.columns[:, ::2]), ruled_xs, height)
    ys = _row_borders(
        rows, xs, _between(structure.rows[:, 1::2]), ruled_ys, len(ruled_xs) >= len(xs), height
    )
    return Grid(np.array([box[0], *xs, box[2]], float), np.array([box[1], *ys, box[3]], float))


def _between(bands: NDArray[np.float64]) -> list[float]:
    """The borders between the model's bands. Of two that overlap, the more probable stands."""
    kept: list[tuple[float, float]] = []
    for start, end in bands.tolist():
        if all(min(end, b) - max(start, a) < 0.5 * min(end - start, b - a) for a, b in kept):
            kept.append((start, end))
    return [(before[1] + after[0]) / 2 for before, after in pairwise(sorted(kept))]


def _column_borders(
    box: BBox, rows: list[Row], proposed: list[float], ruled: list[float], height: float
) -> list[float]:
    boxes = boxes_of([phrase for row in rows for phrase in row])
    row_of = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    centres = boxes[:, ::2].mean(axis=1)
    places = np.arange(box[0], box[2], max(1.0, height / 8))
    starts, ends = np.sort(boxes[:, 0] + 0.15 * height), np.sort(boxes[:, 2] - 0.15 * height)
    crossing = np.searchsorted(starts, places) - np.searchsorted(ends, places)

    def clearest(low: float, high: float) -> float:
        """The middle of the widest stretch that the fewest phrases cross."""
        inside = (places >= low) & (places <= high)
        if not inside.any():
            return (low + high) / 2
        clear = inside & (crossing == crossing[inside].min())
        runs = runs_in(clear)
        start, end = runs[np.diff(runs)[:, 0].argmax()]
        return float(places[start] + places[end - 1]) / 2

    def parted_rows(low: float, x: float, high: float) -> int:
        left, right = (row_of[(centres > a) & (centres < b)] for a, b in ((low, x), (x, high)))
        return len(np.intersect1d(left, right))

    def crossed(x: float) -> int:
        return int(crossing[np.abs(places - x).argmin()])

    borders = list(ruled)
    for x in proposed:
        x = clearest(x - 1.5 * height, x + 1.5 * height) if crossed(x) else x
        if all(abs(x - other) > 1.2 * height for other in borders):
            borders.append(x)
    borders.sort()
    # A heading over two columns is no reason for a third between them.
    within = np.searchsorted(borders, boxes[:, 0] + 0.3 * height) == np.searchsorted(
        borders, boxes[:, 2] - 0.3 * height
    )
    borders = _drop_empty_columns(borders, centres[within], ruled)
    # Columns that the model ran together show as rows with two phrases in one cell.
    pending = list(pairwise([float(box[0]), *borders, float(box[2])]))
    while pending:
        low, high = pending.pop()
        own = np.flatnonzero((centres > low) & (centres < high))
        pairs = own[np.isin(own + 1, own)]
        pairs = pairs[row_of[pairs] == row_of[pairs + 1]]
        filled = len(np.unique(row_of[own]))
        options = {clearest(boxes[n, 2], boxes[n + 1, 0]) for n in pairs[:: 1 + len(pairs) // 12]}
        options = {
            x
            for x in options
            if crossed(x) <= MOST_CROSSING * filled and not _parts_signs(rows, boxes, own, x)
        }
        parted, x = max(((parted_rows(low, x, high), x) for x in options), default=(0, low))
        if parted >= max(2, 0.4 * filled):
            borders.append(x)
            pending += [(low, x), (x, high)]
    return sorted(borders)


def _parts_signs(rows: list[Row], boxes: Boxes, own: NDArray[np.intp], x: float) -> bool:
    """Currency signs and bullets are often set apart from what they belong to."""
    phrases = [phrase for row in rows for phrase in row]
    sides = ([phrases[n].text for n in own if (boxes[n, 2] <= x) == left] for left in (True, False))
    return any(all(re.fullmatch(r"[$€£¥%•·*]+", text) for text in side) for side in sides)


def _drop_empty_columns(borders: list[float], centres: Positions, firm: list[float]) -> list[float]:
    """Of borders with no text between them one stays, a firm one if there is any."""
    slots = np.searchsorted(np.sort(centres), borders).tolist()
    kept: dict[int, float] = {}
    for slot, border in zip(slots, borders, strict=True):
        if 0 < slot < len(centres) and (slot not in kept or border in firm):
            kept[slot] = border
    return list(kept.values())


def _row_borders(
    rows: list[Row],
    xs: list[float],
    proposed: list[float],
    ruled: list[float],
    ruled_columns: bool,
    height: float,
) -> list[float]:
    """For each gap between two rows of text, decide whether a row of the table ends there."""
    rows = _staggered_as_one(rows, xs, height)
    boxes, middles = list(map(row_box, rows)), list(map(_middle, rows))
    filled = [_by_column(row, xs) for row in rows]
    gaps = list(pairwise(middles))
    ruled_gaps = [next((y for y in ruled if a < y < b), None) for a, b in gaps]
    # Where most rows have a ruling line, text between two ruling lines is one row that wraps.
    fully_ruled = sum(y is not None for y in ruled_gaps) >= max(
        3, 0.6 * len(proposed), 0.2 * len(gaps)
    )
    borders: list[float] = []
    so_far = dict(filled[0])
    for number, ((above, below), ruling) in enumerate(zip(gaps, ruled_gaps, strict=True)):
        row = filled[number + 1]
        shared = [column for column in row if column in so_far]
        by_model = any(above < y < below for y in proposed) if proposed else 0 in row
        spaced = below - above > 1.7 * height
        wraps = ruled_columns and len(ruled) > 3 and len(shared) == 1 < len(xs)
        modelled = by_model and (not fully_ruled or (spaced and len(row) > 1))
        if ruling is not None or (
            not wraps and (modelled or _is_new_record(so_far, row, in_body=len(borders) > 1))
        ):
            between = (boxes[number][3] + boxes[number + 1][1]) / 2
            borders.append(
                ruling or float(np.clip(between, above + 0.3 * height, below - 0.3 * height))
            )
            so_far = {}
        so_far |= row
    return borders


def _by_column(row: Row, xs: list[float]) -> dict[int, str]:
    return {bisect(xs, (phrase.bbox[0] + phrase.bbox[2]) / 2): phrase.text for phrase in row}


def _is_new_record(above: dict[int, str], row: dict[int, str], in_body: bool) -> bool:
    """Two figures under each other are two rows, but for a share in brackets under its count."""
    shared = [column for column in row if column in above]
    stacked = [c for c in shared if FIGURE.fullmatch(row[c]) and FIGURE.fullmatch(above[c])]
    aside = any(row[c].startswith("(") and not above[c].startswith("(") for c in shared)
    # Cells seldom wrap all at once, except in a header.
    return ((bool(stacked) and len(shared) > 1) or (in_body and len(shared) > 4)) and (
        not aside or 0 in shared
    )


def _middle(row: Row) -> float:
    return float(np.median(boxes_of(row)[:, 1::2].mean(axis=1)))


def _staggered_as_one(rows: list[Row], xs: list[float], height: float) -> list[Row]:
    """Figures stand half a line off a label that wraps, and still are on its row."""
    joined = [rows[0]]
    for before, row in pairwise(rows):
        close = _middle(row) - _middle(before) < STAGGER * height
        if close and not _is_new_record(
            _by_column(joined[-1], xs), _by_column(row, xs), in_body=False
        ):
            joined[-1] = joined[-1] + row
        else:
            joined.append(row)
    return joined
