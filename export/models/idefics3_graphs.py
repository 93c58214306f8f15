"""Idefics3's two halves as modules that export cleanly, on the weights of transformers' model."""

from typing import Any

import torch
from torch import Tensor, nn

from export.models.attention import attend


class TileEncoder(nn.Module):
    """One whole tile to the embeddings that stand for it in the prompt."""

    def __init__(self, model: Any, normalise: nn.Module) -> None:
        super().__init__()
        self.normalise = normalise
        self.vision = model.model.vision_model
        self.connector = model.model.connector

    def forward(self, pixels: Tensor) -> Tensor:
        embeddings = self.vision.embeddings
        patches = embeddings.patch_embedding(self.normalise(pixels)).flatten(2).transpose(1, 2)
        hidden = patches + embeddings.position_embedding.weight
        for layer in self.vision.encoder.layers:
            hidden = layer(hidden, None)
        features: Tensor = self.connector(self.vision.post_layernorm(hidden))
        return features


class TextDecoder(nn.Module):
    """The Llama decoder, under the contract of `backends.rows`."""

    cos: Tensor
    sin: Tensor

    def __init__(self, model: Any) -> None:
        super().__init__()
        text, config = model.model.text_model, model.config.text_config
        if config.model_type != "llama":
            raise ValueError(f"the text model is {config.model_type}, and only llama is known")
        self.layers = nn.ModuleList(_LlamaLayer(layer, config) for layer in text.layers)
        self.norm = text.norm
        self.head = model.lm_head
        # Looked up, since angles worked out in 16 bits would be wrong by whole turns.
        every_position = torch.arange(config.max_position_embeddings)[None]
        cos, sin = text.rotary_emb(torch.zeros(1), every_position)
        half = config.head_dim // 2  # the other half is the same
        self.register_buffer("cos", cos[0, :, :half].clone())
        self.register_buffer("sin", sin[0, :, :half].clone())

    def forward(
        self, embeddings: Tensor, positions: Tensor, bias: Tensor, scored: Tensor, *past: Tensor
    ) -> tuple[Tensor, ...]:
        halves = (nn.functional.embedding(positions, table) for table in (self.cos, self.sin))
        cos, sin = (torch.cat([half, half], dim=2)[:, None] for half in halves)
        hidden, present = embeddings, []
        for layer, key, value in zip(self.layers, past[::2], past[1::2], strict=True):
            hidden, key, value = layer(hidden, cos, sin, bias, key, value)
            present += [key, value]
        return self.head(self.norm(hidden.index_select(1, scored))), *present


class _LlamaLayer(nn.Module):
    """Projections of one input are joined: a step is short enough for each call to count."""

    def __init__(self, layer: Any, config: Any) -> None:
        super().__init__()
        attention, mlp = layer.self_attn, layer.mlp
        self.head_width = config.head_dim
        self.heads = [config.num_attention_heads, *[config.num_key_value_heads] * 2]
        self.attention_norm = layer.input_layernorm
        self.query_key_value = _joined(attention.q_proj, attention.k_proj, attention.v_proj)
        self.output = attention.o_proj
        self.mlp_norm = layer.post_attention_layernorm
        self.gate, self.up, self.down = mlp.gate_proj, mlp.up_proj, mlp.down_proj
        self.activation = mlp.act_fn

    def forward(
        self, hidden: Tensor, cos: Tensor, sin: Tensor, bias: Tensor, keys: Tensor, values: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        projected = self.query_key_value(self.attention_norm(hidden))
        by_head = projected.unflatten(2, (-1, self.head_width)).transpose(1, 2)
        query, key, value = by_head.split(self.heads, dim=1)
        keys = torch.cat([keys, _rotate(key, cos, sin)], dim=2)
        values = torch.cat([values, value], dim=2)
        attended = attend(_rotate(query, cos, sin), keys, values, bias)
        hidden = hidden + self.output(attended.transpose(1, 2).flatten(2))
        normed = self.mlp_norm(hidden)
        hidden = hidden + self.down(self.activation(self.gate(normed)) * self.up(normed))
        return hidden, keys, values


def _rotate(heads: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    half = heads.shape[-1] // 2
    return heads * cos + torch.cat([heads[..., half:] * -1.0, heads[..., :half]], dim=-1) * sin


def _joined(*parts: nn.Linear) -> nn.Linear:
    joined = nn.Linear(1, 1, bias=False)
    joined.weight = nn.Parameter(torch.cat([part.weight for part in parts]))
    if parts[0].bias is not None:
        joined.bias = nn.Parameter(torch.cat([part.bias for part in parts]))
    return joined
