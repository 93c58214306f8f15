"""Move a decoder's key/value cache inside its OpenVINO graph."""

import numpy as np
import openvino as ov
import openvino.opset13 as ops
from openvino.op.util import Variable, VariableInfo

from backends.ov.decoder import ROW_ORDER


def make_stateful(model: ov.Model, cache: dict[str, str]) -> None:
    """Turn each past input and its present output into a state, in place.

    `model` comes from `ov.convert_model`. The result has just the form that the CPU plugin fuses
    into a kernel which grows the cache where it lies. In any other form each step copies the
    cache, and OpenVINO 2026.5 corrupts its memory when the number of rows changes.
    """
    order = ops.parameter([-1], np.int32, name=ROW_ORDER)
    order.output(0).set_names({ROW_ORDER})
    model.add_parameters([order])
    names = list(cache.items())
    for pair in zip(names[::2], names[1::2], strict=True):
        keys, values = (model.output(name).get_node().input_value(0) for _, name in pair)
        query, attended = _attention_ends(keys, values)
        # The kernel wants one width, and zeros add nothing to a score.
        own_width, width = _length(keys, 3), _length(values, 3)
        if own_width > width:
            raise ValueError("the decoder's keys are wider than its values")
        if own_width < width:
            rescaled = ops.multiply(query, np.float32((width / own_width) ** 0.5))
            query = _widened(rescaled.output(0), width)
        states = (_add_state(model, past, present, order, width) for past, present in pair)
        shared = (_repeat_heads(state, _length(query, 1)) for state in states)
        fused = ops.scaled_dot_product_attention(query, *shared, model.input("bias"))
        attended.replace(fused.output(0))
    model.validate_nodes_and_infer_types()


def _attention_ends(keys: ov.Output, values: ov.Output) -> tuple[ov.Output, ov.Output]:
    """The query and the result of `attend`, outside its stacking of heads."""
    products = "ScaledDotProductAttention", "MatMul"  # the converter fuses most, not all
    query = _next(keys, *products).input_value(0)
    attended = _next(values, *products).output(0)
    if query.get_node().get_type_name() == "Reshape":
        before = query.get_node().input_value(0)
        shape = before.get_partial_shape()
        if len(shape) == 4 and shape[1].is_static and shape[1] != query.get_partial_shape()[1]:
            return before, _next(attended, "Reshape").output(0)
    return query, attended


def _add_state(model: ov.Model, past: str, present: str, order: ov.Node, width: int) -> ov.Output:
    parameter, result = model.input(past).get_node(), model.output(present).get_node()
    new = _widened(result.input_value(0).get_node().input_value(1), width)
    heads = _length(parameter.output(0), 1)
    info = VariableInfo()
    info.data_shape = ov.PartialShape([-1, heads, -1, width])
    info.data_type = ov.Type.f32
    info.variable_id = past
    variable = Variable(info)
    empty_shape = ops.concat([ops.shape_of(order), _integers(heads, 0, width)], 0)
    empty = ops.broadcast(ops.constant(0, ov.Type.f32), empty_shape)
    state = ops.gather(ops.read_value(empty, variable), order, 0)
    grown = ops.concat([state, new], 2)
    parameter.output(0).replace(state.output(0))
    model.add_variables([variable])
    model.add_sinks([ops.assign(grown, variable)])
    model.remove_result(result)
    model.remove_parameter(parameter)
    return grown.output(0)


def _widened(heads: ov.Output, width: int) -> ov.Output:
    if missing := width - _length(heads, 3):
        padded = ops.pad(heads, _integers(0, 0, 0, 0), _integers(0, 0, 0, missing), "constant")
        return padded.output(0)
    return heads


def _repeat_heads(cached: ov.Output, heads: int) -> ov.Output:
    if _length(cached, 1) == heads:
        return cached
    repeats = _integers(1, 1, heads // _length(cached, 1), 1, 1)
    spread = ops.unsqueeze(cached, _integers(2))
    repeated = ops.broadcast(spread, repeats, broadcast_spec="BIDIRECTIONAL")
    shape = _integers(0, heads, -1, _length(cached, 3))
    return ops.reshape(repeated, shape, special_zero=True).output(0)


def _next(output: ov.Output, *kinds: str) -> ov.Node:
    for target in output.get_target_inputs():
        if target.get_node().get_type_name() in kinds:
            return target.get_node()
    raise ValueError(f"no {kinds[0]} after {output.get_node().friendly_name}: use `attend`")


def _length(output: ov.Output, axis: int) -> int:
    return int(output.get_partial_shape()[axis].get_length())


def _integers(*values: int) -> ov.Node:
    return ops.constant(np.array(values, np.int64))
