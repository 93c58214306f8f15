"""PP-OCRv6's reader, restated for a canvas of several lines.

Wherever the model looks along a line, it is kept to that line's own steps.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from export.models.checkpoint import Normalise

IMPOSSIBLE = -100.0  # a score that no real class falls to
TILE_ROWS, COLUMNS, RIVAL_COLUMNS = 8, 128, 8
# Among this many classes with rows of this cosine, no one can be sure, or told from the others.
MANY_CLASSES, SAME_ROW = 100, 0.98
COLUMNS_PER_STEP = 2  # of the backbone's maps


class ReaderGraph(torch.nn.Module):
    """Gives each step's two best classes, with their probabilities.

    `spans` has a row for each line, which is 1 at its steps.
    """

    def __init__(self, normalise: Normalise, model: Any) -> None:
        super().__init__()
        encoder = model.model.backbone.encoder
        self.normalise, self.stem = normalise, encoder.convolution
        self.blocks = torch.nn.ModuleList(
            _MixingBlock(block) for stage in encoder.blocks for block in stage.blocks
        )
        self.context, self.head = _Context(model.head.encoder), _TwoBest(model.head.head)

    def forward(self, pixels: Tensor, spans: Tensor) -> tuple[Tensor, Tensor]:
        columns = torch.stack([spans.T] * COLUMNS_PER_STEP, 1).flatten(0, 1)
        inside = columns.sum(1).view(1, 1, 1, -1)
        shares = spans / spans.sum(1, keepdim=True).clamp(min=1)
        features = self.stem(self.normalise(pixels))
        for block in self.blocks:
            features = block(features * inside, columns, shares)
        best: tuple[Tensor, Tensor] = self.head(self.context(_steps(features), spans.T @ spans))
        return best


def _steps(features: Tensor) -> Tensor:
    return functional.avg_pool2d(features, (features.shape[2], COLUMNS_PER_STEP))


class _MixingBlock(torch.nn.Module):
    def __init__(self, block: Any) -> None:
        super().__init__()
        self.mix, self.has_residual = block.token_conv, block.has_residual
        excitation = getattr(block.token_squeeze_excitation, "convolutions", [])
        self.squeeze_excitation = torch.nn.Sequential(*excitation)
        self.mlp = torch.nn.Sequential(
            block.channel_conv1, block.channel_act_fn, block.channel_conv2
        )

    def forward(self, features: Tensor, columns: Tensor, shares: Tensor) -> Tensor:
        features = self.mix(features)
        if self.squeeze_excitation:
            # Channels go last in the products, as they lie in memory.
            means = (shares @ _steps(features).permute(0, 2, 3, 1)).permute(0, 3, 1, 2)
            gates = columns @ self.squeeze_excitation(means).permute(0, 2, 3, 1)
            features = features * gates.permute(0, 3, 1, 2)
        mixed: Tensor = self.mlp(features)
        return features + mixed if self.has_residual else mixed


class _Context(torch.nn.Module):
    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.skip, self.reduce, local = encoder.conv_block
        self.layers, self.norm, self.activation = encoder.svtr_block, encoder.norm, local.activation
        fused = torch.nn.utils.fusion.fuse_conv_bn_eval(local.convolution, local.normalization)
        assert fused.bias is not None
        self.taps = torch.nn.Buffer(fused.weight.data[:, 0, 0].T.contiguous())
        self.bias = torch.nn.Buffer(fused.bias.data)

    def forward(self, steps: Tensor, together: Tensor) -> Tensor:
        """`together` says of each two steps whether they are of one line."""
        skipped, hidden = (layer(steps)[:, :, 0].mT for layer in (self.skip, self.reduce))
        hidden = hidden + self.activation(self._convolved(hidden[0], together))
        apart = (1 - together) * IMPOSSIBLE * 100
        for layer in self.layers:
            hidden = hidden + _attended(layer.self_attn, layer.layer_norm1(hidden), apart)
            hidden = hidden + layer.mlp(layer.layer_norm2(hidden))
        features: Tensor = self.norm(hidden) + skipped
        return features

    def _convolved(self, hidden: Tensor, together: Tensor) -> Tensor:
        """This kernel is wider than the gap between lines, so each tap is masked."""
        length, reach = len(hidden), len(self.taps) // 2
        wanted = torch.arange(length)[:, None] + torch.arange(-reach, reach + 1)
        near = wanted.clamp(0, length - 1)
        counted = together.gather(1, near) * (near == wanted)
        sums: Tensor = (hidden[near] * counted[..., None] * self.taps).sum(1) + self.bias
        return sums


def _attended(attention: Any, hidden: Tensor, bias: Tensor) -> Tensor:
    parts = attention.qkv(hidden).unflatten(2, (3, attention.num_heads, -1)).permute(2, 0, 3, 1, 4)
    query, key, value = parts.unbind()
    weights = (query @ key.mT * attention.scale + bias).softmax(-1)
    projected: Tensor = attention.projection((weights @ value).transpose(1, 2).flatten(2))
    return projected


class _TwoBest(torch.nn.Module):
    """A plain arg-max over 18,000 classes takes a third of the model's time. So they are scored in
    tiles that fit a core's cache, and only the best of each column of a tile is kept, which is
    one vector operation. Two classes of a column hide each other, but that is one pair in 2,000.
    """

    def __init__(self, head: Any) -> None:
        super().__init__()
        weight, bias = head.weight.data, head.bias.data
        known = _trained_classes(weight)
        spare = -len(known) % (TILE_ROWS * COLUMNS)
        self.classes = torch.nn.Buffer(functional.pad(known, (0, spare)))
        weights = functional.pad(weight[known], (0, 0, 0, spare)).split(TILE_ROWS * COLUMNS)
        biases = functional.pad(bias[known], (0, spare), value=IMPOSSIBLE).chunk(len(weights))
        self.tiles = torch.nn.ModuleList(torch.nn.Linear(*one.shape[::-1]) for one in weights)
        for tile, *values in zip(self.tiles, weights, biases, strict=True):
            tile.weight, tile.bias = (torch.nn.Parameter(value.clone()) for value in values)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        best = [one(features).unflatten(2, (-1, COLUMNS)).topk(1, 2) for one in self.tiles]
        scores, rows = (torch.cat(parts, 2) for parts in zip(*best, strict=True))
        # The two best columns, and the maxima of a few more, hold nearly all of the probability.
        maxima, columns = scores.amax(2).topk(RIVAL_COLUMNS)
        members = scores.gather(3, columns[:, :, None, :2].expand(-1, -1, len(best), -1))
        candidates = torch.cat([members.flatten(2), maxima[..., 2:]], 2)
        probabilities, places = candidates.softmax(2)[..., : 2 * len(best)].topk(2)
        tile, column = places // 2, columns.gather(2, places % 2)
        row = rows.flatten(2).gather(2, tile * COLUMNS + column)
        return self.classes[(tile * TILE_ROWS + row) * COLUMNS + column], probabilities


def _trained_classes(weight: Tensor) -> Tensor:
    """Classes that training never showed end with one and the same row, so none of them can be
    read. They are over a quarter of the published alphabet."""
    common = weight[weight.norm(dim=1).argsort()[: len(weight) // 20 + 1]].mean(0)
    alike = functional.cosine_similarity(weight, common[None]) > SAME_ROW
    return (~alike | (alike.sum() < MANY_CLASSES)).nonzero()[:, 0]
