"""Which of a grid's places are one merged cell."""

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.geometry.boxes import Boxes, runs_in
from appliance.layout.graph import Numbers
from appliance.layout.network import Prediction, cluster
from appliance.layout.sketch import PageSketch
from appliance.tables.grid import INSET, SAME_CELL, SPANNING, WIDEST_SPACE, Grid, Positions, Span
from appliance.text.numbers import FIGURE

Flags = NDArray[np.bool_]
Reach = tuple[int, int]  # a first row or column, and the one past the last

RULED = 0.6  # a border is drawn if this share of it is, and so are a lattice's inner borders
FREE = -1


def find_spans(grid: Grid, table: PageSketch, found: Prediction, height: float) -> list[Span]:
    """Rectangles that cover the grid, each place once."""
    inked = np.vstack([table.boxes, table.across, table.down])  # the box may have wide margins
    xs, ys = (
        borders.clip(inked[:, n].min(), inked[:, n + 2].max())
        for n, borders in enumerate((grid.xs, grid.ys))
    )
    below = _find_drawn(table.across, ys, xs, height)
    beside = _find_drawn(table.down[:, [1, 0, 3, 2]], xs, ys, height)
    lattice = all(walls.size and walls.mean() > RULED for walls in (below[1:-1], beside[1:-1]))
    places = np.array(grid.places(table.boxes))[:, ::-1]
    together = found.relations[:, SAME_CELL]
    unparted = _find_unparted(places, table.texts, found.pairs, below)
    if lattice:
        unparted |= _find_shared_rooms(grid, table, found.pairs, below, beside, height)
    together = np.where(unparted, abs(together), together)
    walled = _find_walled(places, found.pairs, below, beside)
    cells = cluster(len(places), found.pairs, np.where(walled, -abs(together), together))
    owner = np.full(grid.shape[::-1], FREE)  # by column, then row, as are the axes
    for number, members in enumerate(cells):
        owner[*places[members].T] = number
    merged, spans = np.zeros(owner.shape, bool), []
    for number, members in enumerate(cells):
        low, high = places[members].min(axis=0), places[members].max(axis=0) + 1
        for axis, borders, walls in ((0, grid.xs, beside), (1, grid.ys, below)):
            ends = table.boxes[members, axis].min(), table.boxes[members, axis + 2].max()
            spanning = (
                found.lines[members, SPANNING[axis]].mean() > 0
                or high[axis] > low[axis] + 1
                or _find_crossing(borders, np.array([ends]), height).any()
            )
            if not (spanning or lattice):
                continue
            strip = slice(low[1 - axis], high[1 - axis])
            owners = (owner.T if axis else owner)[:, strip]
            room = np.asarray(((owners == FREE) | (owners == number)).all(axis=1))
            own, drawn = (low[axis], high[axis]), np.asarray(walls[:, strip].any(axis=1))
            most = first, last = _find_room(own, room, drawn)
            enclosed = (drawn[first] or not first) and (drawn[last] or last == len(room))
            if enclosed and drawn[1:-1].any():
                low[axis], high[axis] = most
            elif spanning:
                underlined = None if axis else _find_underline(own, most, below[high[1]])
                low[axis], high[axis] = underlined or _align(own, most, borders, ends, height)
        area = slice(low[0], high[0]), slice(low[1], high[1])
        if (high - low).max() > 1 and np.isin(owner[area], (FREE, number)).all():
            owner[area], merged[area] = number, True
            spans.append((int(low[1]), int(low[0]), int(high[1]), int(high[0])))
    return spans + [(r, c, r + 1, c + 1) for c, r in np.argwhere(~merged).tolist()]


def drop_unused_borders(grid: Grid, spans: list[Span]) -> tuple[Grid, list[Span]]:
    """A border at which no cell starts or ends is none."""
    corners = np.array(spans)
    (rows, ys), (columns, xs) = (np.unique(corners[:, n::2], return_inverse=True) for n in (0, 1))
    corners[:, ::2], corners[:, 1::2] = ys, xs
    return Grid(grid.xs[columns], grid.ys[rows]), list(map(tuple, corners.tolist()))


def _find_crossing(borders: Positions, ends: Boxes, height: float) -> Flags:
    """Which of the stretches reach well over a border."""
    first, last = borders[1:-1].searchsorted((ends + WIDEST_SPACE * height * np.array([1, -1])).T)
    return np.asarray(first < last)


def _find_shared_rooms(
    grid: Grid, table: PageSketch, pairs: Numbers, below: Flags, beside: Flags, height: float
) -> Flags:
    """Where words run on through a lattice's missing wall, all within the walls is one cell."""
    floor = np.ones(np.multiply(grid.shape, 2) - 1, np.uint8)  # places, with the borders between
    floor[1::2, ::2], floor[::2, 1::2], floor[1::2, 1::2] = ~below[1:-1], ~beside[1:-1].T, 0
    rooms = cv2.connectedComponents(floor, connectivity=4)[1][::2, ::2]
    own = rooms[*np.array(grid.places(table.boxes)).T]
    ruled = grid.xs[np.r_[True, beside[1:-1].mean(axis=1) > RULED, True]]
    first, second = table.boxes[pairs.T]
    spaced = abs(second[:, 0] - first[:, 2]) < WIDEST_SPACE * height
    ends = np.column_stack([first[:, 0], np.where(spaced, second[:, 2], first[:, 2])])
    crossed = own[pairs[_find_crossing(ruled, ends, height), 0]]
    with_figures = own[[bool(FIGURE.fullmatch(text)) for text in table.texts]]
    shared = np.isin(own, np.setdiff1d(crossed, with_figures))
    return np.asarray(shared[pairs[:, 0]] & (own[pairs[:, 0]] == own[pairs[:, 1]]))


def _find_walled(places: Numbers, pairs: Numbers, below: Flags, beside: Flags) -> Flags:
    """The pairs in one row or column that have a ruling line between them."""
    columns, rows = places.T
    first, second = np.column_stack(
        [beside.cumsum(axis=0)[columns, rows], below.cumsum(axis=0)[rows, columns]]
    )[pairs.T]
    in_line = np.equal(*places[pairs.T])[:, ::-1]
    return np.asarray(((first != second) & in_line).any(axis=1))


def _find_unparted(places: Numbers, texts: list[str], pairs: Numbers, below: Flags) -> Flags:
    """Where the rows' ruling lines spare the first column, a label there may run on over rows."""
    rooms = (below | (below.mean(axis=1, keepdims=True) < RULED)).T.cumsum(axis=1)[*places.T]
    lower = pairs[np.arange(len(pairs)), places[pairs, 1].argmax(axis=1)]
    words = np.array([text[0].islower() for text in texts])[lower] & (places[lower, 0] == 0)
    first, second = np.column_stack([rooms, places])[pairs.T]
    return np.asarray(words & ((first == second) == [True, True, False]).all(axis=1))


def _find_room(own: Reach, room: Flags, drawn: Flags) -> Reach:
    """As far as a cell could reach: over empty places, up to a ruling line."""
    first, last = own
    while first > 0 and room[first - 1] and not drawn[first]:
        first -= 1
    while last < len(room) and room[last] and not drawn[last]:
        last += 1
    return first, last


def _find_underline(own: Reach, most: Reach, ruled: Flags) -> Reach | None:
    """A short ruling line under a heading gathers the columns that it heads."""
    runs = [] if ruled.all() else runs_in(ruled).tolist()
    return next(
        ((a, b) for a, b in runs if most[0] <= a <= own[0] and own[1] <= b <= most[1]), None
    )


def _align(
    own: Reach, most: Reach, borders: Positions, ends: tuple[float, float], height: float
) -> Reach:
    """The widest reach in which the text is centred, or flush with one end."""

    def misfit(reach: Reach) -> float:
        before, after = ends[0] - borders[reach[0]], borders[reach[1]] - ends[1]
        overhang = max(0, -min(before, after) - INSET * height)
        flush = before if reach[1] == most[1] else after if reach[0] == most[0] else np.inf
        bands = reach[1] - reach[0]
        return float(min(abs(before - after) / 2, abs(flush)) + overhang - INSET * height * bands)

    starts, stops = range(most[0], own[0] + 1), range(own[1], most[1] + 1)
    return min(((a, b) for a in starts for b in stops if b > a + 1), key=misfit, default=own)


def _find_drawn(rulings: Boxes, levels: Positions, borders: Positions, height: float) -> Flags:
    """For each level and each stretch between borders: whether a line is ruled there."""
    near = np.abs(rulings[:, 1::2].mean(axis=1) - levels[:, None]) < RULED * height
    shared = np.minimum(rulings[:, 2:3], borders[1:]) - np.maximum(rulings[:, 0:1], borders[:-1])
    return np.asarray(near @ shared.clip(0) > RULED * np.diff(borders))
