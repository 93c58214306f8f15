"""Which way up a level page is, in a bundle with no reader: by its ink, or else by the model."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.boxes import Boxes
from appliance.intake.ink import Ink
from appliance.intake.scan import Pixels
from appliance.options import Turn
from appliance.recognize.doctags import parse_doctags
from appliance.recognize.unified import Reading, Request, UnifiedModel

TURNS: tuple[Turn, ...] = (0, 90, 180, 270)
# Letters have this many times more close neighbours along their line than across it.
CLEAR_AXIS = 1.5
# A vote is clear at this ratio and this many standard deviations from a tie. Stops are fewer than
# ascenders, and more one-sided.
CLEAR_ASCENDERS, CLEAR_STOPS = (1.5, 4.0), (4.0, 3.0)
# The model is shown a square of this many letter heights, and writes this many tokens of it.
SAMPLE_SIDE, SAMPLE_TOKENS = 24, 48
# Ratios of legibility. It starts from DOUBT, so that a few lucky characters make no lead.
LEAD_TO_TURN, CLEAR_LEAD, DOUBT = 1.3, 2.0, 2.0


@dataclass(frozen=True)
class _Signs:
    """What speaks for a page being upright as it lies."""

    neighbours: int  # letters with another just to their right
    ascenders: int  # such pairs that stand on one line, one the taller: far more than hang from one
    stops: int  # small marks at the foot of a letter, to its right


def find_turn(model: UnifiedModel, pixels: Pixels) -> tuple[Turn, bool]:
    """The clockwise quarter turn that makes the page upright, and whether that is sure."""
    ink = Ink(pixels)
    if ink.is_blank:
        return 0, False
    blots, glyph_size = ink.blots * ink.scale, ink.glyph_size * ink.scale
    signs = {turn: _signs(_turned(blots, turn), glyph_size) for turn in TURNS}
    level, on_end = signs[0].neighbours, signs[90].neighbours
    candidates = list(TURNS)
    if level > CLEAR_AXIS * on_end:
        candidates = [0, 180]
    elif on_end > CLEAR_AXIS * level:
        candidates = [0, 90, 270]  # Chinese may be set in columns
    if len(candidates) < len(TURNS):
        one, other = candidates[-2:]
        for turn, opposite in ((one, other), (other, one)):
            if _wins(signs[turn], signs[opposite]):
                return turn, True
    return _ask(model, _sample(pixels, ink), candidates)


def _wins(signs: _Signs, opposite: _Signs) -> bool:
    """One kind of sign must be clear, and the other not clearly against it."""

    def speaks_for(a: _Signs, b: _Signs) -> tuple[bool, bool]:
        return _leads(a.ascenders, b.ascenders, *CLEAR_ASCENDERS), _leads(
            a.stops, b.stops, *CLEAR_STOPS
        )

    return any(speaks_for(signs, opposite)) and not any(speaks_for(opposite, signs))


def _leads(votes: int, against: int, ratio: float, deviations: float) -> bool:
    return votes > ratio * against and (votes - against) ** 2 > deviations**2 * (votes + against)


def _turned(boxes: Boxes, turn: Turn) -> Boxes:
    for _ in range(turn // 90):
        boxes = boxes[:, [3, 0, 1, 2]] * [-1, 1, -1, 1]
    return np.asarray(boxes - np.tile(boxes[:, :2].min(axis=0), 2))


def _signs(blots: Boxes, glyph_size: float) -> _Signs:
    blots = blots[(blots[:, 2:] - blots[:, :2]).max(axis=1) < 8 * glyph_size]
    x0, y0, x1, y1 = blots.T
    height, middle = y1 - y0, (y0 + y1) / 2
    owner = _owners(blots)
    small = np.maximum(height, x1 - x0) < 0.65 * glyph_size
    letters = np.flatnonzero(height >= 0.65 * glyph_size)
    right = _first_met(owner, x1[letters], middle[letters], (0.4 * glyph_size, 0))
    paired = (right >= 0) & ~small[right]
    a, b = letters[paired], right[paired]
    taller = np.maximum(height[a], height[b])
    step = np.abs(y0[a] - y0[b]) / taller
    ascends = (np.abs(y1[a] - y1[b]) < 0.08 * taller) & (step > 0.18) & (step < 0.45)
    marks = np.flatnonzero(small)
    left = _first_met(owner, x0[marks] - 1, y0[marks], (-0.7 * glyph_size, 0))
    above = _first_met(owner, (x0 + x1)[marks] / 2, y0[marks] - 1, (0, -0.5 * glyph_size))
    at_foot = (left >= 0) & ~small[left] & (y0[marks] > middle[left]) & (above < 0)
    # In a column of Chinese turned to the right, a stop clings to the letter on its right instead.
    close = 0.35 * glyph_size
    clings_right = (_first_met(owner, x1[marks], y0[marks], (close, 0)) >= 0) & (
        x0[marks] - x1[left] > close
    )
    return _Signs(len(a), int(ascends.sum()), int((at_foot & ~clings_right).sum()))


def _owners(blots: Boxes) -> NDArray[np.int32]:
    """For each pixel, the blot in whose box it lies, or -1."""
    boxes = np.rint(blots).astype(int)
    width, height = boxes[:, 2:].max(axis=0, initial=0) + 1
    owner = np.full((height, width), -1, np.int32)
    for index, (x0, y0, x1, y1) in enumerate(boxes.tolist()):
        owner[y0:y1, x0:x1] = index
    return owner


def _first_met(
    owner: NDArray[np.int32], xs: Boxes, ys: Boxes, reach: tuple[float, float]
) -> NDArray[np.int32]:
    """The first blot on a short walk from each point, or -1."""
    walk = np.linspace(0, 1, 8)
    columns = np.rint(xs[:, None] + walk * reach[0]).astype(int)
    rows = np.rint(ys[:, None] + walk * reach[1]).astype(int)
    met = owner[rows.clip(0, owner.shape[0] - 1), columns.clip(0, owner.shape[1] - 1)]
    met[(rows < 0) | (columns < 0)] = -1
    return np.asarray(met[np.arange(len(met)), (met >= 0).argmax(axis=1)])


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


def _ask(model: UnifiedModel, sample: Pixels, candidates: list[Turn]) -> tuple[Turn, bool]:
    views = (np.ascontiguousarray(np.rot90(sample, -turn // 90)) for turn in candidates)
    readings = model.read([Request(view, "text", (1, 1), SAMPLE_TOKENS) for view in views])
    scores = dict(zip(candidates, map(_legibility, readings), strict=True))
    best, second = sorted(candidates, key=lambda turn: -scores[turn])[:2]
    if best and 0 in scores and scores[best] < LEAD_TO_TURN * scores[0]:
        return 0, False
    return best, scores[best] > CLEAR_LEAD * scores[second]


def _legibility(reading: Reading) -> float:
    """How much is read surely. What the model cannot read it repeats, so nothing counts twice."""
    pairs: dict[str, float] = {}
    for element in parse_doctags(reading.text, reading.sureness):
        characters, sureness = element.content.characters, element.content.sureness
        for place, probability in enumerate(sureness):
            pairs.setdefault(characters[max(0, place - 1) : place + 1], probability**2)
    return DOUBT + sum(pairs.values())
