"""Which way up a level page is, in a bundle with no reader: by its ink, and then by the model."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.geometry.boxes import Boxes
from appliance.imaging.ink import Ink
from appliance.models.unified.model import UnifiedModel, UnifiedRequest
from appliance.options import Turn
from appliance.pixels import Pixels

TURNS: tuple[Turn, ...] = (0, 90, 180, 270)
OPPOSITE: dict[Turn, Turn] = {0: 180, 90: 270, 180: 0, 270: 90}
# Letters have this many times more close neighbours along their line than across it. The parts of
# Chinese characters lie both ways, so only an alphabet reaches the second figure.
CLEAR_AXIS, ALPHABET_AXIS = 1.5, 5
FEWEST_NEIGHBOURS = 10  # fewer show no axis
# Leads, in standard deviations from a tie: to turn the page at all, to spare the model, to be sure.
SLIGHT_LEAD, FAIR_LEAD, CLEAR_LEAD = 1.0, 2.0, 3.5
# The model is shown a square of this many letter heights, and writes this many tokens of it.
SAMPLE_SIDE, SAMPLE_TOKENS = 24, 48
SURE_TOKEN = 0.6
# In glyph sizes, as are all lengths here. Smaller components are punctuation, larger drawings.
SMALLEST_LETTER, LARGEST_LETTER = 0.65, 8
LETTER_GAP = 0.4  # within a word
MARGIN_GAP = 3  # before the start of a line
MOST_STARTS = 1500  # each is compared with every other


@dataclass(frozen=True)
class Signs:
    """Counts, of which all but the first are higher for upright text than for its opposite."""

    neighbours: int  # letters with another just to their right
    ascenders: int  # such pairs that stand on one line, one the taller: fewer hang from one
    stops: int  # small marks at the foot of a letter, to its right
    flush_starts: int  # lines that start where one just above or below does


def find_turn(model: UnifiedModel, pixels: Pixels) -> tuple[Turn, bool]:
    """The clockwise quarter turn that makes the page upright, and whether that is sure."""
    ink = Ink(pixels)
    if ink.is_blank:
        return 0, False
    components, glyph_size = ink.components * ink.scale, ink.glyph_size * ink.scale
    signs = {turn: count_signs(components, glyph_size, turn) for turn in TURNS}
    along, across = sorted(TURNS[:2], key=lambda turn: -signs[turn].neighbours)
    axis = signs[along].neighbours / max(FEWEST_NEIGHBOURS, signs[across].neighbours)
    candidates = [along, OPPOSITE[along]] if axis > CLEAR_AXIS else list(TURNS)
    leads = {turn: _ink_lead(signs[turn], signs[OPPOSITE[turn]]) for turn in candidates}
    best = max(candidates, key=leads.__getitem__)
    is_alphabet = signs[along].neighbours > ALPHABET_AXIS * signs[across].neighbours
    if not is_alphabet and _are_columns(signs[best], signs[OPPOSITE[best]]):
        # Columns on their side look like an upright page, so what looks upright is left alone.
        return TURNS[max(0, TURNS.index(best) - 1)], False
    if leads[best] < FAIR_LEAD or axis <= CLEAR_AXIS:
        read = _tokens_read(model, _sample(pixels, ink), candidates)
        for turn in candidates:
            leads[turn] += _lead(read[turn], max(read[t] for t in candidates if t != turn))
        best = max(candidates, key=leads.__getitem__)
    if leads[best] < SLIGHT_LEAD and 0 in candidates:
        return 0, False
    return best, leads[best] > CLEAR_LEAD and axis > CLEAR_AXIS


def _lead(votes: int, against: int) -> float:
    return (votes - against) / math.sqrt(votes + against + 1)


def _ink_lead(signs: Signs, opposite: Signs) -> float:
    """Figures are set flush right, so margins may tip the scales and no more."""
    margins = _lead(signs.flush_starts, opposite.flush_starts)
    return (
        _lead(signs.ascenders, opposite.ascenders)
        + _lead(signs.stops, opposite.stops)
        + min(max(margins, -FAIR_LEAD), FAIR_LEAD)
    )


def _are_columns(signs: Signs, opposite: Signs) -> bool:
    """Chinese set in columns, once turned to the right, seems to have ascenders but no stops."""
    seems_to_ascend = _lead(signs.ascenders, 2 * opposite.ascenders) > FAIR_LEAD
    return seems_to_ascend and _lead(signs.stops, opposite.stops) < FAIR_LEAD


def _sample(pixels: Pixels, ink: Ink) -> Pixels:
    """The square of the page that holds the most letters."""
    cell = SAMPLE_SIDE * ink.glyph_size / 5
    columns, rows = ((ink.glyphs[:, :2] + ink.glyphs[:, 2:]) / 2 / cell).astype(int).T
    counts = np.zeros((rows.max() + 1, columns.max() + 1), np.float32)
    np.add.at(counts, (rows, columns), 1)
    around = cv2.boxFilter(counts, -1, (5, 5), borderType=cv2.BORDER_CONSTANT)
    side = round(5 * cell)
    top, left = (
        int(np.clip((centre - 2) * cell, 0, max(0, length - side)))
        for centre, length in zip(
            divmod(around.argmax(), around.shape[1]), pixels.shape, strict=False
        )
    )
    return pixels[top : top + side, left : left + side]


def _tokens_read(model: UnifiedModel, sample: Pixels, turns: list[Turn]) -> dict[Turn, int]:
    """For each turn, the sure tokens that came from the image.

    What the model cannot read it makes up, just as surely, but it does so for white paper too.
    """
    views = (np.ascontiguousarray(np.rot90(sample, -turn // 90)) for turn in turns)
    readings = model.read([UnifiedRequest(view, "text", (1, 1), SAMPLE_TOKENS) for view in views])
    paper = UnifiedRequest(np.full((1, 1), 255, np.uint8), "text", (1, 1))
    counts = {}
    for turn, reading in zip(turns, readings, strict=True):
        guesses = model.teacher_force(paper, reading.tokens)
        tokens = zip(reading.tokens, reading.probabilities, guesses, strict=True)
        counts[turn] = len(
            {token for token, p, guess in tokens if SURE_TOKEN < p < 1 and token != guess}
        )
    return counts


def count_signs(components: Boxes, glyph_size: float, turn: Turn) -> Signs:
    """The signs once the components are turned clockwise."""
    components = components[
        (components[:, 2:] - components[:, :2]).max(axis=1) < LARGEST_LETTER * glyph_size
    ]
    for _ in range(turn // 90):
        components = components[:, [3, 0, 1, 2]] * [-1, 1, -1, 1]
    page = _Components(
        components - np.tile(components[:, :2].min(axis=0, initial=0), 2), glyph_size
    )
    return Signs(*page.pairs(), page.stops(), page.flush_starts())


class _Components:
    def __init__(self, boxes: Boxes, glyph_size: float) -> None:
        self.glyph_size = glyph_size
        self.x0, self.y0, self.x1, self.y1 = boxes.T
        self.height, self.middle = self.y1 - self.y0, (self.y0 + self.y1) / 2
        self.small = np.maximum(self.height, self.x1 - self.x0) < SMALLEST_LETTER * glyph_size
        self.letters = np.flatnonzero(self.height >= SMALLEST_LETTER * glyph_size)
        whole = np.rint(boxes).astype(int)
        width, height = whole[:, 2:].max(axis=0, initial=0) + 1
        self.owner = np.full((height, width), -1, np.int32)
        for index, (x0, y0, x1, y1) in enumerate(whole.tolist()):
            self.owner[y0:y1, x0:x1] = index

    def pairs(self) -> tuple[int, int]:
        right = self._met(self.x1[self.letters], self.middle[self.letters], LETTER_GAP, 0)
        paired = (right >= 0) & ~self.small[right]
        a, b = self.letters[paired], right[paired]
        taller = np.maximum(self.height[a], self.height[b])
        level = np.abs(self.y1[a] - self.y1[b]) < 0.08 * taller
        step = np.abs(self.y0[a] - self.y0[b]) / taller  # an ascender is about a third of a `b`
        return len(a), int((level & (step > 0.18) & (step < 0.45)).sum())

    def stops(self) -> int:
        x0, y0, x1 = self.x0[self.small], self.y0[self.small], self.x1[self.small]
        left = self._met(x0 - 1, y0, -2 * LETTER_GAP, 0)
        at_foot = (left >= 0) & ~self.small[left] & (y0 > self.middle[left])
        # The dot of an upturned `i` has its stem above it.
        return int((at_foot & (self._met((x0 + x1) / 2, y0 - 1, 0, -0.5) < 0)).sum())

    def flush_starts(self) -> int:
        x0, x1, middle = self.x0[self.letters], self.x1[self.letters], self.middle[self.letters]
        starts = self._met(x1 + 1, middle, 1, 0) >= 0
        for offset in (-0.4, 0, 0.4):
            starts &= self._met(x0 - 2, middle + offset * self.glyph_size, -MARGIN_GAP, 0) < 0
        xs, ys = (side[starts][:MOST_STARTS] / self.glyph_size for side in (x0, middle))
        apart = np.abs(ys[:, None] - ys)
        return int(((np.abs(xs[:, None] - xs) < 0.3) & (apart > 1) & (apart < 8)).any(axis=1).sum())

    def _met(self, xs: Boxes, ys: Boxes, right: float, down: float) -> NDArray[np.int32]:
        """The first component whose box lies on a short walk from each point, or -1."""
        walk = np.linspace(0, self.glyph_size, 12)
        columns = np.rint(xs[:, None] + walk * right).astype(int)
        rows = np.rint(ys[:, None] + walk * down).astype(int)
        height, width = self.owner.shape
        met = self.owner[rows.clip(0, height - 1), columns.clip(0, width - 1)]
        met[(rows < 0) | (columns < 0)] = -1
        return np.asarray(met[np.arange(len(met)), (met >= 0).argmax(axis=1)])
