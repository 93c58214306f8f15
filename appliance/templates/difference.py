"""Where the ink of an aligned page differs from that of the blank form."""

import cv2
import numpy as np

from appliance.boxes import grown, rounded
from appliance.document import Box
from appliance.intake.ink import Ink
from appliance.intake.scan import Pixels

# Pixels. Smoothing by this much hides the difference between two scanners, but not a stroke.
SMOOTHING = 1.3
# Of the line's darkest ink: what is left of a line, once the blank's is taken away, if unchanged.
MOST_RESIDUE = 0.3
# Pixels by which old ink may spread or shift without counting as new.
SPREAD = 2
# In line heights: gaps across and down that do not part an entry, and the least size of one.
WORD_GAP, STROKE_GAP, LEAST_SIDE = 1.2, 0.3, 0.3
SPECK = 4  # pixels of area


def is_unchanged(page: Ink, form: Ink, box: Box) -> bool:
    place = form.within(grown(box, SPREAD))
    ours, theirs = (
        cv2.GaussianBlur(ink.strength[place].astype(np.float32), (0, 0), SMOOTHING)
        for ink in (page, form)
    )
    ours -= np.percentile(ours, 10) - np.percentile(theirs, 10)  # the level of its noise
    gain = float((ours * theirs).sum() / max(1.0, (theirs * theirs).sum()))
    return bool(np.abs(ours - gain * theirs).max() < MOST_RESIDUE * gain * theirs.max())


def new_writing(page: Ink, form: Ink, height: float) -> list[Box]:
    """The runs of ink that the blank form does not have."""
    old = cv2.dilate(form.mask, np.ones((2 * SPREAD + 1,) * 2, np.uint8))
    new = _without_specks(np.asarray(cv2.subtract(page.mask, old)))
    bridge = np.ones((round(STROKE_GAP * height) | 1, round(WORD_GAP * height) | 1), np.uint8)
    runs = cv2.morphologyEx(new, cv2.MORPH_CLOSE, bridge)
    outlines, _ = cv2.findContours(runs, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return [
        rounded((x, y, x + across, y + down))
        for x, y, across, down in map(cv2.boundingRect, outlines)
        if max(across, down) > LEAST_SIDE * height
    ]


def _without_specks(mask: Pixels) -> Pixels:
    neighbours = cv2.boxFilter(mask // 255, -1, (5, 5), normalize=False)
    return np.asarray(mask * (neighbours >= SPECK), np.uint8)
