"""A page's lines as a graph: each line's neighbours, and the features of lines and of edges.

Distances are in heights of the body's lines, and compressed. Every scale here is only a unit
for the networks to learn in.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from appliance.geometry.boxes import Boxes
from appliance.layout.sketch import PageSketch
from appliance.layout.text_shape import describe_texts
from appliance.scoring import Floats

Numbers = NDArray[np.intp]
Values = NDArray[np.float64]

# A line over several others has the first and the last of them for neighbours.
SIDES = ("above", "above right", "below", "below right", "left", "right")
ABOVE, BELOW = SIDES.index("above"), SIDES.index("below")
# So that time grows with the lines: neighbours are sought among this many, up and down the page,
# and only as many ruling lines and drawings count, the largest.
WINDOW = 256
ALIKE = 0.3  # of two edges in line heights, and of two looks, where it is 8%
FAR = 200.0  # line heights: stands for nothing there


@dataclass(frozen=True)
class LineGraph:
    nodes: Floats  # lines by features
    neighbours: Numbers  # lines by SIDES; a line itself where it has none
    edges: Floats  # lines by SIDES by features

    @property
    def linked(self) -> NDArray[np.bool_]:
        """Which of the neighbours are other lines, each counted once."""
        linked = self.neighbours != np.arange(len(self.nodes))[:, None]
        for first in (ABOVE, BELOW):
            linked[:, first + 1] &= self.neighbours[:, first + 1] != self.neighbours[:, first]
        return np.asarray(linked)


def build_graph(page: PageSketch) -> LineGraph:
    """The page must have a line."""
    shapes, ems = describe_texts(page.texts)
    sizes = (page.boxes[:, 2:] - page.boxes[:, :2]).clip(1)
    unit = _usual(sizes[:, 1], ems)
    boxes, extent = page.boxes / unit, np.divide(page.size, unit)
    # Type size shows in a line's height, in its width for its letters, and in its strokes.
    measures = np.log(np.column_stack([sizes[:, 1], sizes[:, 0] / ems, page.looks[:, :3] + 0.1]))
    usual = [_usual(measures[:, n], ems) for n in (0, 1, 2, 2, 2)]
    looks = np.column_stack([4 * (measures - usual), page.looks[:, 3:].clip(-1, 2) * [10, 1, 2, 2]])
    looks[:, 5:] -= [_usual(column, ems) for column in looks[:, 5:].T]
    looks = looks.clip(-5, 5)
    neighbours, company, reaches, obstacles = _survey(
        boxes, [kind / unit for kind in (page.across, page.down, page.drawings)]
    )
    low, high = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
    middles = (boxes[:, :2] + boxes[:, 2:]) / 2
    ranks = middles[:, 1].argsort().argsort()
    distances = [
        boxes[:, :2] - low,
        high - boxes[:, 2:],
        sizes / unit,
        middles[:, 0] - (low[0] + high[0]) / 2,
        middles[:, 0] - extent[0] / 2,
        boxes[:, 1],
        extent[1] - boxes[:, 3],
        ranks,
        len(boxes) - ranks,
        np.tile([*extent, len(boxes)], (len(boxes), 1)),
        company,
        reaches.reshape(len(boxes), -1),
        obstacles,
    ]
    nodes = [
        shapes,
        looks,
        _rank_looks(looks, ems),
        2 * (measures[:, 1:3] - measures[:, :1] + [0, 2.7]).clip(-2, 2),
        2 * boxes / np.tile(extent, 2) - 1,
        np.arcsinh(np.column_stack(distances)) / 2,
    ]
    first_words = np.array([len(text.split(" ", 1)[0]) / len(text) for text in page.texts])
    edges = _describe_edges(boxes, neighbours, looks, reaches, first_words)
    return LineGraph(np.hstack(nodes, dtype=np.float32), neighbours, edges)


def _usual(values: Values, weights: Floats) -> float:
    """The weighted median."""
    order = values.argsort()
    total = weights[order].cumsum()
    return float(values[order[total.searchsorted(total[-1] / 2)]])


def _rank_looks(looks: Values, ems: Floats) -> Values:
    """How little of the page's text is larger or heavier than a line, or set as it is."""
    shares = []
    for column in (*looks[:, :3].T, looks[:, 0] + looks[:, 1]):
        order = column.argsort()
        total = np.append(0, ems[order].cumsum()) / ems.sum()
        low, high = (total[column[order].searchsorted(column + way * ALIKE)] for way in (-1, 1))
        shares += [1 - high, high - low]
    return np.asarray(np.sqrt(np.column_stack(shares).clip(0)))


def _overlaps(boxes: Boxes, others: Boxes) -> tuple[Values, Values]:
    """Across and down, for each pair. A gap is negative."""
    across, down = (
        np.minimum(boxes[:, None, n + 2], others[:, n + 2])
        - np.maximum(boxes[:, None, n], others[:, n])
        for n in (0, 1)
    )
    return across, down


def _survey(boxes: Boxes, obstacles: list[Boxes]) -> tuple[Numbers, Values, Values, Values]:
    """What surrounds each line, found a window at a time."""
    order = boxes[:, 1::2].sum(axis=1).argsort(kind="stable")
    largest = [
        kind[(kind[:, :2] - kind[:, 2:]).sum(axis=1).argsort()[:WINDOW]] for kind in obstacles
    ]
    parts = []
    for start in range(0, len(order), WINDOW):
        own, near = (
            order[start : start + WINDOW],
            order[max(0, start - WINDOW) : start + 2 * WINDOW],
        )
        found, company = _find_neighbours(boxes[own], boxes[near])
        neighbours = np.where(found < 0, own[:, None], near[found])
        parts.append((neighbours, company, *_find_obstacles(boxes[own], *largest)))
    neighbours, company, reaches, details = (
        np.concatenate(part)[order.argsort()] for part in zip(*parts, strict=True)
    )
    return neighbours, company, reaches, details


def _find_neighbours(boxes: Boxes, others: Boxes) -> tuple[Numbers, Values]:
    """The place in `others` for each of SIDES or -1, and how many are aligned in each way."""
    across, down = _overlaps(boxes, others)
    x0, y0, x1, y1 = (others[:, n] - boxes[:, n, None] for n in range(4))
    height = np.minimum(boxes[:, 3, None] - boxes[:, 1, None], others[:, 3] - others[:, 1])
    right, lower = (x0 + x1) / 2, (y0 + y1) / 2
    beside = (across < height / 2) & (down > -height / 4)
    stacked = (across > 0) & (abs(lower) > height / 2)
    choices = []
    for way in (lower < 0, lower > 0):
        gaps = np.where(stacked & way, -down, np.inf)
        nearest = stacked & way & (gaps < gaps.min(axis=1, keepdims=True) + 0.5)
        choices += [(nearest, x0), (nearest, -x1)]
    # A line on the same level beats a nearer one that is half a row off.
    cost = 30 * (lower / np.maximum(height, 1)) ** 2 - across
    choices += [(beside & (right < 0), cost), (beside & (right > 0), cost)]
    found = [
        np.where(allowed.any(axis=1), np.where(allowed, cost, np.inf).argmin(axis=1), -1)
        for allowed, cost in choices
    ]
    close = abs(lower) < 8
    aligned = [(abs(shift) < ALIKE) & close for shift in (x0, x1, right)] + [
        abs(lower) < ALIKE,
        close,
    ]
    return np.column_stack(found), np.column_stack([flags.sum(axis=1) for flags in aligned])


def _find_obstacles(
    boxes: Boxes, across: Boxes, down: Boxes, drawings: Boxes
) -> tuple[Values, Values]:
    """How far ruling lines and drawings are, up, down, left and right; and where they end."""
    middles = (boxes[:, :2] + boxes[:, 2:]) / 2
    nothing = np.full((1, 4), -(FAR**2))
    reaches, details = [], []
    for kinds in ((across, down), (drawings, drawings)):
        for axis, kind in zip((1, 0), kinds, strict=True):
            kind = np.vstack([nothing, kind])
            facing = _overlaps(boxes, kind)[1 - axis] > 0
            middle = middles[:, axis, None]
            for gaps in (middle - kind[:, axis + 2], kind[:, axis] - middle):
                gaps = np.where(facing & (gaps > 0), gaps, FAR)
                reach, ends = gaps.min(axis=1), kind[gaps.argmin(axis=1), 1 - axis :: 2]
                reaches.append(reach)
                details.append((ends - boxes[:, 1 - axis :: 2]) * (reach < FAR)[:, None])
                details.append((gaps < FAR).sum(axis=1))
    wide, high = (shared.clip(0) for shared in _overlaps(boxes, np.vstack([nothing, drawings])))
    inside = wide * high / (boxes[:, 2:] - boxes[:, :2]).prod(axis=1, keepdims=True).clip(0.01)
    host = np.vstack([nothing, drawings])[inside.argmax(axis=1)]
    details += [2 * inside.max(axis=1), host[:, 2:] - host[:, :2]]
    return np.column_stack(reaches).reshape(-1, 2, 4), np.column_stack(details)


def _describe_edges(
    boxes: Boxes, neighbours: Numbers, looks: Values, reaches: Values, first_words: Values
) -> Floats:
    own, other = boxes[:, None], boxes[neighbours]
    exists = neighbours != np.arange(len(boxes))[:, None]
    shifts = other - own
    centres = (shifts[..., :2] + shifts[..., 2:]) / 2
    gaps = np.maximum(own, other)[..., :2] - np.minimum(own, other)[..., 2:]
    pitches = np.where(exists, abs(centres[..., 1]), FAR)
    usual_pitch = np.percentile(pitches[:, BELOW], 30)
    # Whether the lower line's first word would have fitted at the end of the upper one.
    words = (boxes[:, 2] - boxes[:, 0]) * first_words
    room = np.where(centres[..., 1] > 0, shifts[..., 2] - words[neighbours], 0)
    room += np.where(centres[..., 1] < 0, -shifts[..., 2] - words[:, None], 0)
    stretch = [
        pitches - usual_pitch,
        pitches - pitches[:, [BELOW, BELOW, ABOVE, ABOVE, ABOVE, BELOW]],
        pitches - np.take_along_axis(pitches, neighbours, axis=0),
    ]
    distances = np.dstack([shifts, centres, gaps, room, 2 * np.dstack(stretch)])
    apart = abs(centres[:, np.arange(len(SIDES)), [1, 1, 1, 1, 0, 0]])
    parted = reaches[:, :, [0, 0, 1, 1, 2, 3]].transpose(0, 2, 1) < apart[..., None]
    changes = looks[neighbours] - looks[:, None]
    features = [
        exists,
        np.arcsinh(2 * distances) / 2,
        np.exp(-2 * abs(np.dstack([shifts, centres]))),
        parted,
        changes[..., [0, 1, 2, 5, 6, 8]],
    ]
    return np.asarray(np.dstack(features) * exists[..., None], np.float32)
