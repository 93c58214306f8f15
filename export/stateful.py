"""Move a decoder's key/value cache inside its OpenVINO graph."""

import numpy as np
import openvino as ov
import openvino.opset13 as ops
from openvino.op.util import Variable, VariableInfo

from backends.ov.decoder import ROW_ORDER


def make_stateful(model: ov.Model, cache: dict[str, str]) -> None:
    """Turn each past input and its present output into a state, in place.

    `model` comes from `ov.convert_model`. The result has the form that the CPU plugin fuses into
    a kernel which grows the cache where it lies. Left as exported, every step would copy it.
    """
    order = ops.parameter([-1], np.int32, name=ROW_ORDER)
    order.output(0).set_names({ROW_ORDER})
    model.add_parameters([order])
    present = [_add_state(model, past, output, order) for past, output in cache.items()]
    bias = model.input("bias")
    for keys, values in zip(present[::2], present[1::2], strict=True):
        _fuse_attention(keys, values, bias)
    model.validate_nodes_and_infer_types()


def _add_state(model: ov.Model, past: str, present: str, order: ov.Node) -> ov.Output:
    parameter, result = model.input(past).get_node(), model.output(present).get_node()
    grown = result.input_value(0)
    _, heads, _, width = parameter.get_partial_shape()
    info = VariableInfo()
    info.data_shape = ov.PartialShape([ov.Dimension(), heads, ov.Dimension(), width])
    info.data_type = parameter.get_element_type()
    info.variable_id = past
    variable = Variable(info)
    empty_shape = ops.concat(
        [ops.shape_of(order), _integers(heads.get_length(), 0, width.get_length())], 0
    )
    empty = ops.broadcast(ops.constant(0, info.data_type), empty_shape)
    state = ops.gather(ops.read_value(empty, variable), order, 0)
    parameter.output(0).replace(state.output(0))
    model.add_variables([variable])
    model.add_sinks([ops.assign(grown.get_node(), variable)])
    model.remove_result(result)
    model.remove_parameter(parameter)
    return grown


def _fuse_attention(keys: ov.Output, values: ov.Output, bias: ov.Output) -> None:
    """Replace what `attend` became, fused by the converter or not, with unstacked heads."""
    products = "ScaledDotProductAttention", "MatMul"
    query = _next(keys, *products).input_value(0)
    attended = _next(values, *products).output(0)
    if _stacks_heads(query):
        query = query.get_node().input_value(0)
        attended = _next(attended, "Reshape").output(0)
        heads = query.get_partial_shape()[1].get_length()
        keys, values = _repeat_heads(keys, heads), _repeat_heads(values, heads)
    attended.replace(ops.scaled_dot_product_attention(query, keys, values, bias).output(0))


def _stacks_heads(query: ov.Output) -> bool:
    if query.get_node().get_type_name() != "Reshape":
        return False
    before = query.get_node().input_value(0).get_partial_shape()
    return bool(len(before) == 4 and before[1] != query.get_partial_shape()[1])


def _repeat_heads(cached: ov.Output, heads: int) -> ov.Output:
    _, own_heads, _, width = cached.get_partial_shape()
    ones = np.ones((1, 1, heads // own_heads.get_length(), 1, 1), np.float32)
    repeated = ops.multiply(ops.unsqueeze(cached, _integers(2)), ones)
    shape = _integers(0, heads, -1, width.get_length())
    return ops.reshape(repeated, shape, special_zero=True).output(0)


def _next(output: ov.Output, *kinds: str) -> ov.Node:
    for target in output.get_target_inputs():
        if target.get_node().get_type_name() in kinds:
            return target.get_node()
    raise ValueError(f"no {kinds[0]} after {output.get_node().friendly_name}: use `attend`")


def _integers(*values: int) -> ov.Node:
    return ops.constant(np.array(values, np.int64))
