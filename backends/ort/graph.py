"""A stateless graph on ONNX Runtime."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import onnxruntime as ort

from backends.contract import Parallelism, Tensors


def open_session(model: Path, threads: int) -> ort.InferenceSession:
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.enable_cpu_mem_arena = False  # it would keep the peak of the largest page for good
    # A session that spins after its run slows the next model down.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return ort.InferenceSession(
        model,
        options,
        providers=["CPUExecutionProvider"],
        # Of signed INT8 layers these make graphs that ONNX Runtime 1.32 itself rejects.
        disabled_optimizers=["MatMulAddFusion", "QDQPropagationTransformer"],
    )


class OnnxRuntimeGraph:
    def __init__(self, model: Path, threads: int, parallelism: Parallelism) -> None:
        streams = threads if parallelism == "across" else 1
        self._session = open_session(model, threads // streams)
        self._names = [output.name for output in self._session.get_outputs()]
        self._pool = ThreadPoolExecutor(streams)

    def run(self, inputs: Iterable[Tensors]) -> list[Tensors]:
        return list(self._pool.map(self._run_one, inputs))

    def _run_one(self, tensors: Tensors) -> Tensors:
        return dict(zip(self._names, self._session.run(None, tensors), strict=True))
