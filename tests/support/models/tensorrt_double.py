"""Stand-ins for TensorRT and the CUDA runtime. A test holds their names to the real bindings.

Engines are run by ONNX Runtime. With no GPU, device memory is host memory that is checked for
bounds, and a stream does its work only when it is waited for. On a GPU, CUDA is the real one, and
an engine reads and writes device memory when its stream comes to it.
"""

# ruff: noqa: N802, N803, N815  (the names are NVIDIA's)

import contextlib
import ctypes
import gc
import importlib
import itertools
import json
import math
import sys
import weakref
from collections import deque
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import tensorrt_lean_bindings as lean
from cuda.bindings import runtime as real_cuda

from backends.cache_files import store_checked
from backends.ort.graph import open_session

SUCCESS = real_cuda.cudaError_t.cudaSuccess
KINDS = real_cuda.cudaMemcpyKind
DEVICE_BYTES = 8 << 30
ALIGNMENT = 256  # which CUDA gives, and TensorRT asks for
TYPES = {
    "tensor(float)": lean.DataType.FLOAT,
    "tensor(int64)": lean.DataType.INT64,
    "tensor(bool)": lean.DataType.BOOL,
    "tensor(uint8)": lean.DataType.UINT8,
}


class Cuda:
    cudaError_t = real_cuda.cudaError_t
    cudaMemcpyKind = real_cuda.cudaMemcpyKind
    cudaStreamNonBlocking = real_cuda.cudaStreamNonBlocking

    def __init__(self):
        self._gpu = b"Double"
        self._driver, self._capability = 13000, (8, 9)
        self._memory = {}
        self._pinned = {}
        self._queues = {}
        self._handles = itertools.count(1)
        self._downloaded = 0

    def cudaDriverGetVersion(self):
        return SUCCESS, self._driver

    def cudaGetDeviceCount(self):
        if self._driver < 13000:
            return self.cudaError_t.cudaErrorInsufficientDriver, None
        return SUCCESS, 1

    def cudaGetDeviceProperties(self, device):
        major, minor = self._capability
        return SUCCESS, SimpleNamespace(name=self._gpu.ljust(256, b"\0"), major=major, minor=minor)

    def cudaMallocAsync(self, size, hStream):
        if size > DEVICE_BYTES:
            return self.cudaError_t.cudaErrorMemoryAllocation, None
        block = np.full(size + ALIGNMENT, 0xFF, np.uint8)  # NaN, as floats
        block = block[-block.ctypes.data % ALIGNMENT :][:size]
        self._memory[block.ctypes.data] = block
        return SUCCESS, block.ctypes.data

    def cudaFreeAsync(self, devPtr, hStream):
        self._queues[hStream].append(lambda: self._memory.pop(devPtr))
        return (SUCCESS,)

    def cudaMallocHost(self, size):
        block = np.empty(size, np.uint8)
        self._pinned[block.ctypes.data] = block
        return SUCCESS, block.ctypes.data

    def cudaFreeHost(self, ptr):
        del self._pinned[ptr]
        return (SUCCESS,)

    def cudaStreamCreateWithFlags(self, flags):
        handle = next(self._handles)
        self._queues[handle] = deque()
        return SUCCESS, handle

    def cudaStreamDestroy(self, stream):
        del self._queues[stream]
        return (SUCCESS,)

    def cudaStreamSynchronize(self, stream):
        while self._queues[stream]:
            self._queues[stream].popleft()()
        return (SUCCESS,)

    def cudaMemcpyAsync(self, dst, src, count, kind, stream):
        source = self._pinned if kind == KINDS.cudaMemcpyHostToDevice else self._memory
        destination = self._pinned if kind == KINDS.cudaMemcpyDeviceToHost else self._memory
        self._downloaded += count * (destination is self._pinned)

        def copy():
            _within(destination, dst, count)[:] = _within(source, src, count)

        self._queues[stream].append(copy)
        return (SUCCESS,)


def bytes_in_use(cuda):
    """Of device memory, once all queued work is done."""
    if isinstance(cuda, Cuda):
        for stream in list(cuda._queues):
            cuda.cudaStreamSynchronize(stream)
        return sum(map(len, cuda._memory.values()))
    cuda.cudaDeviceSynchronize()
    _, pool = cuda.cudaDeviceGetDefaultMemPool(0)
    _, used = cuda.cudaMemPoolGetAttribute(pool, cuda.cudaMemPoolAttr.cudaMemPoolAttrUsedMemCurrent)
    return int(used)


def _within(blocks, address, count):
    for start, block in list(blocks.items()):
        if start <= address and address + count <= start + len(block):
            return block[address - start :][:count]
    raise AssertionError("access outside device memory, or to host memory that is not page-locked")


class _RealStreams:
    """Host code as a step of a real stream, between copies out of and into device memory."""

    ROOM = 128 << 20

    def __init__(self):
        _, self._start = real_cuda.cudaMallocHost(self.ROOM)
        weakref.finalize(self, real_cuda.cudaFreeHost, self._start)
        jobs = self._jobs = deque()
        self._callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: jobs.popleft()())

    def queue(self, stream, job, places, outputs):
        ends = itertools.accumulate(size for _, size in places.values())
        host = {n: self._start + end - places[n][1] for n, end in zip(places, ends, strict=True)}
        assert sum(size for _, size in places.values()) <= self.ROOM
        memory = {
            name: np.frombuffer((ctypes.c_uint8 * size).from_address(host[name]), np.uint8)
            for name, (_, size) in places.items()
        }
        self._jobs.append(lambda: job(memory))
        function = real_cuda.cudaHostFn_t(ctypes.cast(self._callback, ctypes.c_void_p).value)
        out, back = KINDS.cudaMemcpyDeviceToHost, KINDS.cudaMemcpyHostToDevice
        results = [
            real_cuda.cudaMemcpyAsync(host[name], *places[name], out, stream)
            for name in places.keys() - outputs
        ]
        results.append(real_cuda.cudaLaunchHostFunc(stream, function, 0))
        for name in outputs:
            address, size = places[name]
            results.append(real_cuda.cudaMemcpyAsync(address, host[name], size, back, stream))
        assert set(results) == {(SUCCESS,)}


class IExecutionContext:
    def __init__(self, engine):
        self._engine, self._shapes, self._addresses = engine, {}, {}
        self._output_shapes = None
        self._real = None if isinstance(engine._cuda, Cuda) else _RealStreams()

    def set_input_shape(self, name, shape):
        smallest, _, largest = self._engine._profile[name]
        self._shapes[name], self._output_shapes = shape, None
        return all(a <= b <= c for a, b, c in zip(smallest, shape, largest, strict=True))

    def get_tensor_shape(self, name):
        if not self._output_shapes:
            zeros = {n: np.zeros(s, self._engine._type(n)) for n, s in self._shapes.items()}
            self._output_shapes = {n: a.shape for n, a in self._engine._run(zeros).items()}
        return lean.Dims(self._output_shapes[name])

    def set_tensor_address(self, name, memory):
        self._addresses[name] = memory
        return bool(memory) and memory % ALIGNMENT == 0

    def execute_async_v3(self, stream_handle):
        engine, shapes = self._engine, self._shapes | self._output_shapes
        places = {
            name: (self._addresses[name], math.prod(shape) * np.dtype(engine._type(name)).itemsize)
            for name, shape in shapes.items()
        }

        def job(memory):
            engine._execute({n: memory[n].view(engine._type(n)).reshape(shapes[n]) for n in shapes})

        if self._real:
            self._real.queue(stream_handle, job, places, engine._outputs)
        else:
            engine._cuda._queues[stream_handle].append(
                lambda: job({n: _within(engine._cuda._memory, *p) for n, p in places.items()})
            )
        return len(set(self._addresses.values())) == engine.num_io_tensors


class ICudaEngine:
    def __init__(self, cuda, plan):
        self._cuda, self._profile = cuda, plan["profile"]
        self._session = open_session(Path(plan["graph"]), 1)
        self._outputs = [port.name for port in self._session.get_outputs()]
        ports = self._session.get_inputs() + self._session.get_outputs()
        self._ports = {port.name: port for port in ports}

    @property
    def num_io_tensors(self):
        return len(self._ports)

    def get_tensor_name(self, index):
        return list(self._ports)[index]

    def get_tensor_mode(self, name):
        return lean.TensorIOMode.OUTPUT if name in self._outputs else lean.TensorIOMode.INPUT

    def get_tensor_dtype(self, name):
        return TYPES[self._ports[name].type]

    def get_tensor_shape(self, name):
        return lean.Dims([n if isinstance(n, int) else -1 for n in self._ports[name].shape])

    def create_execution_context(self):
        return IExecutionContext(self)

    def _type(self, name):
        return lean.nptype(self.get_tensor_dtype(name))

    def _execute(self, tensors):
        inputs = {name: tensors[name] for name in tensors.keys() - self._outputs}
        for name, output in self._run(inputs).items():
            tensors[name][...] = output

    def _run(self, inputs):
        return dict(zip(self._outputs, self._session.run(None, inputs), strict=True))


class Runtime:
    def __init__(self, logger):
        self._logger = logger

    def deserialize_cuda_engine(self, serialized_engine):
        try:
            return ICudaEngine(sys.modules["cuda.bindings"].runtime, json.loads(serialized_engine))
        except ValueError:
            self._logger.log(lean.ILogger.Severity.ERROR, "Serialization assertion failed")
            return None


def _write_plan(graph, profile, destination):
    """In place of `build_engine`, which the tests run on TensorRT-RTX's real builder."""
    plan = json.dumps({"graph": str(Path(graph).resolve()), "profile": profile})
    store_checked(destination, plan.encode())


@contextlib.contextmanager
def backend_on(tensorrt, cuda):
    """Import `backends.trt` afresh, on the given bindings."""
    ours = [name for name in sys.modules if name.startswith("backends.trt")]
    earlier = {name: sys.modules.pop(name, None) for name in [*ours, "tensorrt"]}
    sys.modules["tensorrt"] = tensorrt
    try:
        with mock.patch("cuda.bindings.runtime", cuda):
            yield importlib.import_module("backends.trt.builder")
    finally:
        for name in [name for name in sys.modules if name.startswith("backends.trt")]:
            del sys.modules[name]
        del sys.modules["tensorrt"]
        sys.modules.update({name: module for name, module in earlier.items() if module})


@contextlib.contextmanager
def doubled(on_gpu=False):
    """Gives the builder's module, and the CUDA runtime that it uses."""
    shared = ["__version__", "__spec__", "ILogger", "TensorIOMode", "nptype"]
    tensorrt = SimpleNamespace(Runtime=Runtime, **{name: getattr(lean, name) for name in shared})
    cuda = real_cuda if on_gpu else Cuda()
    with backend_on(tensorrt, cuda) as builder:
        builder.build_engine = _write_plan
        if on_gpu:
            gc.disable()  # a finalizer must not call CUDA from inside a stream's callback
        try:
            yield builder, cuda
        finally:
            gc.enable()


@contextlib.contextmanager
def rtx_builder():
    """Our builder's module on TensorRT-RTX, which builds with no GPU when told which to aim at."""
    import tensorrt_rtx_bindings as rtx

    class Builder(rtx.Builder):
        def create_builder_config(self):
            config = super().create_builder_config()
            config.num_compute_capabilities = 1
            config.set_compute_capability(rtx.ComputeCapability.SM89, 0)
            return config

    with mock.patch.object(rtx, "Builder", Builder), backend_on(rtx, Cuda()) as builder:
        yield builder
