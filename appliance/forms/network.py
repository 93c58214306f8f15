"""The graph network that says what each fragment is, and how it is tied to its neighbours."""

from enum import IntEnum
from functools import lru_cache
from itertools import chain, repeat
from pathlib import Path

import numpy as np

from appliance.forms.graph import FormGraph
from appliance.scoring import Floats, Weights, read_weights, softmax

WEIGHTS = "pairs"
ROUNDS = 5


class Role(IntEnum):
    OTHER = 0
    KEY = 1
    VALUE = 2


class Relation(IntEnum):
    """What a neighbour is to a fragment."""

    NOTHING = 0
    SAME_PHRASE = 1
    ITS_KEY = 2
    ITS_VALUE = 3


class PairNetwork:
    def __init__(self, weights: Weights) -> None:
        names = weights["features"].tobytes().decode().split("\n")
        self._features = {name: number for number, name in enumerate(names)}  # 0 is the unknown one
        self._weights = {k: v.astype(np.float32) for k, v in weights.items() if v.dtype.kind == "f"}

    def predict(self, wording: list[list[str]], graph: FormGraph) -> tuple[Floats, Floats]:
        """The probabilities of each fragment's `Role`, and of the `Relation` in each slot."""
        numbers = list(map(self._features.get, chain.from_iterable(wording), repeat(0)))
        starts = np.cumsum([0, *map(len, wording[:-1])])
        nodes = np.add.reduceat(self._weights["embeddings"][numbers], starts)
        nodes += self._apply("nodes", graph.nodes)
        edges = self._apply("edges", graph.edges) + self._weights["slots"]
        for number in range(ROUNDS):
            normal = nodes / np.sqrt((nodes * nodes).mean(axis=1, keepdims=True) + 1e-5)
            own, other = np.hsplit(self._apply(f"send{number}", normal), 2)
            messages = self._apply(f"pass{number}", edges) + own[:, None] + other[graph.neighbours]
            messages = np.maximum(messages, 0) * graph.edges[..., :1]
            edges += messages
            gathered = np.hstack([normal, messages.reshape(len(nodes), -1)])
            hidden = np.maximum(self._apply(f"gather{number}", gathered), 0)
            nodes += self._apply(f"update{number}", hidden)
        return softmax(self._apply("roles", nodes)), softmax(self._apply("ties", edges))

    def _apply(self, layer: str, state: Floats) -> Floats:
        flat = state.reshape(-1, state.shape[-1]) @ self._weights[f"{layer}.weight"]
        return (flat + self._weights[f"{layer}.bias"]).reshape(*state.shape[:-1], -1)


@lru_cache(maxsize=1)
def open_pair_network(path: Path) -> PairNetwork:
    return PairNetwork(read_weights(path))
