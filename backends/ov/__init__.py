"""OpenVINO on the CPU."""

from pathlib import Path

import openvino as ov

from backends.bundle import Bundle, Role, Target
from backends.contract import Decoder, Graph, Parallelism
from backends.ov.decoder import OpenVinoDecoder
from backends.ov.graph import OpenVinoGraph


class OpenVinoBackend:
    target: Target = "ov"

    def __init__(self, bundle: Bundle, threads: int, cache: Path | None) -> None:
        self.bundle = bundle
        self._threads = threads
        self._core = ov.Core()
        if cache:
            self._core.set_property({"CACHE_DIR": str(cache / "openvino")})
        self.device: str = self._core.get_property("CPU", "FULL_DEVICE_NAME").strip()

    def load_graph(self, role: Role, name: str, parallelism: Parallelism) -> Graph:
        path = self.bundle.graph_file(role, name, self.target)
        variant = self.bundle.manifest.models[role].graphs[name].variants[self.target]
        return OpenVinoGraph(self._core, path, self._threads, parallelism, variant.bfloat16)

    def load_decoder(self, role: Role, name: str) -> Decoder:
        path = self.bundle.graph_file(role, name, self.target)
        return OpenVinoDecoder(self._core, path, self._threads)
