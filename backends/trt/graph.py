"""A stateless graph on TensorRT."""

from collections.abc import Iterable

from backends.contract import Tensors
from backends.trt.engine import TensorRtEngine, check_finite


class TensorRtGraph:
    def __init__(self, engine: TensorRtEngine) -> None:
        self._engine = engine
        self._tensors = engine.new_tensors()

    def run(self, inputs: Iterable[Tensors]) -> list[Tensors]:
        """The inputs are queued as one batch of work, so the GPU runs while the next is made."""
        results = [self._queue(tensors) for tensors in inputs]
        with self._engine.stream.lock:
            self._engine.stream.wait()
        for outputs in results:
            for name, output in outputs.items():
                check_finite(name, output)
        return results

    def _queue(self, inputs: Tensors) -> Tensors:
        engine, stream = self._engine, self._engine.stream
        with stream.lock:  # for one input only, so that a long call holds up no other
            for name in engine.inputs:
                stream.upload(inputs[name], self._tensors[name])
            engine.enqueue(self._tensors)
            return {name: stream.download(self._tensors[name]) for name in engine.outputs}
