"""A tiny Idefics3 through the exporter and the recogniser, against transformers."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import (
    Idefics3Config,
    Idefics3ForConditionalGeneration,
    Idefics3ImageProcessorPil,
    Idefics3Processor,
    PreTrainedTokenizerFast,
)

from appliance.models.generation.vocabulary import EMBEDDINGS_NAME, Vocabulary
from appliance.models.unified.model import UnifiedModel, UnifiedRequest
from appliance.models.unified.prompt import choose_grid, cut_tiles, tile_inputs
from export.bundle_layout import INT4_TWIN
from export.models import idefics3
from tests.support.models.float_bundles import RUNTIMES, float_bundle, running

SIDE, NEW_TOKENS = 32, 12
SPECIAL = [
    *("<|end|>", "<image>", "<fake_token_around_image>", "<global-img>", "<doctag>"),
    *(f"<row_{row}_col_{column}>" for row in (1, 2) for column in (1, 2)),
]
TEMPLATE = (
    "User:{% for part in messages[0].content %}{{ part.text or '<image>' }}{% endfor %}<|end|>A:"
)
RANDOM = np.random.default_rng(0)
# Sizes that the processor does not resample. The first page has a blank tile.
PAGES = [RANDOM.integers(0, 256, (*size, 3), np.uint8) for size in ((64, 64), (32, 64), (64, 32))]
PAGES[0][:SIDE, :SIDE] = 255


@pytest.fixture(scope="module")
def processor():
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({byte: i for i, byte in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(SPECIAL)
    wrapped = PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<|end|>")
    images = Idefics3ImageProcessorPil(
        size={"longest_edge": 2 * SIDE},
        max_image_size={"longest_edge": SIDE},
        image_mean=[0.4, 0.5, 0.6],
        image_std=[0.3, 0.4, 0.5],
    )
    return Idefics3Processor(images, wrapped, image_seq_len=4, chat_template=TEMPLATE)


@pytest.fixture(scope="module")
def reference(processor):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 48, "initializer_range": 0.3}
    config = Idefics3Config(
        vision_config={"image_size": SIDE, "patch_size": 8, "num_hidden_layers": 1, **sizes}
        | {"num_attention_heads": 2},
        text_config={"model_type": "llama", "num_hidden_layers": 2, "head_dim": 16, **sizes}
        | {"num_attention_heads": 4, "num_key_value_heads": 2, "max_position_embeddings": 256}
        | {"vocab_size": len(processor.tokenizer)},
        scale_factor=2,
        image_token_id=processor.image_token_id,
        pad_token_id=processor.tokenizer.eos_token_id,
    )
    model = Idefics3ForConditionalGeneration(config).eval()
    # Values that the bundle's eight bits hold exactly, so that no near tie can fall the other way.
    embeddings = model.get_input_embeddings().weight.data
    step = embeddings.abs().amax(1, keepdim=True).clamp(min=1e-9) / 127
    embeddings.copy_((embeddings / step).round() * step)
    return model


@pytest.fixture(scope="module")
def checkpoint(reference, processor, tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkpoint")
    reference.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def bundle(checkpoint, tmp_path_factory):
    return float_bundle(idefics3.load(checkpoint), "unified", tmp_path_factory.mktemp("bundle"))


@pytest.fixture(scope="module", params=RUNTIMES)
def backend(request, bundle):
    with running(bundle, request.param) as backend:
        yield backend


def inputs_for(processor, page):
    content = [{"type": "image"}, {"type": "text", "text": idefics3.INSTRUCTIONS["page"]}]
    prompt = processor.apply_chat_template([{"role": "user", "content": content}])
    return processor(text=prompt + "<doctag>", images=[Image.fromarray(page)], return_tensors="pt")


@pytest.fixture(scope="module")
def generated(reference, processor):
    """For each page, the tokens that transformers generates and their probabilities."""
    results = []
    for page in PAGES:
        output = reference.generate(
            **inputs_for(processor, page),
            max_new_tokens=NEW_TOKENS,
            do_sample=False,
            eos_token_id=processor.tokenizer.eos_token_id,
            output_logits=True,
            return_dict_in_generate=True,
        )
        best = torch.cat(output.logits).softmax(-1).max(-1)
        results.append((best.indices.tolist(), best.values.numpy()))
    return results


@pytest.mark.parametrize("page", PAGES)
def test_tiles_and_encoder_agree_with_transformers(backend, reference, processor, page):
    inputs = inputs_for(processor, page)
    with torch.no_grad():
        expected = reference.model.get_image_features(inputs["pixel_values"]).pooler_output

    grid = choose_grid(page, "page", UnifiedModel(backend).settings)
    tiles = map(tile_inputs, cut_tiles(page, grid, SIDE))
    outputs = backend.load_graph("unified", "encoder", "across").run(tiles)

    found = np.concatenate([output["features"] for output in outputs])
    assert np.linalg.norm(
        found - torch.cat(expected).reshape(found.shape).numpy()
    ) < 0.003 * np.linalg.norm(found)


def test_a_batch_decodes_as_generate_does_page_by_page(backend, generated):
    readings = UnifiedModel(backend).read(
        [UnifiedRequest(p, "page", budget=1 + NEW_TOKENS) for p in PAGES]
    )

    for reading, (tokens, probabilities) in zip(readings, generated, strict=True):
        assert reading.tokens[1:] == tokens
        np.testing.assert_allclose(reading.probabilities[1:], probabilities, rtol=0.03)
        assert len(reading.sureness) == len(reading.text)


def test_teacher_forcing_predicts_what_generate_wrote(backend, generated):
    model = UnifiedModel(backend)
    tokens = generated[0][0]

    predicted = model.teacher_force(
        UnifiedRequest(PAGES[0], "page"), model.vocabulary.tokenize("<doctag>") + tokens
    )

    assert predicted[1:] == tokens


def test_the_context_bounds_an_answer(backend):
    (reading,) = UnifiedModel(backend).read([UnifiedRequest(PAGES[0], "page", budget=10_000)])

    assert len(reading.tokens) < 256


@pytest.mark.parametrize(("twin", "tolerance"), [("", 0.001), (INT4_TWIN, 0.1)])
@pytest.mark.parametrize("shape", [(0,), (2, 40)])
def test_either_table_gives_the_embeddings(bundle, reference, twin, tolerance, shape):
    bundle = deepcopy(bundle)
    bundle.manifest.models["unified"].assets[EMBEDDINGS_NAME] += twin
    tokens = RANDOM.integers(0, 256, shape)
    expected = reference.get_input_embeddings().weight.detach().numpy()[tokens]

    found = Vocabulary(bundle, "unified").embed(tokens)

    assert (found.shape, found.dtype) == (expected.shape, np.float32)
    assert np.linalg.norm(found - expected) <= tolerance * np.linalg.norm(expected)


def test_a_checkpoint_with_a_weight_missing_is_refused(checkpoint, tmp_path):
    for file in checkpoint.iterdir():
        (tmp_path / file.name).write_bytes(file.read_bytes())
    weights = load_file(checkpoint / "model.safetensors")
    del weights[next(name for name in weights if "down_proj" in name)]
    save_file(weights, tmp_path / "model.safetensors", {"format": "pt"})

    with pytest.raises(ValueError, match="down_proj"):
        idefics3.load(tmp_path)
