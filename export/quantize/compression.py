"""A recipe, applied by NNCF to an OpenVINO or an ONNX model."""

import logging
import re
from dataclasses import dataclass, field
from typing import TypeVar

import nncf
from nncf.quantization.advanced_parameters import QuantizationParameters

from backends.contract import Tensors
from backends.ov.signal_stack import keep_signal_stack
from export.quantize.recipes import Recipe

Model = TypeVar("Model")

# Each step of scale estimation is a pass over every weight, and the later ones gain little.
SCALE_STEPS = 3


@dataclass(frozen=True)
class Layers:
    """A model's operations, by the names that NNCF knows them by."""

    products: list[str] = field(default_factory=list)  # with a weight matrix
    convolutions: list[str] = field(default_factory=list)  # but for depthwise ones
    others: list[str] = field(default_factory=list)


@keep_signal_stack()
def quantize(
    model: Model, layers: Layers, recipe: Recipe, samples: list[Tensors], for_tensorrt: bool
) -> Model:
    """TensorRT needs zero points of zero, one scale for an activation, and whole INT4 groups."""
    nncf.set_log_level(logging.ERROR)
    if recipe.precision == "float":
        return model
    computed, packed = [], []
    if recipe.precision == "int4":
        packed = [name for name in layers.products if re.search(recipe.int4_layers, name)]
        model = _int4_weights(model, packed, recipe, samples, for_tensorrt)
    if (pattern := recipe.activations) is not None:
        eligible = layers.products + layers.convolutions + layers.others * recipe.beyond_dense
        computed = [name for name in eligible if re.search(pattern, name)]
    if computed:
        model = _int8_activations(model, computed, recipe, samples, for_tensorrt)
    # Not convolutions: on several streams, OpenVINO 2026.5 garbles their compressed weights.
    if stored := [name for name in layers.products if name not in computed + packed]:
        modes = nncf.CompressWeightsMode
        model = nncf.compress_weights(
            model,
            mode=modes.INT8_SYM if for_tensorrt else modes.INT8_ASYM,
            ignored_scope=_all_but(model, stored),
        )
    return model


def _int8_activations(
    model: Model, computed: list[str], recipe: Recipe, samples: list[Tensors], for_tensorrt: bool
) -> Model:
    alpha = recipe.smoothing or -1
    presets = nncf.QuantizationPreset
    # Left to itself, NNCF scales each channel before a depthwise convolution.
    per_channel = False if for_tensorrt else None
    quantized: Model = nncf.quantize(
        model,
        nncf.Dataset(samples),
        subset_size=len(samples),
        preset=presets.PERFORMANCE if for_tensorrt else presets.MIXED,
        model_type=nncf.ModelType.TRANSFORMER if recipe.smoothing else None,
        ignored_scope=_all_but(model, computed),
        advanced_parameters=nncf.AdvancedQuantizationParameters(
            overflow_fix=nncf.OverflowFix.ENABLE if recipe.seven_bits else nncf.OverflowFix.DISABLE,
            activations_quantization_params=QuantizationParameters(per_channel=per_channel),
            smooth_quant_alphas=nncf.AdvancedSmoothQuantParameters(alpha, alpha),
        ),
    )
    return quantized


def _int4_weights(
    model: Model, packed: list[str], recipe: Recipe, samples: list[Tensors], for_tensorrt: bool
) -> Model:
    modes, fallbacks = nncf.CompressWeightsMode, nncf.GroupSizeFallbackMode
    compressed: Model = nncf.compress_weights(
        model,
        mode=modes.INT4_SYM if for_tensorrt else modes.INT4_ASYM,
        group_size=recipe.group_size,
        all_layers=True,  # the head is a third of a small decoder
        ignored_scope=_all_but(model, packed),
        dataset=nncf.Dataset(samples),
        subset_size=len(samples),
        awq=True,
        scale_estimation=True,
        advanced_parameters=nncf.AdvancedCompressionParameters(
            # A layer whose width the group does not divide takes a smaller one, or INT8.
            # For TensorRT, which has no smaller one, it stays float.
            group_size_fallback_mode=fallbacks.IGNORE if for_tensorrt else fallbacks.ADJUST,
            scale_estimation_params=nncf.AdvancedScaleEstimationParameters(
                initial_steps=SCALE_STEPS, scale_steps=SCALE_STEPS
            ),
        ),
        backup_mode=nncf.BackupMode.INT8_SYM if for_tensorrt else nncf.BackupMode.INT8_ASYM,
    )
    return compressed


def _all_but(model: object, names: list[str]) -> nncf.IgnoredScope:
    """Constants stay in scope, since NNCF leaves alone every layer that uses an ignored one."""
    graph = nncf.build_graph(model)
    operations = {
        node.node_name
        for node in graph.get_all_nodes()
        if graph.get_previous_nodes(node) and graph.get_next_nodes(node)
    }
    return nncf.IgnoredScope(names=sorted(operations - set(names)), validate=False)
