"""From a bundle's graph to a compiled one, by way of a cache that is checked before it is used."""

import contextlib
import hashlib
import threading
from pathlib import Path

import msgspec
import openvino as ov

from backends.cache_files import load_checked, store_checked
from backends.contract import Tensors
from backends.machine import describe_processor
from backends.ov.graph import OpenVinoGraph, Requests, Settings
from backends.ov.weights import MappedModel, weights_file

# Weights that are not worth holding twice for the half second that the cache saves at a start.
LARGE_BYTES = 64 << 20

Shape = tuple[int, ...]


class GraphCompiler:
    """OpenVINO's own cache is not used: it is written in place and has no checksum."""

    def __init__(self, core: ov.Core, cache: Path | None) -> None:
        self._core = core
        self._folder = cache and cache / "openvino"

    def compile(
        self, path: Path, hashes: list[str], settings: Settings, per_shape: bool
    ) -> OpenVinoGraph:
        """`hashes` are those of the graph's files. A model that is compiled `per_shape`, when that
        shape first comes, runs a quarter faster than one that takes any."""
        if weights_file(path).stat().st_size > LARGE_BYTES:
            mapped = MappedModel(self._core, path)
            requests = Requests(self._core.compile_model(mapped.model, "CPU", settings), mapped)
            mapped.release()
            return OpenVinoGraph(lambda _: requests, settings)
        source = path.read_bytes(), weights_file(path).read_bytes()  # the files may change
        if not per_shape:
            requests = Requests(self._compile_cached(source, hashes, settings, {}))
            return OpenVinoGraph(lambda _: requests, settings)
        known: dict[tuple[Shape, ...], Requests] = {}
        compiling = threading.Lock()

        def requests_for(tensors: Tensors) -> Requests:
            shapes = {name: tensor.shape for name, tensor in tensors.items()}
            with compiling:
                if (key := tuple(shapes.values())) not in known:
                    known[key] = Requests(self._compile_cached(source, hashes, settings, shapes))
                return known[key]

        return OpenVinoGraph(requests_for, settings)

    def _compile_cached(
        self,
        source: tuple[bytes, bytes],
        hashes: list[str],
        settings: Settings,
        shapes: dict[str, Shape],
    ) -> ov.CompiledModel:
        facts = [hashes, settings, shapes, ov.get_version(), describe_processor()]
        name = hashlib.sha256(msgspec.json.encode(facts)).hexdigest()[:32]
        stored = self._folder and self._folder / f"{name}.graph"
        if stored and (blob := load_checked(stored)):
            return self._core.import_model(blob, "CPU", settings)
        model = self._core.read_model(*source)
        model.reshape(shapes)
        compiled = self._core.compile_model(model, "CPU", settings)
        if stored:
            with contextlib.suppress(OSError):  # a full or read-only cache costs only time
                store_checked(stored, compiled.export_model().getbuffer())
                for unchecked in stored.parent.glob("*.blob"):  # as OpenVINO's cache left them
                    unchecked.unlink()
        return compiled
