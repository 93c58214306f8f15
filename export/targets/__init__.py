"""One module for each target. Its `write` turns an ONNX graph into the files that will ship."""

from dataclasses import dataclass

from backends.bundle import Target


@dataclass(frozen=True)
class TargetWriter:
    module: str
    suffix: str  # of the file that the runtime opens
    gated_on: Target


TARGETS: dict[Target, TargetWriter] = {
    "ov": TargetWriter("export.targets.ov", ".xml", gated_on="ov"),
    "onnx": TargetWriter("export.targets.ort", ".onnx", gated_on="onnx"),
    "trt": TargetWriter("export.targets.trt", ".onnx", gated_on="onnx"),  # which needs no GPU
}
