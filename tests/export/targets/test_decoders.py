"""A tiny decoder through every recipe and target, and through TensorRT's builder."""

from contextlib import closing
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from transformers import LlamaConfig, LlamaForCausalLM

from backends.bundle import ModelEntry
from backends.contract import PAST
from backends.rows import Rows
from backends.selection import open_backend
from export.bundle_layout import Prepared, Traced
from export.checkpoints.tracing import export_graph, graph_entry
from export.gate.evaluator import open_draft_backend
from export.gate.recording import record
from export.models import idefics3
from export.quantize.recipes import FLOAT, INT8_WEIGHTS, RECIPES
from export.targets import TARGETS, ort, ov, trt
from tests.support.models import tensorrt_double

WIDTH = 192  # like 576, no multiple of NNCF's usual group
INT4 = RECIPES["decoder"][0]
WRITERS = {"ov": ov, "onnx": ort, "trt": trt}
KEY = ("unified", "decoder")


def prompt(seed, rows=1, length=12):
    return np.random.default_rng(seed).normal(size=(rows, length, WIDTH)).astype(np.float32)


def decode(backend, embeddings):
    """Logits of each place: the last three one step at a time, through the cache."""
    with closing(Rows(backend.load_decoder(*KEY), len(embeddings), {})) as rows:
        steps = [
            rows.step(
                {"embeddings": part.copy()}, np.ones(part.shape[:2], bool), part.shape[1]
            ).logits.copy()
            for part in np.split(embeddings, [-3, -2, -1], axis=1)
        ]
    return np.concatenate(steps, axis=1)


def error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.fixture(scope="module")
def llama():
    torch.manual_seed(0)
    config = LlamaConfig(
        vocab_size=96,
        hidden_size=WIDTH,
        intermediate_size=96,  # which only a group of 32 divides
        num_hidden_layers=1,
        num_attention_heads=6,
        num_key_value_heads=2,
        max_position_embeddings=512,
    )
    return LlamaForCausalLM(config).eval()


@pytest.fixture(scope="module")
def prepare(llama, steps):
    whole = SimpleNamespace(
        model=SimpleNamespace(text_model=llama.model),
        lm_head=llama.lm_head,
        config=SimpleNamespace(text_config=llama.config),
    )
    source = idefics3._decoder(whole)
    step = steps.step("", "decoder", lambda into: export_graph(source, into / "decoder.onnx"))
    entry = ModelEntry("tiny", "", "", "", {}, {}, {"decoder": graph_entry(source)})
    no_past = {n: np.zeros((1, 2, 0, 32), np.float32) for n in source.cache if n.startswith(PAST)}

    def open_draft(target, recipe, runtime=None):
        samples = []
        if recipe.needs_samples:
            with open_draft("onnx", FLOAT) as backend:

                def calls(recording):
                    return [lambda n=n: decode(recording, prompt(n)) for n in range(8)]

                samples = [inputs | no_past for inputs in record(backend, KEY, calls, 8)]
        name = "decoder" + TARGETS[target].suffix

        def write(into):
            WRITERS[target].write(step.folder / "decoder.onnx", recipe, samples, into / name)

        prepared = Prepared(recipe, steps.step("", ["decoder", target, recipe], write), name)
        models = {"unified": Traced(entry, step)}
        return open_draft_backend(models, {KEY: prepared}, runtime or TARGETS[target].gated_on)

    return open_draft


@pytest.mark.parametrize("target", WRITERS)
@pytest.mark.parametrize(
    ("recipe", "tolerance"), [(FLOAT, 0.01), (INT8_WEIGHTS, 0.03), (INT4, 0.2)]
)
def test_cached_decoding_agrees_with_the_source(prepare, llama, target, recipe, tolerance):
    embeddings = prompt(99, rows=2)
    with torch.no_grad():
        expected = llama(inputs_embeds=torch.tensor(embeddings)).logits.numpy()

    with prepare(target, recipe) as backend:
        assert error(decode(backend, embeddings), expected) < tolerance


@pytest.mark.parametrize("target", WRITERS)
def test_each_precision_is_smaller_than_the_last(prepare, target):
    sizes = []
    for recipe in (INT8_WEIGHTS, INT4):
        with prepare(target, recipe) as backend:
            sizes.append(sum(file.size for file in backend.bundle.manifest.files.values()))

    four_bit_weights = WIDTH * WIDTH + 3 * 96 * WIDTH  # `output`; `gate`, `up` and the head
    assert sizes[0] - sizes[1] > 0.3 * four_bit_weights


@pytest.mark.parametrize("recipe", [INT8_WEIGHTS, INT4])
def test_onnx_runtime_multiplies_by_the_weights_as_they_are_stored(prepare, recipe, tmp_path):
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / "fused.onnx")
    with prepare("onnx", recipe) as backend:
        onnxruntime.InferenceSession(backend.bundle.graph_file(*KEY, "onnx"), options)

    kinds = [node.op_type for node in onnx.load(tmp_path / "fused.onnx").graph.node]
    assert kinds.count("MatMulNBits") == 6 and "DequantizeLinear" not in kinds


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # RTX has no timing cache
@pytest.mark.parametrize("recipe", [INT8_WEIGHTS, INT4])
def test_tensorrt_builds_the_decoder_with_positive_scales(prepare, recipe, tmp_path):
    with prepare("trt", recipe) as backend, tensorrt_double.rtx_builder() as builder:
        path = backend.bundle.graph_file(*KEY, "onnx")
        profile = builder.profile_of(backend.bundle.manifest.models["unified"].graphs["decoder"])
        builder.build_engine(path, profile, tmp_path / "engine")
        graph = onnx.load(path).graph

    constants = {tensor.name: tensor for tensor in graph.initializer}
    scales = [constants[node.input[1]] for node in graph.node if node.op_type == "DequantizeLinear"]
    assert (tmp_path / "engine").stat().st_size > 0
    assert len(scales) == 6
    assert all((onnx.numpy_helper.to_array(scale) > 0).all() for scale in scales)


def test_tensorrt_takes_a_long_prompt_in_parts_and_keeps_the_cache_on_the_device(prepare, tmp_path):
    embeddings = prompt(7, rows=2, length=300)
    with prepare("trt", FLOAT) as backend:
        expected = decode(backend, embeddings)

    with tensorrt_double.doubled() as (builder, cuda), prepare("trt", FLOAT, "trt") as draft:
        builder.build_engines(draft.bundle, tmp_path, print)
        found = decode(open_backend(draft.bundle, "trt", cache=tmp_path), embeddings)

    assert error(found, expected) < 1e-4
    assert cuda._downloaded == found.nbytes
