"""Rewrite an OpenVINO decoder so that it reads its key/value cache where the caller keeps it."""

from collections import defaultdict

import numpy as np
import openvino as ov
import openvino.opset13 as ops

from backends.contract import PAST, PRESENT
from backends.ov.decoder import additions_name


def leave_cache_outside(model: ov.Model) -> None:
    """Give only the new keys and values, in place. `model` comes from `ov.convert_model`.

    The CPU plugin has a kernel for a cache inside the graph, but it takes as long for each further
    token of a step as for the first. Plain matrix products read the cache once for all of them.
    """
    names = [port.any_name for port in model.inputs if port.any_name.startswith(PAST)]
    results = [model.output(PRESENT + name.removeprefix(PAST)).get_node() for name in names]
    joined = [result.input_value(0) for result in results]
    additions: defaultdict[str, list[ov.Output]] = defaultdict(list)
    for cached in joined:
        past, new = cached.get_node().input_values()
        additions[additions_name(past.get_partial_shape())].append(new)
    attention = _Attention(model.input("bias"))
    for keys, values in zip(joined[::2], joined[1::2], strict=True):
        attention.replace(keys, values)
    others = [result for result in model.get_results() if result not in results]
    for result in results + others:
        model.remove_result(result)
    # Stacked on a new axis, and first among the outputs, each is put in its place as soon as it is
    # made. Else every layer's would hold on to a working buffer: 200 MB, for a long prompt.
    for name, tensors in additions.items():
        stacked = ops.concat([ops.unsqueeze(tensor, _integers(0)) for tensor in tensors], 0)
        stacked.output(0).set_names({name})
        model.add_results([ops.result(stacked)])
    model.add_results(others)
    model.validate_nodes_and_infer_types()


class _Attention:
    """The plugin's own form of it transposes and scales every key at every step."""

    def __init__(self, bias: ov.Output) -> None:
        self._biases = {1: bias}  # by the number of query heads that are stacked

    def replace(self, keys: ov.Output, values: ov.Output) -> None:
        query, attended = _attention_ends(keys, values)
        heads, key_heads, width = _length(query, 1), _length(keys, 1), _length(keys, 3)
        scaled = ops.multiply(query, np.float32(width**-0.5))
        stacked = ops.reshape(scaled, _integers(0, key_heads, -1, width), special_zero=True)
        scores = ops.matmul(stacked, keys, False, True)
        weights = ops.softmax(ops.add(scores, self._bias(heads // key_heads)), 3)
        shape = _integers(0, heads, -1, _length(values, 3))
        sums = ops.matmul(weights, values, False, False)
        attended.replace(ops.reshape(sums, shape, special_zero=True).output(0))

    def _bias(self, stacked: int) -> ov.Output:
        if stacked not in self._biases:
            self._biases[stacked] = ops.concat([self._biases[1]] * stacked, 2).output(0)
        return self._biases[stacked]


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


def _next(output: ov.Output, *kinds: str) -> ov.Node:
    for target in output.get_target_inputs():
        if target.get_node().get_type_name() in kinds:
            return target.get_node()
    raise ValueError(f"no {kinds[0]} after {output.get_node().friendly_name}: use `attend`")


def _length(output: ov.Output, axis: int) -> int:
    return int(output.get_partial_shape()[axis].get_length())


def _integers(*values: int) -> ov.Node:
    return ops.constant(np.array(values, np.int64))
