"""Where the ink of an aligned page differs from that of the blank form."""

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.document import BBox
from appliance.geometry.boxes import grown, height_of, width_of
from appliance.imaging.ink import Ink
from appliance.imaging.morphology import box_of, closed, dilated, outlines
from appliance.pixels import Pixels

# Pixels. Smoothing by this much hides the difference between two scanners, but not a stroke.
SMOOTHING = 1.3
# Of the line's darkest ink: what is left of a line, once the blank's is taken away, if unchanged.
MOST_RESIDUE = 0.3
# Pixels by which old ink may spread or shift without counting as new.
SPREAD = 2
# In line heights: gaps across and down that do not part an entry, and the least size of one.
WORD_GAP, STROKE_GAP, LEAST_SIDE = 1.2, 0.3, 0.3
SPECK = 4  # pixels of area


def is_unchanged(page: Ink, form: Ink, box: BBox) -> bool:
    place = form.within(grown(box, SPREAD))
    ours, theirs = (
        np.asarray(cv2.GaussianBlur(ink.strength[place].astype("f4"), (0, 0), SMOOTHING), "f4")
        for ink in (page, form)
    )
    ours -= _noise_level(ours) - _noise_level(theirs)
    gain = float((ours * theirs).sum() / max(1.0, (theirs * theirs).sum()))
    return bool(np.abs(ours - gain * theirs).max() < MOST_RESIDUE * gain * theirs.max())


def _noise_level(strength: NDArray[np.floating]) -> float:
    samples = np.sort(strength[::2, ::3], axis=None)
    return float(samples[len(samples) // 10])


def find_new_ink(page: Ink, form: Ink) -> Pixels:
    """The mask of what the blank form does not have."""
    return _remove_specks(np.asarray(cv2.subtract(page.mask, dilated(form.mask, 2 * SPREAD + 1))))


def group_writing(new: Pixels, height: float) -> list[BBox]:
    runs = closed(new, round(WORD_GAP * height), round(STROKE_GAP * height))
    boxes = map(box_of, outlines(runs))
    return [box for box in boxes if max(width_of(box), height_of(box)) > LEAST_SIDE * height]


def _remove_specks(mask: Pixels) -> Pixels:
    neighbours = cv2.boxFilter(mask // 255, -1, (5, 5), normalize=False)
    return np.asarray(mask * (neighbours >= SPECK), np.uint8)
