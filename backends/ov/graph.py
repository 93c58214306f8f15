"""A stateless graph on OpenVINO."""

import os
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from queue import Empty, SimpleQueue

import openvino as ov

from backends.contract import Parallelism, Tensors
from backends.ov.weights import UNCACHED, MappedModel, weights_file

# Enough to keep a core fed while Python is busy elsewhere.
QUEUED_PER_STREAM = 8
# Weights that are not worth holding twice for the half second that the cache saves at a start.
LARGE_BYTES = 64 << 20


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
        if isinstance(model, Path) and weights_file(model).stat().st_size > LARGE_BYTES:
            self._mapped = MappedModel(core, model)
            self._compiled = core.compile_model(self._mapped.model, "CPU", settings | UNCACHED)
            self._mapped.release()
        else:
            self._compiled = core.compile_model(model, "CPU", settings)
        self._names = [output.any_name for output in self._compiled.outputs]
        self._window = streams * QUEUED_PER_STREAM
        self._idle: SimpleQueue[ov.InferRequest] = SimpleQueue()

    def run(self, inputs: Iterable[Tensors]) -> list[Tensors]:
        results: list[Tensors] = []
        running: deque[ov.InferRequest] = deque()
        for tensors in inputs:
            if len(running) == self._window:
                results.append(self._collect(running.popleft()))
            running.append(self._request())
            running[-1].start_async(tensors)
        return results + [self._collect(request) for request in running]

    def _request(self) -> ov.InferRequest:
        try:
            return self._idle.get_nowait()
        except Empty:
            return self._compiled.create_infer_request()

    def _collect(self, request: ov.InferRequest) -> Tensors:
        request.wait()
        copies = (tensor.data.copy() for tensor in request.output_tensors)
        outputs = dict(zip(self._names, copies, strict=True))
        self._idle.put(request)
        return outputs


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
