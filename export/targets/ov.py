"""OpenVINO IR."""

from pathlib import Path

import openvino as ov

from backends.contract import PAST, Tensors
from export.quantize.compression import Layers, quantize
from export.quantize.recipes import Recipe
from export.targets.outer_cache import leave_cache_outside


def write(graph: Path, recipe: Recipe, samples: list[Tensors], destination: Path) -> None:
    model = ov.convert_model(graph)
    _name_fused_operations(model)
    model = quantize(model, _layers(model), recipe, samples, for_tensorrt=False)
    if any(port.any_name.startswith(PAST) for port in model.inputs):
        leave_cache_outside(model)
    # INT8 keeps its calibrated ranges exact.
    ov.save_model(model, destination, compress_to_fp16=recipe.precision != "int8")


def _name_fused_operations(model: ov.Model) -> None:
    """Conversion drops the module path of what it fuses. They take that of their input."""
    for node in model.get_ordered_ops():
        if node.inputs() and "/" not in node.get_friendly_name():
            module, _, _ = node.input_value(0).get_node().get_friendly_name().partition("/")
            node.set_friendly_name(f"{module}/{node.get_friendly_name()}")


def _layers(model: ov.Model) -> Layers:
    layers = Layers()
    dense = {"MatMul": layers.products, "Convolution": layers.convolutions}
    for node in model.get_ordered_ops():
        kind = node.get_type_name()
        group = dense[kind] if kind in dense and _is_weight(node, 1) else layers.others
        group.append(node.get_friendly_name())
    return layers


def _is_weight(node: ov.Node, port: int) -> bool:
    source = node.input_value(port).get_node()
    kind = source.get_type_name()
    return kind == "Constant" or (kind in {"Convert", "Transpose"} and _is_weight(source, 0))
