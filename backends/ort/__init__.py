"""ONNX Runtime on the CPU."""

from pathlib import Path

from backends.bundle import Bundle, Role, Target
from backends.contract import Decoder, Graph, Parallelism
from backends.ort.decoder import OnnxRuntimeDecoder
from backends.ort.graph import OnnxRuntimeGraph


class OnnxRuntimeBackend:
    target: Target = "onnx"
    device = "CPU"

    def __init__(self, bundle: Bundle, threads: int, cache: Path | None) -> None:
        self.bundle = bundle
        self._threads = threads

    def load_graph(self, role: Role, name: str, parallelism: Parallelism) -> Graph:
        path = self.bundle.graph_file(role, name, self.target)
        return OnnxRuntimeGraph(path, self._threads, parallelism)

    def load_decoder(self, role: Role, name: str) -> Decoder:
        path = self.bundle.graph_file(role, name, self.target)
        return OnnxRuntimeDecoder(path, self._threads)
