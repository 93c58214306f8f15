"""The choice of runtime, on a toy bundle with every target. Probes are real child processes."""

import os

import msgspec
import numpy as np
import pytest

from backends.bundle import MANIFEST_NAME, Bundle, describe_file
from backends.errors import BundleDamagedError, NoBackendError
from backends.selection import select_target


@pytest.fixture
def bundle(export):
    return export(targets=["ov", "onnx", "trt"])


@pytest.fixture
def replace_library(tmp_path, monkeypatch):
    """Put other code in a runtime's place, for child processes."""
    folder = tmp_path / "libraries"
    folder.mkdir()
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    monkeypatch.syspath_prepend(folder)
    return lambda name, code: (folder / f"{name}.py").write_text(code)


CRASH = "import os; os.kill(os.getpid(), 9)"


@pytest.fixture(autouse=True)
def no_gpu(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


def test_the_fastest_runtime_that_works_is_taken_and_the_rest_explained(bundle, replace_library):
    replace_library("tensorrt", "from tensorrt_lean_bindings import *")

    chosen = select_target(bundle, None, None)

    assert (chosen.target, chosen.precisions) == ("ov", {"reader": "int8"})
    assert chosen.device
    assert "no NVIDIA GPU" in chosen.passed_over["trt"]


def test_a_runtime_that_crashes_is_passed_over_unless_forced(bundle, replace_library):
    replace_library("openvino", CRASH)

    chosen = select_target(bundle, None, None)

    assert chosen.target == "onnx"
    assert chosen.passed_over["ov"].startswith("openvino 20")
    assert "was killed by SIGKILL on " in chosen.passed_over["ov"]
    with pytest.raises(NoBackendError, match="SIGKILL"):
        select_target(bundle, "ov", None)


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("import ctypes; ctypes.CDLL(None).puts(b'goodbye'); raise OSError('broken')", "broken"),
        ("import os; os._exit(0)", "exited with status 0"),
    ],
)
def test_a_runtime_that_prints_or_quits_is_passed_over(bundle, replace_library, code, reason):
    replace_library("openvino", code)

    assert reason in select_target(bundle, None, None).passed_over["ov"]


def test_a_runtime_that_gives_another_answer_is_passed_over(bundle):
    name = bundle.manifest.models["reader"].graphs["reader"].variants["ov"].known_answer
    known = dict(np.load(bundle.folder / name))
    np.savez(bundle.folder / name, **known | {"output.scores": known["output.scores"] * 2})
    bundle.manifest.files[name] = describe_file(bundle.folder / name)
    (bundle.folder / MANIFEST_NAME).write_bytes(msgspec.json.encode(bundle.manifest))

    chosen = select_target(Bundle.open(bundle.folder), None, None)

    assert chosen.target == "onnx"
    assert chosen.passed_over["ov"] == "the reader model's `scores` is 50% off its known answer"


def test_a_damaged_file_is_no_reason_to_change_runtime(bundle):
    weights = bundle.folder / "reader" / "ov" / "reader.bin"
    weights.write_bytes(weights.read_bytes()[::-1])

    with pytest.raises(BundleDamagedError, match=r"reader\.bin"):
        select_target(bundle, None, None)


def test_a_pass_is_remembered_until_the_processor_changes(
    bundle, tmp_path, replace_library, monkeypatch
):
    first = select_target(bundle, "ov", tmp_path / "cache")
    replace_library("openvino", CRASH)

    assert select_target(bundle, "ov", tmp_path / "cache") == first
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "SSE41")
    with pytest.raises(NoBackendError):
        select_target(bundle, "ov", tmp_path / "cache")


def test_a_target_that_the_bundle_lacks_cannot_be_forced(export):
    with pytest.raises(NoBackendError, match="onnx: the bundle was not built for it"):
        select_target(export(), "onnx", None)
