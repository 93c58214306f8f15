"""A batch of sequences being decoded: positions, masks and rewinding, for every runtime."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from backends.contract import Decoder, Tensors

# The largest batch and the longest cache that a runtime must be ready for.
MAX_ROWS = 16
MAX_SLOTS = 12_288

# Added to the attention score of a hidden slot. Finite, even in FP16, so that padding gives no NaN.
HIDDEN = np.float32(-30_000)


@dataclass(frozen=True)
class Step:
    """What follows each scored place: arrays of (rows, scored), and logits of the vocabulary."""

    tokens: NDArray[np.intp]
    probabilities: NDArray[np.float32]
    logits: NDArray[np.float32]  # the runtime's own buffer: copy it to keep it past the next step


class Rows:
    """Padding and rewound tokens stay in the cache, hidden by the mask, so no step copies it."""

    def __init__(self, decoder: Decoder, count: int, constants: Tensors) -> None:
        self._cache = decoder.open(count, constants)
        self._visible = np.zeros((count, 0), bool)

    @property
    def slots(self) -> int:
        """The length of the cache, hidden slots included."""
        return int(self._visible.shape[1])

    def step(self, inputs: Tensors, valid: NDArray[np.bool_], scored: int = 1) -> Step:
        """Feed inputs of (rows, new, ...) and predict after each of the last `scored` places.

        `valid` is false for padding, which goes on the left so that rows end together.
        """
        new = valid.shape[1]
        lengths = self._visible.sum(axis=1, keepdims=True)
        self._visible = np.concatenate([self._visible, valid], axis=1)
        causal = np.tri(new, self.slots, self.slots - new, dtype=bool)
        placement = {
            "positions": np.maximum(lengths + valid.cumsum(axis=1) - 1, 0),
            "bias": np.where(causal & self._visible[:, None, None], np.float32(0), HIDDEN),
            "scored": np.arange(new - scored, new),
        }
        logits = self._cache.run(inputs | placement)
        tokens = logits.argmax(axis=-1)
        below_best = logits - np.take_along_axis(logits, tokens[..., None], axis=-1)
        return Step(tokens, 1 / np.exp(below_best, out=below_best).sum(axis=-1), logits)

    def keep(self, rows: Sequence[int]) -> None:
        chosen = np.asarray(rows, np.intp)
        self._visible = self._visible[chosen]
        self._cache.keep(chosen)

    def rewind(self, counts: Sequence[int]) -> None:
        """Forget the last `counts[row]` tokens of each row."""
        for visible, count in zip(self._visible, counts, strict=True):
            if count:
                visible[np.flatnonzero(visible)[-count:]] = False

    def close(self) -> None:
        self._cache.close()
