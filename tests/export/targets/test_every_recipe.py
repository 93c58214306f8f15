"""Whichever recipe the gate takes, TensorRT-RTX builds its graph through our builder.

Calibration is on noise, since the forms of the nodes matter here and accuracy does not.
"""

import numpy as np
import onnx
import pytest
from platformdirs import user_cache_path

from appliance.models.formula.crop_model import CropModel
from backends.selection import open_backend
from export.assembly.bundler import trace
from export.cache import StepCache
from export.checkpoints.sources import find_checkpoint
from export.gate.evaluator import Evaluator, open_draft_backend
from export.gate.suites import crops
from export.models import DEFAULT_CHECKPOINTS
from export.models.crops.architecture import Architecture
from export.quantize.recipes import FLOAT, RECIPES, TENSORRT_GROUP_SIZES
from export.targets import trt
from tests.support.models import tensorrt_double
from tests.support.models.seeded_crops import PUBLISHED, save_seeded

pytestmark = [
    pytest.mark.release,
    pytest.mark.filterwarnings("ignore::DeprecationWarning"),  # RTX has no timing cache
]

SAMPLES = 2
DEFAULT_GRAPHS = {"encoder": "unified", "decoder": "unified", "glance": "reader"} | {
    role: role for role in ("detector", "reader", "table")
}


def each_recipe(graphs):
    return [
        pytest.param(graph, recipe, id=f"{graph}-{recipe.name}")
        for graph in graphs
        for recipe in [*RECIPES[graph], FLOAT]
        if recipe.group_size in (None, *TENSORRT_GROUP_SIZES)
    ]


def noise(path, entry, seed):
    """Inputs of the usual shapes."""
    random, inputs = np.random.default_rng(seed), {}
    for port in onnx.load(path).graph.input:
        dtype = onnx.helper.tensor_dtype_to_np_dtype(port.type.tensor_type.elem_type)
        spread = {"float32": 1, "uint8": 255, "int64": 0}[dtype.name]
        inputs[port.name] = (random.random(entry.shapes[port.name][1]) * spread).astype(dtype)
    return inputs


def check_builds(model, graph, recipe, folder):
    source, entry = model.step.folder / f"{graph}.onnx", model.entry.graphs[graph]
    samples = [noise(source, entry, seed) for seed in range(SAMPLES * recipe.needs_samples)]
    trt.write(source, recipe, samples, folder / "graph.onnx")

    with tensorrt_double.rtx_builder() as builder:  # which refuses a Q/DQ warning
        builder.build_engine(folder / "graph.onnx", builder.profile_of(entry), folder / "engine")
        print(*builder.LOG.warnings, sep="\n")

    stored = {tensor.data_type for tensor in onnx.load(folder / "graph.onnx").graph.initializer}
    assert getattr(onnx.TensorProto, recipe.precision.upper()) in stored
    assert (folder / "engine").stat().st_size > 0


@pytest.mark.parametrize(("graph", "recipe"), each_recipe(DEFAULT_GRAPHS))
def test_the_default_models_build_at_full_size(graph, recipe, tmp_path, pytestconfig):
    role = DEFAULT_GRAPHS[graph]
    local = pytestconfig.rootpath / "build" / "test-models" / role
    checkpoint = find_checkpoint(role, str(local) if local.exists() else DEFAULT_CHECKPOINTS[role])

    check_builds(
        trace(checkpoint, StepCache(user_cache_path("pagebox-export"))), graph, recipe, tmp_path
    )


@pytest.fixture(scope="module", params=PUBLISHED)
def crop_model(request, tmp_path_factory):
    architecture = Architecture(
        model_type=request.param,
        size=(128, 256),
        stem_width=32,
        depths=(2, 2),
        heads=(2, 4),
        window=4,
        width=128,
        layers=2,
        decoder_heads=4,
        feed_forward=128,
        vocabulary=96,
        max_tokens=200,
    )
    folder = tmp_path_factory.mktemp("crops")
    save_seeded(architecture, folder / "model")
    return trace(find_checkpoint("formula", str(folder / "model")), StepCache(folder))


@pytest.mark.parametrize(("graph", "recipe"), each_recipe(["crop_encoder", "crop_decoder"]))
def test_a_small_formula_model_builds(crop_model, graph, recipe, tmp_path):
    check_builds(crop_model, graph, recipe, tmp_path)


def test_a_formula_model_reads_unlike_crops_as_on_onnx_runtime(crop_model, tmp_path):
    random, models = np.random.default_rng(0), {"formula": crop_model}
    sizes = [(20, 30), (400, 900), (70, 200)]  # for UniRec the least, the most, and between
    pictures = [random.integers(0, 256, (*size, 3), np.uint8) for size in sizes]
    floats = Evaluator(StepCache(tmp_path), crops.SUITE, models, "trt").floats

    def read(backend):
        model = CropModel(backend)
        readings = model.read(pictures, [5, 9, 7])
        forced = model.teacher_force(pictures[2], [number % 96 for number in range(200)])
        return [*(r.tokens for r in readings), forced], [
            p for r in readings for p in r.probabilities
        ]

    with open_draft_backend(models, floats, "onnx") as backend:
        tokens, probabilities = read(backend)
    with (
        tensorrt_double.doubled() as (builder, _),
        open_draft_backend(models, floats, "trt") as draft,
    ):
        builder.build_engines(draft.bundle, tmp_path, print)
        found = read(open_backend(draft.bundle, "trt", cache=tmp_path))

    assert probabilities
    assert found == (tokens, pytest.approx(probabilities, rel=1e-3))
