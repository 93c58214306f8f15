"""ONNX graphs that come with the software and not with a bundle. They run on the CPU."""

from collections.abc import Sequence
from pathlib import Path

from backends.bundle import Target
from backends.contract import Graph

# For a box on each target, the runtimes that may serve. One on ONNX Runtime has fallen back from
# OpenVINO, or was told to avoid it.
CPU_RUNTIMES: dict[Target, tuple[Target, ...]] = {
    "trt": ("ov", "onnx"),
    "ov": ("ov", "onnx"),
    "onnx": ("onnx",),
}


def load_external_graph(
    path: Path, runtime: Target, threads: int, outputs: Sequence[str] = ()
) -> Graph:
    """`outputs` cuts a graph of one input, for one item at a time, off at these tensors."""
    if runtime == "ov":
        from backends.ov.graph import load_onnx
    else:
        from backends.ort.graph import load_onnx
    return load_onnx(path, threads, outputs)
