"""UniMERNet's encoder: as published, and in its paper's form, with Raster-Scan Attention."""

import torch
from torch import Tensor, nn

from export.models.checkpoint import Normalise
from export.models.crops.architecture import Architecture
from export.models.crops.layers import MLP_RATIO, FeedForward, MapConvolution, sinusoids
from export.models.crops.map_attention import MapAttention, RasterScanAttention, WindowAttention

MEAN, DEVIATION = 0.7931, 0.1738


class UniMerNetEncoder(nn.Module):
    """Grey bytes of (rows, height, width, 1) to features of (rows, places, channels)."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        scans = architecture.model_type == "unimernet-raster-scan"
        widths = architecture.widths
        self.normalise = Normalise([MEAN] * 3, [DEVIATION] * 3, 1 / 255)
        self.stem = nn.Sequential(
            nn.Conv2d(3, widths[0] // 2, 3, stride=2, padding=1),
            nn.BatchNorm2d(widths[0] // 2),
            nn.GELU(),
            nn.Conv2d(widths[0] // 2, widths[0], 3, stride=2, padding=1),
        )
        self.stem_norm = nn.LayerNorm(widths[0])
        self.stages = nn.ModuleList(
            nn.Sequential(
                *(
                    _SwinBlock(width, RasterScanAttention(width, heads))
                    if scans and number % 2
                    else _SwinBlock(width, WindowAttention(width, heads, architecture.window))
                    for number in range(depth)
                )
            )
            for width, depth, heads in zip(
                widths, architecture.depths, architecture.heads, strict=True
            )
        )
        halving = _OverlappingPatches if scans else _MergedPatches
        ending = _Placed(architecture) if scans else nn.Identity()
        self.after = nn.ModuleList([*map(halving, widths[:-1]), ending])

    def forward(self, pixels: Tensor) -> Tensor:
        hidden: Tensor = self.stem_norm(self.stem(self.normalise(pixels)).permute(0, 2, 3, 1))
        for stage, after in zip(self.stages, self.after, strict=True):
            hidden = after(stage(hidden))
        return hidden.flatten(1, 2)


class _SwinBlock(nn.Module):
    def __init__(self, width: int, attention: MapAttention) -> None:
        super().__init__()
        self.enhance = nn.ModuleList(
            MapConvolution(width, width, 3, padding=1, groups=width) for _ in range(2)
        )
        self.norm = nn.LayerNorm(width)
        self.attention = attention
        self.mlp = FeedForward(width, MLP_RATIO * width, nn.GELU())

    def forward(self, hidden: Tensor) -> Tensor:
        hidden = hidden + nn.functional.gelu(self.enhance[0](hidden))
        hidden = hidden + self.attention(self.norm(hidden))
        output: Tensor = self.mlp(hidden + nn.functional.gelu(self.enhance[1](hidden)))
        return output


class _MergedPatches(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(4 * width)
        self.reduction = nn.Linear(4 * width, 2 * width, bias=False)

    def forward(self, hidden: Tensor) -> Tensor:
        rows, height, width, channels = hidden.shape
        # Each square of four is read down its columns.
        squares = hidden.reshape(-1, 2, width, channels).transpose(1, 2)
        merged: Tensor = self.reduction(
            self.norm(squares.reshape(rows, height // 2, width // 2, 4 * channels))
        )
        return merged


class _OverlappingPatches(nn.Sequential):
    def __init__(self, width: int) -> None:
        super().__init__(
            MapConvolution(width, 2 * width, 3, stride=2, padding=1), nn.LayerNorm(2 * width)
        )


class _Placed(nn.Module):
    """Tells the decoder each feature's row and column, which it would be slow to work out."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        width = architecture.widths[-1]
        self.norm = nn.LayerNorm(width)
        down, across = (
            sinusoids(torch.arange(side // architecture.stride), width // 2)
            for side in architecture.size
        )
        places = torch.cat(torch.broadcast_tensors(down[:, None], across[None]), dim=2)
        self.places = nn.Buffer(places, persistent=False)

    def forward(self, hidden: Tensor) -> Tensor:
        placed: Tensor = self.norm(hidden) + self.places
        return placed
