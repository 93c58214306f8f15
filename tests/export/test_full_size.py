"""The default models: the bundle that the suite shares, and the slower exports of a release."""

import subprocess
import sys
from pathlib import Path

import pytest

from backends.bundle import Bundle
from backends.selection import select_target
from tests.support.models import tensorrt_double

ROOT = Path(__file__).parents[2]
PAIR = {role: ROOT / "build" / "test-models" / role for role in ("detector", "reader")}
MOST_BYTES = {"int8": 400e6, "int4": 300e6}


def size_for(bundle, target):
    files = bundle.manifest.files
    others = {f"/{other}/" for other in bundle.targets - {target}}
    return sum(file.size for name, file in files.items() if not any(o in name for o in others))


def export(out, *flags):
    models = [f"--model={role}={folder}" for role, folder in PAIR.items()]
    command = [sys.executable, ROOT / "export/build.py", *models, "--out", out, *flags]
    subprocess.run(command, check=True)
    return Bundle.open(out)


def test_the_default_bundle_is_int8_within_its_size_and_gives_its_known_answers(bundle_folder):
    bundle = Bundle.open(bundle_folder)

    chosen = select_target(bundle, "ov", None)

    assert chosen.precisions.keys() == {"unified", "detector", "reader", "table"}
    assert chosen.precisions["unified"] == "int8"
    assert size_for(bundle, "ov") <= MOST_BYTES["int8"]


@pytest.mark.release
def test_known_answers_hold_on_a_processor_with_only_avx2(bundle_folder, monkeypatch):
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")

    assert select_target(Bundle.open(bundle_folder), None, None).target == "ov"


@pytest.mark.release
def test_int4_passes_the_gate_within_its_size(tmp_path):
    bundle = export(tmp_path, "--target=ov", "--precision=int4")

    assert select_target(bundle, None, None).precisions["unified"] == "int8+int4"
    assert size_for(bundle, "ov") <= MOST_BYTES["int4"]


@pytest.mark.release
@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # RTX has no timing cache
@pytest.mark.parametrize("precision", ["int8", "int4"])
def test_the_tensorrt_target_passes_the_gate_and_builds(tmp_path, precision):
    bundle = export(tmp_path / "bundle", "--target=trt", f"--precision={precision}")

    with tensorrt_double.rtx_builder() as builder:
        engines = builder.build_engines(bundle, tmp_path, print)

    assert len(engines) == sum(len(model.graphs) for model in bundle.manifest.models.values())
