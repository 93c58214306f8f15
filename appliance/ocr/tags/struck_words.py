"""Read struck words without their stroke, which makes c look like e and fills the spaces."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.geometry.line_polygon import LinePolygon
from appliance.imaging.morphology import closed, dilated, opened
from appliance.models.canvas import STEP
from appliance.models.ctc import Reading
from appliance.models.reader import Reader
from appliance.pixels import Pixels, to_grey

STROKE_LENGTH = 0.7  # line heights; longer than any bar of a letter
MARGIN = 0.15  # line heights, at each end
SURE_STRUCK, LEGIBLE = 0.99, 0.5  # of the least sure character
PAPER = 110  # the most ink, in grey levels, inside the eye of an e


def reread_struck(
    reader: Reader, pixels: Pixels, polygon: LinePolygon, run: tuple[float, float], struck: Reading
) -> Reading:
    """The best reading of the words between those fractions of the line."""
    margin, height = MARGIN * polygon.height / polygon.length, reader.height
    start, end = run[0] - margin, run[1] + margin
    part = polygon.part(start, end)
    width = STEP * max(1, round(height * part.length / part.height / STEP))
    crop = to_grey(part.cut_from(pixels, width, height))
    ink = ~np.asarray(cv2.normalize(crop, crop, 0, 255, cv2.NORM_MINMAX), np.uint8)
    bare, barred = reader.read_images(
        ~np.pad(x, ((0, 0), (STEP, STEP))) for x in _erase_stroke(ink)
    )
    if bare.text == barred.text and _least(bare) > LEGIBLE and _least(struck) < SURE_STRUCK:
        best = bare
    else:
        best = max(struck, bare, barred, key=_least)
    if best is struck or len(best.text) < 0.8 * len(struck.text):
        return struck
    along = (best.centres * (width + 2 * STEP) - STEP) / width
    return replace(best, centres=start + along * (end - start))


def _least(reading: Reading) -> float:
    return float(reading.probabilities.min()) if reading.text else 0.0


def _erase_stroke(ink: Pixels) -> tuple[Pixels, Pixels]:
    """Without any of it, and with it left where it may hide the bar of an e."""
    level = opened(ink, round(STROKE_LENGTH * len(ink)), 1)
    stroke = dilated((level > level.max() / 2).view(np.uint8), 1, 3) > 0
    # A stem goes on through the stroke, since it has ink above and below it.
    bridged = closed(np.where(stroke, 0, ink), 1, 2 + int(np.median(stroke.sum(axis=0))))
    bare = np.where(stroke, bridged, ink)
    return bare, np.where(_find_eyes(ink, stroke), ink, bare)


def _find_eyes(ink: Pixels, stroke: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The columns in which a letter is closed above the stroke, and open below it."""
    paper = np.pad(ink < PAPER, 1, constant_values=True).view(np.uint8)
    cv2.floodFill(paper, None, (0, 0), (0,))
    holes = paper[1:-1, 1:-1] > 0
    below = stroke.cumsum(axis=0) > stroke.sum(axis=0) / 2
    eyes = (holes & ~below).any(axis=0) & ~(holes & below).any(axis=0)
    return np.asarray(dilated(eyes[None].view(np.uint8), 5, 1)[0] > 0)
