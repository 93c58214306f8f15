"""A small graph network over lines. One set of weights finds blocks, and another a table's grid.

Training runs the same forward pass, on PyTorch's tensors.
"""

import operator
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from heapq import heapify, heappop, heappush
from typing import Any

import numpy as np

from appliance.layout.graph import ABOVE, BELOW, LineGraph, Numbers
from appliance.scoring import Floats, load_weights

Array = Any


@dataclass(frozen=True)
class Prediction:
    """Logits. What each column means is up to the weights."""

    lines: Floats
    pairs: Numbers  # of neighbouring lines. Most come twice, once from each end.
    relations: Floats  # of each pair


def predict(name: str, graph: LineGraph) -> Prediction:
    """The mean of a few networks, which agree on familiar pages and err apart on strange ones."""
    answers = [
        forward(one, graph.nodes, graph.neighbours, graph.edges) for one in load_members(name)
    ]
    lines, relations = (np.mean(part, axis=0) for part in zip(*answers, strict=True))
    linked = graph.linked
    pairs = np.column_stack([np.nonzero(linked)[0], graph.neighbours[linked]])
    return Prediction(lines, pairs, relations[linked])


@cache
def load_network(name: str) -> dict[str, Floats]:
    stored = load_weights(name).items()
    return {key: values.astype(np.float32) for key, values in stored if key != "version"}


@cache
def load_members(name: str) -> list[dict[str, Floats]]:
    """The first axis of each array is that of the ensemble's members."""
    weights = load_network(name)
    return [dict(zip(weights, one, strict=True)) for one in zip(*weights.values(), strict=True)]


def dense(weights: Mapping[str, Array], name: str, values: Array) -> Array:
    return values @ weights[name] + weights[f"{name}.bias"]


def rectify(values: Array) -> Array:
    return np.maximum(values, 0)


def forward(
    weights: Mapping[str, Array],
    nodes: Array,
    neighbours: Array,
    edges: Array,
    take: Callable[[Array, Array], Array] = operator.getitem,
    pool: Callable[[Array], Array] = lambda rows: rows.mean(axis=0),
    relu: Callable[[Array], Array] = rectify,
) -> tuple[Array, Array]:
    """`take` picks rows by their numbers, and `pool` gives the mean over each line's page."""
    count, sides = neighbours.shape
    coded = relu(dense(weights, "edge", edges.reshape(count * sides, -1)))
    gates = dense(weights, "gate", coded).reshape(count, -1)
    state = dense(weights, "node", nodes) + edges.reshape(count, -1) @ weights["sides"]
    state = dense(weights, "start", relu(state))
    distant = neighbours[:, [ABOVE, BELOW]]
    for layer in range(sum(name.endswith(".send") for name in weights)):
        # Each layer also hears from lines twice as far up and down the column as the last did.
        distant = distant[distant, [0, 1]]
        normal = _normalise(state)
        sent = normal @ weights[f"{layer}.send"]
        heard = (
            dense(weights, f"{layer}.own", normal)
            + (take(sent, neighbours).reshape(count, -1) * gates) @ weights[f"{layer}.near"]
            + take(sent, distant).reshape(count, -1) @ weights[f"{layer}.far"]
            + pool(sent) @ weights[f"{layer}.page"]
        )
        state = state + relu(heard) @ weights[f"{layer}.out"]
    state = _normalise(state)
    pairs = take(state @ weights["other"], neighbours) + dense(weights, "self", state)[:, None]
    pairs = pairs.reshape(count * sides, -1) + coded @ weights["between"]
    relations = dense(weights, "relations", relu(pairs)).reshape(count, sides, -1)
    return dense(weights, "lines", state), relations


def _normalise(state: Array) -> Array:
    return state * ((state * state).mean(-1)[:, None] + 1e-5) ** -0.5


def cluster(count: int, pairs: Numbers, logits: Floats) -> list[list[int]]:
    """Greedy additive edge contraction: one wrong link cannot join what many others keep apart."""
    links: list[defaultdict[int, float]] = [defaultdict(float) for _ in range(count)]
    for (a, b), logit in zip(pairs.tolist(), logits.tolist(), strict=True):
        links[a][b] += logit
        links[b][a] += logit
    groups = {number: [number] for number in range(count)}
    queue = [(-sure, a, b) for a, own in enumerate(links) for b, sure in own.items() if a < b]
    heapify(queue)
    while queue and queue[0][0] < 0:
        doubt, a, b = heappop(queue)
        if links[a].get(b) != -doubt:
            continue
        kept, gone = (a, b) if len(links[a]) >= len(links[b]) else (b, a)
        small, groups[kept] = sorted((groups[kept], groups.pop(gone)), key=len)
        groups[kept] += small
        for other, sure in links[gone].items():
            del links[other][gone]
            if other != kept:
                links[other][kept] = links[kept][other] = links[kept][other] + sure
                heappush(queue, (-links[kept][other], kept, other))
        links[gone].clear()
    return sorted(map(sorted, groups.values()))
