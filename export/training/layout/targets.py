"""What each network should say of a labelled page."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from appliance.document import BlockType
from appliance.layout.graph import LineGraph, Numbers, build_graph
from appliance.layout.reading_order import (
    APART,
    Outlines,
    describe_block,
    propose_cuts,
    sort_stack,
)
from appliance.layout.segmentation import KINDS
from appliance.layout.sketch import crop_sketch
from appliance.scoring import Floats
from export.training.layout.examples import UNKNOWN, LabelledSketch

# A line's weight is its block's or table's number of lines to this power, so that long ones do
# not drown short ones.
SIZE_POWER = -0.4


@dataclass(frozen=True)
class GraphExample:
    """A graph and its targets, in half precision. A target that is not known is NaN."""

    nodes: NDArray[np.float16]
    neighbours: Numbers
    edges: NDArray[np.float16]
    lines: NDArray[np.float16]
    relations: NDArray[np.float16]
    weights: NDArray[np.float16]  # of each line

    @classmethod
    def of(
        cls, graph: LineGraph, lines: np.ndarray, relations: np.ndarray, weights: np.ndarray
    ) -> "GraphExample":
        relations = np.where(graph.linked[..., None], relations, np.nan)
        nodes, *rest = (
            a.astype(np.float16) for a in (graph.nodes, graph.edges, lines, relations, weights)
        )
        return cls(nodes, graph.neighbours, *rest)

    def cut(self, count: int) -> "GraphExample":
        """The first lines alone, as padding that teaches nothing."""
        nodes, neighbours, edges, lines, relations, weights = (
            a[:count] for a in vars(self).values()
        )
        return GraphExample(nodes, neighbours % count, edges, lines, relations, 0 * weights)


def make_block_example(page: LabelledSketch) -> GraphExample:
    """The targets are each line's kinds, and whether each neighbour is of its block."""
    graph, blocks = build_graph(page.sketch), page.blocks
    known = (blocks[:, None] != UNKNOWN) & (blocks[graph.neighbours] != UNKNOWN)
    together = np.where(known, blocks[:, None] == blocks[graph.neighbours], np.nan)
    _, which, sizes = np.unique(blocks, return_inverse=True, return_counts=True)
    return GraphExample.of(graph, page.kinds, together[..., None], sizes[which] ** SIZE_POWER)


def make_grid_example(table: LabelledSketch) -> GraphExample:
    """The targets are `appliance.tables.grid`'s TRAITS and RELATIONS."""
    assert table.places is not None
    graph, places = build_graph(crop_sketch(table.sketch)), table.places
    own, other = places[:, None], places[graph.neighbours]
    shared = np.minimum(own, other)[..., 2:4] > np.maximum(own, other)[..., :2]
    relations = np.dstack([shared.all(axis=2), shared]).astype(float)
    traits = np.column_stack([places[:, 4], places[:, 2:4] - places[:, :2] > 1]).astype(float)
    if table.figures is None:
        traits[:] = relations[..., 2] = np.nan
    return GraphExample.of(
        graph, traits, relations, np.full(len(places), 4 * len(places) ** SIZE_POWER)
    )


def make_cut_examples(
    page: LabelledSketch, seed: int
) -> Iterator[tuple[Floats, NDArray[np.bool_]]]:
    """The cuts that are proposed on the way to the true order, and which of them keep to it."""
    random = np.random.default_rng(seed)
    outlines = _outline_blocks(page, random)
    pending = [np.arange(len(outlines.boxes))] if len(outlines.boxes) else []
    while pending:
        members = pending.pop()
        if sort_stack(outlines.boxes, members) is None:
            before, axes, features = propose_cuts(outlines, members)
            right = np.asarray(~(before[:, 1:] & ~before[:, :-1]).any(axis=1))
            yield features, right
            if right.any():
                taken = right & (axes == random.choice(axes[right]))
                taken &= (random.random(len(axes)) < 0.7) | (taken.cumsum() == 1)
                pending += np.split(members, np.sort(before[taken].sum(axis=1)))


def _outline_blocks(page: LabelledSketch, random: np.random.Generator) -> Outlines:
    """The body's blocks in their true order, with a few of them mistaken for text."""
    sketch, figures = page.sketch, page.figures or {}
    heights = sketch.boxes[:, 3] - sketch.boxes[:, 1]
    unit, boxes, traits = np.median(heights), [], []
    for block in sorted({*page.blocks.tolist(), *figures}):
        own = np.flatnonzero(page.blocks == block)
        kind: BlockType = KINDS[int(page.kinds[own[0]].argmax())] if len(own) else "figure"
        if kind not in APART:
            parts = np.vstack(
                [sketch.boxes[own], *figures.get(block, np.empty(0)).reshape(-1, 1, 4)]
            )
            boxes.append([*parts[:, :2].min(axis=0), *parts[:, 2:].max(axis=0)])
            text = " ".join(sketch.texts[n] for n in own)
            height = float(np.median(heights[own]) / unit) if len(own) else 1.0
            kind = "text" if random.random() < 0.08 and len(own) else kind
            traits.append(describe_block(kind, text, len(own), height))
    found = np.reshape(boxes, (-1, 4)) / unit
    # Blocks overlap where a line went astray, or a figure's box is too large.
    found += (
        random.exponential(2, found.shape) * (random.random(found.shape) < 0.03) * [-1, -1, 1, 1]
    )
    return Outlines(found, np.array(traits), sketch.across / unit, sketch.down / unit)
