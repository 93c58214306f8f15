"""Lets a page that somebody waits for use the models first.

A receipt alone keeps both of two cores busy, so an equal share beside two other pages would
triple its time. While it is in a model they stand back, and between its models they go on one
input at a time, so that no core idles and no queue builds up in front of it.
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


class _Page(threading.local):
    """The one that this thread is reading."""

    urgent = False
    patience = 0.0


class Priority:
    def __init__(self) -> None:
        self._page = _Page()
        self._changed = threading.Condition()
        self._urgent_pages: set[int] = set()  # both by thread
        self._urgent_runs: set[int] = set()

    @contextlib.contextmanager
    def page(self, urgent: bool) -> Iterator[None]:
        self._page.urgent, self._page.patience = urgent, 0.0 if urgent else GIVE_WAY_SECONDS
        with self._among(self._urgent_pages):
            yield

    def run(self, graph: Graph, inputs: Iterable[Tensors]) -> list[Tensors]:
        if not self._gives_way:
            with self._among(self._urgent_runs):
                return graph.run(inputs)
        results: list[Tensors] = []
        remaining = iter(inputs)
        for first in remaining:
            self._wait()  # outside `run`, in which a backend may hold its device
            results += graph.run(self._while_unopposed(first, remaining))
        return results

    @property
    def is_urgent(self) -> bool:
        return self._page.urgent

    @property
    def _gives_way(self) -> bool:
        return self._page.patience > 0

    def _while_unopposed(self, first: Tensors, remaining: Iterator[Tensors]) -> Iterator[Tensors]:
        yield first
        while not (self._urgent_pages and self._gives_way) and (more := next(remaining, None)):
            yield more

    def _wait(self) -> None:
        began = time.monotonic()
        with self._changed:
            self._changed.wait_for(lambda: not self._urgent_runs, self._page.patience)
        self._page.patience -= time.monotonic() - began

    @contextlib.contextmanager
    def _among(self, urgent_threads: set[int]) -> Iterator[None]:
        if self.is_urgent:
            urgent_threads.add(threading.get_ident())
        try:
            yield
        finally:
            with self._changed:
                urgent_threads.discard(threading.get_ident())
                self._changed.notify_all()


PRIORITY = Priority()  # one for the process, like the cores


@dataclass(frozen=True)
class YieldingBackend:
    """A backend whose graphs keep to the precedence."""

    _backend: Backend

    def load_graph(self, role: Role, name: str, parallelism: Parallelism) -> Graph:
        return _YieldingGraph(self._backend.load_graph(role, name, parallelism))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._backend, name)


@dataclass(frozen=True)
class _YieldingGraph:
    _graph: Graph

    def run(self, inputs: Iterable[Tensors]) -> list[Tensors]:
        return PRIORITY.run(self._graph, inputs)
