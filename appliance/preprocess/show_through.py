"""Take show-through off the page: the back of the sheet, faint and mirrored."""

import cv2
import numpy as np

from appliance.imaging.morphology import dilated
from appliance.imaging.shades import LIGHTER
from appliance.models.reader import Reader
from appliance.pixels import Pixels, resized, to_grey
from appliance.preprocess.orientation import find_orientation, main_direction
from appliance.preprocess.page_image import PageImage

# Show-through has under this share of the contrast of the page's own print.
FAINT = 0.3
DARKEST_SHOW_THROUGH = 80  # grey levels, where the print has faded too
LEAST_FAINT_LINES = 2
DARKEST_PAPER = 64  # grey level, of what may be brightened to white
HEADROOM = 1.12  # over the lighter ink's level, which varies


def remove_show_through(reader: Reader, image: PageImage) -> Pixels | None:
    """The bleached page, if its faint lines are mirror writing. Faded print is left alone."""
    ink, polygons = image.ink, image.polygons
    peaks = np.array([ink.strength[ink.within(x.box)].max(initial=0) for x in polygons])
    limit = max(FAINT * ink.contrast, min(LIGHTER * peaks.max(initial=0), DARKEST_SHOW_THROUGH))
    faint = np.flatnonzero(peaks < limit)
    ghosts = [polygons[number] for number in faint]
    direction = main_direction(ghosts) if len(ghosts) >= LEAST_FAINT_LINES else None
    if direction is None or not find_orientation(reader, image.pixels, ghosts, direction).mirrored:
        return None
    if (strongest := float(np.percentile(peaks[faint], 90))) < FAINT * ink.contrast:
        white = float(np.median(ink.paper[::8, ::8])) - 1.1 * strongest
        return np.asarray(cv2.convertScaleAbs(image.pixels, alpha=255 / max(white, DARKEST_PAPER)))
    # Brightening keeps colours and pictures, but faded print cannot spare its soft edges.
    grey, paper = to_grey(image.pixels), resized(ink.paper, *image.frame.size)
    level = HEADROOM * float(np.percentile(peaks[faint], 75))
    return np.where(dilated((cv2.absdiff(grey, paper) > level).view(np.uint8), 3), grey, paper)
