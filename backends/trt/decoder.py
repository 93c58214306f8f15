"""A decoder on TensorRT. The cache stays on the GPU, in two sets of buffers that swap places."""

import numpy as np
from numpy.typing import NDArray

from backends.contract import PAST, PRESENT, Cache, Tensors
from backends.rows import in_parts
from backends.trt.device import DeviceTensor
from backends.trt.engine import MOST_TOKENS, TensorRtEngine, check_finite


class TensorRtDecoder:
    def __init__(self, engine: TensorRtEngine) -> None:
        self._engine = engine

    def open(self, rows: int, constants: Tensors) -> Cache:
        return _TensorRtCache(self._engine, rows, constants)


class _TensorRtCache:
    def __init__(self, engine: TensorRtEngine, rows: int, constants: Tensors) -> None:
        self._engine, self._stream = engine, engine.stream
        self._tensors = engine.new_tensors()
        self._constants = list(constants)
        self._present = {
            name: PRESENT + name.removeprefix(PAST)
            for name in engine.inputs
            if name.startswith(PAST)
        }
        with self._stream.lock:
            for name in self._present:
                _, heads, _, width = engine.declared_shape(name)
                self._tensors[name].reshape((rows, heads, 0, width))
            for name, array in constants.items():
                self._stream.upload(array, self._tensors[name])

    def run(self, inputs: Tensors) -> NDArray[np.float32]:
        parts = [self._queue(part)[:, :scored] for part, scored in in_parts(inputs, MOST_TOKENS)]
        with self._stream.lock:
            self._stream.wait()
        logits: NDArray[np.float32] = np.concatenate(parts, axis=1)
        check_finite("logits", logits)
        return logits

    def keep(self, rows: NDArray[np.intp]) -> None:
        tensors = self._tensors
        kept = {name: DeviceTensor(self._stream, tensors[name].dtype) for name in self._constants}
        places = kept | {past: tensors[present] for past, present in self._present.items()}
        with self._stream.lock:
            for name, place in places.items():
                self._stream.gather(tensors[name], rows.tolist(), place)
        tensors.update(kept)
        self._swap()

    def close(self) -> None:
        self._tensors.clear()

    def _queue(self, inputs: Tensors) -> NDArray[np.float32]:
        with self._stream.lock:
            for name, array in inputs.items():
                self._stream.upload(array, self._tensors[name])
            self._engine.enqueue(self._tensors)
            self._swap()
            return self._stream.download(self._tensors["logits"])

    def _swap(self) -> None:
        tensors = self._tensors
        for past, present in self._present.items():
            tensors[past], tensors[present] = tensors[present], tensors[past]
