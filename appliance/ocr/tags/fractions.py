"""Read a built-up fraction, such as ¼, by its parts. Whole, the reader often takes it for ½."""

import cv2
import numpy as np

from appliance.geometry.line_polygon import LinePolygon
from appliance.models.canvas import STEP
from appliance.models.ctc import Reading
from appliance.models.reader import Reader
from appliance.pixels import Pixels, to_grey
from appliance.text.raised import spell_fraction

HEIGHT = 64  # pixels, of the crop in which the stroke is looked for
SLOPES = np.linspace(0.3, 0.95, 14)  # of the stroke, across for each pixel down
HALF_STROKE = 3.5  # pixels of the crop
MARGIN = 0.04  # line heights, at each end
SURE_DIGITS = 0.6
FIGURE_HEIGHT = 0.62  # of a line, as the reader is used to it


def read_fraction(
    reader: Reader, pixels: Pixels, polygon: LinePolygon, run: tuple[float, float]
) -> Reading | None:
    """None unless the ink between those fractions of the line reads as a proper fraction."""
    margin = MARGIN * polygon.height / polygon.length
    part = polygon.part(run[0] - margin, run[1] + margin)
    crop = to_grey(part.cut_from(pixels, round(HEIGHT * part.length / part.height), HEIGHT))
    ink = ~np.asarray(cv2.normalize(crop, crop, 0, 255, cv2.NORM_MINMAX), np.uint8)
    figures = [_isolate(side, reader.height) for side in _split_at_stroke(ink)]
    if not all(figure.size for figure in figures):
        return None
    above, below = figures
    slash = np.full((reader.height, reader.height // 2), 255, np.uint8)
    cv2.line(slash, (slash.shape[1] - 5, 8), (4, reader.height - 8), (0,), 3, cv2.LINE_AA)
    row = np.hstack([above, slash, below])
    row = np.pad(row, ((0, 0), (STEP, STEP + -row.shape[1] % STEP)), constant_values=255)
    (reading,) = reader.read_images([row])
    numerator, _, denominator = reading.text.replace(" ", "").partition("/")
    whole = numerator.isdecimal() and denominator.isdecimal()
    proper = whole and 0 < int(numerator) < int(denominator)  # the rings of % are no figures
    if not proper or reading.probabilities.min() < SURE_DIGITS:
        return None
    spelt = spell_fraction(numerator, denominator)
    return Reading.join([Reading.of(one, 0.5, reading.probabilities.min()) for one in spelt])


def _split_at_stroke(ink: Pixels) -> tuple[Pixels, Pixels]:
    """The ink on each side of the slanted line that runs through most of it."""
    ys, xs = np.indices(ink.shape)
    best = 0.0, xs.astype(float)
    for slope in SLOPES:
        across = xs + slope * ys
        totals = np.bincount(across.round().astype(int).ravel(), ink.ravel())
        if (along := np.convolve(totals, [0.5, 1, 0.5], "same")).max() >= best[0]:
            best = along.max(), across - along.argmax()
    return ink * (best[1] < -HALF_STROKE), ink * (best[1] > HALF_STROKE)


def _isolate(ink: Pixels, height: int) -> Pixels:
    """The figures alone, as a line's image. Slivers of the stroke or a neighbour are left out."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats((ink > 110).view(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    if count < 2:
        return ink[:0]
    own = np.isin(labels, 1 + np.flatnonzero(areas > 0.35 * areas.max())).view(np.uint8)
    x, y, width, tall = cv2.boundingRect(own)
    figures = (ink * cv2.dilate(own, np.ones((3, 3), np.uint8)))[y : y + tall, x : x + width]
    rows = round(FIGURE_HEIGHT * height)
    enlarged = cv2.resize(figures, (min(3 * rows, max(1, width * rows // tall)), rows))
    top = (height - rows) // 2
    return ~np.pad(enlarged, ((top, height - rows - top), (2, 2))).astype(np.uint8)
