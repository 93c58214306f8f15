"""Operations on the small black-and-white images in which marks are looked for."""

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.document import Box
from appliance.intake.ink import resized
from appliance.intake.scan import Pixels

Mask = Pixels  # 0 or 1
Points = NDArray[np.int32]

_LONG_KERNEL = 100  # from here on, a running mean is faster than morphology


def reduced(pixels: Pixels, area: int) -> tuple[Pixels, float]:
    """The page with at most `area` pixels, and how much smaller that makes each side."""
    height, width = pixels.shape[:2]
    scale = min(1.0, (area / (width * height)) ** 0.5)
    return resized(pixels, max(1, round(width * scale)), max(1, round(height * scale))), scale


def grown(image: Pixels, width: int, height: int | None = None) -> Pixels:
    return _morphed(image, cv2.MORPH_DILATE, width, height)


def closed(image: Pixels, width: int, height: int | None = None) -> Pixels:
    return _morphed(image, cv2.MORPH_CLOSE, width, height)


def opened(image: Pixels, width: int, height: int | None = None) -> Pixels:
    return _morphed(image, cv2.MORPH_OPEN, width, height)


def straight_runs(mask: Mask, length: int) -> Mask:
    """The ink that lies in level or plumb lines at least this long."""
    if length < _LONG_KERNEL:
        return opened(mask, length, 1) | opened(mask, 1, length)
    runs = np.zeros_like(mask)
    for shape in (length | 1, 1), (1, length | 1):
        middles = cv2.blur(mask * 255, shape, borderType=cv2.BORDER_CONSTANT) == 255
        if middles.any():
            runs |= cv2.blur(middles * np.uint8(255), shape, borderType=cv2.BORDER_CONSTANT) > 0
    return runs


def outlines(mask: Mask, least_points: int = 1, holes: bool = False) -> list[Points]:
    """The points round each blot, and round each hole if asked."""
    mode = cv2.RETR_LIST if holes else cv2.RETR_EXTERNAL
    contours, _ = cv2.findContours(mask, mode, cv2.CHAIN_APPROX_NONE)
    return [np.asarray(contour[:, 0]) for contour in contours if len(contour) >= least_points]


def filled(outline: Points, like: Mask) -> Mask:
    return np.asarray(cv2.fillPoly(np.zeros_like(like), [outline], 1), np.uint8)


def traced(outline: Points, like: Mask) -> Mask:
    return np.asarray(cv2.polylines(np.zeros_like(like), [outline], True, 1), np.uint8)


def box_of(points: Points | Mask, scale: float = 1.0) -> Box:
    """The box round points, or round a mask's ink, on a page that was reduced by `scale`."""
    x, y, width, height = cv2.boundingRect(points)
    return int(x / scale), int(y / scale), round((x + width) / scale), round((y + height) / scale)


def padded(box: Box, margin: int, image: Pixels) -> Box:
    x0, y0, x1, y1 = box
    height, width = image.shape[:2]
    return (
        max(0, x0 - margin),
        max(0, y0 - margin),
        min(width, x1 + margin),
        min(height, y1 + margin),
    )


def _morphed(image: Pixels, operation: int, width: int, height: int | None) -> Pixels:
    # Odd sides, since an even kernel shifts the image.
    kernel = np.ones(((height or width) | 1, width | 1), np.uint8)
    return np.asarray(cv2.morphologyEx(image, operation, kernel), np.uint8)
