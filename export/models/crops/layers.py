"""Small parts of the networks that read crops. A map is (rows, height, width, channels)."""

import math

import torch
from torch import Tensor, nn

MLP_RATIO = 4


class MapConvolution(nn.Conv2d):
    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


class FeedForward(nn.Module):
    """Normalised first, and added to its input."""

    def __init__(self, width: int, inner: int, activation: nn.Module) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.fc1 = nn.Linear(width, inner)
        self.activation = activation
        self.fc2 = nn.Linear(inner, width)

    def forward(self, hidden: Tensor) -> Tensor:
        change: Tensor = self.fc2(self.activation(self.fc1(self.norm(hidden))))
        return hidden + change


def sinusoids(places: Tensor, width: int) -> Tensor:
    """All the sines and then all the cosines, as in fairseq."""
    half = width // 2
    angles = places[:, None] * torch.exp(torch.arange(half) * -(math.log(10_000) / (half - 1)))
    return torch.cat([angles.sin(), angles.cos()], dim=1)
