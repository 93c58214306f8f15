"""A batch of sequences being decoded: positions, masks and rewinding, for every runtime."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from backends.contract import Decoder, Tensors

# The largest batch and the longest cache that a runtime must be ready for.
MAX_ROWS = 16
MAX_SLOTS = 12_288

# Added to the attention score of a hidden slot. Finite, even in FP16, so that padding gives no NaN.
HIDDEN = np.float32(-30_000)
TRUNK = 0


@dataclass(frozen=True)
class Step:
    """What follows each scored place. It lasts until the next step."""

    logits: NDArray[np.float32]  # (rows, scored, vocabulary), in the runtime's own buffer

    @property
    def tokens(self) -> NDArray[np.intp]:
        return np.asarray(self.logits.argmax(axis=-1))

    def choices(self, row: int) -> Iterator[tuple[int, float]]:
        """Each place's likeliest token and its probability, worked out only when asked for."""
        for logits in self.logits[row]:
            token = int(logits.argmax())
            yield token, 1 / float(np.exp(logits - logits[token]).sum())


class Rows:
    """Padding and rewound tokens stay in the cache, hidden by the mask, so no step copies it."""

    def __init__(self, decoder: Decoder, count: int, constants: Tensors) -> None:
        self._cache = decoder.open(count, constants)
        self._visible = np.zeros((count, 0), bool)
        self._branches = np.zeros(0, np.intp)  # of each slot
        self._root: int | None = None  # the slots that there were before any branch

    @property
    def slots(self) -> int:
        """The length of the cache, hidden slots included."""
        return int(self._visible.shape[1])

    def step(
        self,
        inputs: Tensors,
        valid: NDArray[np.bool_],
        scored: int = 1,
        branches: Sequence[int] | None = None,
    ) -> Step:
        """Feed inputs of (rows, new, ...) and predict after each of the last `scored` places.

        `valid` is false for padding, which goes on the left so that rows end together.
        `branches` puts each place in TRUNK or in a branch, numbered from 1. A branch goes on from
        the trunk as it was before any branch. What a step leaves out has ended, even the trunk.
        """
        new = valid.shape[1]
        if branches and self._root is None:
            self._root = self.slots
        own = np.array(branches or [TRUNK] * new, np.intp)
        self._visible = np.concatenate([self._visible, valid], axis=1)
        self._branches = np.concatenate([self._branches, own])
        causal = np.tri(new, self.slots, self.slots - new, dtype=bool)
        related = self._branches == own[:, None]
        related[:, : self._root] = True
        seen = causal & related & self._visible[:, None]
        placement = {
            "positions": np.maximum(np.count_nonzero(seen, axis=2) - 1, 0),
            "bias": np.where(seen[:, None], np.float32(0), HIDDEN),
            "scored": np.arange(new - scored, new),
        }
        return Step(self._cache.run(inputs | placement))

    def keep(self, rows: Sequence[int]) -> None:
        chosen = np.asarray(rows, np.intp)
        self._visible = self._visible[chosen]
        self._cache.keep(chosen)

    def rewind(self, counts: Sequence[int]) -> None:
        """Forget the last `counts[row]` tokens of each row's trunk."""
        for visible, count in zip(self._visible, counts, strict=True):
            if count:
                visible[np.flatnonzero(visible & (self._branches == TRUNK))[-count:]] = False

    def close(self) -> None:
        self._cache.close()


def in_parts(inputs: Tensors, longest: int) -> Iterator[tuple[Tensors, int]]:
    """Runs of at most `longest` tokens, each with the number of its logits that were asked for."""
    bias, scored = inputs["bias"], inputs["scored"]
    new, total = bias.shape[2:]
    for start in range(0, new, longest):
        end = min(start + longest, new)
        own = scored[(start <= scored) & (scored < end)] - start
        part = {name: inputs[name][:, start:end] for name in inputs.keys() - {"bias", "scored"}}
        part["bias"] = bias[:, :, start:end, : total - new + end]
        part["scored"] = own if len(own) else np.zeros(1, own.dtype)  # a graph needs one
        yield part, len(own)
