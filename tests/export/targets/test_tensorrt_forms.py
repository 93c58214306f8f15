"""Forms of Q/DQ that TensorRT's documentation rules out, though TensorRT-RTX builds them."""

import numpy as np
import onnx
import pytest

from export.quantize.recipes import RECIPES, recipes_for
from export.targets import ort, trt

HEADER = '<ir_version: 10, opset_import: ["": 21]>'
DEPTHWISE = """graph (float[1, 8, 6, 6] x) => (float[1, 8, 4, 4] y) {
    [dense] mixed = Conv(x, first)
    [depthwise] y = Conv<group = 8>(mixed, second)
}"""
PRODUCTS = """graph (float[1, 4, 128] x) => (float[1, 4, 64] y) {
    ["gate/MatMul"] hidden = MatMul(x, first)
    ["head/MatMul"] y = MatMul(hidden, second)
}"""
SHAPES = {
    DEPTHWISE: [(1, 8, 6, 6), (8, 8, 1, 1), (8, 1, 3, 3)],
    PRODUCTS: [(1, 4, 128), (128, 96), (96, 64)],  # only a block of 32 divides 96
}


@pytest.fixture
def source(tmp_path):
    """A graph's file, and samples of its input."""

    def save(text):
        random, model = np.random.default_rng(0), onnx.parser.parse_model(HEADER + text)
        x, *weights = (random.normal(size=shape).astype(np.float32) for shape in SHAPES[text])
        model.graph.initializer.extend(
            map(onnx.numpy_helper.from_array, weights, ("first", "second"))
        )
        onnx.save(model, tmp_path / "float.onnx")
        return tmp_path / "float.onnx", [{"x": x}]

    return save


def test_an_activation_has_one_scale_even_before_a_depthwise_convolution(source, tmp_path):
    path, samples = source(DEPTHWISE)
    trt.write(path, RECIPES["detector"][0], samples, tmp_path / "out.onnx")

    graph = onnx.load(tmp_path / "out.onnx").graph
    sizes = {tensor.name: np.prod(tensor.dims) for tensor in graph.initializer}
    quantized = {n.input[0]: n.input[1] for n in graph.node if n.op_type == "QuantizeLinear"}
    assert [sizes[quantized[name]] for name in ("x", "mixed")] == [1, 1]


def test_a_scale_for_each_channel_of_an_activation_is_refused(source):
    path, samples = source(DEPTHWISE)
    model = ort.quantized(path, RECIPES["detector"][0], samples, False)
    for tensor in model.graph.initializer:
        if "zero_point" in tensor.name:
            zeros = np.zeros_like(onnx.numpy_helper.to_array(tensor))
            tensor.CopyFrom(onnx.numpy_helper.from_array(zeros, tensor.name))

    with pytest.raises(ValueError, match="each channel"):
        trt.rewrite(model)


@pytest.mark.parametrize("graph", ["decoder", "crop_decoder"])
def test_int4_comes_only_in_blocks_that_tensorrt_supports(source, tmp_path, graph):
    path, samples = source(PRODUCTS)
    recipes = recipes_for(graph, "int4", "trt")
    assert {recipe.group_size for recipe in recipes} <= {64, 128}
    trt.write(path, recipes[0], samples, tmp_path / "out.onnx")

    nodes = onnx.load(tmp_path / "out.onnx").graph.node
    assert [a.i for n in nodes for a in n.attribute if a.name == "block_size"] == [64]


def test_another_block_size_is_refused(source, tmp_path):
    path, samples = source(PRODUCTS)
    with pytest.raises(ValueError, match="blocks of 32"):
        trt.write(path, RECIPES["crop_decoder"][1], samples, tmp_path / "out.onnx")
