"""Reading order by recursive XY-cut. Geometry proposes the cuts, and a small network chooses."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from appliance.document import BlockType
from appliance.geometry.boxes import Boxes
from appliance.layout.graph import Numbers, Values
from appliance.layout.network import Array, dense, load_network, rectify
from appliance.layout.text_shape import SENTENCE_END
from appliance.scoring import Floats

Flags = NDArray[np.bool_]

MOST_CUTS = 16  # of each direction are scored at a time, the widest
SURE_CUT = 3.0  # log-odds. All such cuts of the best one's direction are made at once.
BINS = 96  # across a group of blocks, in which its gutters are sought
OVERLAP = 0.5  # line heights by which a box may reach over its neighbour or a ruling line
APART = ("header", "footnote", "footer")  # read before or after the body
_KINDS = (("heading",), ("figure",), ("table",), ("caption",), ("list_item",), ("formula",))


@dataclass(frozen=True)
class Outlines:
    """What the order depends on. Boxes are in line heights."""

    boxes: Boxes
    traits: Values  # blocks by features
    across: Boxes  # ruling lines
    down: Boxes


def describe_block(kind: BlockType, text: str, rows: int, height: float) -> list[float]:
    """`height` is that of its lines, against the body's."""
    return [
        *(kind in kinds for kinds in _KINDS),
        text[:1].islower(),
        bool(SENTENCE_END.search(text[-6:])),
        text.endswith((":", "：")),
        sum(map(str.isdigit, text[:40])) / max(1, len(text[:40])),
        np.log1p(rows) / 2,
        np.log1p(len(text)) / 4,
        2 * np.log(height),
    ]


def find_order(outlines: Outlines) -> list[tuple[int, float]]:
    """Each block's number, with the probability of the cut that parts it from the one before."""
    ordered, pending = [], [(np.arange(len(outlines.boxes)), np.inf)]
    while pending:
        members, logit = pending.pop()
        if (stack := sort_stack(outlines.boxes, members)) is not None:
            sure = float(1 + np.tanh(logit / 2)) / 2
            ordered += [(n, 1.0 if at else sure) for at, n in enumerate(stack.tolist())]
            continue
        before, axes, features = propose_cuts(outlines, members)
        logits = score_cuts(load_network("reading_order"), features)
        best = logits.argmax()
        chosen = np.flatnonzero((axes == axes[best]) & (logits >= min(SURE_CUT, logits[best])))
        chosen = chosen[before[chosen].sum(axis=1).argsort()]
        parts = (~before[chosen]).sum(axis=0)
        openings = [logit, *logits[chosen].tolist()]
        pending += [(members[parts == n], openings[n]) for n in reversed(range(len(openings)))]
    return ordered


def sort_stack(boxes: Boxes, members: Numbers) -> Numbers | None:
    """Blocks that each stand over the next leave nothing to choose."""
    order = members[boxes[members, 1].argsort(kind="stable")]
    upper, lower = boxes[order[:-1]], boxes[order[1:]]
    facing = (upper[:, 0] < lower[:, 2]) & (lower[:, 0] < upper[:, 2])
    return order if (facing & (upper[:, 3] < lower[:, 1] + OVERLAP)).all() else None


def score_cuts(
    weights: dict[str, Array], features: Array, relu: Callable[[Array], Array] = rectify
) -> Array:
    hidden = relu(dense(weights, "second", relu(dense(weights, "first", features))))
    return dense(weights, "cut", hidden)[:, 0]


def propose_cuts(outlines: Outlines, members: Numbers) -> tuple[Flags, Numbers, Floats]:
    """For each cut: which members come before it, its axis (0 parts columns), and its features."""
    boxes, traits = outlines.boxes[members], outlines.traits[members]
    sides, described = [], []
    for axis, rulings in enumerate((outlines.down, outlines.across)):
        order = np.lexsort((boxes[:, 1 - axis], boxes[:, axis]))
        gaps = boxes[order[1:], axis] - np.maximum.accumulate(boxes[order[:-1], axis + 2])
        # Of equal gaps, those near the middle come first, so that groups halve.
        aside = abs(np.linspace(-0.01, 0.01, len(gaps)))
        widest = (aside - gaps.round(1)).argsort(kind="stable")[:MOST_CUTS]
        sides.append(order.argsort() <= widest[:, None])
        described.append(_describe_cuts(boxes, traits, sides[-1], axis, gaps[widest], rulings))
    # A cut is judged beside the widest of the other direction.
    features = [
        np.hstack([own, np.tile(rival[0], (len(own), 1))])
        for own, rival in (described, described[::-1])
    ]
    axes = np.repeat([0, 1], len(sides[0]))
    return np.vstack(sides), axes, np.vstack(features, dtype=np.float32)


def _describe_cuts(
    boxes: Boxes, traits: Values, before: Flags, axis: int, gaps: Values, rulings: Boxes
) -> Values:
    low, high = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
    bins = np.linspace(low[0], high[0], BINS)
    covers = ((boxes[:, :1] <= bins) & (bins <= boxes[:, 2:3] + 0.1)).astype(float)
    first, second = _enclose(boxes, before), _enclose(boxes, ~before)
    # The blocks that border on the cut, or are level with one that does.
    last = np.where(before, boxes[:, axis + 2], -np.inf).argmax(axis=1)
    following = np.where(before, np.inf, boxes[:, axis]).argmin(axis=1)
    near = before & (boxes[:, axis + 2] > boxes[last, axis, None])
    beyond = ~before & (boxes[:, axis] < boxes[following, axis + 2, None])
    near[np.arange(len(near)), last] = beyond[np.arange(len(near)), following] = True
    # The blocks that would be read one after the other.
    ending = np.where(near, boxes[:, 3 - axis], -np.inf).argmax(axis=1)
    opening = np.where(beyond, boxes[:, 1 - axis], np.inf).argmin(axis=1)
    rows = np.unique(boxes[:, 1].round(), return_inverse=True)[1]
    tops = [side @ np.eye(min(rows.max() + 1, BINS))[rows % BINS] > 0 for side in (near, beyond)]
    level = (tops[0] & tops[1]).sum(axis=1)
    lengths = (np.minimum(rulings[:, 2:], high) - np.maximum(rulings[:, :2], low))[:, 1 - axis]
    ruled = (rulings[:, axis] > first[:, axis + 2, None] - OVERLAP) & (
        rulings[:, axis] < second[:, axis, None] + OVERLAP
    )
    groups = (before, ~before, near, beyond)
    distances = [
        2 * gaps,
        2 * (gaps - gaps[0]),
        2 * (gaps - np.median(gaps)),
        second - first,
        _enclose(boxes, beyond) - _enclose(boxes, near),
        *(box[:, 2:] - box[:, :2] for box in (first, second, boxes[ending], boxes[opening])),
        *(group.sum(axis=1) for group in groups),
        *(3 * _count_gutters(group @ covers > 0) for group in (*groups, near | beyond)),
    ]
    return np.column_stack(
        [
            np.full(len(gaps), axis),
            np.arcsinh(np.column_stack(distances)) / 2,
            *(level / side.sum(axis=1) for side in tops),
            (ruled * lengths.clip(0)).max(axis=1, initial=0) / max(1, (high - low)[1 - axis]),
            *(group @ traits / group.sum(axis=1, keepdims=True) for group in (near, beyond)),
            traits[ending],
            traits[opening],
        ]
    )


def _enclose(boxes: Boxes, groups: Flags) -> Boxes:
    signs = np.array([1, 1, -1, -1])
    return np.asarray(np.where(groups[..., None], boxes * signs, np.inf).min(axis=1) * signs)


def _count_gutters(covered: Flags) -> Numbers:
    return np.asarray((covered[:, 1:] & ~covered[:, :-1]).sum(axis=1) + covered[:, 0] - 1)
