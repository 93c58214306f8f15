"""The line tagger: a small network that says, at each step along a line, what kind of ink is there.

The reader gives characters and nothing else. It drops a stroke through a word, lowers a raised
digit onto the line, and passes over a letter that it does not know. The tagger sees these.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from appliance.geometry.boxes import runs_in
from appliance.geometry.line_polygon import LinePolygon
from appliance.pixels import Pixels, to_grey
from appliance.scoring import Floats, Weights, load_weights

WEIGHTS = "line_tags"
# In pixels: a strip's height, the step along it, and the side of the patches first looked at.
HEIGHT, STEP, PATCH = 28, 4, 8
STEPS_IN_A_HEIGHT = 6
MARGIN = 0.1  # of the polygon's height, above and below, where accents are often cut off
BLURRED = 20  # pixels; in a lower line, letters run together and one accent looks like two
GAP = 4  # blank steps after each strip
DILATIONS = 1, 2, 4, 1  # of the layers along the line, which together see a few letters each way
CHUNK = 512  # steps at a time, so that the layers stay in the processor's cache


class Tag(IntEnum):
    STRUCK = 0
    BOLD = 1
    ITALIC = 2
    RAISED = 3
    LOWERED = 4
    FRACTION = 5
    FOREIGN = 6  # neither Latin nor Chinese
    ACCENT = 7
    VIETNAMESE = 8  # the letters from Ạ to ỹ, most of which have two marks
    BARRED = 9  # a currency sign that is a letter with bars, such as ₩
    UP_ARROW = 10
    DOWN_ARROW = 11


@dataclass(frozen=True)
class LineTags:
    """Places are fractions of the line's length, like the centres of a reading's characters."""

    chances: Floats  # steps by tags

    @cached_property
    def peaks(self) -> Floats:
        return np.asarray(self.chances.max(axis=0))

    def runs(self, tag: Tag, sure: float) -> list[tuple[float, float]]:
        """The stretches in which the tag is likely throughout, and somewhere as sure as asked."""
        if self.peaks[tag] < sure:
            return []
        chances = self.chances[:, tag]
        likely = chances > 0.5
        likely[1:-1] |= likely[:-2] & likely[2:]  # no character is as narrow as one step
        runs = runs_in(likely).tolist()
        return [(a / len(chances), b / len(chances)) for a, b in runs if chances[a:b].max() >= sure]

    def between(self, start: float, end: float) -> Floats:
        """The chances of at least one step."""
        steps = len(self.chances)
        first = min(max(0, round(start * steps)), steps - 1)
        return self.chances[first : max(first + 1, round(end * steps))]


def cut_strip(pixels: Pixels, polygon: LinePolygon) -> Pixels:
    """The line as the tagger sees it: light on black, whatever its colours."""
    steps = max(1, round(STEPS_IN_A_HEIGHT * polygon.length / polygon.height))
    strip = to_grey(polygon.widened(MARGIN).cut_from(pixels, steps * STEP, HEIGHT))
    strip = np.asarray(cv2.normalize(strip, strip, 0, 255, cv2.NORM_MINMAX))
    # Heavy print can fill half of a strip, but not its edges.
    return ~strip if cv2.mean(strip)[0] + cv2.mean(strip[:: HEIGHT - 1])[0] > 255 else strip


def join_strips(strips: Sequence[Pixels]) -> Pixels:
    gap = np.zeros((HEIGHT, GAP * STEP), np.uint8)
    return np.hstack([part for strip in strips for part in (strip, gap)])


def tag_strips(strips: Sequence[Pixels]) -> list[LineTags]:
    if not strips:
        return []
    weights, reach, overhang = load_weights(WEIGHTS), sum(DILATIONS), (PATCH - STEP) // 2
    band = np.pad(join_strips(strips), ((0, 0), (reach * STEP + overhang,) * 2))
    patches = sliding_window_view(band, (PATCH, PATCH))[::STEP, ::STEP].swapaxes(0, 1)
    starts = range(0, len(patches) - 2 * reach, CHUNK)
    logits = np.vstack([_score(weights, patches[n : n + CHUNK + 2 * reach]) for n in starts])
    chances = (1 + np.tanh(logits / 2)) / 2
    ends = np.cumsum([strip.shape[1] // STEP + GAP for strip in strips])
    return [LineTags(own[:-GAP]) for own in np.split(chances, ends[:-1])]


def _score(weights: Weights, patches: Pixels) -> Floats:
    """Each layer is a convolution without padding, so the outermost steps get no score."""

    def apply(layer: int, inputs: Floats, steps: int) -> Floats:
        """With rectification. NumPy is slow on short rows and on scalars, so it gets neither."""
        outputs: Floats = (inputs @ weights[f"{layer}.weight"]).reshape(steps, -1)
        bias = weights[f"{layer}.bias"]
        outputs += np.tile(bias, outputs.shape[1] // len(bias))
        cv2.threshold(outputs, 0, 0, cv2.THRESH_TOZERO, outputs)
        return outputs

    rows = np.ascontiguousarray(patches.view(np.uint64))  # a patch's row is copied as one number
    levels = rows.view(np.uint8).astype(np.float32).reshape(-1, PATCH * PATCH)
    state = apply(0, levels, len(patches))
    for layer, apart in enumerate(DILATIONS, 1):
        middle = state[apart:-apart]
        state = apply(
            layer, np.hstack([state[: -2 * apart], middle, state[2 * apart :]]), len(middle)
        )
        if layer > 1:
            state += middle
    last = len(DILATIONS) + 1
    logits: Floats = state @ weights[f"{last}.weight"] + weights[f"{last}.bias"]
    return logits
