"""OpenVINO on the CPU."""

from pathlib import Path

import numpy as np
import openvino as ov

from backends.bundle import Bundle, Role, Target
from backends.contract import Decoder, Graph, Parallelism
from backends.ov.compiler import GraphCompiler
from backends.ov.decoder import OpenVinoDecoder
from backends.ov.graph import float_type, graph_settings
from backends.ov.signal_stack import keep_signal_stack

# The bindings fill their tables of NumPy's types at first use, under C++ guards, and let go of the
# GIL meanwhile. A second thread would wait for the guard with the GIL in hand, and both would hang.
# Only one thread runs an import, so the first use is here.
ov.Tensor(np.zeros(1, ov.Type.f32.to_dtype())).data.copy()
ov.Type(np.dtype(np.float32))


class OpenVinoBackend:
    target: Target = "ov"

    def __init__(self, bundle: Bundle, threads: int, cache: Path | None) -> None:
        self.bundle = bundle
        self._threads = threads
        self._core = ov.Core()
        self._core.set_property({"ENABLE_MMAP": False})  # mapped weights would follow their file
        self._compiler = GraphCompiler(self._core, cache)
        with keep_signal_stack():  # the first question loads the plugin
            self.device: str = self._core.get_property("CPU", "FULL_DEVICE_NAME").strip()

    def load_graph(self, role: Role, name: str, parallelism: Parallelism) -> Graph:
        path = self.bundle.graph_file(role, name, self.target)
        variant = self.bundle.manifest.models[role].graphs[name].variants[self.target]
        floats = float_type(self._core) if variant.bfloat16 else "f32"
        settings = graph_settings(self._threads, parallelism, floats)
        hashes = [self.bundle.manifest.files[file].sha256 for file in variant.files]
        return self._compiler.compile(path, hashes, settings)

    def load_decoder(self, role: Role, name: str) -> Decoder:
        path = self.bundle.graph_file(role, name, self.target)
        return OpenVinoDecoder(self._core, path, self._threads)
