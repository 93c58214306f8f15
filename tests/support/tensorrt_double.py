"""Stand-ins for TensorRT and the CUDA runtime, so that our GPU code runs with no GPU.

Engines are run by ONNX Runtime. Device memory is host memory that is checked for bounds, and the
stream does its work only when it is waited for. A test holds the names here to the real bindings.
"""

# ruff: noqa: N802, N803, N815  (the names are NVIDIA's)

import contextlib
import ctypes
import importlib
import json
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import onnxruntime as ort
import tensorrt_lean_bindings as lean
from cuda.bindings import runtime as real_cuda

SUCCESS = real_cuda.cudaError_t.cudaSuccess
TYPES = {
    "tensor(float)": lean.DataType.FLOAT,
    "tensor(int64)": lean.DataType.INT64,
    "tensor(uint8)": lean.DataType.UINT8,
}


class Cuda:
    cudaError_t = real_cuda.cudaError_t
    cudaMemcpyKind = real_cuda.cudaMemcpyKind
    cudaStreamNonBlocking = real_cuda.cudaStreamNonBlocking

    def __init__(self):
        self._gpu = b"Double"
        self._memory = {}
        self._queues = {}
        self._allocations = 0
        self._downloaded = 0

    def cudaGetDeviceCount(self):
        return SUCCESS, 1

    def cudaGetDeviceProperties(self, device):
        return SUCCESS, SimpleNamespace(name=self._gpu.ljust(256, b"\0"), major=8, minor=9)

    def cudaMalloc(self, size):
        block = np.full(size, 0xFF, np.uint8)  # NaN, as floats
        self._memory[block.ctypes.data] = block
        self._allocations += 1
        return SUCCESS, block.ctypes.data

    def cudaFree(self, devPtr):
        for stream in self._queues:  # as the real one does
            self.cudaStreamSynchronize(stream)
        del self._memory[devPtr]
        return (SUCCESS,)

    def cudaStreamCreateWithFlags(self, flags):
        self._queues[len(self._queues) + 1] = []
        return SUCCESS, len(self._queues)

    def cudaStreamDestroy(self, stream):
        return (SUCCESS,)

    def cudaStreamSynchronize(self, stream):
        work, self._queues[stream] = self._queues[stream], []
        for job in work:
            job()
        return (SUCCESS,)

    def cudaMemcpyAsync(self, dst, src, count, kind, stream):
        def copy():
            if kind != self.cudaMemcpyKind.cudaMemcpyHostToDevice:
                self._bytes(src, count)
            if kind != self.cudaMemcpyKind.cudaMemcpyDeviceToHost:
                self._bytes(dst, count)
            else:
                self._downloaded += count
            ctypes.memmove(dst, src, count)

        self._queues[stream].append(copy)
        return (SUCCESS,)

    def _bytes(self, address, count):
        for start, block in list(self._memory.items()):
            if start <= address and address + count <= start + len(block):
                return block[address - start :][:count]
        raise AssertionError("access outside device memory")


class IExecutionContext:
    def __init__(self, engine):
        self._engine, self._shapes, self._addresses = engine, {}, {}
        self._output_shapes = None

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
        return bool(memory)

    def execute_async_v3(self, stream_handle):
        engine, shapes, addresses = self._engine, dict(self._shapes), dict(self._addresses)

        def view(name, shape):
            dtype = np.dtype(engine._type(name))
            size = int(np.prod(shape)) * dtype.itemsize
            return engine._cuda._bytes(addresses[name], size).view(dtype).reshape(shape)

        def run():
            for name, output in engine._run({n: view(n, s) for n, s in shapes.items()}).items():
                view(name, output.shape)[...] = output

        engine._cuda._queues[stream_handle].append(run)
        return len(set(addresses.values())) == engine.num_io_tensors


class ICudaEngine:
    def __init__(self, cuda, plan):
        self._cuda, self._profile = cuda, plan["profile"]
        options = ort.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = ort.InferenceSession(plan["graph"], options)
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
    destination.parent.mkdir(parents=True, exist_ok=True)
    destination.write_text(json.dumps({"graph": str(Path(graph).resolve()), "profile": profile}))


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
def doubled():
    """Gives the builder's module and the CUDA double."""
    shared = ["__version__", "__spec__", "ILogger", "TensorIOMode", "nptype"]
    tensorrt = SimpleNamespace(Runtime=Runtime, **{name: getattr(lean, name) for name in shared})
    cuda = Cuda()
    with backend_on(tensorrt, cuda) as builder:
        builder.build_engine = _write_plan
        yield builder, cuda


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
