"""A loaded checkpoint as a float bundle on any runtime, with no calibration and no gate."""

from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import msgspec

from backends.bundle import FORMAT_VERSION, Bundle, Manifest, ModelEntry, Variant, describe_file
from backends.selection import open_backend
from export.bundle_layout import ENTRY_NAME
from export.checkpoints.tracing import export_model
from export.quantize.recipes import FLOAT
from export.targets import ov
from tests.support.models import tensorrt_double

RUNTIMES = ["ov", "onnx", "trt"]


def float_bundle(source, role, folder):
    export_model(source, folder)
    entry = msgspec.json.decode((folder / ENTRY_NAME).read_bytes(), type=ModelEntry)
    for name, graph in entry.graphs.items():
        ov.write(folder / f"{name}.onnx", FLOAT, [], folder / f"{name}.xml")
        plain = Variant("float", "float", [f"{name}.onnx"])
        ir = Variant("float", "float", [f"{name}.xml", f"{name}.bin"], bfloat16=False)
        graph.variants = {"ov": ir, "onnx": plain, "trt": plain}
    files = {path.name: describe_file(path) for path in folder.iterdir()}
    return Bundle(folder, Manifest(FORMAT_VERSION, {role: entry}, files))


@contextmanager
def running(bundle, target):
    """The backend, computing in 32 bits. TensorRT is its double."""
    cache = bundle.folder / "cache"
    with ExitStack() as stack:
        stack.enter_context(patch("backends.ov.decoder.float_type", return_value="f32"))
        if target == "trt":
            builder, _ = stack.enter_context(tensorrt_double.doubled())
            builder.build_engines(bundle, cache, lambda _: None)
        yield open_backend(bundle, target, 1, cache if target == "trt" else None)
