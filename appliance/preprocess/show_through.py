"""The back of a thin sheet, showing through among the print of its front."""

import cv2
import numpy as np

from appliance.geometry.line_polygon import LinePolygon
from appliance.imaging.ink import Ink
from appliance.models.reader import Reader
from appliance.pixels import Pixels
from appliance.preprocess.orientation import find_orientation, main_direction

# Show-through has under this share of the contrast of the page's own print.
FAINT = 0.3
LEAST_LINES = 2


def remove_show_through(
    reader: Reader, pixels: Pixels, ink: Ink, polygons: list[LinePolygon]
) -> Pixels | None:
    """The bleached page, if its faint lines are mirror writing. Faded print is left alone."""
    cores = (ink.strength[ink.within(polygon.box)] for polygon in polygons)
    peaks = np.array([core.max(initial=0) for core in cores])
    faint = np.flatnonzero(peaks < FAINT * ink.contrast)
    ghosts = [polygons[number] for number in faint]
    direction = main_direction(ghosts) if len(ghosts) >= LEAST_LINES else None
    if direction is None or not find_orientation(reader, pixels, ghosts, direction).mirrored:
        return None
    white = float(np.median(ink.paper[::8, ::8])) - 1.1 * float(np.percentile(peaks[faint], 90))
    return np.asarray(cv2.convertScaleAbs(pixels, alpha=255 / white)) if white > 64 else None
