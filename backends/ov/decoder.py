"""A stateful decoder on OpenVINO: the cache lives in an infer request."""

from pathlib import Path

import numpy as np
import openvino as ov
from numpy.typing import NDArray

from backends.contract import Cache, Tensors
from backends.ov.graph import float_type

# The input of a stateful graph that says which row of the cache each row of a run continues.
ROW_ORDER = "beam_idx"


class OpenVinoDecoder:
    def __init__(self, core: ov.Core, path: Path, threads: int) -> None:
        floats = float_type(core)
        settings = {
            "NUM_STREAMS": 1,
            "INFERENCE_NUM_THREADS": threads,
            "INFERENCE_PRECISION_HINT": floats,
            # Eight-bit activations halve the time of a batch. Held to AVX2, their kernel fails.
            "DYNAMIC_QUANTIZATION_GROUP_SIZE": 32 if floats == "bf16" else 0,
            "ENABLE_CPU_PINNING": False,  # several graphs share the cores
            "KV_CACHE_PRECISION": "f16",  # the default of eight bits is lossy, and no faster
        }
        self._compiled = core.compile_model(path, "CPU", settings)

    def open(self, rows: int, constants: Tensors) -> Cache:
        return _Cache(self._compiled.create_infer_request(), rows, constants)


class _Cache:
    def __init__(self, request: ov.InferRequest, rows: int, constants: Tensors) -> None:
        self._request = request
        self._constants = constants
        self._order = np.arange(rows, dtype=np.int32)

    def run(self, inputs: Tensors) -> NDArray[np.float32]:
        feeds = inputs | self._constants | {ROW_ORDER: self._order}
        outputs = self._request.infer(feeds, share_inputs=True, share_outputs=True)
        self._order = np.arange(len(self._order), dtype=np.int32)
        return np.asarray(outputs["logits"])

    def keep(self, rows: NDArray[np.intp]) -> None:
        self._order = self._order[rows]
        self._constants = {name: tensor[rows] for name, tensor in self._constants.items()}

    def close(self) -> None:
        del self._request
