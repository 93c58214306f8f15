"""A backend that stands between the recognisers and a real one, to time graphs and record them."""

import functools
import hashlib
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from backends.bundle import Role
from backends.contract import Backend, Cache, Decoder, Graph, Parallelism, Tensors
from export.bundle_layout import GraphKey
from export.gate.suites.suite import Call

# Outputs, by the hashes of a graph and of its inputs. The gate changes one graph at a time.
Memory = dict[tuple[str, bytes], list[Tensors]]


class _Caught(BaseException):
    """Ends a call once the graph that is being recorded has its inputs."""

    def __init__(self, inputs: Sequence[Tensors]) -> None:
        self.inputs = inputs


class RecordingBackend:
    def __init__(self, backend: Backend, memory: Memory, catch: GraphKey | None = None) -> None:
        self.bundle, self.target, self.device = backend.bundle, backend.target, backend.device
        self.seconds: defaultdict[str, float] = defaultdict(float)  # by graph
        self._backend, self._memory, self._catch = backend, memory, catch

    def load_graph(self, role: Role, name: str, parallelism: Parallelism) -> Graph:
        loaded = functools.cache(lambda: self._backend.load_graph(role, name, parallelism))
        variant = self.bundle.manifest.models[role].graphs[name].variants[self.target]
        identity = "".join(self.bundle.manifest.files[file].sha256 for file in variant.files)

        def run(inputs: Sequence[Tensors]) -> list[Tensors]:
            if (role, name) == self._catch:
                raise _Caught(inputs)
            key = identity, _hash(inputs)
            if key not in self._memory:
                graph, started = loaded(), time.perf_counter()
                self._memory[key] = graph.run(inputs)
                self.seconds[name] += time.perf_counter() - started
            return self._memory[key]

        return _Graph(run)

    def load_decoder(self, role: Role, name: str) -> Decoder:
        if (role, name) == self._catch:
            return _Decoder(lambda _, constants: _CatchingCache(constants))
        decoder = self._backend.load_decoder(role, name)
        return _Decoder(lambda *start: _TimedCache(decoder.open(*start), self.seconds, name))


def record(
    backend: Backend, key: GraphKey, calls_on: Callable[[Backend], list[Call]], count: int
) -> list[Tensors]:
    """Up to `count` inputs of a graph, drawn evenly from the calls."""
    calls = calls_on(RecordingBackend(backend, {}, catch=key))
    chooser = random.Random(0)
    samples: list[Tensors] = []
    for call in chooser.sample(calls, min(count, len(calls))):
        try:
            call()
        except _Caught as caught:
            share = min(max(1, count // len(calls)), len(caught.inputs))
            samples += chooser.sample(caught.inputs, share)
    return samples


def _hash(inputs: Sequence[Tensors]) -> bytes:
    digest = hashlib.sha256()
    for tensors in inputs:
        for tensor in tensors.values():
            digest.update(repr(tensor.shape).encode() + tensor.tobytes())
    return digest.digest()


@dataclass
class _Graph:
    runner: Callable[[Sequence[Tensors]], list[Tensors]]

    def run(self, inputs: Iterable[Tensors]) -> list[Tensors]:
        return self.runner(list(inputs))


@dataclass
class _Decoder:
    opener: Callable[[int, Tensors], Cache]

    def open(self, rows: int, constants: Tensors) -> Cache:
        return self.opener(rows, constants)


@dataclass
class _CatchingCache:
    constants: Tensors

    def run(self, inputs: Tensors) -> NDArray[np.float32]:
        raise _Caught([inputs | self.constants])

    def keep(self, rows: NDArray[np.intp]) -> None:
        """Never reached, since the first run ends the call."""

    def close(self) -> None:
        """Nothing is held."""


@dataclass
class _TimedCache:
    cache: Cache
    seconds: defaultdict[str, float]
    name: str

    def run(self, inputs: Tensors) -> NDArray[np.float32]:
        started = time.perf_counter()
        logits = self.cache.run(inputs)
        self.seconds[self.name] += time.perf_counter() - started
        return logits

    def keep(self, rows: NDArray[np.intp]) -> None:
        self.cache.keep(rows)

    def close(self) -> None:
        self.cache.close()
