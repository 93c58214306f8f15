"""From a bundle's graph to a compiled one, by way of a cache that is checked before it is used."""

import contextlib
import hashlib
from pathlib import Path

import msgspec
import openvino as ov

from backends.cache_files import load_checked, store_checked
from backends.machine import describe_processor
from backends.ov.graph import OpenVinoGraph, Settings
from backends.ov.weights import MappedModel, weights_file

# Weights that are not worth holding twice for the half second that the cache saves at a start.
LARGE_BYTES = 64 << 20


class GraphCompiler:
    """OpenVINO's own cache is not used: it is written in place and has no checksum."""

    def __init__(self, core: ov.Core, cache: Path | None) -> None:
        self._core = core
        self._folder = cache and cache / "openvino"

    def compile(self, path: Path, hashes: list[str], settings: Settings) -> OpenVinoGraph:
        """`hashes` are those of the graph's files."""
        if weights_file(path).stat().st_size > LARGE_BYTES:
            mapped = MappedModel(self._core, path)
            compiled = self._core.compile_model(mapped.model, "CPU", settings)
            mapped.release()
            return OpenVinoGraph(compiled, mapped)
        facts = msgspec.json.encode([hashes, settings, ov.get_version(), describe_processor()])
        stored = self._folder and self._folder / f"{hashlib.sha256(facts).hexdigest()[:32]}.graph"
        if stored and (blob := load_checked(stored)):
            return OpenVinoGraph(self._core.import_model(blob, "CPU", settings))
        compiled = self._core.compile_model(path, "CPU", settings)
        if stored:
            with contextlib.suppress(OSError):  # a full or read-only cache costs only time
                store_checked(stored, compiled.export_model().getbuffer())
                for unchecked in stored.parent.glob("*.blob"):  # as OpenVINO's cache left them
                    unchecked.unlink()
        return OpenVinoGraph(compiled)
