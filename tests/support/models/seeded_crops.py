"""UniRec and UniMERNet at their published sizes, with seeded weights that read nothing."""

from pathlib import Path

import torch
from msgspec.structs import replace
from tokenizers import Tokenizer, models

from export.models.crops.architecture import Architecture
from export.models.crops.network import CropNetwork, save_network

UNIMERNET_TINY = Architecture(
    model_type="unimernet",
    size=(192, 672),
    stem_width=64,
    depths=(6, 6, 6, 6),
    heads=(2, 4, 8, 16),
    width=512,
    layers=8,
    decoder_heads=16,
    feed_forward=2048,
    vocabulary=50_000,
    max_tokens=1536,
)
PUBLISHED = {
    "unirec": Architecture(
        model_type="unirec",
        size=(1408, 960),
        stem_width=96,
        depths=(2, 2, 9, 2),
        width=768,
        layers=6,
        decoder_heads=6,
        feed_forward=3072,
        vocabulary=56_371,
        max_tokens=2048,
    ),
    "unimernet": UNIMERNET_TINY,
    "unimernet-raster-scan": replace(
        UNIMERNET_TINY,
        model_type="unimernet-raster-scan",
        stem_width=128,
        depths=(2, 2, 14, 2),
        heads=(4, 8, 16, 32),
        width=1024,
        feed_forward=4096,
    ),
}


def numbered_tokenizer(size: int) -> Tokenizer:
    names = ["<s>", "<pad>", "</s>", "<unk>", *(f"t{number}" for number in range(4, size))]
    return Tokenizer(models.WordLevel({name: n for n, name in enumerate(names)}, "<unk>"))


def save_seeded(architecture: Architecture, folder: Path) -> None:
    torch.manual_seed(0)
    save_network(CropNetwork(architecture), numbered_tokenizer(architecture.vocabulary), folder)
