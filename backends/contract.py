"""What a runtime must offer. A backend knows tensors and nothing of documents."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol

from numpy.typing import NDArray

from backends.bundle import Bundle, Role, Target

Tensors = dict[str, NDArray[Any]]

# How a graph uses the cores: all on one input, or one input on each.
Parallelism = Literal["within", "across"]


class Graph(Protocol):
    def run(self, inputs: Sequence[Tensors]) -> list[Tensors]:
        """Give the outputs for each set of inputs, in order. Threads may call this at once."""


class Backend(Protocol):
    @property
    def bundle(self) -> Bundle: ...

    @property
    def target(self) -> Target: ...

    @property
    def device(self) -> str:
        """The processor in use, as its maker names it."""

    def load_graph(self, role: Role, name: str, parallelism: Parallelism) -> Graph: ...
