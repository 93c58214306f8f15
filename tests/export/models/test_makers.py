"""Our UniRec and UniMERNet against their makers' packages, at the published sizes.

Each package is installed with its own pins into a folder that lies over this environment.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from appliance.models.formula.crop_input import prepare
from export.checkpoints.loading import open_checkpoint_with
from export.checkpoints.sources import find_checkpoint
from export.models.crops.network import read_network
from export.synthetic import degrade, generate
from tests.support.models.seeded_crops import PUBLISHED, numbered_tokenizer

pytestmark = pytest.mark.release

SCRIPT = Path(__file__).parents[2] / "support" / "makers.py"
PINS = {
    "unirec": "openocr-python==0.1.5 transformers==4.49.0 tokenizers==0.21.4",
    "unimernet": "unimernet==0.2.3 transformers==4.42.4 tokenizers==0.19.1 numpy==1.26.4 "
    "torchvision==0.28.0 albumentations==1.4.24 albucore==0.0.23 simsimd stringzilla "
    "ftfy wcwidth omegaconf==2.3.0 antlr4-python3-runtime==4.9.3",
}
# Their config.json, as far as anything reads it.
TOKENS = {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}

UNIREC = TOKENS | {
    "model_type": "m2m_100",
    "activation_function": "relu",
    "d_model": 768,
    "decoder_attention_heads": 6,
    "decoder_ffn_dim": 3072,
    "decoder_layers": 6,
    "max_position_embeddings": 3072,
    "scale_embedding": True,
    "torch_dtype": "float32",
    "vocab_size": 56_371,
}
UNIMERNET = {
    "model_type": "vision-encoder-decoder",
    "encoder": {
        "model_type": "donut-swin",
        "depths": [6, 6, 6, 6],
        "embed_dim": 64,
        "hidden_act": "gelu",
        "image_size": [420, 420],
        "layer_norm_eps": 1e-5,
        "num_heads": [2, 4, 8, 16],
        "use_2d_embeddings": False,
        "window_size": 5,
    },
    "decoder": TOKENS
    | {
        "model_type": "mbart",
        "activation_function": "gelu",
        "add_cross_attention": True,
        "d_model": 512,
        "decoder_attention_heads": 16,
        "decoder_ffn_dim": 2048,
        "decoder_layers": 8,
        "is_decoder": True,
        "max_position_embeddings": 1536,
        "scale_embedding": True,
        "tie_word_embeddings": False,
        "vocab_size": 50_000,
    },
}


def pictures():
    """Those named `read` go through the model. The others try the edges of pre-processing."""
    formula, page = generate("formula", 1), degrade(generate("invoice", 2), 0.5, 0, ["stains"])
    noise = np.random.default_rng(0).integers(0, 256, (300, 1500, 3), np.uint8)
    return {
        "read formula": formula.pixels,
        "read text": page.pixels[100:370, 100:700],
        "page": page.pixels,
        "grey": np.asarray(Image.fromarray(formula.pixels).convert("L")),
        "wide": noise[:40],
        "tall": noise[:, :37],
        "tiny": noise[:5, :9],
        "blank": np.full((50, 80), 255, np.uint8),
    }


@pytest.fixture(scope="module", params=PINS)
def compared(request, tmp_path_factory):
    family, folder = request.param, tmp_path_factory.mktemp("maker")
    packages = folder / "packages"
    install = "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--target", packages
    pins = *PINS[family].split(), "huggingface-hub==0.36.0"
    subprocess.run([sys.executable, *install, *pins], check=True)
    config = UNIREC if family == "unirec" else UNIMERNET
    (folder / "config.json").write_text(json.dumps(config))
    numbered_tokenizer(PUBLISHED[family].vocabulary).save(str(folder / "tokenizer.json"))
    np.save(folder / "tokens.npy", [[0, *np.random.default_rng(0).integers(3, 50_000, 40)]])
    for name, pixels in pictures().items():
        Image.fromarray(pixels).save(folder / f"{name}.png", compress_level=1)
    offline = {"HF_HUB_OFFLINE": "1", "NO_ALBUMENTATIONS_UPDATE": "1"}
    environment = os.environ | offline | {"PYTHONPATH": str(packages)}
    subprocess.run([sys.executable, "-P", SCRIPT, family, folder], check=True, env=environment)
    with open_checkpoint_with(read_network, find_checkpoint("formula", str(folder))) as (
        network,
        _,
    ):
        assert network.architecture == PUBLISHED[family]
        return network, folder


def prepared(network, path):
    pixels = prepare(np.asarray(Image.open(path)), network.architecture.settings)
    return torch.tensor(pixels)[None]


def test_pre_processing_agrees(compared):
    network, folder = compared
    for name in pictures():
        ours = network.encoder.normalise(prepared(network, folder / f"{name}.png"))
        theirs = np.load(folder / f"{name}.npz")["pixels"]
        np.testing.assert_allclose(ours, theirs, atol=1e-5, err_msg=name)


@torch.no_grad()
def test_logits_agree(compared):
    network, folder = compared
    tokens = torch.tensor(np.load(folder / "tokens.npy"))
    names = "read formula", "read text"
    theirs = [np.load(folder / f"{name}.npz")["logits"] for name in names]
    assert np.abs(theirs[0] - theirs[1]).max() > 0.01, "the picture must matter"
    for name, known in zip(names, theirs, strict=True):
        ours = network(prepared(network, folder / f"{name}.png"), tokens).numpy()
        print(f"{name}: at most {np.abs(ours - known).max():.1e} apart, spread {known.std():.2f}")
        np.testing.assert_allclose(ours, known, atol=1e-4, rtol=0)
