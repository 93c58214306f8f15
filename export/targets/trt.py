"""Strongly typed ONNX, with Q/DQ in the only forms that TensorRT takes: signed and symmetric."""

from pathlib import Path

import numpy as np
import onnx
import onnx_ir as ir
from numpy.typing import NDArray

from backends.contract import Tensors
from export.quantize.recipes import TENSORRT_GROUP_SIZES, Recipe
from export.targets import ort

LARGEST = {ir.DataType.INT8: 127, ir.DataType.INT4: 7}


def write(graph: Path, recipe: Recipe, samples: list[Tensors], destination: Path) -> None:
    onnx.save(rewrite(ort.quantized(graph, recipe, samples, for_tensorrt=True)), destination)


def rewrite(proto: onnx.ModelProto) -> onnx.ModelProto:
    model = ir.from_proto(proto)
    done: set[ir.Value] = set()  # a Q and its DQ share their scale
    for node in model.graph:
        if node.op_type not in {"QuantizeLinear", "DequantizeLinear"}:
            continue
        data, scale, zero_point = [*node.inputs, None][:3]
        assert data is not None and scale is not None
        if node.op_type == "QuantizeLinear":
            node.outputs[0].type = node.outputs[0].shape = None  # it may say UINT8
        if scale in done:
            continue
        done.add(scale)
        if zero_point is not None and _array(zero_point).any():
            raise ValueError(f"{node.name} has a zero point, which TensorRT rejects")
        if (block := node.attributes.get_int("block_size", 0)) not in (0, *TENSORRT_GROUP_SIZES):
            raise ValueError(f"{node.name} has blocks of {block}, which TensorRT does not support")
        if data.const_value is None and _array(scale).size > 1:
            raise ValueError(
                f"{node.name} scales each channel, which TensorRT does only to weights"
            )
        if data.const_value is not None:
            _make_scales_positive(node, data, scale)
        elif zero_point is not None and _array(zero_point).dtype == np.uint8:
            # TensorRT would only warn, and read these as INT8: half the range would be lost.
            _replace(scale, _array(scale) * np.float32(255 / 127))
            _replace(zero_point, _array(zero_point).astype(np.int8))
    return ir.to_proto(model)


def _make_scales_positive(node: ir.Node, weights: ir.Value, scale: ir.Value) -> None:
    """NNCF signs each scale so that the largest weight takes the one extra negative level."""
    assert weights.const_value is not None
    values, scales = _array(weights), _array(scale)
    signs = np.where(scales < 0, np.int16(-1), np.int16(1))
    axis = node.attributes.get_int("axis", 1) % values.ndim
    if block := node.attributes.get_int("block_size", 0):
        signs = signs.repeat(block, axis).take(range(values.shape[axis]), axis)
    else:
        signs = signs.reshape([-1 if other == axis else 1 for other in range(values.ndim)])
    flipped = np.minimum(values.astype(np.int16) * signs, LARGEST[weights.const_value.dtype])
    _replace(weights, flipped.astype(values.dtype))
    _replace(scale, np.abs(scales))


def _array(value: ir.Value) -> NDArray[np.number]:
    assert value.const_value is not None
    return value.const_value.numpy()


def _replace(value: ir.Value, array: NDArray[np.number]) -> None:
    value.const_value = ir.tensor(np.asarray(array), name=value.name)
    value.dtype = value.const_value.dtype
