"""A stateless graph on OpenVINO."""

from collections import deque
from collections.abc import Iterable
from queue import Empty, SimpleQueue

import openvino as ov

from backends.contract import Parallelism, Tensors
from backends.ov.weights import MappedModel

Settings = dict[str, object]

# Enough to keep a core fed while Python is busy elsewhere.
QUEUED_PER_STREAM = 8


def float_type(core: ov.Core) -> str:
    """bf16 only where OpenVINO would choose it: some processors list it but are slow in it."""
    return "bf16" if core.get_property("CPU", "INFERENCE_PRECISION_HINT") == ov.Type.bf16 else "f32"


def graph_settings(threads: int, parallelism: Parallelism, floats: str) -> Settings:
    return {
        "NUM_STREAMS": threads if parallelism == "across" else 1,
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": floats,
        "ENABLE_CPU_PINNING": False,  # several graphs share the cores
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0,  # lossy, and not what the exporter measured
    }


class OpenVinoGraph:
    def __init__(self, compiled: ov.CompiledModel, weights: MappedModel | None = None) -> None:
        self._compiled = compiled
        self._weights = weights  # they must live as long as the graph
        self._names = [output.any_name for output in compiled.outputs]
        self._window = int(compiled.get_property("NUM_STREAMS")) * QUEUED_PER_STREAM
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
