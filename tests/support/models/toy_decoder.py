"""A small cross-attention decoder. Like UniMERNet's, its keys are narrower than its values."""

import torch
from torch import nn

from export.models.attention import CACHE_AXES, attend, cache_names
from export.models.family import GraphSource

VOCABULARY, HEADS, KEY_WIDTH, VALUE_WIDTH = 24, 4, 8, 16
WIDTH = HEADS * VALUE_WIDTH
# One layer each with a key head for every query head, for two, and for all.
KEY_HEADS = (4, 2, 1)


def by_head(projected, width):
    return projected.unflatten(2, (-1, width)).transpose(1, 2)


class Layer(nn.Module):
    def __init__(self, key_heads):
        super().__init__()
        self.query = nn.Linear(WIDTH, HEADS * KEY_WIDTH)
        self.key = nn.Linear(WIDTH, key_heads * KEY_WIDTH)
        self.value = nn.Linear(WIDTH, key_heads * VALUE_WIDTH)

    def forward(self, hidden, bias, keys, values):
        keys = torch.cat([keys, by_head(self.key(hidden), KEY_WIDTH)], dim=2)
        values = torch.cat([values, by_head(self.value(hidden), VALUE_WIDTH)], dim=2)
        attended = attend(by_head(self.query(hidden), KEY_WIDTH), keys, values, bias)
        return hidden + 2 * attended.transpose(1, 2).flatten(2), keys, values


class ToyDecoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens = nn.Embedding(VOCABULARY, WIDTH)
        self.positions = nn.Embedding(256, WIDTH)
        self.layers = nn.ModuleList(map(Layer, KEY_HEADS))
        self.head = nn.Linear(WIDTH, VOCABULARY)

    def forward(self, tokens, positions, bias, scored, memory, memory_bias, *past):
        hidden, present = self.tokens(tokens) + self.positions(positions), []
        seen = attend(by_head(hidden, VALUE_WIDTH), memory, memory, memory_bias)
        hidden = hidden + seen.transpose(1, 2).flatten(2)
        for layer, keys, values in zip(self.layers, past[::2], past[1::2], strict=True):
            hidden, keys, values = layer(hidden, bias, keys, values)
            present += [keys, values]
        return self.head(hidden.index_select(1, scored)), *present

    @torch.no_grad()
    def whole(self, tokens, memory):
        """The logits after each token of one sequence, with no cache and no padding."""
        places = torch.arange(len(tokens))
        bias = torch.full((len(tokens),) * 2, -torch.inf).triu(1)[None, None]
        memory = torch.tensor(memory)[None]
        inputs = torch.tensor([tokens]), places[None], bias, places, memory
        return self(*inputs, torch.zeros(1, 1, 1, memory.shape[2]), *past(1, 0))[0][0].numpy()


def past(rows, length):
    widths = KEY_WIDTH, VALUE_WIDTH
    return [torch.randn(rows, heads, length, width) for heads in KEY_HEADS for width in widths]


def graph_source(module):
    cache = cache_names(len(KEY_HEADS))
    example = {
        "tokens": torch.ones(2, 3, dtype=torch.int64),
        "positions": torch.arange(5, 8).repeat(2, 1),
        "bias": torch.zeros(2, 1, 3, 8),
        "scored": torch.arange(1, 3),
        "memory": torch.randn(2, HEADS, 7, VALUE_WIDTH),
        "memory_bias": torch.zeros(2, 1, 1, 7),
        **dict(zip(cache, past(2, 5), strict=True)),
    }
    axes = {
        "tokens": {0: "rows", 1: "new"},
        "positions": {0: "rows", 1: "new"},
        "bias": {0: "rows", 2: "new", 3: "total"},
        "scored": {0: "scored"},
        "memory": {0: "rows", 2: "memory"},
        "memory_bias": {0: "rows", 3: "memory"},
        **dict.fromkeys(cache, CACHE_AXES),
    }
    ranges = dict.fromkeys(("new", "scored", "memory", "total"), (1, 1, 256))
    ranges |= {"rows": (1, 1, 16), "past": (0, 0, 255)}
    return GraphSource(module, example, ["logits", *cache.values()], axes, ranges, cache)
