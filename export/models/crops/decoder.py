"""The decoder of UniRec (M2M100) and of UniMERNet (mBART, with narrow queries and keys)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from export.models.attention import attend
from export.models.crops.architecture import Architecture
from export.models.crops.layers import FeedForward, sinusoids

FIRST_POSITION = 2  # both keep two places for padding


class CrossDecoder(nn.Module):
    """`forward` follows the contract of `backends.rows`."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        width, longest = architecture.width, architecture.max_tokens
        self.tokens = nn.Embedding(architecture.vocabulary, width)
        # The published UniMERNet multiplies by the root of the width twice.
        self.scale = width if architecture.model_type == "unimernet" else width**0.5
        nn.init.normal_(self.tokens.weight, std=1 / self.scale)
        if architecture.is_unirec:
            table = sinusoids(FIRST_POSITION + torch.arange(longest), width)
            self.positions: Tensor = nn.Buffer(table, persistent=False)
        else:
            self.positions = nn.Parameter(sinusoids(torch.arange(longest), width))
        self.input_norm = nn.Identity() if architecture.is_unirec else nn.LayerNorm(width)
        self.layers = nn.ModuleList(
            _CrossAttentionLayer(architecture) for _ in range(architecture.layers)
        )
        self.norm = nn.LayerNorm(width)
        self.head = nn.Linear(width, architecture.vocabulary, bias=False)
        self.heads = architecture.decoder_heads
        self.head_widths = [part // self.heads for part in _key_and_value_widths(architecture)]

    def remember(self, features: Tensor) -> list[Tensor]:
        """Each layer's keys and values of a crop: worked out once, and not at every step."""
        projections = ((layer.memory_key, layer.memory_value) for layer in self.layers)
        return [_by_head(part(features), self.heads) for pair in projections for part in pair]  # type: ignore[operator]

    def blank(self, rows: int, length: int) -> list[Tensor]:
        """Zeros in the shape of a cache, or of what `remember` gives."""
        widths = self.head_widths * len(self.layers)
        return [self.head.weight.new_zeros(rows, self.heads, length, width) for width in widths]

    def forward(
        self,
        embeddings: Tensor,
        positions: Tensor,
        bias: Tensor,
        scored: Tensor,
        memory_bias: Tensor,
        *memory_and_past: Tensor,
    ) -> tuple[Tensor, ...]:
        placed = embeddings * self.scale + nn.functional.embedding(positions, self.positions)
        hidden, present = self.input_norm(placed), []
        pairs = list(zip(memory_and_past[::2], memory_and_past[1::2], strict=True))
        for number, layer in enumerate(self.layers):
            memory, past = pairs[number :: len(self.layers)]
            hidden, keys, values = layer(hidden, bias, past, memory_bias, memory)
            present += [keys, values]
        return self.head(self.norm(hidden.index_select(1, scored))), *present


class _CrossAttentionLayer(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        narrow, width = _key_and_value_widths(architecture)
        self.heads = architecture.decoder_heads
        self.parts = [narrow, narrow, width]
        self.self_norm = nn.LayerNorm(width)
        self.query_key_value = nn.Linear(width, sum(self.parts))
        self.self_output = nn.Linear(width, width)
        self.cross_norm = nn.LayerNorm(width)
        self.cross_query = nn.Linear(width, narrow)
        self.memory_key = nn.Linear(architecture.widths[-1], narrow)
        self.memory_value = nn.Linear(architecture.widths[-1], width)
        self.cross_output = nn.Linear(width, width)
        activation = nn.ReLU() if architecture.is_unirec else nn.GELU()
        self.mlp = FeedForward(width, architecture.feed_forward, activation)

    def forward(
        self,
        hidden: Tensor,
        bias: Tensor,
        past: Sequence[Tensor],
        memory_bias: Tensor,
        memory: Sequence[Tensor],
    ) -> tuple[Tensor, Tensor, Tensor]:
        parts = self.query_key_value(self.self_norm(hidden)).split(self.parts, dim=2)
        query, key, value = (_by_head(part, self.heads) for part in parts)
        keys, values = torch.cat([past[0], key], dim=2), torch.cat([past[1], value], dim=2)
        hidden = hidden + self.self_output(_joined(attend(query, keys, values, bias)))
        query = _by_head(self.cross_query(self.cross_norm(hidden)), self.heads)
        seen = attend(query, memory[0], memory[1], memory_bias)
        return self.mlp(hidden + self.cross_output(_joined(seen))), keys, values


def _key_and_value_widths(architecture: Architecture) -> tuple[int, int]:
    return architecture.width // (1 if architecture.is_unirec else 2), architecture.width


def _by_head(projected: Tensor, heads: int) -> Tensor:
    return torch.unflatten(projected, 2, (heads, -1)).transpose(1, 2)


def _joined(by_head: Tensor) -> Tensor:
    return by_head.transpose(1, 2).flatten(2)
