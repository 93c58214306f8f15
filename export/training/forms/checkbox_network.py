"""The checkbox network in PyTorch, layer for layer, with its examples and its training."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from appliance.geometry.boxes import Boxes
from appliance.imaging.ink import Ink
from appliance.intake.files import load_page
from appliance.marks import checkbox_shapes as shapes
from appliance.marks.checkbox_shapes import State
from appliance.pixels import to_grey
from appliance.scoring import Floats, Weights
from export.training.forms.checkbox_strips import Strip
from export.training.scorers.descent import descend

_WIDTHS, _HIDDEN = (len(shapes.VIEWS), 16, 32, 48), 64
_BATCH, _LEARNING_RATE = 256, 0.006
# IoU with a true box: above the first it is that box, and between the two it teaches nothing.
_SAME, _OTHER = 0.55, 0.3
_LETTERS_KEPT = 0.25  # most candidates are plain letters
_MOST_FROM_A_PAGE = 250
_LINE_TO_GLYPH = 2.0
_MIRRORED, _SIDEWAYS = 0.35, 0.12


class Examples(NamedTuple):
    crops: NDArray[np.uint8]
    sizes: Floats
    states: NDArray[np.int64]


def cut_plain_examples(path: Path, seed: int) -> Examples:
    """What the search proposes on the first page of a file that has no checkboxes."""
    grey = to_grey(load_page(path, 0, None).pixels)
    height = max(shapes.CROP / 2, _LINE_TO_GLYPH * Ink(grey).glyph_size)
    boxes = np.random.default_rng(seed).permutation(shapes.propose_boxes(grey, height))
    boxes = boxes[:_MOST_FROM_A_PAGE]
    states = np.full(len(boxes), State.NO_BOX)
    return Examples(shapes.cut_crops(grey, boxes), shapes.measure_sizes(boxes, height), states)


def generate_examples(strips: int, seed: int) -> Iterator[Examples]:
    """What the box's own search proposes on each strip."""
    for number in range(strips):
        strip = Strip(seed * strips + number)
        grey, truth, height = strip.scan()
        boxes = shapes.propose_boxes(grey, height)
        overlaps = np.column_stack([np.full(len(boxes), _OTHER), _compute_iou(boxes, truth)])
        states = np.array([State.NO_BOX, *strip.states])[overlaps.argmax(axis=1)]
        drawn = strip.noise.random(len(boxes)) < _LETTERS_KEPT
        kept = np.where(states == State.NO_BOX, drawn, overlaps.max(axis=1) > _SAME)
        boxes = boxes[kept]
        sizes = shapes.measure_sizes(boxes, height)
        yield Examples(shapes.cut_crops(grey, boxes), sizes, states[kept])


def _compute_iou(some: Boxes, others: Boxes) -> NDArray[np.float64]:
    a, b = some[:, None], others[None]
    sides = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    shared = sides.clip(0).prod(axis=2)
    areas = sum((box[..., 2:] - box[..., :2]).prod(axis=2) for box in (a, b))
    return np.asarray(shared / (areas - shared))


class _Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        layers = zip(_WIDTHS, _WIDTHS[1:], shapes.KERNELS, strict=False)
        self.convolutions = [nn.Conv2d(*layer, shapes.STRIDE) for layer in layers]
        self.registered = nn.ModuleList(self.convolutions)
        self.hidden = nn.Linear(4 * _WIDTHS[-1] + 3, _HIDDEN)
        self.output = nn.Linear(_HIDDEN, len(State))
        for weight in (*(layer.weight for layer in self.convolutions), self.hidden.weight):
            nn.init.kaiming_normal_(weight)

    def forward(self, crops: Tensor, sizes: Tensor) -> Tensor:
        state = crops.permute(0, 3, 1, 2)
        for convolution in self.convolutions:
            state = convolution(state).relu()
        state = torch.hstack([state.permute(0, 2, 3, 1).flatten(1), sizes])
        logits: Tensor = self.output(self.hidden(state).relu())
        return logits

    def pack(self) -> Weights:
        weights = {}
        for name, value in self.named_parameters():
            flat = value.permute(0, 2, 3, 1).flatten(1) if value.ndim == 4 else value
            weights[name.removeprefix("registered.")] = flat.detach().numpy().T.copy()
        return weights


def fit_checkboxes(parts: Iterable[Examples], epochs: int, seed: int) -> Weights:
    examples = Examples(*map(np.concatenate, zip(*parts, strict=True)))
    torch.manual_seed(seed)
    network, random = _Network(), np.random.default_rng(seed)
    batches = max(1, len(examples.states) // _BATCH)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, epochs * batches + 1)
    orders = (random.permutation(len(examples.states)) for _ in range(epochs))
    losses = (
        _compute_loss(network, examples, batch, random)
        for order in orders
        for batch in np.array_split(order, batches)
    )
    descend(losses, epochs * batches, [schedule])
    return network.pack()


def _compute_loss(
    network: _Network, examples: Examples, batch: NDArray[np.int64], random: np.random.Generator
) -> Tensor:
    """The loss of a batch, augmented: some crops are mirrored, and some text is on its side."""
    crops, sizes, states = examples.crops[batch], examples.sizes[batch], examples.states[batch]
    some = random.random(len(states)) < _MIRRORED
    crops[some] = crops[some, :, ::-1]
    some = (random.random(len(states)) < _SIDEWAYS) & (states == State.NO_BOX)
    crops[some], sizes[some, :2] = crops[some].swapaxes(1, 2), sizes[some, 1::-1]
    with torch.autocast("cpu", torch.bfloat16):
        logits = network(*map(torch.from_numpy, (shapes.normalise(crops), sizes))).float()
    return nn.functional.cross_entropy(logits, torch.from_numpy(states))
