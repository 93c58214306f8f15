"""Text detection: the polygon of every line, on a page that is made upright along the way."""

from dataclasses import replace

import numpy as np

from appliance.executor import aside
from appliance.geometry.line_polygon import LinePolygon
from appliance.models.detector import Detector
from appliance.models.reader import Reader
from appliance.options import Turn
from appliance.pixels import Pixels
from appliance.preprocess.deskew import deskew_by_lines
from appliance.preprocess.page_image import PageImage
from appliance.preprocess.show_through import remove_show_through
from appliance.preprocess.watermarks import remove_watermark

# Degrees. Beyond this the detector does better on the straightened page, so it runs again.
DETECT_AGAIN = 1.5


def detect_text(
    detector: Detector, reader: Reader, image: PageImage, rotation: Turn | None
) -> PageImage:
    """The upright page with its polygons. Without a `rotation`, the reader finds the turn."""

    def detect(page: PageImage) -> PageImage:
        return replace(page, polygons=detector.find(page.pixels, page.ink))

    def bleach(page: PageImage) -> PageImage:
        if (bleached := remove_show_through(reader, page)) is not None:
            page = detect(PageImage.of(bleached))
        if lifted := remove_watermark(detector, reader, page):
            page = detect(replace(PageImage.of(lifted[0]), watermark=lifted[1]))
        return page

    if image.ink.is_blank:
        return image
    detected = detect(image)
    bleaching = aside(bleach, detected)  # few pages need it, so deskewing does not wait
    image = deskew_by_lines(reader, detected, rotation)
    if bleaching.result() is not detected:
        image = deskew_by_lines(reader, bleaching.result(), rotation)
    moved = image.frame.from_scan
    is_turned = min(moved[0, 0], moved[1, 1]) < np.cos(np.radians(DETECT_AGAIN))
    return detect(image) if is_turned or moved[2, :2].any() else image


def detect_within(detector: Detector, crop: Pixels, corner: tuple[int, int]) -> list[LinePolygon]:
    """The polygons of a crop, placed on the page where the crop has that top left corner."""
    return [LinePolygon(polygon.points + corner) for polygon in detector.find(crop)]
