"""Lets a page that the scheduler calls urgent have the models to itself.

A receipt alone keeps both of two cores busy, so an equal share beside two other pages would
triple its time. While it is being read, the other pages give the models no further input.
"""

import contextlib
import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from backends.bundle import Role
from backends.contract import Backend, Graph, Parallelism, Tensors

# In all, for one page. Several receipts fit in it, and a stream of them starves nobody.
GIVE_WAY_SECONDS = 2.0


class Priority:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._urgent: set[int] = set()  # both by the thread that reads the page
        self._patience: dict[int, float] = {}

    @contextlib.contextmanager
    def page(self, urgent: bool) -> Iterator[None]:
        thread = threading.get_ident()
        if urgent:
            self._urgent.add(thread)
        else:
            self._patience[thread] = GIVE_WAY_SECONDS
        try:
            yield
        finally:
            with self._changed:
                self._patience.pop(thread, None)
                self._urgent.discard(thread)
                self._changed.notify_all()

    def give_way(self, inputs: Iterable[Tensors]) -> Iterator[Tensors]:
        thread = threading.get_ident()
        for tensors in inputs:
            if self._urgent and (patience := self._patience.get(thread, 0)) > 0:
                began = time.monotonic()
                with self._changed:
                    self._changed.wait_for(lambda: not self._urgent, patience)
                self._patience[thread] -= time.monotonic() - began
            yield tensors


PRIORITY = Priority()  # one for the process, like the cores


@dataclass(frozen=True)
class YieldingBackend:
    """A backend whose graphs give way to urgent pages."""

    _backend: Backend

    def load_graph(self, role: Role, name: str, parallelism: Parallelism) -> Graph:
        return _YieldingGraph(self._backend.load_graph(role, name, parallelism))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._backend, name)


@dataclass(frozen=True)
class _YieldingGraph:
    _graph: Graph

    def run(self, inputs: Iterable[Tensors]) -> list[Tensors]:
        return self._graph.run(PRIORITY.give_way(inputs))
