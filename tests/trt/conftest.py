"""Tests marked `gpu` use the real driver and device memory, and skip where there is none."""

import msgspec
import numpy as np
import onnx
import pytest
from cuda.bindings import runtime as real_cuda

from backends.bundle import (
    FORMAT_VERSION,
    MANIFEST_NAME,
    Bundle,
    GraphEntry,
    Manifest,
    ModelEntry,
    Variant,
    describe_file,
)
from backends.known_answer import write_known_answer
from backends.selection import open_backend

ROOTS = """
<ir_version: 10, opset_import: ["": 21]>
roots (float[1, length] values) => (float[1, length] roots, int64[1, 1] largest) {
    roots = Sqrt(values)
    largest = ArgMax<axis = 1>(values)
}
"""


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not real_cuda.cudaGetDeviceCount()[1]:
        pytest.skip("there is no NVIDIA GPU")


@pytest.fixture
def roots_bundle(tmp_path):
    """One small graph with a known answer, for TensorRT and ONNX Runtime."""
    folder = tmp_path / "bundle"
    folder.mkdir()
    onnx.save(onnx.parser.parse_model(ROOTS), folder / "roots.onnx")
    variant = Variant("float", "float", ["roots.onnx"], "known.npz")
    shapes = {"values": ([1, 1], [1, 64], [1, 12_000_000])}
    graph = GraphEntry({"trt": variant, "onnx": variant}, shapes)
    models = {"reader": ModelEntry("roots", "", "", "", {}, {}, {"roots": graph})}

    def manifest():
        return Manifest(
            FORMAT_VERSION, models, {p.name: describe_file(p) for p in folder.iterdir()}
        )

    inputs = {"values": np.arange(64, dtype=np.float32)[None]}
    backend = open_backend(Bundle(folder, manifest()), "onnx", 1)
    write_known_answer(backend, "reader", "roots", inputs, folder / "known.npz")
    (folder / MANIFEST_NAME).write_bytes(msgspec.json.encode(manifest()))
    return Bundle.open(folder)
