"""A page's ink by its shade: the print, and what is paler, such as a watermark or a grey stamp."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from appliance.geometry.line_polygon import LinePolygon
from appliance.imaging.ink import Ink, grey_percentile
from appliance.imaging.morphology import dilated
from appliance.pixels import Pixels

LIGHTER = 0.66  # pale ink stays under this share of the darkest
FAINTEST_PALE = 20  # grey levels
SPARSE = 3  # most pages are cleared by every third pixel


class Shades(NamedTuple):
    """Masks are 0 or 255."""

    strength: Pixels
    darkest: float
    strong: Pixels
    pale: Pixels  # but for the soft edges of strong ink
    lines: Pixels  # the bands of the print
    loose: Pixels  # pale, and outside those bands, whose own thin strokes are pale too


def split_shades(ink: Ink, printed: Sequence[LinePolygon], every: int) -> Shades:
    """Of every so many pixels of the ink."""
    strength = np.ascontiguousarray(ink.strength[::every, ::every])
    darkest = grey_percentile(ink.strength[::7, ::7], 99.8)
    strong = (strength > round(LIGHTER * darkest)) * np.uint8(255)
    # Heavy type darkens what is taken for the paper, so that the white beside it has a strength.
    dark = ink.grey[::every, ::every] < ink.paper[::every, ::every]
    pale = ~dilated(strong, 3 if every > 1 else 5) * (dark & (strength > FAINTEST_PALE))
    lines = fill_polygons(pale, printed, ink.scale / every)
    return Shades(strength, darkest, strong, pale, lines, pale & ~lines)


def fill_polygons(like: Pixels, polygons: Sequence[LinePolygon], scale: float) -> Pixels:
    mask = np.zeros_like(like)
    for polygon in polygons:
        cv2.fillPoly(mask, [(polygon.outline * scale).round().astype(np.int32)], (255,))
    return mask
