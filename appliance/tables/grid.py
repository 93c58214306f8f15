"""Where a table's rows and columns part. Gaps are proposed, and the network's relations choose."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from appliance.document import BBox
from appliance.geometry.boxes import Boxes, rounded
from appliance.imaging.ruling_lines import ruled_positions
from appliance.layout.graph import Numbers
from appliance.layout.network import Prediction
from appliance.layout.sketch import LOOKS, PageSketch
from appliance.text.numbers import FIGURE

Positions = NDArray[np.float64]
Span = tuple[int, int, int, int]  # first row and column, and those past the last

# The columns of the network's answer, for each phrase and for each pair. Those by axis are x first.
HEADER, SPANNING = 0, (2, 1)
SAME_CELL, SAME_BAND = 0, (2, 1)
LONG_RULING = 0.5  # of the table: such a line parts its rows or columns
INSET = 0.3  # line heights by which a phrase's box may reach over a border
WIDEST_SPACE = 2 * INSET  # between two words of a cell
OTHER_SHADE = 0.04  # of white: the faintest stripes
BORDER_COSTS = 1, -1  # log-odds. With no other evidence, two columns are one but two rows are two.
LONGEST_BAND = 100  # in gaps; it keeps time in proportion to the rows


@dataclass(frozen=True)
class Grid:
    xs: Positions  # of the borders, the outer ones included
    ys: Positions
    ruled: tuple[bool, bool] = (False, False)  # whether all of its xs are drawn, and all ys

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


def find_grid(box: BBox, table: PageSketch, found: Prediction, height: float) -> Grid:
    """A long ruling line is always a border. Where most borders are ruled, a gap seldom is."""
    (ruled_xs, gutters), (ruled_ys, gaps) = (
        _find_borders(box, table, found, height, axis) for axis in (0, 1)
    )
    walled = (
        len(ruled_xs) >= max(1, len(gutters)),
        len(ruled_ys) > (1 if len(ruled_xs) else len(gaps) + 1),
    )
    if walled[0]:
        gutters = gutters[np.diff(gutters)[:, 0] > (2 * INSET + WIDEST_SPACE) * height]
        rows = np.union1d(ruled_ys, gaps.mean(axis=1))
        gutters = gutters[_find_parting(gutters, ruled_xs, rows, table, found, 0)]
    xs = np.union1d(ruled_xs, gutters.mean(axis=1))
    if walled[1]:
        gaps = gaps[_find_parting(gaps, ruled_ys, xs, table, found, 1)]
    ys = np.union1d(ruled_ys, gaps.mean(axis=1))
    ruled = walled[0] and not len(gutters), walled[1] and not len(gaps)
    return Grid(np.r_[box[0], xs, box[2]], np.r_[box[1], ys, box[3]], ruled)


def _find_borders(
    box: BBox, table: PageSketch, found: Prediction, height: float, axis: int
) -> tuple[Positions, Boxes]:
    """The inner ruling lines, and the start and end of each other gap that the network chose."""
    turned = table.down[:, [1, 0, 3, 2]], table.across
    ends, start, end = table.boxes[:, axis::2], box[axis], box[axis + 2]
    middles, length = np.sort(ends.mean(axis=1)), box[3 - axis] - box[1 - axis]
    bounds = np.array([start, *ruled_positions(turned[axis], LONG_RULING * length, height), end])
    ruled = _keep_rulings(bounds, middles, turned[1 - axis][:, ::2], height)
    inset = INSET * np.minimum(height, np.diff(ends))
    gaps = _choose_gaps(ends + inset * [1, -1], found, axis)
    slots, (first, last) = middles.searchsorted(ruled), middles.searchsorted(gaps.T)
    gaps = gaps[slots.searchsorted(first) == slots.searchsorted(last, "right")]
    apart = abs(gaps.mean(axis=1, keepdims=True) - ruled) > 2 * INSET * height
    return ruled, gaps[apart.all(axis=1)]


def _find_parting(
    gaps: Boxes,
    ruled: Positions,
    crossing: Positions,
    table: PageSketch,
    found: Prediction,
    axis: int,
) -> NDArray[np.bool_]:
    """Which gaps between long ruling lines part more than the words or paragraphs of one cell."""
    middles, spots = (table.boxes[:, :2] + table.boxes[:, 2:]) / 2, gaps.mean(axis=1)
    along, shape = middles[:, axis], (len(ruled) + 1, len(crossing) + 1)
    cells = ruled.searchsorted(along), crossing.searchsorted(middles[:, 1 - axis])
    first, last = np.full(shape, np.inf), np.full(shape, -np.inf)
    np.minimum.at(first, cells, along)
    np.maximum.at(last, cells, along)
    bands, order = ruled.searchsorted(spots), along.argsort()
    parted = (first[bands] < spots[:, None]) & (spots[:, None] < last[bands])
    at = along[order].searchsorted(spots).clip(max=len(order) - 1)
    before, after = order[at - 1], order[at]
    rulings = np.sort((table.down, table.across)[axis][:, axis])
    paper = table.looks[:, LOOKS.index("paper")]
    heads = (found.lines[:, HEADER] > 0) & (axis == 1)
    signs = [
        (parted.sum(axis=1) > 1) & ~heads[after],
        np.array([bool(FIGURE.fullmatch(table.texts[n])) for n in after], bool),
        heads[before] & ~heads[after],
        np.diff(rulings.searchsorted(gaps))[:, 0] > 0,
        abs(paper[before] - paper[after]) > OTHER_SHADE,
    ]
    return np.asarray(np.any(signs, axis=0))


def count_header_rows(grid: Grid, boxes: Boxes, found: Prediction) -> int:
    rows = np.array(grid.places(boxes))[:, 0]
    votes = np.bincount(rows, found.lines[:, HEADER], grid.shape[0])
    return int(np.append(0, votes.cumsum()).argmax())


def measure_doubt(grid: Grid, boxes: Boxes, found: Prediction) -> float:
    """In the worst row, the share of neighbours that are likely joined or parted wrongly."""
    places = np.array(grid.places(boxes))[:, ::-1][found.pairs]
    plain = (found.lines[:, SPANNING] < 0)[found.pairs].all(axis=1) & ~np.array(grid.ruled)
    logits = np.where(places[:, 0] == places[:, 1], 1, -1) * found.relations[:, SAME_BAND]
    errors, rows = ((1 - np.tanh(logits / 2)) / 2 * plain).sum(axis=1), places[:, 0, 1]
    return float((np.bincount(rows, errors) / np.bincount(rows).clip(1)).max(initial=0))


def _choose_gaps(ends: Boxes, found: Prediction, axis: int) -> Boxes:
    """The start and end of each gap that parts two bands. Spanning phrases have no say."""
    firmness = -found.lines[:, SPANNING[axis]]
    plain = firmness > 0
    events = ends[plain].T.ravel()
    order = events.argsort(kind="stable")
    opens = order < plain.sum()
    crossing = np.concatenate([firmness[plain], -firmness[plain]])[order].cumsum()
    at = np.flatnonzero(~opens[:-1] & opens[1:])
    gaps = np.column_stack([events[order[at]], events[order[at + 1]]])
    # Of two gaps that do equally well, the wider is taken.
    costs = crossing[at] + BORDER_COSTS[axis] - np.diff(gaps)[:, 0] / max(1, np.ptp(ends))
    voting = plain[found.pairs].all(axis=1)
    slots = gaps.mean(axis=1).searchsorted(ends.mean(axis=1))[found.pairs[voting]]
    return np.asarray(gaps[_segment(costs, slots, found.relations[voting, SAME_BAND[axis]])])


def _segment(costs: Positions, slots: Numbers, together: NDArray[np.float32]) -> list[int]:
    """The gaps to cut for the most log-odds of pairs left together, less the cuts' costs."""
    low, high = np.sort(slots, axis=1).T
    near = (low < high) & (high - low < LONGEST_BAND)
    gains = np.zeros((len(costs) + 1, LONGEST_BAND))  # by a pair's last slot, and its length
    np.add.at(gains, (high[near], (high - low)[near]), together[near])
    gains = gains.cumsum(axis=1)
    totals, lengths = np.full(LONGEST_BAND, -np.inf), []  # by the length of the last band
    for slot, cost in enumerate([0.0, *costs]):
        totals = np.append(totals.max() - cost if slot else 0.0, totals[:-1]) + gains[slot]
        lengths.append(int(totals.argmax()) + 1)
    cuts, slot = [], len(costs)
    while (slot := slot - lengths[slot]) >= 0:
        cuts.append(slot)
    return cuts[::-1]


def _keep_rulings(bounds: Positions, middles: Positions, across: Boxes, height: float) -> Positions:
    """Those between bands that hold text, or through which the other ruling lines run."""
    centres = (bounds[:-1] + bounds[1:])[:, None] / 2
    crossed = ((across[:, 0] < centres) & (centres < across[:, 1])).any(axis=1)
    real = (np.diff(middles.searchsorted(bounds)) > 0) | (crossed & (np.diff(bounds) > height))
    return np.asarray(bounds[1:][real][:-1])
