"""TensorRT on the first NVIDIA GPU. It keeps to calls that versions 10 and 11 share."""

from pathlib import Path

from backends.bundle import Bundle, Role, Target
from backends.contract import Decoder, Graph, Parallelism
from backends.trt.decoder import TensorRtDecoder
from backends.trt.device import gpu_name
from backends.trt.engine import load_engine
from backends.trt.graph import TensorRtGraph


class TensorRtBackend:
    target: Target = "trt"

    def __init__(self, bundle: Bundle, cache: Path | None) -> None:
        self.bundle = bundle
        self.device = gpu_name()  # first: with no driver, TensorRT itself crashes
        self._cache = cache

    def load_graph(self, role: Role, name: str, parallelism: Parallelism) -> Graph:
        return TensorRtGraph(load_engine(self.bundle, role, name, self._cache))

    def load_decoder(self, role: Role, name: str) -> Decoder:
        return TensorRtDecoder(load_engine(self.bundle, role, name, self._cache))
