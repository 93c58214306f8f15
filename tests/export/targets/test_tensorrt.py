"""The TensorRT side with no GPU: the real RTX builder, and a double for what runs engines."""

import inspect
import re
from pathlib import Path

import onnx
import pytest
import tensorrt_lean_bindings as lean
from cuda.bindings import runtime as real_cuda

from backends.bundle import Bundle, Manifest
from backends.cache_files import store_checked
from backends.errors import GpuError, NoBackendError
from backends.known_answer import check_known_answers
from backends.selection import open_backend
from export.checkpoints.tracing import export_graph
from export.quantize.recipes import RECIPES
from export.targets import ort, trt
from tests.support.models import tensorrt_double as double
from tests.support.models import toy_reader

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # RTX has no timing cache

PIXELS = toy_reader.generate_pages(seed=3)[0].pixels[None]


@pytest.fixture
def bundle(export):
    return export(targets=["trt", "onnx"])


@pytest.fixture
def gpu(bundle):
    with double.doubled() as both:
        yield both


def public(owner):
    return {name: member for name, member in vars(owner).items() if not name.startswith("_")}


@pytest.mark.parametrize("name", ["Runtime", "ICudaEngine", "IExecutionContext"])
def test_the_double_has_only_the_real_bindings_calls(name):
    for member_name, member in public(getattr(double, name)).items():
        real = getattr(getattr(lean, name), member_name)
        if callable(member):
            stated = re.findall(r"[(,] ?(\w+): ", real.__doc__)
            own = list(inspect.signature(member).parameters)
            assert stated[: len(own)] == own


def test_the_double_has_only_the_real_cuda_calls():
    for name, member in public(double.Cuda).items():
        real = getattr(real_cuda, name)
        if inspect.isfunction(member):
            assert list(inspect.signature(member).parameters)[1:] == list(
                inspect.signature(real).parameters
            )


def test_the_real_builder_takes_the_rewritten_graph_and_our_code_refuses_the_raw_one(
    checkpoint, tmp_path
):
    export_graph(toy_reader.load(checkpoint).graphs["reader"], tmp_path / "float.onnx")
    raw = ort.quantized(tmp_path / "float.onnx", RECIPES["reader"][0], [{"pixels": PIXELS}], True)
    onnx.save(raw, tmp_path / "raw.onnx")
    onnx.save(trt.rewrite(raw), tmp_path / "rewritten.onnx")
    profile = {"pixels": ([1, 1, 64], [1, 50, 64], [1, 100, 64])}

    with double.rtx_builder() as builder:
        builder.build_engine(tmp_path / "rewritten.onnx", profile, tmp_path / "good")
        with pytest.raises(GpuError, match="would misread the quantization"):
            builder.build_engine(tmp_path / "raw.onnx", profile, tmp_path / "bad")
        with pytest.raises(GpuError, match="rejects the shapes"):
            backwards = {"pixels": profile["pixels"][::-1]}
            builder.build_engine(tmp_path / "rewritten.onnx", backwards, tmp_path / "bad")

    assert (tmp_path / "good").exists() and not (tmp_path / "bad").exists()


def test_engines_are_built_once_and_again_when_damaged_or_on_another_gpu(bundle, gpu, tmp_path):
    builder, cuda = gpu

    def build():
        said = []
        (engine,) = builder.build_engines(bundle, tmp_path, said.append)
        check_known_answers(open_backend(bundle, "trt", cache=tmp_path))
        return engine, said[0].split(": ")[-1]

    def assert_unusable(why):
        with pytest.raises(GpuError, match=f"{why}.*`pagebox engines`"):
            check_known_answers(open_backend(bundle, "trt", cache=tmp_path))

    assert_unusable("no engine for Double")
    engine, _ = build()
    assert build() == (engine, "already there")
    engine.write_bytes(engine.read_bytes().replace(b"1", b"2"))
    assert_unusable("does not match its checksum")
    assert build() == (engine, "building")
    store_checked(engine, engine.read_bytes()[:20])
    assert_unusable("does not load")
    assert build() == (engine, "building")
    cuda._gpu = b"Another"
    assert_unusable("no engine for Another")
    assert build()[0] != engine


def test_a_bundle_for_another_target_gets_no_engines(export, tmp_path):
    bundle = export()

    with double.doubled() as (builder, _), pytest.raises(NoBackendError, match="--target trt"):
        builder.build_engines(bundle, tmp_path, print)


@pytest.mark.parametrize(
    ("driver", "capability", "cause"),
    [
        (0, None, "no NVIDIA GPU with a working driver"),
        (12040, None, "supports CUDA 12.4.*r580"),
        (13000, (6, 1), r"SM 6\.1.*Turing"),
    ],
)
def test_a_driver_or_gpu_that_is_too_old_is_named(driver, capability, cause):
    with double.doubled() as (_, cuda):
        cuda._driver, cuda._capability = driver, capability
        with pytest.raises(GpuError, match=cause):
            open_backend(Bundle(Path(), Manifest(1, {}, {})), "trt")
