"""Train the network that doubles a standard fax's rows, on generated pages."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated

import cv2
import numpy as np
import typer
from numpy.typing import NDArray

from appliance.intake.raster.fax_rows import WINDOW, windows_of
from appliance.pixels import Pixels, to_grey
from export import progress
from export.synthetic.catalogue import generate
from export.synthetic.sample import Kind
from export.training.scorers.fitting import save_weights
from export.training.scorers.flags import Epochs, Out, Seed

_KINDS: list[Kind] = ["paper", "contract", "invoice", "paper", "form", "table_page", "receipt"]
_WIDTHS = 128, 64  # of the hidden layers
_WINDOWS_FROM_A_PAGE = 25_000
_BATCH, _LEARNING_RATE = 1024, 6e-3


def train_fax(
    out: Out,
    pages: Annotated[int, typer.Option(min=1, help="How many pages to generate.")] = 140,
    epochs: Epochs = 4,
    seed: Seed = 0,
) -> None:
    """Train the network that restores the thin strokes of a standard fax."""
    import torch

    from export.training.scorers.descent import descend

    torch.manual_seed(seed)
    seen, wanted = (
        torch.from_numpy(np.concatenate(part)) for part in zip(*_examples(pages, seed), strict=True)
    )
    sizes = WINDOW[0] * WINDOW[1], *_WIDTHS, 2
    layers = [torch.nn.Linear(*pair) for pair in pairwise(sizes)]
    network = torch.nn.Sequential(*(x for layer in layers for x in (torch.nn.ReLU(), layer)))
    optimiser = torch.optim.AdamW(network.parameters())
    batches = [x for _ in range(epochs) for x in torch.randperm(len(seen)).split(_BATCH)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _LEARNING_RATE, len(batches), pct_start=0.1
    )
    cross_entropy = torch.nn.functional.binary_cross_entropy_with_logits
    losses = (cross_entropy(network(seen[batch].float()), wanted[batch] / 255) for batch in batches)
    descend(losses, len(batches), [schedule])
    weights = {
        f"{name}{number}": np.ascontiguousarray(value.detach().numpy().T)
        for number, layer in enumerate(layers)
        for name, value in layer.named_parameters()
    }
    progress.say(f"Wrote {save_weights(out, 'fax', weights)}")


def _examples(pages: int, seed: int) -> Iterator[tuple[NDArray[np.bool_], Pixels]]:
    """Windows of faxed pages, and the ink of the two fine pixels in the middle of each."""
    random = np.random.default_rng(seed)
    for number in range(pages):
        kind, dpi = _KINDS[number % len(_KINDS)], int(random.integers(150, 240))  # for all sizes
        sample = generate(kind, seed * pages + number, "en" if number % 5 else "zh", dpi=dpi)
        page = to_grey(sample.pixels)
        height, width = page.shape[0] // 2 * 2, page.shape[1]
        askew = cv2.getRotationMatrix2D((width / 2, height / 2), random.normal(0, 0.5), 1)
        fine: Pixels = np.asarray(
            cv2.warpAffine(page, askew, (width, height), flags=cv2.INTER_CUBIC, borderValue=(255,))
        )
        windows, rows, columns = windows_of(_fax(fine, random))
        chosen = random.permutation(len(rows))[:_WINDOWS_FROM_A_PAGE]
        y, x = rows[chosen], columns[chosen]
        halves = np.column_stack([fine[2 * y, x], fine[2 * y + 1, x]])
        yield windows[y, x].reshape(len(y), WINDOW[0] * WINDOW[1]), 255 - halves


def _fax(fine: Pixels, random: np.random.Generator) -> Pixels:
    """Machines take the mean of two rows, or one of them, or the darker."""
    soft = cv2.GaussianBlur(fine.astype(np.float32), (0, 0), random.uniform(0.2, 0.7))
    upper, lower = soft[::2], soft[1::2]
    ways = [(upper + lower) / 2] * 3 + [upper, np.minimum(upper, lower)]
    coarse = ways[random.integers(len(ways))] + random.normal(0, random.uniform(0, 6), upper.shape)
    return np.where(coarse > random.uniform(115, 175), 255, 0).astype(np.uint8)
