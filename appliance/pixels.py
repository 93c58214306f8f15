"""Page images as arrays, and their conversion and resizing."""

import cv2
import numpy as np
from numpy.typing import NDArray

# Grey (height, width) or RGB (height, width, 3); 255 is white.
Pixels = NDArray[np.uint8]
_HALVING = 1.6  # from this factor on, blending alone would alias


def to_grey(pixels: Pixels) -> Pixels:
    return pixels if pixels.ndim == 2 else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))


def to_rgb(pixels: Pixels) -> Pixels:
    return pixels if pixels.ndim == 3 else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB))


def resized(pixels: Pixels, width: int, height: int) -> Pixels:
    """Resize without aliasing. Halving and then blending is far faster than a general average."""
    while (
        pixels.shape[1] >= _HALVING * width and pixels.shape[0] >= _HALVING * height and height > 1
    ):
        half = (pixels.shape[1] // 2, pixels.shape[0] // 2)
        even = pixels[: 2 * half[1], : 2 * half[0]]  # else some rows count for nothing
        pixels = np.asarray(cv2.resize(even, half, interpolation=cv2.INTER_LINEAR))
    growing = width > pixels.shape[1]
    method = cv2.INTER_CUBIC if growing else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=method))
