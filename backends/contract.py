"""What a runtime must offer. A backend knows tensors and nothing of documents."""

from collections.abc import Iterable
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from backends.bundle import Bundle, Role, Target

Tensors = dict[str, NDArray[Any]]

# How a graph uses the cores: all on one input, or one input on each.
Parallelism = Literal["within", "across"]

# A decoder graph's cache: the input `past.X` is the output `present.X` of the run before.
# Both are (rows, heads, length, width).
PAST, PRESENT = "past.", "present."


class Graph(Protocol):
    def run(self, inputs: Iterable[Tensors]) -> list[Tensors]:
        """Give the outputs for each set of inputs, in order. Threads may call this at once."""


class Cache(Protocol):
    """The keys and values of a batch of sequences. `backends.rows.Rows` drives it."""

    def run(self, inputs: Tensors) -> NDArray[np.float32]:
        """Run the graph, grow the cache, and give `logits`, which last until the next call.

        A slot that `bias` hides from the whole run is never seen again, and may be dropped.
        """

    def keep(self, rows: NDArray[np.intp]) -> None:
        """Go on with these rows of the cache and the constants, in this order."""

    def close(self) -> None: ...


class Decoder(Protocol):
    """One graph, whose output `logits` is (rows, scored, vocabulary). Its inputs:

    `embeddings` or `tokens`, and `positions`: (rows, new[, width])
    `bias`: (rows, 1, new, past + new), added to the attention scores
    `scored`: (scored,), the places that go through the head
    `past.N.key` and `past.N.value`: the cache
    any other: (rows, ...), a row's constants, such as an encoder's keys
    """

    def open(self, rows: int, constants: Tensors) -> Cache:
        """Start empty sequences. `constants` join the inputs of every run, with rows on axis 0.

        Threads may each hold a cache at once.
        """


class Backend(Protocol):
    @property
    def bundle(self) -> Bundle: ...

    @property
    def target(self) -> Target: ...

    @property
    def device(self) -> str:
        """The processor in use, as its maker names it."""

    def load_graph(self, role: Role, name: str, parallelism: Parallelism) -> Graph: ...

    def load_decoder(self, role: Role, name: str) -> Decoder: ...
