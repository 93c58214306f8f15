"""Each fragment with its eight neighbours, and the ruling lines round it, as numbers."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from appliance.forms.fragments import Fragment
from appliance.geometry.boxes import Boxes, boxes_of
from appliance.scoring import Floats

SLOTS = 8  # to the left, right, top and bottom: the nearest in line, and the nearest besides

_GAP_FEATURE, _BORDER_FEATURE = 1, 12  # their places among those of an edge
_WIDE_GAP = 4.0  # line heights
_WINDOW = 30  # fragments before and after, from the top down; so the time is linear
_FAR = 60.0  # line heights; stands for a ruling line or a neighbour that there is not
_SAME_PLACE = 0.3  # line heights; two edges this close are one
_BASELINE = 0.6  # line heights from the foot of a fragment to a blank that is level with it
_LEVEL = 0.4  # the share of the lower height that two fragments of one row have in common
_ACROSS_A_RULE = 6.0  # line heights that a neighbour in another row of a grid seems further

Numbers = NDArray[np.float32]


class FormGraph(NamedTuple):
    nodes: Floats  # fragments by features
    edges: Floats  # fragments by slots by features; the first says whether the slot is taken
    neighbours: NDArray[np.intp]  # fragments by slots; an empty slot names the fragment itself


def find_apart(graph: FormGraph) -> NDArray[np.bool_]:
    """For each slot, whether a border or a wide gap lies between the two, side by side."""
    gaps, walled = graph.edges[..., _GAP_FEATURE], graph.edges[..., _BORDER_FEATURE] > 0
    return np.asarray(walled | (gaps > _squash(np.array(_WIDE_GAP, np.float32))))


def build_graph(fragments: list[Fragment], across: Boxes, down: Boxes, height: float) -> FormGraph:
    boxes, level, plumb = (
        (some / height).astype(np.float32) for some in (boxes_of(fragments), across, down)
    )
    top, bottom, over, under = _find_nearest_rulings(boxes, level)
    left, right, _, _ = _find_nearest_rulings(boxes[:, [1, 0, 3, 2]], plumb[:, [1, 0, 3, 2]])
    cells = np.column_stack([left, top, right, bottom])
    neighbours = _find_neighbours(boxes, cells)
    start, end = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
    size, letters = boxes[:, 2:] - boxes[:, :2], np.array([len(x.text) for x in fragments])
    # A blank that starts after the fragment, on its baseline, makes it a label.
    on_baseline = abs(level[:, 1] - boxes[:, 3:]) < _BASELINE
    ahead = np.where(on_baseline, level[:, 0] - boxes[:, 2:3], _FAR)
    lengths = [
        size,
        boxes - cells,
        over - boxes[:, ::2],
        under - boxes[:, ::2],
        (boxes[:, :2] + boxes[:, 2:] - cells[:, :2] - cells[:, 2:]) / 2,
        np.where(ahead > -1, ahead, _FAR).min(axis=1, initial=_FAR),
        boxes[:, :2] - start,
        end - boxes[:, 2:],
        (boxes[:, 0] + boxes[:, 2] - start[0] - end[0]) / 2,
    ]
    shapes = np.column_stack([size[:, 1], size[:, 0] / letters]).clip(0.1, 3)
    nodes = np.column_stack([_squash(np.column_stack(lengths)), 2 * np.log(shapes)])
    lines = np.array([fragment.line for fragment in fragments])
    edges = _describe_edges(boxes, cells, under, lines, neighbours)
    return FormGraph(nodes.astype(np.float32), edges, neighbours)


def _squash(lengths: Numbers) -> Numbers:
    """Keeps half a line apart from none, without making much of ten lines against twenty."""
    return np.asarray(np.arcsinh(3 * lengths.clip(-_FAR, _FAR)) / 2.5, np.float32)


def _find_nearest_rulings(
    boxes: Numbers, rulings: Numbers
) -> tuple[Numbers, Numbers, Numbers, Numbers]:
    """The levels of the nearest ruling line above and below each box, and then their spans."""
    x, y = ((boxes[:, :2] + boxes[:, 2:]) / 2).T[:, :, None]
    rulings = np.vstack([np.zeros((1, 4), np.float32), rulings])
    margin = (boxes[:, 2:3] - boxes[:, :1]) / 3
    spanning = (rulings[:, 0] < x + margin) & (rulings[:, 2] > x - margin)
    offsets = np.where(spanning, (rulings[:, 1] + rulings[:, 3]) / 2 - y, 0)
    offsets[:, 0] = 0
    levels, spans = [], []
    for way in (-1, 1):
        distances = np.where(way * offsets > 0, way * offsets, _FAR)
        levels.append(y[:, 0] + way * distances.min(axis=1))
        nearest = distances.argmin(axis=1)
        spans.append(np.where(nearest[:, None] > 0, rulings[nearest, ::2], boxes[:, ::2]))
    return levels[0], levels[1], spans[0], spans[1]


def _find_neighbours(boxes: Numbers, cells: Numbers) -> NDArray[np.intp]:
    count, order = len(boxes), np.argsort(boxes[:, 1] + boxes[:, 3], kind="stable")
    width = min(count, 2 * _WINDOW + 1)
    near = np.empty((count, width), np.intp)
    near[order] = sliding_window_view(order, width)[
        (np.arange(count) - _WINDOW).clip(0, count - width)
    ]
    own, other = boxes.T[:, :, None], boxes.T[:, near]
    x_gap, y_gap = np.maximum(own[:2] - other[2:], other[:2] - own[2:])
    x_offset, y_offset = (other[:2] + other[2:] - own[:2] - own[2:]) / 2
    level = y_gap < -_LEVEL * np.minimum(own[3] - own[1], other[3] - other[1])
    middles = (other[1] + other[3]) / 2
    ruled_off = (middles < cells[:, 1:2]) | (middles > cells[:, 3:])
    beside = level | (x_gap > -_SAME_PLACE)
    along = x_gap + 0.1 * abs(y_offset)
    upright = y_gap + 0.02 * abs(other[0] - own[0])
    loosely_along = x_gap + 2 * y_gap.clip(0) + 0.1 * y_offset + _ACROSS_A_RULE * ruled_off
    loosely_upright = 2 * y_gap + x_gap.clip(0) + 0.1 * x_offset
    rows, slots = np.arange(count), []
    for side, in_line, strict, loose in (
        ((x_offset < 0) & beside, level, along, loosely_along),
        ((x_offset > 0) & beside, level, along, loosely_along),
        ((y_offset < 0) & ~level, x_gap < 0, upright, loosely_upright),
        ((y_offset > 0) & ~level, x_gap < 0, upright, loosely_upright),
    ):
        for allowed, cost in (side & in_line, strict), (side, loose):
            best = np.where(allowed, cost, np.inf).argmin(axis=1)
            found = allowed[rows, best]
            slots.append(np.where(found, near[rows, best], rows))
            side[rows[found], best[found]] = False
    return np.column_stack(slots)


def _describe_edges(
    boxes: Numbers,
    cells: Numbers,
    under: Numbers,
    lines: NDArray[np.intp],
    neighbours: NDArray[np.intp],
) -> Floats:
    numbers = np.arange(len(boxes))[:, None]
    own, other, cell = boxes[:, None], boxes[neighbours], cells[:, None]
    middles = (other[..., :2] + other[..., 2:]) / 2
    gaps = np.maximum(own[..., :2] - other[..., 2:], other[..., :2] - own[..., 2:])
    lengths = [gaps, other - own, middles - (own[..., :2] + own[..., 2:]) / 2]
    heights = (boxes[:, 3] - boxes[:, 1]).clip(0.1)
    taken = neighbours != numbers
    features = np.dstack(
        [
            taken,
            _squash(np.dstack(lengths)),
            3 * np.log(heights[neighbours] / heights[:, None]).clip(-1, 1),
            lines[neighbours] == lines[:, None],
            (neighbours[neighbours, ::2] == numbers[..., None]).any(axis=2),
            (middles < cell[..., :2]) | (middles > cell[..., 2:]),  # a ruling line parts them
            abs(cells[neighbours] - cell) < _SAME_PLACE,  # they share a border,
            abs(cells[neighbours] - np.roll(cell, 2, axis=2)) < _SAME_PLACE,  # or flank one
            abs(under[neighbours] - under[:, None]).sum(axis=2) < _SAME_PLACE,
        ]
    )
    return np.asarray(features * taken[..., None], np.float32)
