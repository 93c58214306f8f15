"""Give a standard fax, of 98 rows to the inch, the rows and the greys that a fine one would have.

Its coarse rows lose thin level strokes, so that e reads as c and 7 as /. A small network tells
each pixel's two halves from the pixels round it. `pagebox-fit fax` trains it.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from appliance.pixels import Pixels
from appliance.scoring import Floats, load_weights

WINDOW = 7, 13  # rows and columns: about a small letter, and a little of its neighbours
LAYERS = 3
_REACH = 3, 5  # of ink, within which a pixel may change
_SOFTNESS = 1.1  # pixels
_BATCH = 4096  # windows, which stay in the processor's cache


def is_standard_fax(pixels: Pixels, size: tuple[int, int]) -> bool:
    """`size` is what the image has with square pixels."""
    stretch = size[1] / len(pixels) * pixels.shape[1] / size[0]
    return round(stretch) == 2 and pixels.ndim == 2 and not cv2.inRange(pixels, 1, 254).any()


def windows_of(pixels: Pixels) -> tuple[NDArray[np.bool_], NDArray[np.intp], NDArray[np.intp]]:
    """The ink round each pixel, and the rows and columns of those near an edge of it."""
    near = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones(_REACH, np.uint8))
    ink = np.pad(pixels == 0, [(side // 2, side // 2) for side in WINDOW])
    rows, columns = np.nonzero(near)
    return sliding_window_view(ink, WINDOW), rows, columns


def double_rows(pixels: Pixels) -> Pixels:
    weights, doubled = load_weights("fax"), pixels.repeat(2, axis=0)
    windows, rows, columns = windows_of(pixels)
    for start in range(0, len(rows), _BATCH):
        y, x = rows[start : start + _BATCH], columns[start : start + _BATCH]
        values: Floats = windows[y, x].reshape(len(y), -1).astype(np.float32)
        for layer in range(LAYERS):
            values = np.maximum(values, 0) @ weights[f"weight{layer}"] + weights[f"bias{layer}"]
        doubled[2 * y, x], doubled[2 * y + 1, x] = 128 - 127.5 * np.tanh(values.T / 2)
    # Where the network guesses, a soft image lets the reader's sense of words decide.
    soft = cv2.GaussianBlur(cv2.resize(pixels, None, fx=1, fy=2), (0, 0), _SOFTNESS)
    return np.asarray(cv2.addWeighted(doubled, 0.5, soft, 0.5, 0))
