"""A stateless graph on TensorRT."""

from collections.abc import Iterable

from backends.contract import Tensors
from backends.trt.engine import Engine, check_finite


class TensorRtGraph:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._tensors = engine.new_tensors(engine.inputs + engine.outputs)

    def run(self, inputs: Iterable[Tensors]) -> list[Tensors]:
        with self._engine.lock:
            return [self._run_one(tensors) for tensors in inputs]

    def _run_one(self, inputs: Tensors) -> Tensors:
        engine, stream = self._engine, self._engine.stream
        for name, array in inputs.items():
            stream.upload(array, self._tensors[name])
        engine.enqueue(self._tensors)
        outputs = {name: stream.download(self._tensors[name]) for name in engine.outputs}
        stream.wait()
        for name, output in outputs.items():
            check_finite(name, output)
        return outputs
