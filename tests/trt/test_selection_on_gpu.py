"""The probe, in a child process, with the real driver and TensorRT's real lean runtime."""

import os

import pytest

from backends.cache_files import store_checked
from backends.errors import NoBackendError
from backends.selection import select_target
from tests.support.models import tensorrt_double as double

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.filterwarnings("ignore::DeprecationWarning"),  # RTX has no timing cache
]

LEAN = "from tensorrt_lean_bindings import *\nfrom tensorrt_lean_bindings import __version__\n"


@pytest.fixture
def tensorrt(tmp_path, monkeypatch, pytestconfig):
    """The module that a probe imports under that name."""
    folder = tmp_path / "libraries"
    folder.mkdir()
    (folder / "tensorrt.py").write_text(LEAN)
    for path in (pytestconfig.rootpath, folder):
        monkeypatch.setenv("PYTHONPATH", str(path), prepend=os.pathsep)
    monkeypatch.syspath_prepend(folder)
    return folder / "tensorrt.py"


@pytest.fixture
def engine(roots_bundle, tmp_path, tensorrt):
    """The file in which a probe looks for its engine. It holds a plan for the double."""
    with double.doubled(on_gpu=True) as (builder, _):
        (path,) = builder.build_engines(roots_bundle, tmp_path, print)
    return path


@pytest.fixture
def foreign_plan(roots_bundle, tmp_path):
    """A real engine, for another GPU and another TensorRT."""
    shapes = roots_bundle.manifest.models["reader"].graphs["roots"].shapes
    with double.rtx_builder() as builder:
        builder.build_engine(roots_bundle.folder / "roots.onnx", shapes, tmp_path / "foreign")
    return (tmp_path / "foreign").read_bytes()


def reason_for_falling_back(bundle, cache):
    chosen = select_target(bundle, None, cache)
    assert (chosen.target, chosen.device) == ("onnx", "CPU")
    with pytest.raises(NoBackendError, match="trt: ") as forced:
        select_target(bundle, "trt", cache)
    assert "onnx" not in str(forced.value)
    print(chosen.passed_over["trt"])
    return chosen.passed_over["trt"]


def test_an_engine_that_gives_its_known_answer_is_taken(roots_bundle, tmp_path, engine, tensorrt):
    tensorrt.write_text(LEAN + "from tests.support.models.tensorrt_double import Runtime")

    chosen = select_target(roots_bundle, None, tmp_path)

    gpu = double.real_cuda.cudaGetDeviceProperties(0)[1]
    assert (chosen.target, chosen.passed_over) == ("trt", {})
    assert chosen.device.startswith("NVIDIA")
    assert chosen.device.endswith(f" (SM {gpu.major}.{gpu.minor})")


def test_a_missing_engine_is_explained(roots_bundle, tmp_path, tensorrt):
    reason = reason_for_falling_back(roots_bundle, tmp_path)

    assert reason.startswith("the reader model has no engine for NVIDIA")
    assert reason.endswith("run `pagebox engines`")


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda plan: b"", id="empty"),
        pytest.param(lambda plan: bytes(range(256)) * 64, id="junk"),
        pytest.param(lambda plan: plan[: len(plan) // 2], id="cut short"),
        pytest.param(lambda plan: plan, id="for another GPU"),
    ],
)
def test_an_engine_that_will_not_load_is_explained(
    roots_bundle, tmp_path, engine, foreign_plan, spoil
):
    store_checked(engine, spoil(foreign_plan))

    reason = reason_for_falling_back(roots_bundle, tmp_path)

    ours, _, tensorrts = reason.partition("; ")
    assert ours == f"{engine} does not load: run `pagebox engines`"
    assert tensorrts


def test_a_hidden_gpu_is_explained(roots_bundle, tmp_path, engine, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")

    assert "no NVIDIA GPU" in reason_for_falling_back(roots_bundle, tmp_path)
