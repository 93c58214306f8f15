"""A stateless graph on OpenVINO."""

from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from queue import Empty, SimpleQueue

import openvino as ov

from backends.contract import Parallelism, Tensors
from backends.ov.weights import MappedModel

Settings = dict[str, int | str]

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


class Requests:
    """A compiled model's requests. Each is made once, since it holds buffers."""

    def __init__(self, compiled: ov.CompiledModel, weights: MappedModel | None = None) -> None:
        self._compiled = compiled
        self._weights = weights  # they must live as long as the model
        self._names = [output.any_name for output in compiled.outputs]
        self._idle: SimpleQueue[ov.InferRequest] = SimpleQueue()

    def start(self, tensors: Tensors) -> Callable[[], Tensors]:
        """Gives the function that waits for the outputs."""
        try:
            request = self._idle.get_nowait()
        except Empty:
            request = self._compiled.create_infer_request()
        request.start_async(tensors)
        return partial(self._collect, request)

    def _collect(self, request: ov.InferRequest) -> Tensors:
        request.wait()
        copies = (tensor.data.copy() for tensor in request.output_tensors)
        outputs = dict(zip(self._names, copies, strict=True))
        self._idle.put(request)
        return outputs


class OpenVinoGraph:
    def __init__(self, requests_for: Callable[[Tensors], Requests], settings: Settings) -> None:
        self._requests_for = requests_for
        self._window = int(settings["NUM_STREAMS"]) * QUEUED_PER_STREAM

    def run(self, inputs: Iterable[Tensors]) -> list[Tensors]:
        results: list[Tensors] = []
        running: deque[Callable[[], Tensors]] = deque()
        for tensors in inputs:
            if len(running) == self._window:
                results.append(running.popleft()())
            running.append(self._requests_for(tensors).start(tensors))
        return results + [collect() for collect in running]
