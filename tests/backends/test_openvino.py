"""What keeps OpenVINO's answers sound: its first call, its cache, and files that change."""

import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import openvino as ov
import openvino.opset13 as ops
import pytest

from backends.bundle import Bundle, GraphEntry, Manifest, ModelEntry, Variant, describe_file
from backends.errors import BundleDamagedError
from backends.ov import compiler
from backends.ov.graph import float_type
from backends.selection import open_backend

WIDTH = 256
INPUT = {"x": np.ones((1, WIDTH), np.float32)}

FIRST_CALLS = """
import sys, threading
import numpy as np
import backends.ov, openvino as ov

sys.setswitchinterval(1e-6)
together = threading.Barrier(8)

def call():
    together.wait()
    ov.Type.f32.to_dtype(), ov.Type(np.dtype("f")), ov.Tensor(np.zeros(1)).data

for _ in range(together.parties):
    threading.Thread(target=call).start()
"""
SIGNAL_AFTER_TWO_BACKENDS = """
import signal
from backends.ov import OpenVinoBackend

first, second = (OpenVinoBackend(None, 1, None) for _ in range(2))
del first, second
signal.signal(signal.SIGCHLD, lambda *_: None)
signal.raise_signal(signal.SIGCHLD)
"""


@pytest.fixture
def bundle(tmp_path):
    x = ops.parameter([1, WIDTH], np.float32, name="x")
    weights = np.random.default_rng(0).random((WIDTH, WIDTH), np.float32)
    y = ops.matmul(x, weights, False, True) + weights[0] * 2
    y.output(0).set_names({"y"})
    folder, names = tmp_path / "bundle", ["graph.xml", "graph.bin"]
    ov.save_model(ov.Model([y], [x]), folder / names[0], compress_to_fp16=False)
    graphs = {"graph": GraphEntry({"ov": Variant("float", "float", names, bfloat16=False)})}
    files = {name: describe_file(folder / name) for name in names}
    return Bundle(folder, Manifest(1, {"reader": ModelEntry(*"????", {}, {}, graphs)}, files))


@pytest.fixture
def load(bundle, tmp_path):
    def load():
        graph = open_backend(bundle, "ov", 1, tmp_path / "cache").load_graph(
            "reader", "graph", "within"
        )
        return lambda: graph.run([INPUT])[0]["y"].tolist()

    return load


def zero(path, start, length):
    with path.open("r+b") as stream:
        stream.seek(start)
        stream.write(bytes(length))


def test_threads_that_make_their_first_calls_at_once_do_not_hang():
    for _ in range(3):
        subprocess.run([sys.executable, "-c", FIRST_CALLS], check=True, timeout=120)


def test_a_process_outlives_a_signal_in_whatever_order_its_backends_were_freed():
    subprocess.run([sys.executable, "-c", SIGNAL_AFTER_TWO_BACKENDS], check=True, timeout=120)


def test_a_damaged_cache_is_found_and_rebuilt(load, tmp_path, monkeypatch):
    right = load()()
    stored = max((tmp_path / "cache" / "openvino").iterdir(), key=os.path.getsize)
    zero(stored, stored.stat().st_size // 2, 64 << 10)

    assert load()() == right
    monkeypatch.delattr(ov.Core, "compile_model")
    assert load()() == right


def test_a_cache_that_cannot_be_written_costs_only_time(load, tmp_path):
    (tmp_path / "cache").write_text("no folder")
    assert load()() == load()()


def test_weights_that_are_written_after_loading_have_no_effect(bundle, load):
    run = load()
    right = run()
    zero(bundle.folder / "graph.bin", 0, bundle.manifest.files["graph.bin"].size)

    assert run() == right
    bundle.check_mapped_files()


@pytest.mark.parametrize("hidden", [False, True])
def test_large_weights_that_are_written_under_their_model_are_noticed(
    bundle, load, monkeypatch, hidden
):
    monkeypatch.setattr(compiler, "LARGE_BYTES", 0)
    run, weights = load(), bundle.folder / "graph.bin"
    run()
    weights.chmod(0o600)
    bundle.check_mapped_files()

    before = weights.stat()
    while weights.stat().st_ctime_ns == before.st_ctime_ns:
        zero(weights, 0, 64)
    if hidden:
        os.utime(weights, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(BundleDamagedError, match=r"graph\.bin"):
        bundle.check_mapped_files()


def test_large_weights_that_are_replaced_have_no_effect(bundle, load, monkeypatch):
    monkeypatch.setattr(compiler, "LARGE_BYTES", 0)
    run = load()
    right = run()
    (bundle.folder / "graph.bin").unlink()
    (bundle.folder / "graph.bin").write_bytes(b"another")

    bundle.check_mapped_files()
    assert run() == right


@pytest.mark.parametrize(
    ("default", "chosen"), [(ov.Type.f32, "f32"), (ov.Type.bf16, "bf16"), (ov.Type.f16, "f32")]
)
def test_bf16_is_used_only_where_it_is_the_default(default, chosen):
    facts = {"OPTIMIZATION_CAPABILITIES": ["BF16", "FP32"], "INFERENCE_PRECISION_HINT": default}
    assert float_type(SimpleNamespace(get_property=lambda _, name: facts[name])) == chosen
