"""ONNX for ONNX Runtime."""

import contextlib
import tempfile
from pathlib import Path

import onnx

from backends.contract import Tensors
from export.quantize.compression import Layers, quantize
from export.quantize.recipes import Recipe


def write(graph: Path, recipe: Recipe, samples: list[Tensors], destination: Path) -> None:
    model = quantized(graph, recipe, samples, for_tensorrt=False)
    _count_axes_from_the_front(model.graph)
    onnx.save(model, destination)


def quantized(
    graph: Path, recipe: Recipe, samples: list[Tensors], for_tensorrt: bool
) -> onnx.ModelProto:
    # NNCF copies a model many times over, so its weights wait in a file, which NNCF looks for in
    # the working folder.
    with tempfile.TemporaryDirectory() as folder:
        lean = Path(folder, graph.name)
        onnx.save(onnx.load(graph), lean, save_as_external_data=True)
        model = onnx.load(lean, load_external_data=False)
        with contextlib.chdir(folder):
            model = quantize(model, _layers(model.graph), recipe, samples, for_tensorrt)
        onnx.load_external_data_for_model(model, folder)
    return model


def _count_axes_from_the_front(graph: onnx.GraphProto) -> None:
    """With NNCF's axis of -1, ONNX Runtime unpacks every weight anew for every token."""
    ranks = {tensor.name: len(tensor.dims) for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "DequantizeLinear":
            for field in node.attribute:
                if field.name == "axis" and field.i < 0:
                    field.i += ranks[node.input[0]]


def _layers(graph: onnx.GraphProto) -> Layers:
    weights = {tensor.name for tensor in graph.initializer}
    layers = Layers()
    dense = {"MatMul": layers.products, "Gemm": layers.products, "Conv": layers.convolutions}
    for node in graph.node:
        grouped = any(field.name == "group" and field.i > 1 for field in node.attribute)
        is_dense = node.op_type in dense and node.input[1] in weights and not grouped
        (dense[node.op_type] if is_dense else layers.others).append(node.name)
    return layers
