"""The detector: every line of text on a page, as a polygon."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.geometry.line_polygon import LinePolygon, Points
from appliance.imaging.ink import Ink
from appliance.pixels import Pixels, resized, to_rgb
from appliance.stages import stage
from backends.contract import Backend

# A runtime keeps 8 MB for each shape that it has seen, so pages are stretched to these sides.
SIDES = (256, 512, 704, 896, 1152, 1408)
# Stamps and other small images are quick at any shape, so they are padded to fewer.
SMALL_AREA, COARSE_SIDES = 560_000, (256, 704, 1408)
LEAST_STRETCH, MOST_STRETCH = 0.92, 1.28  # outside these, a page is padded
# Tiles overlap by twice this, so each is trusted only away from its cut edges.
TILE_MARGIN = 64
# The page is scaled until its smaller letters are this many pixels high.
GLYPH_PIXELS = 9.0
# Bounds on the scaled page. The lower one finds small print on a page of large type.
LEAST_AREA, MOST_AREA = 700_000, 9_000_000
MOST_ENLARGEMENT = 3.0

TEXT_PROBABILITY = 0.25
# A core that is this sure on average is a line. The reader later rejects what is not.
LINE_PROBABILITY = 0.4
# The model marks each line's shrunken core, which grows back by this times area over perimeter.
GROWTH = 1.1
END_GROWTH = 1.5  # more at the ends, where a sign or a point must not be cut off
# A long line whose core strays from straight by this share of its thickness is followed.
BENT = 0.35
BENT_POINTS = 9


class Detector:
    def __init__(self, backend: Backend) -> None:
        self._graph = backend.load_graph("detector", "detector", "within")

    def warm_up(self) -> None:
        """The first page of each shape would wait for its kernels to be compiled."""
        for shape in sorted({_shape_for(*tile) for tile in product(SIDES, repeat=2)}):
            self._graph.run([{"pixels": np.zeros((1, *shape, 3), np.uint8)}])

    @stage("detect")
    def find(self, pixels: Pixels, ink: Ink | None = None, scale: float = 0) -> list[LinePolygon]:
        """Level lines run left to right and upright ones top to bottom, in no special order.

        Without a `scale` at which to look, the size of the letters sets one.
        """
        height, width = pixels.shape[:2]
        scale = scale or _scale(width * height, (ink or Ink(pixels)).glyph_size)
        size = _fit_side(width * scale), _fit_side(height * scale)
        text = self._text_probability(to_rgb(resized(pixels, *size)))
        outlines, _ = cv2.findContours(
            (text > TEXT_PROBABILITY).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
        )
        to_page = np.array([width / size[0], height / size[1]])
        cores = (_core(text, np.asarray(outline)) for outline in outlines)
        return [LinePolygon(_polygon_points(core) * to_page) for core in cores if core is not None]

    def _text_probability(self, image: Pixels) -> NDArray[np.float32]:
        height, width = image.shape[:2]
        (tile_height, tops), (tile_width, lefts) = _tiling(height), _tiling(width)
        tile_height, tile_width = _shape_for(tile_height, tile_width)
        right, below = lefts[-1] + tile_width - width, tops[-1] + tile_height - height
        paper = np.median(image[::16, ::16], axis=(0, 1)).tolist()
        padded = cv2.copyMakeBorder(image, 0, below, 0, right, cv2.BORDER_CONSTANT, value=paper)
        text = np.empty(padded.shape[:2], np.float32)
        for top, left in product(tops, lefts):
            window = slice(top, top + tile_height), slice(left, left + tile_width)
            (found,) = self._graph.run([{"pixels": np.ascontiguousarray(padded[window])[None]}])
            y, x = TILE_MARGIN * (top > 0), TILE_MARGIN * (left > 0)
            text[window][y:, x:] = found["text"][0, 0, y:, x:]
        return text[:height, :width]


def _shape_for(height: int, width: int) -> tuple[int, int]:
    sides = COARSE_SIDES if height * width < SMALL_AREA else SIDES
    return sides[bisect_left(sides, height)], sides[bisect_left(sides, width)]


def _scale(area: int, glyph_size: float) -> float:
    wanted = max(GLYPH_PIXELS / glyph_size if glyph_size else 0, (LEAST_AREA / area) ** 0.5)
    return float(min(wanted, (MOST_AREA / area) ** 0.5, MOST_ENLARGEMENT))


def _reaches(length: float) -> Iterator[tuple[int, int, int]]:
    """Ways to cover about this length: what they cover, their tiles' side, and the count."""
    fewest = max(1, int(length // SIDES[-1]))
    for count, side in product((fewest, fewest + 1, fewest + 1 + fewest // 8), SIDES):
        if count == 1 or side > SIDES[2]:
            yield count * side - (count - 1) * 2 * TILE_MARGIN, side, count


def _fit_side(length: float) -> int:
    fitting = min(reach for reach, _, _ in _reaches(length) if reach >= LEAST_STRETCH * length)
    return fitting if fitting < MOST_STRETCH * length else max(1, round(length))


def _tiling(length: int) -> tuple[int, list[int]]:
    """The side of the tiles that cover a length, and where each starts."""
    _, side, count = min(way for way in _reaches(length) if way[0] >= length)
    return side, [number * (side - 2 * TILE_MARGIN) for number in range(count)]


def _core(text: NDArray[np.float32], outline: NDArray[np.int32]) -> Points | None:
    """The x and y of the pixels in an outline, if they are a line's core and no hole or smudge."""
    x, y, width, height = cv2.boundingRect(outline)
    if min(width, height) < 2 or max(width, height) < 3:
        return None
    inside = np.zeros((height, width), np.uint8)
    cv2.drawContours(inside, [outline], 0, (1,), cv2.FILLED, offset=(-x, -y))
    is_hole = cv2.contourArea(outline, oriented=True) > 0
    if is_hole or cv2.mean(text[y : y + height, x : x + width], inside)[0] < LINE_PROBABILITY:
        return None
    points = np.asarray(cv2.findNonZero(inside)).reshape(-1, 2)
    return np.ascontiguousarray(points.T + np.array([[x + 0.5], [y + 0.5]]))


def _polygon_points(core: Points) -> Points:
    centre = core.sum(axis=1) / core.shape[1]
    xs, ys = core - centre[:, None]
    xx, yy, xy = xs @ xs, ys @ ys, xs @ ys
    # A lone character has no direction of its own.
    elongated = np.hypot(xx - yy, 2 * xy) > 0.7 * (xx + yy)
    angle = np.arctan2(2 * xy, xx - yy) / 2 if elongated else 0.0
    angle += np.pi * (angle < -np.pi / 4)
    ahead = np.array([np.cos(angle), np.sin(angle)])
    down = np.array([-ahead[1], ahead[0]])
    along, across = xs * ahead[0] + ys * ahead[1], xs * down[0] + ys * down[1]
    start, end = along.min(), along.max()
    length, mean_thickness = end - start + 1, len(xs) / (end - start + 1)
    curve = None
    if length > 12 * mean_thickness and np.ptp(across) > (1 + BENT) * mean_thickness + 1:
        curve = np.polyfit(along[::3], across[::3], 3)
        across = across - np.polyval(curve, along)
    # A stray bump must not thicken the whole line.
    thickness = min(np.ptp(across) + 1, 1.2 * mean_thickness + 0.5)
    growth = GROWTH * length * thickness / (2 * (length + thickness))
    stations = np.linspace(
        start - END_GROWTH * growth, end + END_GROWTH * growth, 2 if curve is None else BENT_POINTS
    )
    middle = centre + stations[:, None] * ahead
    if curve is not None:
        middle += np.polyval(curve, stations.clip(start, end))[:, None] * down
    reach = (thickness / 2 + growth - 0.5) * down
    return np.stack([middle - reach, middle + reach], axis=1)
