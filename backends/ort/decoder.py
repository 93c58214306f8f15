"""A decoder on ONNX Runtime: each run's present tensors are the next run's past."""

from pathlib import Path

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray

from backends.contract import PAST, PRESENT, Cache, Tensors
from backends.ort.graph import open_session


class OnnxRuntimeDecoder:
    def __init__(self, path: Path, threads: int) -> None:
        self._session = open_session(path, threads)

    def open(self, rows: int, constants: Tensors) -> Cache:
        return _OnnxRuntimeCache(self._session, rows, constants)


class _OnnxRuntimeCache:
    def __init__(self, session: ort.InferenceSession, rows: int, constants: Tensors) -> None:
        self._session = session
        past = {
            port.name: np.zeros((rows, port.shape[1], 0, port.shape[3]), np.float32)
            for port in session.get_inputs()
            if port.name.startswith(PAST)
        }
        self._past_names = list(past)
        self._outputs = ["logits", *(PRESENT + name.removeprefix(PAST) for name in past)]
        self._held: Tensors = past | constants

    def run(self, inputs: Tensors) -> NDArray[np.float32]:
        logits, *present = self._session.run(self._outputs, inputs | self._held)
        self._held.update(zip(self._past_names, present, strict=True))
        return np.asarray(logits)

    def keep(self, rows: NDArray[np.intp]) -> None:
        self._held = {name: tensor[rows] for name, tensor in self._held.items()}

    def close(self) -> None:
        self._held = {}
