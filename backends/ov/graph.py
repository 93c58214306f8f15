"""A stateless graph on OpenVINO."""

import os
import threading
from collections.abc import Sequence
from pathlib import Path

import openvino as ov

from backends.contract import Parallelism, Tensors


def float_type(core: ov.Core) -> str:
    """The fastest safe float. OpenVINO claims bf16 even when held to older instructions."""
    capable = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    return "bf16" if capable and "ONEDNN_MAX_CPU_ISA" not in os.environ else "f32"


class OpenVinoGraph:
    def __init__(
        self,
        core: ov.Core,
        model: Path | ov.Model,
        threads: int,
        parallelism: Parallelism,
        bfloat16: bool = True,
    ) -> None:
        streams = threads if parallelism == "across" else 1
        settings = {
            "NUM_STREAMS": streams,
            "INFERENCE_NUM_THREADS": threads,
            "INFERENCE_PRECISION_HINT": float_type(core) if bfloat16 else "f32",
            "ENABLE_CPU_PINNING": False,  # several graphs share the cores
            "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0,  # lossy, and not what the exporter measured
        }
        compiled = core.compile_model(model, "CPU", settings)
        self._names = [output.any_name for output in compiled.outputs]
        self._queue = ov.AsyncInferQueue(compiled, streams)
        self._queue.set_callback(self._collect)
        self._lock = threading.Lock()

    def run(self, inputs: Sequence[Tensors]) -> list[Tensors]:
        results: list[Tensors] = [{} for _ in inputs]
        with self._lock:
            for tensors, result in zip(inputs, results, strict=True):
                self._queue.start_async(tensors, result, share_inputs=True)
            self._queue.wait_all()
        return results

    def _collect(self, request: ov.InferRequest, result: Tensors) -> None:
        for name, tensor in zip(self._names, request.output_tensors, strict=True):
            result[name] = tensor.data.copy()


def open_inner_outputs(path: Path, outputs: list[str], threads: int) -> OpenVinoGraph:
    """An ONNX graph from outside the bundle, for one input at a time, cut off at named tensors."""
    core = ov.Core()
    whole = core.read_model(path)
    whole.reshape([1, *list(whole.input().partial_shape)[1:]])
    tensors = {
        name: out for node in whole.get_ops() for out in node.outputs() for name in out.names
    }
    cut = ov.Model([tensors[name] for name in outputs], whole.get_parameters())
    return OpenVinoGraph(core, cut, threads, "within")
