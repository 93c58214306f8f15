"""The GPU's name, its memory, and a stream of work on it."""

import ctypes
import math
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from backends.errors import GpuError, GpuLostError

try:
    from cuda.bindings import runtime as cuda
except ImportError as error:
    raise GpuError("cuda-bindings is not installed: install pagebox[gpu]") from error

Shape = tuple[int, ...]
Bytes = NDArray[np.uint8]

# TensorRT wants an address even for an empty tensor, such as a new cache.
LEAST_BYTES = 256
# Copies go through page-locked memory, since a copy to any other waits for the GPU. This much
# holds the tiles of a whole page.
STAGING_BYTES = 32 << 20
LEAST_CAPABILITY = (7, 5)  # Turing, by TensorRT's prerequisites


def _checked(result: tuple[Any, ...]) -> Any:
    """CUDA gives its status first, and then the value if there is one."""
    if result[0] != cuda.cudaError_t.cudaSuccess:
        raise GpuLostError(f"CUDA failed with {result[0].name}")
    return result[-1]


def gpu_name() -> str:
    """Raises, with what is needed, unless TensorRT can use the GPU."""
    status, count = cuda.cudaGetDeviceCount()
    _, driver = cuda.cudaDriverGetVersion()  # as 12040 for 12.4, and 0 if there is none
    if driver and status == cuda.cudaError_t.cudaErrorInsufficientDriver:
        raise GpuError(
            f"the NVIDIA driver supports CUDA {driver // 1000}.{driver % 1000 // 10}, "
            "and CUDA 13 is needed: install r580 or later"
        )
    if not count:
        raise GpuError(f"there is no NVIDIA GPU with a working driver ({status.name})")
    gpu = _checked(cuda.cudaGetDeviceProperties(0))
    model = gpu.name.partition(b"\0")[0].decode()
    name = f"{model} (SM {gpu.major}.{gpu.minor})"
    if (gpu.major, gpu.minor) < LEAST_CAPABILITY:
        raise GpuError(f"{name} is too old: TensorRT needs Turing (SM 7.5) or later")
    return name


class DeviceTensor:
    """Memory that is used again for each new shape, and grows when it must.

    It is taken and given back in the order of its stream, so queued work keeps what it was given.
    """

    def __init__(self, stream: "Stream", dtype: DTypeLike) -> None:
        self.dtype = np.dtype(dtype)
        self.shape: Shape = (0,)
        self.address = 0
        self._stream = stream
        self._capacity = 0
        self._free: Callable[[], object] = lambda: None

    @property
    def size(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def reshape(self, shape: Shape) -> None:
        """The content is lost."""
        size = max(math.prod(shape) * self.dtype.itemsize, LEAST_BYTES)
        if size > self._capacity:
            self._free()
            self.shape, self.address, self._capacity = (0,), 0, 0
            capacity = size * 5 // 4  # a cache grows at every step
            self.address, self._capacity = self._stream.allocate(capacity), capacity
            self._free = weakref.finalize(self, self._stream.free, self.address)
        self.shape = shape


class Stream:
    """Hold `lock` round each piece of work that must stay together, and round `wait`."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.handle = int(_checked(cuda.cudaStreamCreateWithFlags(cuda.cudaStreamNonBlocking)))
        staging = int(_checked(cuda.cudaMallocHost(STAGING_BYTES)))
        weakref.finalize(self, _close, self.handle, staging)
        self._staging = np.ctypeslib.as_array(
            (ctypes.c_uint8 * STAGING_BYTES).from_address(staging)
        )
        self._staged = 0
        self._arriving: list[tuple[Bytes, Bytes]] = []  # each piece of a download, and its place

    def allocate(self, size: int) -> int:
        result = cuda.cudaMallocAsync(size, self.handle)
        if result[0] == cuda.cudaError_t.cudaErrorMemoryAllocation:
            raise GpuError(
                f"the GPU is out of memory: it has no room for {size / 1e6:,.1f} MB more"
            )
        return int(_checked(result))

    def free(self, address: int) -> None:
        cuda.cudaFreeAsync(address, self.handle)

    def upload(self, array: NDArray[Any], tensor: DeviceTensor) -> None:
        """The array may be changed at once."""
        tensor.reshape(array.shape)
        kind = cuda.cudaMemcpyKind.cudaMemcpyHostToDevice
        for start, piece, staged in self._in_pieces(np.ascontiguousarray(array, tensor.dtype)):
            staged[:] = piece
            self._copy(tensor.address + start, staged.ctypes.data, len(piece), kind)

    def download(self, tensor: DeviceTensor) -> NDArray[Any]:
        """The array is filled once `wait` returns."""
        array = np.empty(tensor.shape, tensor.dtype)
        kind = cuda.cudaMemcpyKind.cudaMemcpyDeviceToHost
        for start, piece, staged in self._in_pieces(array):
            self._copy(staged.ctypes.data, tensor.address + start, len(piece), kind)
            self._arriving.append((staged, piece))
        return array

    def gather(self, source: DeviceTensor, rows: list[int], into: DeviceTensor) -> None:
        into.reshape((len(rows), *source.shape[1:]))
        size = source.size // source.shape[0]
        kind = cuda.cudaMemcpyKind.cudaMemcpyDeviceToDevice
        for place, row in enumerate(rows if size else []):
            self._copy(into.address + place * size, source.address + row * size, size, kind)

    def wait(self) -> None:
        _checked(cuda.cudaStreamSynchronize(self.handle))
        for staged, piece in self._arriving:
            piece[:] = staged
        self._arriving.clear()
        self._staged = 0

    def _in_pieces(self, array: NDArray[Any]) -> Iterator[tuple[int, Bytes, Bytes]]:
        """Each piece's offset, bytes and room in the staging memory, which `wait` empties."""
        whole = array.reshape(-1).view(np.uint8)
        for start in range(0, len(whole), len(self._staging)):
            piece = whole[start : start + len(self._staging)]
            if self._staged + len(piece) > len(self._staging):
                self.wait()
            self._staged += len(piece)
            yield start, piece, self._staging[self._staged - len(piece) : self._staged]

    def _copy(self, destination: int, source: int, size: int, kind: object) -> None:
        _checked(cuda.cudaMemcpyAsync(destination, source, size, kind, self.handle))


def _close(stream: int, staging: int) -> None:
    cuda.cudaStreamSynchronize(stream)  # a call that failed may have left copies queued
    cuda.cudaStreamDestroy(stream)
    cuda.cudaFreeHost(staging)
