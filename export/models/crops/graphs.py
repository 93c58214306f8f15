"""UniRec and UniMERNet as two graphs: the `formula` role."""

import io
from pathlib import Path

import msgspec
import numpy as np
import torch
from torch import Tensor, nn

from appliance.models.formula.crop_input import SIDE_STEP
from appliance.models.formula.crop_model import DECODER, ENCODER, MEMORY_BIAS
from appliance.models.generation.vocabulary import EMBEDDINGS_NAME, TOKENIZER_NAME, embedding_table
from backends.rows import MAX_ROWS, MAX_SLOTS
from export.models.attention import CACHE_AXES, STEP_AXES, cache_names
from export.models.crops.network import CropNetwork, read_network
from export.models.family import GraphSource, ModelSource

USUAL_CROP = 128, 640  # a display formula, or a line or two of text
USUAL_TOKENS = 64


class _Remembering(nn.Module):
    """Pixels to all that the decoder needs of them."""

    def __init__(self, network: CropNetwork) -> None:
        super().__init__()
        self.encoder, self.decoder = network.encoder, network.decoder

    def forward(self, pixels: Tensor) -> list[Tensor]:
        return self.decoder.remember(self.encoder(pixels))


class _EvenHead(nn.Linear):
    """NNCF packs INT4 in pairs, and fails on an odd number of tokens. So one is added, and cut."""

    def __init__(self, head: nn.Linear) -> None:
        super().__init__(head.in_features, head.out_features + 1, bias=False)
        self.weight = nn.Parameter(torch.cat([head.weight, head.weight[-1:]]))

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input)[..., :-1]


def load(folder: Path) -> ModelSource:
    network, tokenizer = read_network(folder)
    if network.architecture.vocabulary % 2:
        network.decoder.head = _EvenHead(network.decoder.head)
    embeddings = io.BytesIO()
    np.save(embeddings, embedding_table(network.decoder.tokens.weight.detach().numpy()))
    return ModelSource(
        family=network.architecture.model_type,
        graphs={ENCODER: _encoder(network), DECODER: _decoder(network)},
        settings=msgspec.to_builtins(network.architecture.settings),
        assets={
            TOKENIZER_NAME: tokenizer.to_str().encode(),
            EMBEDDINGS_NAME: embeddings.getvalue(),
        },
    )


def _memory_names(network: CropNetwork) -> list[str]:
    layers = range(network.architecture.layers)
    return [f"memory.{layer}.{part}" for layer in layers for part in ("key", "value")]


def _sides(network: CropNetwork) -> list[tuple[int, int, int]]:
    """The smallest, usual and largest height, and then width."""
    architecture = network.architecture
    return [
        (SIDE_STEP, min(usual, most), most) if architecture.is_unirec else (most, most, most)
        for usual, most in zip(USUAL_CROP, architecture.size, strict=True)
    ]


def _encoder(network: CropNetwork) -> GraphSource:
    module, outputs = _Remembering(network).eval(), _memory_names(network)
    if not network.architecture.is_unirec:
        pixels = torch.zeros(1, *network.architecture.size, 1, dtype=torch.uint8)
        return GraphSource(module, {"pixels": pixels}, outputs)
    return GraphSource(
        module,
        {"pixels": torch.zeros(1, *USUAL_CROP, 3, dtype=torch.uint8)},
        outputs,
        dynamic_axes={"pixels": {1: "height", 2: "width"}},
        axis_ranges=dict(zip(("height", "width"), _sides(network), strict=True)),
    )


def _decoder(network: CropNetwork) -> GraphSource:
    architecture, decoder = network.architecture, network.decoder
    cache, memory = cache_names(architecture.layers), _memory_names(network)
    rows, new, past, places = 2, 3, 4, 5  # unlike, so that the tracer ties no axes together
    stride, longest = architecture.stride, architecture.max_tokens
    fewest, usual, most = (h * w // stride**2 for h, w in zip(*_sides(network), strict=True))
    return GraphSource(
        decoder,
        example={
            "embeddings": torch.zeros(rows, new, architecture.width),
            "positions": torch.zeros(rows, new, dtype=torch.int64),
            "bias": torch.zeros(rows, 1, new, past + new),
            "scored": torch.arange(1, new),
            MEMORY_BIAS: torch.zeros(rows, 1, 1, places),
            **dict(zip(memory, decoder.blank(rows, places), strict=True)),
            **dict(zip(cache, decoder.blank(rows, past), strict=True)),
        },
        outputs=["logits", *cache.values()],
        dynamic_axes={
            **STEP_AXES,
            MEMORY_BIAS: {0: "rows", 3: "places"},
            **{name: {0: "rows", 2: "places"} for name in memory},
            **dict.fromkeys(cache, CACHE_AXES),
        },
        axis_ranges={
            "rows": (1, 1, MAX_ROWS),
            "new": (1, 1, longest),
            "scored": (1, 1, longest),
            "places": (fewest, usual, most),
            "past": (0, USUAL_TOKENS - 1, MAX_SLOTS - 1),
            "total": (1, USUAL_TOKENS, MAX_SLOTS),
        },
        cache=cache,
    )
