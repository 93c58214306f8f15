"""A mark that stands alone is told by its shape. Enlarged to a line's height, a dash or an arrow
may read as 1, and a punched hole as 0."""

import re

import cv2
import numpy as np

from appliance.document import BBox
from appliance.geometry.boxes import Boxes, centred_in, grown, height_of, rounded, width_of, window
from appliance.geometry.line_polygon import LinePolygon
from appliance.imaging.morphology import box_of
from appliance.models.ctc import Reading
from appliance.pixels import to_grey
from appliance.preprocess.page_image import PageImage

CONFIDENCE = 0.95
SURE_LETTER = 0.8  # in narrow type, f and t are shaped much like an arrow
LEAST_ARROW, ZOOMED = 9, 64  # pixels: an arrow's height, and that at which it is looked at
STEM, BARBS = 0.7, 0.85  # of its width: the most for its stem, and the least for its head
LOPSIDED = 0.2  # of its ink may lack a mirror image; a 1 has more
LIKE_AN_ARROW = re.compile("[17lIitTfJ个一丨!|√←-↓]?")


def read_by_shape(image: PageImage, polygon: LinePolygon, reading: Reading) -> Reading:
    components = image.ink.components[centred_in(image.ink.components, polygon.box)]
    sizes = components[:, 2:] - components[:, :2]
    components = components[sizes.max(axis=1) < 1.5 * polygon.length]
    if len(components) != 1:
        return reading
    width, height = components[0, 2:] - components[0, :2]
    if width > 1.8 * height and _is_alone_in_its_columns(image, components[0], polygon):
        return Reading.of("—" if width > 1.2 * image.ink.glyph_size else "-", 0.5, CONFIDENCE)
    is_letter = reading.text in ("f", "t") and reading.confidence > SURE_LETTER
    may_be_arrow = LIKE_AN_ARROW.fullmatch(reading.text) and not is_letter
    if may_be_arrow and (arrow := find_arrow(image, rounded(components[0]))):
        return Reading.of(arrow, 0.5, CONFIDENCE)
    is_disc = (
        height < 1.2 * width and image.ink.mask[image.ink.within(components[0])].mean() > 0.75 * 255
    )
    return reading[:0] if is_disc and reading.text in "0Oo8" else reading


def find_arrow(image: PageImage, box: BBox) -> str:
    """↑ or ↓ for a thin stem whose head widens evenly from a point, unlike those of T, † and 1."""
    if image.orientation.vertical or height_of(box) < max(LEAST_ARROW, 1.1 * width_of(box)):
        return ""
    grey = to_grey(image.pixels[window(grown(box, 2))])
    zoom = ZOOMED / len(grey)
    large = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    ink = large < (int(grey.min()) + 2 * int(grey.max())) / 3
    ink = ink[window(box_of(ink.view(np.uint8)))]
    height, width = ink.shape
    if not ink.size or np.count_nonzero(ink & ~ink[:, ::-1]) > LOPSIDED * np.count_nonzero(ink):
        return ""
    spans = 1 - (ink.argmax(axis=1) + ink[:, ::-1].argmax(axis=1)) / width
    spans /= spans.max()
    for arrow, rows in ("↑", spans), ("↓", spans[::-1]):
        head, stem = np.flatnonzero(rows > BARBS), np.median(rows[height // 2 :])
        widens = head[0] > height / 12 and rows[0] < STEM and rows[2 * head[0] // 3] > stem
        if widens and head[-1] < 0.6 * height and stem < STEM:
            return arrow
    return ""


def _is_alone_in_its_columns(image: PageImage, component: Boxes, polygon: LinePolygon) -> bool:
    """Of a faint digit, only one bar may count as ink. Then fainter strokes lie above or below."""
    band = np.array([component[0], polygon.box[1], component[2], polygon.box[3]])
    rows = image.ink.strength[image.ink.within(band)].max(axis=1, initial=0)
    return bool(
        (rows > 0.25 * rows.max(initial=0)).sum()
        <= (component[3] - component[1]) * image.ink.scale + 2
    )
