"""The line tagger in PyTorch, layer for layer, and its training."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from appliance.models.line_tagger import DILATIONS, GAP, HEIGHT, PATCH, STEP, Tag, join_strips
from appliance.scoring import Weights
from export.training.scorers.descent import descend
from export.training.tags.examples import TagExample
from export.training.tags.lines import UNKNOWN

PATCH_WIDTH, WIDTH = 16, 64
LINES_IN_A_BATCH = 100  # more than fill it
BATCH_STEPS = 3072  # all batches have one shape
LEARNING_RATE = 0.02
WHITE = 128  # the level that the first layer takes for 1
# Bold and italic cover far more steps than the other tags, and matter less.
IMPORTANCE = [
    0.3 if tag in (Tag.BOLD, Tag.ITALIC) else 0.5 if tag == Tag.FOREIGN else 1 for tag in Tag
]


class TaggerNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        first = PATCH_WIDTH * ((HEIGHT - PATCH) // STEP + 1)
        along = [nn.Linear(3 * width, WIDTH) for width in (first, *[WIDTH] * (len(DILATIONS) - 1))]
        self.parts = [nn.Linear(PATCH * PATCH, PATCH_WIDTH), *along, nn.Linear(WIDTH, len(Tag))]
        self.layers = nn.ModuleList(self.parts)
        nn.init.constant_(self.parts[-1].bias, -3)

    def forward(self, band: torch.Tensor) -> torch.Tensor:
        padded = functional.pad(band, (sum(DILATIONS) * STEP + (PATCH - STEP) // 2,) * 2) / WHITE
        patches = padded.unfold(0, PATCH, STEP).unfold(1, PATCH, STEP).transpose(0, 1)
        state = self.parts[0](patches.flatten(2)).relu().flatten(1)
        for number, apart in enumerate(DILATIONS, 1):
            middle = state[apart:-apart]
            near = torch.hstack([state[: -2 * apart], middle, state[2 * apart :]])
            state = self.parts[number](near).relu()
            state = state + middle if number > 1 else state
        logits: torch.Tensor = self.parts[-1](state)
        return logits

    def pack(self) -> Weights:
        weights = {}
        for number, layer in enumerate(self.parts):
            weights[f"{number}.weight"] = layer.weight.detach().numpy().T.copy() / (
                1 if number else WHITE
            )
            weights[f"{number}.bias"] = layer.bias.detach().numpy()
        return weights


def fit_tagger(examples: Sequence[TagExample], batches: int, seed: int) -> TaggerNetwork:
    torch.manual_seed(seed)
    network, random = TaggerNetwork(), np.random.default_rng(seed)
    hidden = [layer.weight for layer in network.parts[:-1]]
    others = [network.parts[-1].weight, *(layer.bias for layer in network.parts)]
    optimisers = [
        torch.optim.Muon(hidden, LEARNING_RATE, weight_decay=0.01),
        torch.optim.AdamW(others, LEARNING_RATE / 4, weight_decay=0),
    ]
    schedules = [torch.optim.lr_scheduler.LinearLR(one, 1, 0.01, batches) for one in optimisers]
    gap, importance = np.zeros((GAP, len(Tag)), np.int8), torch.tensor(IMPORTANCE)

    def compute_loss() -> torch.Tensor:
        batch = [examples[n] for n in random.integers(len(examples), size=LINES_IN_A_BATCH)]
        band = join_strips([one.strip for one in batch])[:, : BATCH_STEPS * STEP]
        labels = np.vstack([part for one in batch for part in (one.labels, gap)])[:BATCH_STEPS]
        truth = torch.from_numpy(labels).float()
        with torch.autocast("cpu", torch.bfloat16):
            logits = network(torch.from_numpy(band).bfloat16())
        loss = functional.binary_cross_entropy_with_logits(
            logits.float(), truth, (truth != UNKNOWN) * importance
        )
        return len(Tag) * loss

    descend((compute_loss() for _ in range(batches)), batches, schedules)
    return network
