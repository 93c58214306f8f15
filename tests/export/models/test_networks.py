import json

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, models

from appliance.models.formula.crop_input import prepare
from appliance.models.formula.crop_model import MOST_PIXELS, padded_memory
from appliance.models.generation.loop import batches
from backends.rows import MAX_ROWS
from export.checkpoints.loading import open_checkpoint_with
from export.checkpoints.sources import find_checkpoint
from export.errors import CheckpointError
from export.models.crops.architecture import Architecture
from export.models.crops.map_attention import RasterScanAttention
from export.models.crops.network import CropNetwork, read_network
from export.models.crops.published import from_unirec
from tests.export.models.test_makers import UNIREC
from tests.support.models.seeded_crops import PUBLISHED, save_seeded
from tests.support.models.training import TINY_MODELS


def tiny(family):
    return Architecture(**TINY_MODELS[family], vocabulary=30)


def scanned_naively(attention, hidden, rows_first=True):
    """Place by place and head by head, for one map."""
    height, width, _ = hidden.shape
    query, key, value = (
        attention.query_key_value(hidden).view(height, width, 3, attention.heads, -1).unbind(2)
    )

    def attended(values, along_row):
        result = torch.zeros_like(values)
        for y, x, head in np.ndindex(height, width, attention.heads):
            line = [(y, n) for n in range(width)] if along_row else [(n, x) for n in range(height)]
            scores = torch.stack([query[y, x, head] @ key[*place, head] for place in line])
            weights = (scores / query.shape[-1] ** 0.5).softmax(0)
            for weight, place in zip(weights, line, strict=True):
                result[y, x, head] += weight * values[*place, head]
        return result

    return attention.output(attended(attended(value, rows_first), not rows_first).flatten(2))


@torch.no_grad()
@pytest.mark.parametrize("shape", [(3, 5), (4, 4), (1, 6), (5, 1)])
def test_raster_scan_attention_equals_a_naive_reference(shape):
    torch.manual_seed(0)
    attention, maps = RasterScanAttention(12, 3), 3 * torch.randn(2, *shape, 12)
    for hidden, result in zip(maps, attention(maps), strict=True):
        torch.testing.assert_close(result, scanned_naively(attention, hidden))
        if min(shape) > 1:
            assert (
                result - scanned_naively(attention, hidden, rows_first=False)
            ).abs().max() > 0.01


@torch.no_grad()
@pytest.mark.parametrize("family", TINY_MODELS)
def test_steps_over_a_padded_memory_give_the_logits_of_teacher_forcing(family):
    torch.manual_seed(0)
    network = CropNetwork(tiny(family)).eval()
    crop = np.random.default_rng(0).integers(0, 256, (70, 140), np.uint8)
    pixels = torch.tensor(prepare(crop, network.architecture.settings))[None]
    tokens, decoder = torch.tensor([[0, 7, 9, 7]]), network.decoder
    remembered = dict(enumerate(t.numpy() for t in decoder.remember(network.encoder(pixels))))
    *memory, bias = (torch.tensor(t)[None] for t in padded_memory(remembered, 50).values())
    past, first = decoder.blank(1, 0), torch.tensor([0])
    for place, expected in enumerate(network(pixels, tokens)[0]):
        embedded = decoder.tokens(tokens[:, place, None])
        inputs = embedded, first + place, torch.zeros(1, 1, 1, 1), first, bias
        logits, *past = decoder(*inputs, *memory, *past)
        torch.testing.assert_close(logits[0, 0], expected)


def test_unirecs_tokens_are_spelt_as_they_stand():
    """Its LaTeX commands are marked special, and its Chinese is not in bytes."""
    tokenizer = Tokenizer(models.WordLevel({"a": 0, "Ġb": 1, "Ċ": 2, "é": 3, "合": 4}))
    tokenizer.add_special_tokens(["\\frac{"])
    from_unirec(UNIREC, {}, tokenizer)
    bundled = Tokenizer.from_str(tokenizer.to_str())
    assert bundled.decode([0, 1, 2, 3, 4, 5], skip_special_tokens=False) == "a b\né合\\frac{"


def test_batches_hold_crops_of_like_size_within_the_limits():
    areas = [100] * 20 + [MOST_PIXELS // 2] * 3 + [2 * MOST_PIXELS]
    found = list(batches(areas, MOST_PIXELS))
    assert sorted(number for batch in found for number in batch) == list(range(len(areas)))
    assert list(map(len, found)) == [1, 2, 2, MAX_ROWS, 3]


@pytest.mark.parametrize("family", PUBLISHED)
@pytest.mark.parametrize("shape", [(1, 1), (1, 20_000), (20_000, 1), (3000, 2000)])
def test_any_crop_is_prepared_within_the_models_size(family, shape):
    settings = PUBLISHED[family].settings
    crop = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    height, width, _ = prepare(crop, settings).shape
    assert 0 < height <= settings.size[0] and 0 < width <= settings.size[1]
    assert height % 32 == width % 32 == 0


@pytest.mark.parametrize(
    ("weights_change", "config_change", "cause"),
    [
        (lambda weights: weights.pop("decoder.norm.bias"), {}, "Missing.*decoder.norm.bias"),
        (lambda weights: weights.update(extra=torch.ones(1)), {}, "Unexpected.*extra"),
        (len, {"feed_forward": 48}, "size mismatch"),
        (len, {"format": 2}, "format"),
        (len, {"size": [64, 100]}, "multiples of 16"),
        (len, {"heads": [1, 1, 3]}, "`heads`"),
        (len, {"vocabulary": 20}, "tokenizer has 30"),
        (len, {"model_type": "m2m_100", "activation_function": "gelu"}, "only relu"),
    ],
)
def test_a_checkpoint_that_does_not_fit_is_refused(tmp_path, weights_change, config_change, cause):
    save_seeded(tiny("unimernet"), tmp_path)
    weights = {name: w.clone() for name, w in load_file(tmp_path / "model.safetensors").items()}
    weights_change(weights)
    save_file(weights, tmp_path / "model.safetensors")
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | config_change))
    checkpoint = find_checkpoint("formula", str(tmp_path))
    with (
        pytest.raises(CheckpointError, match=cause),
        open_checkpoint_with(read_network, checkpoint),
    ):
        pass
