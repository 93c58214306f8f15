"""Text detection: the polygon of every line, on a page that is made upright along the way."""

from dataclasses import replace

import cv2
import numpy as np

from appliance.geometry.line_polygon import LinePolygon
from appliance.models.detector import Detector
from appliance.models.reader import Reader
from appliance.options import Turn
from appliance.pixels import Pixels
from appliance.preprocess.deskew import deskew_by_lines
from appliance.preprocess.orientation import find_orientation, main_direction
from appliance.preprocess.page_image import PageImage

# Degrees. Beyond this the detector does better on the straightened page, so it runs again.
DETECT_AGAIN = 1.5
# Show-through has under this share of the contrast of the page's own print.
FAINT = 0.3
LEAST_FAINT_LINES = 2


def detect_text(
    detector: Detector, reader: Reader, image: PageImage, rotation: Turn | None
) -> PageImage:
    """The upright page with its polygons. Without a `rotation`, the reader finds the turn."""

    def detect(page: PageImage) -> PageImage:
        return replace(page, polygons=detector.find(page.pixels, page.ink))

    if image.ink.is_blank:
        return image
    image = detect(image)
    if (bleached := remove_show_through(reader, image)) is not None:
        image = detect(PageImage.of(bleached))
    image = deskew_by_lines(reader, image, rotation)
    moved = image.frame.from_scan
    is_turned = min(moved[0, 0], moved[1, 1]) < np.cos(np.radians(DETECT_AGAIN))
    return detect(image) if is_turned or moved[2, :2].any() else image


def detect_within(detector: Detector, crop: Pixels, corner: tuple[int, int]) -> list[LinePolygon]:
    """The polygons of a crop, placed on the page where the crop has that top left corner."""
    return [LinePolygon(polygon.points + corner) for polygon in detector.find(crop)]


def remove_show_through(reader: Reader, image: PageImage) -> Pixels | None:
    """The bleached page, if its faint lines are mirror writing. Faded print is left alone."""
    ink, polygons = image.ink, image.polygons
    peaks = np.array([ink.strength[ink.within(x.box)].max(initial=0) for x in polygons])
    faint = np.flatnonzero(peaks < FAINT * ink.contrast)
    ghosts = [polygons[number] for number in faint]
    direction = main_direction(ghosts) if len(ghosts) >= LEAST_FAINT_LINES else None
    if direction is None or not find_orientation(reader, image.pixels, ghosts, direction).mirrored:
        return None
    white = float(np.median(ink.paper[::8, ::8])) - 1.1 * float(np.percentile(peaks[faint], 90))
    return np.asarray(cv2.convertScaleAbs(image.pixels, alpha=255 / white)) if white > 64 else None
