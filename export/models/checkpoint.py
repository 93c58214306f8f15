"""Pieces that the image families share: strict loading, and normalisation inside the graph."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file


def read_json(path: Path) -> dict[str, Any]:
    content: dict[str, Any] = json.loads(path.read_bytes())
    return content


def read_weights(folder: Path) -> dict[str, torch.Tensor]:
    return load_file(folder / "model.safetensors")


def fill(model: torch.nn.Module, weights: dict[str, torch.Tensor]) -> torch.nn.Module:
    """Load every weight or fail; `from_pretrained` would leave the missing ones random."""
    counters = {k: v for k, v in model.state_dict().items() if k.endswith("num_batches_tracked")}
    model.load_state_dict(counters | weights)
    return model.float().eval()


class Normalise(torch.nn.Module):
    """RGB bytes, channels last, to the floats that a checkpoint was trained on."""

    def __init__(self, mean: Sequence[float], deviation: Sequence[float], rescale: float) -> None:
        super().__init__()
        spread = torch.tensor(deviation).view(1, 3, 1, 1)
        self.gain = torch.nn.Buffer(rescale / spread, persistent=False)
        offset = -torch.tensor(mean).view(1, 3, 1, 1) / spread
        self.offset = torch.nn.Buffer(offset, persistent=False)

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return pixels.float().permute(0, 3, 1, 2) * self.gain + self.offset
