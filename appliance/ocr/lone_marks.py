"""A mark that stands alone is told by its shape. Enlarged to a line's height, a dash or an arrow
may read as 1, and a punched hole as 0."""

import re

import cv2
import numpy as np

from appliance.document import BBox
from appliance.geometry.boxes import (
    Boxes,
    centred_in,
    grown,
    height_of,
    overlapping,
    rounded,
    width_of,
    window,
)
from appliance.geometry.line_polygon import LinePolygon
from appliance.imaging.morphology import box_of
from appliance.models.ctc import Reading
from appliance.pixels import to_grey
from appliance.preprocess.page_image import PageImage
from appliance.scoring import Floats

CONFIDENCE = 0.95
SURE_LETTER = 0.8  # in narrow type, f and t are shaped much like an arrow
LEAST_ARROW, ZOOMED = 9, 64  # pixels: an arrow's height, and that at which it is looked at
SLENDER = 12  # times as high as wide; what is thinner is a ruling line
GRAIN = 0.12  # of the contrast
LEAST_POINT, LEAST_BARBS = 0.09, 0.2  # of its height, and of its stem's width
# Of what the barbs add to the stem: the most that the tip and the foot add, and that the head
# stands off the middle. A 1 has more.
BLUNT, FOOT, LOPSIDED = 0.5, 0.6, 0.5
ASKEW = 0.6  # pixels, as it is looked at
LIKE_AN_ARROW = re.compile("[17lIitTfJ个一丨十!！|√←-↓]?")


def read_by_shape(image: PageImage, polygon: LinePolygon, reading: Reading) -> Reading:
    own = centred_in(image.ink.components, polygon.box)
    if not own.any():  # the detector saw only an arrow's head
        return _read_arrow_round(image, polygon) or reading
    components = image.ink.components[own]
    sizes = components[:, 2:] - components[:, :2]
    components = components[sizes.max(axis=1) < 1.5 * polygon.length]
    if len(components) != 1:
        return reading
    width, height = components[0, 2:] - components[0, :2]
    if width > 1.8 * height and _is_alone_in_its_columns(image, components[0], polygon):
        return Reading.of("—" if width > 1.2 * image.ink.glyph_size else "-", 0.5, CONFIDENCE)
    is_letter = reading.text in ("f", "t") and reading.confidence > SURE_LETTER
    may_be_arrow = LIKE_AN_ARROW.fullmatch(reading.text) or reading.confidence < SURE_LETTER
    if may_be_arrow and not is_letter and (arrow := find_arrow(image, rounded(components[0]))):
        return Reading.of(arrow, 0.5, CONFIDENCE)
    is_disc = (
        height < 1.2 * width and image.ink.mask[image.ink.within(components[0])].mean() > 0.75 * 255
    )
    return reading[:0] if is_disc and reading.text in "0Oo8" else reading


def _read_arrow_round(image: PageImage, polygon: LinePolygon) -> Reading | None:
    near = image.ink.components[overlapping(image.ink.components, rounded(polygon.box))]
    arrow = find_arrow(image, rounded(near[0])) if len(near) == 1 else ""
    return Reading.of(arrow, 0.5, CONFIDENCE) if arrow else None


def find_arrow(image: PageImage, box: BBox) -> str:
    """↑ or ↓ for a thin stem whose head widens evenly from a point, unlike those of T, † and 1."""
    height, width = height_of(box), width_of(box)
    if image.orientation.vertical or not max(LEAST_ARROW, 1.1 * width) <= height <= SLENDER * width:
        return ""
    grey = to_grey(image.pixels[window(grown(box, 2))])
    zoom = ZOOMED / len(grey)
    large = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    strength = (grey.max() - large.astype(np.float32)).clip(0) / max(1, np.ptp(grey))
    rows, _ = window(box_of((strength > 1 / 3).view(np.uint8)))
    ink = (strength[rows] - GRAIN).clip(0)
    if len(ink) < LEAST_ARROW:
        return ""
    # Moments, since the barbs of a small arrow are less than a pixel long.
    xs, mass = np.arange(ink.shape[1]), ink.sum(axis=1) + 1e-6
    middles = ink @ xs / mass
    spreads = np.sqrt((ink * (xs - middles[:, None]) ** 2).sum(axis=1) / mass)
    for arrow, way in ("↑", 1), ("↓", -1):
        if _has_head(spreads[::way], middles[::way]):
            return arrow
    return ""


def _has_head(spreads: Floats, middles: Floats) -> bool:
    """Whether rows of these widths, from the top down, make a point, barbs and a bare stem."""
    height, head = len(spreads), int(spreads.argmax())
    shaft = slice(height * 6 // 10, height * 9 // 10)
    stem = float(np.median(spreads[shaft]))
    barbs, lean = spreads[head] - stem, abs(middles[head] - middles[shaft].mean())
    return bool(
        LEAST_POINT * height < head < 0.55 * height
        and barbs > LEAST_BARBS * stem
        and spreads[:3].mean() < stem + BLUNT * barbs
        and spreads[2 * head // 3] > stem + 0.3 * barbs
        and spreads[shaft.start :].max() < stem + FOOT * barbs
        and np.ptp(middles[head // 2 : height // 2 + 1]) + lean < LOPSIDED * barbs + ASKEW
    )


def _is_alone_in_its_columns(image: PageImage, component: Boxes, polygon: LinePolygon) -> bool:
    """Of a faint digit, only one bar may count as ink. Then fainter strokes lie above or below."""
    band = np.array([component[0], polygon.box[1], component[2], polygon.box[3]])
    rows = image.ink.strength[image.ink.within(band)].max(axis=1, initial=0)
    return bool(
        (rows > 0.25 * rows.max(initial=0)).sum()
        <= (component[3] - component[1]) * image.ink.scale + 2
    )
