"""Operations on the small black-and-white images in which marks are looked for."""

from typing import cast

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from appliance.document import BBox
from appliance.pixels import Pixels, resized

Mask = Pixels  # 0 or 1
Points = NDArray[np.int32]

_LONG_KERNEL = 20  # OpenCV's time grows with the kernel; from here on, doubling is faster


def reduced(pixels: Pixels, area: float) -> tuple[Pixels, float]:
    """The page with at most `area` pixels, and how much smaller that makes each side."""
    height, width = pixels.shape[:2]
    scale = min(1.0, (area / (width * height)) ** 0.5)
    return resized(pixels, max(1, round(width * scale)), max(1, round(height * scale))), scale


def dilated(image: Pixels, width: int, height: int | None = None) -> Pixels:
    return _extremes(image, width, height or width, darkest=False)


def eroded(image: Pixels, width: int, height: int | None = None) -> Pixels:
    return _extremes(image, width, height or width, darkest=True)


def closed(image: Pixels, width: int, height: int | None = None) -> Pixels:
    return eroded(dilated(image, width, height), width, height)


def opened(image: Pixels, width: int, height: int | None = None) -> Pixels:
    return dilated(eroded(image, width, height), width, height)


def straight_runs(mask: Mask, length: int) -> Mask:
    """The ink that lies in level or plumb lines at least this long."""
    return opened(mask, length, 1) | opened(mask, 1, length)


def outlines(mask: Mask, least_points: int = 1, holes: bool = False) -> list[Points]:
    """The points round each component, and round each hole if asked."""
    mode = cv2.RETR_LIST if holes else cv2.RETR_EXTERNAL
    contours, _ = cv2.findContours(mask, mode, cv2.CHAIN_APPROX_NONE)
    return [cast(Points, contour[:, 0]) for contour in contours if len(contour) >= least_points]


def filled(outline: Points, like: Mask) -> Mask:
    return np.asarray(cv2.fillPoly(np.zeros_like(like), [outline], 1), np.uint8)


def traced(outline: Points, like: Mask) -> Mask:
    return np.asarray(cv2.polylines(np.zeros_like(like), [outline], True, 1), np.uint8)


def box_of(points: Points | Mask, scale: float = 1.0) -> BBox:
    """The box round points, or round a mask's ink, on a page that was reduced by `scale`."""
    x, y, width, height = cv2.boundingRect(points)
    return int(x / scale), int(y / scale), round((x + width) / scale), round((y + height) / scale)


def padded(box: BBox, margin: int, image: Pixels) -> BBox:
    x0, y0, x1, y1 = box
    height, width = image.shape[:2]
    return (
        max(0, x0 - margin),
        max(0, y0 - margin),
        min(width, x1 + margin),
        min(height, y1 + margin),
    )


def _extremes(image: Pixels, width: int, height: int, darkest: bool) -> Pixels:
    """The darkest or lightest value within a rectangle round each pixel."""
    width, height = width | 1, height | 1  # an even kernel would shift the image
    if max(width, height) < _LONG_KERNEL:
        morph = cv2.erode if darkest else cv2.dilate
        return np.asarray(morph(image, np.ones((height, width), np.uint8)), np.uint8)
    margins = (height // 2,) * 2 + (width // 2,) * 2
    image = np.asarray(cv2.copyMakeBorder(image, *margins, cv2.BORDER_REPLICATE), np.uint8)
    pick = np.minimum if darkest else np.maximum
    flat, stride = image.ravel(), image.shape[1]  # NumPy is quickest on one long row
    for length, apart in (height, stride), (width, 1):
        covered = 1
        while step := min(covered, length - covered):
            flat, covered = pick(flat[: -step * apart], flat[step * apart :]), covered + step
    return sliding_window_view(flat, stride - width + 1)[::stride].copy()
