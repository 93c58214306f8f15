"""A built engine: where it is kept, and how it is run."""

import hashlib
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from backends.bundle import ENGINES_FOLDER, Bundle, GraphEntry, Role
from backends.cache_files import load_checked
from backends.contract import PAST
from backends.errors import GpuError
from backends.trt.device import DeviceTensor, Stream, gpu_name

try:
    import tensorrt as trt
except ImportError as error:
    raise GpuError("tensorrt is not installed: install pagebox[gpu]") from error

# TensorRT reserves memory for the largest shapes at once. For whole prompts in a full batch that
# is tens of gigabytes, so a decoder takes them in parts of this many tokens.
MOST_TOKENS = 128

ShapeProfile = dict[str, tuple[list[int], list[int], list[int]]]


class Log(trt.ILogger):  # type: ignore[misc]
    """TensorRT fails by a return value, and gives the cause here."""

    def __init__(self) -> None:
        trt.ILogger.__init__(self)
        self.errors: list[str] = []
        self.warnings: set[str] = set()  # one may come again at every run

    def log(self, severity: Any, message: str) -> None:
        if severity == trt.ILogger.Severity.WARNING:
            self.warnings.add(message)
        elif int(severity) < int(trt.ILogger.Severity.WARNING):
            self.errors.append(message)

    def clear(self) -> None:
        self.errors, self.warnings = [], set()

    def failure(self, what: str) -> GpuError:
        causes, self.errors = self.errors[:3], []  # the later ones follow from the first
        return GpuError("; ".join([what, *causes]))


LOG = Log()  # TensorRT keeps to the first logger of a process


def profile_of(graph: GraphEntry) -> ShapeProfile:
    """The smallest, usual and largest shape of each input."""
    if not graph.is_decoder:
        return graph.shapes
    profile = msgspec.convert(msgspec.to_builtins(graph.shapes), ShapeProfile)
    token_axes = {"embeddings": 1, "tokens": 1, "positions": 1, "bias": 2, "scored": 0}
    for name in profile.keys() & token_axes:
        for shape in profile[name]:
            shape[token_axes[name]] = min(shape[token_axes[name]], MOST_TOKENS)
    pasts = next(shapes for name, shapes in profile.items() if name.startswith(PAST))
    for bias, past in zip(profile["bias"], pasts, strict=True):
        bias[3] = past[2] + bias[2]  # each of the three must make sense by itself
    return profile


def engine_name(bundle: Bundle, role: Role, name: str) -> str:
    """An engine fits only its model, its shapes, its kind of GPU and its TensorRT."""
    graph = bundle.manifest.models[role].graphs[name]
    hashes = [bundle.manifest.files[file].sha256 for file in graph.variants["trt"].files]
    facts = msgspec.json.encode([hashes, profile_of(graph), gpu_name(), trt.__version__])
    return f"{role}-{name}-{hashlib.sha256(facts).hexdigest()[:24]}.engine"


def load_engine(bundle: Bundle, role: Role, name: str, cache: Path | None) -> "TensorRtEngine":
    file = f"{ENGINES_FOLDER}/{engine_name(bundle, role, name)}"
    if cache and (plan := load_checked(cache / file)):
        return TensorRtEngine(plan, cache / file)
    if file in bundle.manifest.files:
        path = bundle.checked_path(file)
        return TensorRtEngine(path.read_bytes(), path)
    if cache and (cache / file).exists():
        raise GpuError(f"{cache / file} does not match its checksum: run `pagebox engines`")
    raise GpuError(
        f"the {role} model has no engine for {gpu_name()} and TensorRT {trt.__version__}: "
        "run `pagebox engines`"
    )


class TensorRtEngine:
    """Threads share it under its stream's lock."""

    def __init__(self, plan: bytes, path: Path) -> None:
        self._runtime = trt.Runtime(LOG)  # it must outlive the engine
        self._engine = self._runtime.deserialize_cuda_engine(plan)
        if self._engine is None:
            raise LOG.failure(f"{path} does not load: run `pagebox engines`")
        self._context = self._engine.create_execution_context()
        if self._context is None:
            raise LOG.failure(f"the GPU has no room to run {path.name}")
        names = [self._engine.get_tensor_name(n) for n in range(self._engine.num_io_tensors)]
        is_input = {n: self._engine.get_tensor_mode(n) == trt.TensorIOMode.INPUT for n in names}
        self.inputs = [name for name in names if is_input[name]]
        self.outputs = [name for name in names if not is_input[name]]
        self.stream = Stream()

    def declared_shape(self, name: str) -> tuple[int, ...]:
        """With -1 for each length that varies."""
        return tuple(self._engine.get_tensor_shape(name))

    def new_tensors(self) -> dict[str, DeviceTensor]:
        return {
            name: DeviceTensor(self.stream, trt.nptype(self._engine.get_tensor_dtype(name)))
            for name in self.inputs + self.outputs
        }

    def enqueue(self, tensors: dict[str, DeviceTensor]) -> None:
        """Queue a run. `tensors` holds every input, and a place for every output."""
        for name in self.inputs:
            if not self._context.set_input_shape(name, tensors[name].shape):
                raise LOG.failure(f"the engine takes no `{name}` of shape {tensors[name].shape}")
        for name in self.outputs:
            tensors[name].reshape(tuple(self._context.get_tensor_shape(name)))
        bound = all(self._context.set_tensor_address(n, t.address) for n, t in tensors.items())
        if not (bound and self._context.execute_async_v3(self.stream.handle)):
            raise LOG.failure("the engine did not run")


def check_finite(name: str, output: NDArray[Any]) -> None:
    if not np.isfinite(output).all():
        raise GpuError(f"the GPU gave values of `{name}` that are not finite")
