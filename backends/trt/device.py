"""The GPU's name, its memory, and a stream of work on it."""

import math
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from backends.errors import GpuError

try:
    from cuda.bindings import runtime as cuda
except ImportError as error:
    raise GpuError("cuda-bindings is not installed: install pagebox[gpu]") from error

Shape = tuple[int, ...]

# TensorRT wants an address even for an empty tensor, such as a new cache.
LEAST_BYTES = 256


def _checked(result: tuple[Any, ...]) -> Any:
    """CUDA gives its status first, and then the value if there is one."""
    if result[0] != cuda.cudaError_t.cudaSuccess:
        raise GpuError(f"CUDA failed with {result[0].name}")
    return result[-1]


def gpu_name() -> str:
    status, count = cuda.cudaGetDeviceCount()
    if not count:
        raise GpuError(f"there is no NVIDIA GPU with a working driver ({status.name})")
    gpu = _checked(cuda.cudaGetDeviceProperties(0))
    name = gpu.name.partition(b"\0")[0].decode()
    return f"{name} (SM {gpu.major}.{gpu.minor})"


class DeviceTensor:
    """Memory that is used again for each new shape, and grows when it must."""

    def __init__(self, dtype: DTypeLike) -> None:
        self.dtype = np.dtype(dtype)
        self.shape: Shape = ()
        self._capacity = 0
        self._reserve(LEAST_BYTES)

    @property
    def size(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def reshape(self, shape: Shape) -> None:
        """The content is lost."""
        self.shape = shape
        if self.size > self._capacity:
            self._free()
            self._capacity = 0
            self._reserve(self.size * 5 // 4)  # a cache grows at every step

    def _reserve(self, capacity: int) -> None:
        self.address = int(_checked(cuda.cudaMalloc(capacity)))
        self._capacity = capacity
        self._free: Callable[[], object] = weakref.finalize(self, cuda.cudaFree, self.address)


class Stream:
    def __init__(self) -> None:
        self._stream = _checked(cuda.cudaStreamCreateWithFlags(cuda.cudaStreamNonBlocking))
        self.handle = int(self._stream)
        self._in_flight: list[NDArray[Any]] = []  # kept alive until they have been copied
        weakref.finalize(self, cuda.cudaStreamDestroy, self._stream)

    def upload(self, array: NDArray[Any], tensor: DeviceTensor) -> None:
        array = np.ascontiguousarray(array, tensor.dtype)
        self._in_flight.append(array)
        tensor.reshape(array.shape)
        kind = cuda.cudaMemcpyKind.cudaMemcpyHostToDevice
        self._copy(tensor.address, array.ctypes.data, tensor.size, kind)

    def download(self, tensor: DeviceTensor) -> NDArray[Any]:
        """The array is filled once `wait` returns."""
        array = np.empty(tensor.shape, tensor.dtype)
        self._in_flight.append(array)
        kind = cuda.cudaMemcpyKind.cudaMemcpyDeviceToHost
        self._copy(array.ctypes.data, tensor.address, tensor.size, kind)
        return array

    def gather(self, source: DeviceTensor, rows: list[int], into: DeviceTensor) -> None:
        into.reshape((len(rows), *source.shape[1:]))
        size = source.size // source.shape[0]
        kind = cuda.cudaMemcpyKind.cudaMemcpyDeviceToDevice
        for place, row in enumerate(rows):
            self._copy(into.address + place * size, source.address + row * size, size, kind)

    def wait(self) -> None:
        _checked(cuda.cudaStreamSynchronize(self._stream))
        self._in_flight.clear()

    def _copy(self, destination: int, source: int, size: int, kind: object) -> None:
        if size:
            _checked(cuda.cudaMemcpyAsync(destination, source, size, kind, self._stream))
