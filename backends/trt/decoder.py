"""A decoder on TensorRT. The cache stays on the GPU, in two sets of buffers that swap places."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from backends.contract import PAST, PRESENT, Cache, Tensors
from backends.trt.device import DeviceTensor
from backends.trt.engine import MOST_TOKENS, Engine, check_finite


class TensorRtDecoder:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def open(self, rows: int, constants: Tensors) -> Cache:
        return _Cache(self._engine, rows, constants)


class _Cache:
    def __init__(self, engine: Engine, rows: int, constants: Tensors) -> None:
        self._engine = engine
        self._tensors = engine.new_tensors(engine.inputs + engine.outputs)
        self._constants = list(constants)
        self._present = {
            name: PRESENT + name.removeprefix(PAST)
            for name in engine.inputs
            if name.startswith(PAST)
        }
        for name in self._present:
            _, heads, _, width = engine.declared_shape(name)
            self._tensors[name].reshape((rows, heads, 0, width))
        with engine.lock:
            for name, array in constants.items():
                engine.stream.upload(array, self._tensors[name])
            engine.stream.wait()

    def run(self, inputs: Tensors) -> NDArray[np.float32]:
        parts = [self._run_part(part)[:, :scored] for part, scored in _in_parts(inputs)]
        logits: NDArray[np.float32] = np.concatenate(parts, axis=1)
        check_finite("logits", logits)
        return logits

    def keep(self, rows: NDArray[np.intp]) -> None:
        tensors, stream = self._tensors, self._engine.stream
        with self._engine.lock:
            for past, present in self._present.items():
                stream.gather(tensors[past], rows.tolist(), tensors[present])
            kept = {name: DeviceTensor(tensors[name].dtype) for name in self._constants}
            for name, tensor in kept.items():
                stream.gather(tensors[name], rows.tolist(), tensor)
            stream.wait()
        tensors.update(kept)
        self._swap()

    def close(self) -> None:
        self._tensors.clear()

    def _run_part(self, inputs: Tensors) -> NDArray[np.float32]:
        stream = self._engine.stream
        with self._engine.lock:
            for name, array in inputs.items():
                stream.upload(array, self._tensors[name])
            self._engine.enqueue(self._tensors)
            logits = stream.download(self._tensors["logits"])
            stream.wait()
        self._swap()
        return logits

    def _swap(self) -> None:
        tensors = self._tensors
        for past, present in self._present.items():
            tensors[past], tensors[present] = tensors[present], tensors[past]


def _in_parts(inputs: Tensors) -> Iterator[tuple[Tensors, int]]:
    """Runs of at most MOST_TOKENS, each with the number of its logits that were asked for."""
    bias, scored = inputs["bias"], inputs["scored"]
    new, total = bias.shape[2:]
    for start in range(0, new, MOST_TOKENS):
        end = min(start + MOST_TOKENS, new)
        own = scored[(start <= scored) & (scored < end)] - start
        part = {name: inputs[name][:, start:end] for name in inputs.keys() - {"bias", "scored"}}
        part["bias"] = bias[:, :, start:end, : total - new + end]
        part["scored"] = own if len(own) else np.zeros(1, own.dtype)  # the engine needs one
        yield part, len(own)
