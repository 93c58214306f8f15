"""Attention over a key/value cache, in the one form that `targets.outer_cache` can rewrite."""

import torch

from backends.contract import PAST, PRESENT

CACHE_AXES = {0: "rows", 2: "past"}
# Of the inputs that every decoder takes at each step.
STEP_AXES = {
    "embeddings": {0: "rows", 1: "new"},
    "positions": {0: "rows", 1: "new"},
    "bias": {0: "rows", 2: "new", 3: "total"},
    "scored": {0: "scored"},
}


def cache_names(layers: int) -> dict[str, str]:
    """Each past input, key before value, with the output that holds its next value."""
    parts = [f"{layer}.{part}" for layer in range(layers) for part in ("key", "value")]
    return {PAST + part: PRESENT + part for part in parts}


def attend(
    query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, bias: torch.Tensor
) -> torch.Tensor:
    """Tensors are (rows, heads, length, width), and `bias` is (rows, 1, queries, keys).

    Query heads that share a key head are stacked along the length, which spares a copy of the
    cache for each of them.
    """
    rows, heads, length, width = query.shape
    key_heads = key.shape[1]
    stacked = query.reshape(rows, key_heads, -1, width)
    scores = stacked @ key.transpose(2, 3) * width**-0.5
    weights = (scores + bias.repeat(1, 1, heads // key_heads, 1)).softmax(-1)
    attended: torch.Tensor = weights @ value
    return attended.reshape(rows, heads, length, value.shape[3])
