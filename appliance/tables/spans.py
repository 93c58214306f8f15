"""Which of a grid's places are one merged cell."""

import numpy as np
from numpy.typing import NDArray

from appliance.document import Line
from appliance.geometry.boxes import Boxes, boxes_of
from appliance.imaging.ruling_lines import RulingLines
from appliance.models.table import Structure
from appliance.tables.grid import Grid, Positions, Span
from appliance.text.numbers import FIGURE

# In a table with this share of its inner borders drawn, a missing one means a merged cell.
LATTICE = 0.6
# In line heights: how far a phrase must reach into a neighbouring column to span it.
OVERHANG = 0.7
SUBLABEL_ROWS = 0.25


def find_spans(
    grid: Grid, phrases: list[Line], structure: Structure, rulings: RulingLines, height: float
) -> list[Span]:
    """Rectangles that cover the grid, each place once."""
    boxes = boxes_of(phrases)
    filled = np.zeros(grid.shape, bool)
    sentences, figures = filled.copy(), filled.copy()
    for place, phrase in zip(grid.places(boxes), phrases, strict=True):
        filled[place] = True
        figures[place] |= bool(FIGURE.fullmatch(phrase.text))
        sentences[place] |= sum(word.text.isalpha() for word in phrase.words) > 2
    below = _drawn(rulings.across, grid.ys, grid.xs, height)
    beside = _drawn(rulings.down[:, [1, 0, 3, 2]], grid.xs, grid.ys, height).T
    if below.size and beside.size and min(below.mean(), beside.mean()) > LATTICE:
        proposed = [s for s in _unruled_areas(below, beside) if not _are_records(filled, s)]
    else:
        proposed = _underlined(grid, filled, rulings, height) + _centred(grid, boxes, filled)
        proposed += [
            span for span in _by_model(grid, structure) if _has_one_entry(filled, span, sentences)
        ]
    overhanging = _overhanging(grid, boxes, height)
    proposed += overhanging + _over_sublabels(filled, overhanging)
    # Each label and each figure of a record keeps its own cell.
    entries = figures | (filled & ~sentences & figures.any(axis=1, keepdims=True))
    entries[:, 0] |= filled[:, 0] & (figures.sum(axis=1) > 1)
    entries[0] = False
    owner = np.full(grid.shape, -1)
    spans: list[Span] = []
    for top, left, bottom, right in proposed:
        area = slice(top, bottom), slice(left, right)
        ruled_through = (
            below[top : bottom - 1, left:right].any() or beside[top:bottom, left : right - 1].any()
        )
        if (
            owner[area].size > 1
            and (owner[area] < 0).all()
            and not ruled_through
            and _is_one_text(filled[area], entries[area])
        ):
            owner[area] = len(spans)
            spans.append((top, left, bottom, right))
    return spans + [
        (row, column, row + 1, column + 1) for row, column in np.argwhere(owner < 0).tolist()
    ]


def _is_one_text(filled: NDArray[np.bool_], entries: NDArray[np.bool_]) -> bool:
    """Text may wrap down a merged cell, but two entries side by side are two cells."""
    if entries.any():
        return bool(filled.sum() == 1)
    return bool(
        filled.any()
        and filled.sum(axis=1).max() == 1
        and filled.sum() <= max(2, len(filled) / 2 + 1)
    )


def _are_records(filled: NDArray[np.bool_], span: Span) -> bool:
    """Full rows with a faint or missing ruling line between them stay apart."""
    top, left, bottom, right = span
    own_rows = filled[top:bottom, left:right].any(axis=1)
    return bool(top > 0 and (filled[top:bottom][own_rows].mean(axis=1) > 0.7).sum() > 1)


def _has_one_entry(filled: NDArray[np.bool_], span: Span, sentences: NDArray[np.bool_]) -> bool:
    """Only headings and sentences wrap over rows, and a section's title is no merged cell."""
    top, left, bottom, right = span
    area = filled[top:bottom, left:right]
    is_section = left == 0 and bottom == top + 1 and area[:, :1].any()
    wraps = top == 0 or (left > 0 and sentences[top:bottom, left:right][area].all())
    return bool(area.sum() == 1 or wraps) and not is_section


def _centred(grid: Grid, boxes: Boxes, filled: NDArray[np.bool_]) -> list[Span]:
    """A row's only phrase, set in the middle of the columns of figures, heads them all."""
    spans = []
    for (row, _), (x0, _, x1, _) in zip(grid.places(boxes), boxes, strict=True):
        for left in (1, 0) if filled[row].sum() == 1 and x0 > grid.xs[1] else ():
            across = np.searchsorted(grid.xs, x0) < np.searchsorted(grid.xs, x1)
            if across and abs(x0 + x1 - grid.xs[left] - grid.xs[-1]) < 0.12 * (
                grid.xs[-1] - grid.xs[left]
            ):
                spans.append((row, left, row + 1, grid.shape[1]))
    return spans


def _drawn(
    rulings: Boxes, levels: Positions, borders: Positions, height: float
) -> NDArray[np.bool_]:
    """For each inner level and each stretch between borders: whether a line is ruled there."""
    near = np.abs(rulings[:, 1::2].mean(axis=1) - levels[1:-1, None]) < 0.6 * height
    shared = np.minimum(rulings[:, 2:3], borders[1:]) - np.maximum(rulings[:, 0:1], borders[:-1])
    return np.asarray(near @ shared.clip(0) > 0.6 * np.diff(borders))


def _unruled_areas(below: NDArray[np.bool_], beside: NDArray[np.bool_]) -> list[Span]:
    rows, columns = len(beside), below.shape[1]
    spans = []
    for top, left in np.ndindex(rows, columns):
        bottom, right = top + 1, left + 1
        while right < columns and not beside[top, right - 1]:
            right += 1
        while bottom < rows and not below[bottom - 1, left:right].any():
            bottom += 1
        spans += [(top, left, bottom, right), (top, left, top + 1, right)]
    return spans


def _covered(borders: Positions, start: float, end: float) -> tuple[int, int]:
    """The first band, and the one past the last, of those that a stretch mostly covers."""
    shared = np.minimum(end, borders[1:]) - np.maximum(start, borders[:-1])
    bands = np.flatnonzero(shared > 0.45 * np.diff(borders))
    return (int(bands[0]), int(bands[-1]) + 1) if len(bands) else (0, 0)


def _underlined(
    grid: Grid, filled: NDArray[np.bool_], rulings: RulingLines, height: float
) -> list[Span]:
    """A short ruling line under a heading gathers the columns that it heads."""
    spans = []
    for x0, y0, x1, _ in rulings.across[rulings.across[:, 1] < grid.ys[min(4, len(grid.ys) - 1)]]:
        row = int(np.abs(grid.ys[1:] - y0).argmin())
        left, right = _covered(grid.xs, x0, x1)
        if (
            0 < left < right - 1
            and abs(grid.ys[row + 1] - y0) < height
            and filled[row, left:right].sum() == 1
        ):
            spans.append((row, left, row + 1, right))
    return spans


def _by_model(grid: Grid, structure: Structure) -> list[Span]:
    spans = []
    for x0, y0, x1, y1 in structure.spans:
        (top, bottom), (left, right) = _covered(grid.ys, y0, y1), _covered(grid.xs, x0, x1)
        spans.append((top, left, bottom, right))
    return spans


def _overhanging(grid: Grid, boxes: Boxes, height: float) -> list[Span]:
    lefts = np.searchsorted(grid.xs[1:-1], boxes[:, 0] + OVERHANG * height).tolist()
    rights = np.searchsorted(grid.xs[1:-1], boxes[:, 2] - OVERHANG * height).tolist()
    reaches = zip(grid.places(boxes), lefts, rights, strict=True)
    return [(row, left, row + 1, right + 1) for (row, _), left, right in reaches if left < right]


def _over_sublabels(filled: NDArray[np.bool_], overhanging: list[Span]) -> list[Span]:
    """A second column of labels that few rows use: in the other rows, the first takes its room."""
    reached = any(left == 0 for _, left, _, _ in overhanging)
    if not reached or filled[:, 1].mean() > SUBLABEL_ROWS:
        return []
    return [(row, 0, row + 1, 2) for row in np.flatnonzero(filled[:, 0]).tolist()]
