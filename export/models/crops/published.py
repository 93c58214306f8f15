"""The makers' checkpoints of UniRec and UniMERNet, in our terms."""

import re
from typing import Any

import msgspec
import torch
from tokenizers import Tokenizer, decoders
from torch import Tensor

from export.models.crops.architecture import Architecture
from export.models.crops.decoder import FIRST_POSITION

Weights = dict[str, Tensor]
Renaming = list[tuple[str, str]]  # a pattern and its replacement; all are applied, in order

UNIREC, UNIMERNET = "m2m_100", "vision-encoder-decoder"  # their `model_type`
UNIREC_MAX_TOKENS = 2048  # the longest that it was trained on

_DECODER: Renaming = [
    (r"^(model|decoder\.model)\.decoder\.", "decoder."),
    (r"^(decoder\.)?lm_head", "decoder.head"),
    (r"^decoder\.embed_tokens", "decoder.tokens"),
    (r"^decoder\.embed_positions\.weight", "decoder.positions"),
    (r"^decoder\.layernorm_embedding", "decoder.input_norm"),
    (r"^decoder\.layer_norm", "decoder.norm"),
    (r"self_attn_layer_norm", "self_norm"),
    (r"self_attn\.out_proj", "self_output"),
    (r"self_attn\.([qkv])_proj", r"<\1>"),
    (r"encoder_attn_layer_norm", "cross_norm"),
    (r"encoder_attn\.q_proj", "cross_query"),
    (r"encoder_attn\.k_proj", "memory_key"),
    (r"encoder_attn\.v_proj", "memory_value"),
    (r"encoder_attn\.out_proj", "cross_output"),
    (r"final_layer_norm", "mlp.norm"),
    (r"(?<=\d)\.(fc\d)", r".mlp.\1"),
]
_STAGES: Renaming = [
    (r"^encoder\.layers\.(\d+)\.blocks", r"encoder.stages.\1"),
    (r"^encoder\.layers\.(\d+)\.downsample", r"encoder.after.\1"),
]
_UNIREC: Renaming = [
    (r"^model\.encoder\.vision_encoder\.", "encoder."),
    (r"^model\.encoder\.vision_fc", "encoder.after.3"),
    *_STAGES,
    (r"patch_embed\.(\d)\.conv", r"stem.\1.0"),
    (r"patch_embed\.(\d)\.norm", r"stem.\1.1"),
    (r"(after\.\d)\.proj", r"\1.0"),
    (r"(after\.\d)\.norm", r"\1.1"),
    (r"norm1", "norm"),
    (r"norm2", "mlp.norm"),
    (r"modulation\.f\.", "query_context_gates."),
    (r"modulation\.focal_layers\.(\d)\.0", r"levels.\1"),
    (r"modulation\.h", "modulator"),
    (r"modulation\.proj", "output"),
    *_DECODER,
]
_UNIMERNET: Renaming = [
    (r"^model\.model\.", ""),
    (r"^encoder\.(encoder|embeddings)\.", "encoder."),
    *_STAGES,
    (r"patch_embeddings\.projection\.conv1", "stem.0"),
    (r"patch_embeddings\.projection\.norm1\.0", "stem.1"),
    (r"patch_embeddings\.projection\.conv2", "stem.3"),
    (r"^encoder\.norm", "encoder.stem_norm"),
    (r"ce\.(\d)\.proj", r"enhance.\1"),
    (r"layernorm_before", "norm"),
    (r"layernorm_after", "mlp.norm"),
    (r"self\.(q)uery|self\.(k)ey|self\.(v)alue", r"<\1\2\3>"),
    (r"self\.relative_position_bias_table", "offset_bias"),
    (r"attention\.output\.dense", "attention.output"),
    (r"intermediate\.dense", "mlp.fc1"),
    (r"output\.dense", "mlp.fc2"),
    *_DECODER,
]


def from_unirec(
    config: dict[str, Any], weights: Weights, tokenizer: Tokenizer
) -> tuple[Architecture, Weights]:
    _require(config, activation_function="relu", scale_embedding=True, pad_token_id=1)
    # The makers' code fixes the encoder's sizes, and ignores those in config.json.
    sizes = {"model_type": "unirec", "size": (1408, 960), "stem_width": 96, "depths": (2, 2, 9, 2)}
    sizes |= _decoder_sizes(config) | {"max_tokens": UNIREC_MAX_TOKENS}
    ours = _renamed(weights, _UNIREC)
    # One matrix under three names, of which safetensors keeps any one.
    names = "decoder.tokens.weight", "model.shared.weight", "decoder.head.weight"
    if tied := [ours.pop(name) for name in names if name in ours]:
        ours |= {names[0]: tied[0], names[2]: tied[-1]}
    for name in ours:
        if name.endswith("modulator.weight"):
            ours[name] = ours[name].flatten(1)  # a 1x1 convolution
    # Its tokens are whole characters, though white space is spelt as in byte-level ones.
    spaces = decoders.Replace("Ġ", " "), decoders.Replace("Ċ", "\n")
    tokenizer.decoder = decoders.Sequence([*spaces, decoders.Fuse()])
    return msgspec.convert(sizes, Architecture), ours


def from_unimernet(
    config: dict[str, Any], weights: Weights, tokenizer: Tokenizer
) -> tuple[Architecture, Weights]:
    encoder, decoder = config["encoder"], config["decoder"]
    _require(encoder, hidden_act="gelu", layer_norm_eps=1e-5)
    _require(decoder, activation_function="gelu", scale_embedding=True)
    sizes = _decoder_sizes(decoder) | {
        "model_type": "unimernet",
        "size": (192, 672),  # from the makers' code; config.json's is left over from Donut
        "stem_width": encoder["embed_dim"],
        "depths": encoder["depths"],
        "heads": encoder["num_heads"],
        "window": encoder["window_size"],
        "vocabulary": tokenizer.get_vocab_size(),
        "max_tokens": decoder["max_position_embeddings"],
    }
    learnt = {name: w for name, w in weights.items() if "relative_position_index" not in name}
    ours = _renamed(learnt, _UNIMERNET)
    ours["decoder.positions"] = ours["decoder.positions"][FIRST_POSITION:]
    return msgspec.convert(sizes, Architecture), ours


def _decoder_sizes(config: dict[str, Any]) -> dict[str, Any]:
    return {
        "width": config["d_model"],
        "layers": config["decoder_layers"],
        "decoder_heads": config["decoder_attention_heads"],
        "feed_forward": config["decoder_ffn_dim"],
        "vocabulary": config["vocab_size"],
        "start_token": config["bos_token_id"],
        "pad_token": config["pad_token_id"],
        "end_token": config["eos_token_id"],
    }


def _require(config: dict[str, Any], **expected: object) -> None:
    """These change the result, and no weight's shape would show it."""
    for name, value in expected.items():
        if config[name] != value:
            raise ValueError(f"`{name}` is {config[name]}, and only {value} is known")


def _renamed(weights: Weights, renaming: Renaming) -> Weights:
    """`<q>`, `<k>` and `<v>` in a new name mark the parts of one projection."""
    ours = {}
    for name, weight in weights.items():
        for pattern, replacement in renaming:
            name = re.sub(pattern, replacement, name)
        ours[name] = weight
    for name in [name for name in ours if "<q>" in name]:
        parts = [ours.pop(name.replace("<q>", f"<{part}>")) for part in "qkv"]
        ours[name.replace("<q>", "query_key_value")] = torch.cat(parts)
    return ours
