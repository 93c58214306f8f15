"""Buffers and streams, on the CUDA double and on a GPU. The engine is always a double."""

import gc
import importlib
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest

from backends.errors import GpuError, GpuLostError
from backends.selection import open_backend
from tests.support.models import tensorrt_double as double

ONLY_ON_A_GPU = pytest.mark.parametrize("cuda", [True], ids=["gpu"], indirect=True)


@pytest.fixture(
    params=[pytest.param(False, id="double"), pytest.param(True, id="gpu", marks=pytest.mark.gpu)]
)
def cuda(request, roots_bundle, tmp_path):
    with double.doubled(on_gpu=request.param) as (builder, cuda):
        builder.build_engines(roots_bundle, tmp_path, print)
        yield cuda


@pytest.fixture
def device(cuda):
    return importlib.import_module("backends.trt.device")


@pytest.fixture
def load(cuda, roots_bundle, tmp_path):
    backend = open_backend(roots_bundle, "trt", cache=tmp_path)
    return lambda: backend.load_graph("reader", "roots", "across")


def inputs_of(*lengths):
    random = np.random.default_rng(lengths)
    return [{"values": random.random((1, length), np.float32)} for length in lengths]


def check(results, inputs):
    for found, given in zip(results, inputs, strict=True):
        np.testing.assert_allclose(found["roots"], np.sqrt(given["values"]), rtol=1e-6)
        assert found["largest"].item() == given["values"].argmax()


def counting(cuda, call):
    return mock.patch.object(cuda, call, wraps=getattr(cuda, call))


def test_a_call_is_queued_whole_while_its_buffers_grow_and_waits_once(load, cuda, monkeypatch):
    inputs = inputs_of(1, 50, 7, 3000, 3000, 2, 200_000, 64)
    all_queued, in_time = threading.Event(), []
    execute = double.ICudaEngine._execute

    def held_up(engine, tensors):
        in_time.append(all_queued.wait(1))
        execute(engine, tensors)

    def one_by_one():
        yield from inputs
        all_queued.set()

    graph = load()
    gc.collect()  # an earlier test's stream is waited for as it goes
    monkeypatch.setattr(double.ICudaEngine, "_execute", held_up)
    with counting(cuda, "cudaStreamSynchronize") as waits:
        check(graph.run(one_by_one()), inputs)

    assert in_time == [True] * len(inputs)
    assert waits.call_count == 1


def test_a_caller_may_use_one_array_for_every_input(load):
    inputs = inputs_of(64, 64, 64)
    shared = np.empty((1, 64), np.float32)

    def overwritten():
        for given in inputs:
            shared[:] = given["values"]
            yield {"values": shared}

    check(load().run(overwritten()), inputs)


def test_more_than_the_staging_memory_holds_goes_in_pieces(load, device, monkeypatch):
    monkeypatch.setattr(device, "STAGING_BYTES", 1001)
    inputs = inputs_of(100, 250, 251, 5000, 1, 100, 100, 100)

    check(load().run(inputs), inputs)


def test_buffers_are_used_again(load, cuda):
    graph, inputs = load(), inputs_of(5000, 1, 200, 5000)
    graph.run(inputs[:1])

    with counting(cuda, "cudaMallocAsync") as allocations:
        check(graph.run(inputs), inputs)

    assert not allocations.called


def test_threads_get_their_own_answers(load, device, monkeypatch):
    monkeypatch.setattr(device, "STAGING_BYTES", 1 << 16)  # so that one waits for another's work
    graph = load()
    calls = [inputs_of(*range(first, 9000, 700)) for first in range(1, 25)]

    with ThreadPoolExecutor(6) as pool:
        for results, inputs in zip(pool.map(graph.run, calls), calls, strict=True):
            check(results, inputs)


def test_a_call_that_is_still_making_its_inputs_holds_up_no_other(load):
    graph, slow, quick = load(), inputs_of(10, 20), inputs_of(30)

    def interrupted():
        yield slow[0]
        check(pool.submit(graph.run, quick).result(timeout=30), quick)
        yield slow[1]

    with ThreadPoolExecutor(1) as pool:
        check(graph.run(interrupted()), slow)


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        (np.ones((2, 5)), r"no `values` of shape \(2, 5\)"),
        (-np.ones((1, 5)), "`roots`.*not finite"),
    ],
)
def test_a_call_that_fails_says_why_and_spoils_no_later_one(load, values, complaint):
    graph, inputs = load(), inputs_of(300, 40)

    with pytest.raises(GpuError, match=complaint) as failure:
        graph.run([*inputs, {"values": values}])

    assert failure.type is not GpuLostError
    check(graph.run(inputs), inputs)


def test_a_fault_of_the_device_is_told_from_a_call_that_fails(load, cuda):
    graph, fault = load(), (cuda.cudaError_t.cudaErrorIllegalAddress,)

    with (
        mock.patch.object(cuda, "cudaStreamSynchronize", return_value=fault),
        pytest.raises(GpuLostError, match="cudaErrorIllegalAddress"),
    ):
        graph.run(inputs_of(10))


def test_a_tensor_too_large_for_the_gpu_is_refused_and_can_be_used_again(device):
    stream = device.Stream()
    tensor = device.DeviceTensor(stream, np.int64)
    stream.upload(np.arange(9), tensor)

    with pytest.raises(GpuError, match=r"out of memory: it has no room for 10,000,000\.0 MB more"):
        tensor.reshape((10**12,))

    stream.upload(np.arange(3), tensor)
    found = stream.download(tensor)
    stream.wait()
    assert found.tolist() == [0, 1, 2]


@pytest.mark.gpu
@ONLY_ON_A_GPU
def test_a_full_gpu_is_a_clear_error_that_passes_with_its_cause(load, cuda):
    graph, inputs = load(), inputs_of(12_000_000)
    status, ballast = cuda.cudaMalloc(cuda.cudaMemGetInfo()[1] - (16 << 20))
    assert status == double.SUCCESS
    try:
        with pytest.raises(GpuError, match="out of memory"):
            graph.run(inputs)
    finally:
        cuda.cudaFree(ballast)

    check(graph.run(inputs), inputs)


def test_a_graph_that_is_dropped_gives_back_all_that_it_took(load, cuda):
    gc.collect()
    before = double.bytes_in_use(cuda)
    graph = load()
    graph.run(inputs_of(10, 100_000))
    assert double.bytes_in_use(cuda) >= before + 800_000

    with counting(cuda, "cudaFreeHost") as staging, counting(cuda, "cudaStreamDestroy") as streams:
        del graph

    assert double.bytes_in_use(cuda) == before
    assert staging.call_count == streams.call_count == 1
