"""The direction of a page's lines, from the sharpness of its ink's projection."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.imaging.ink import Ink

# Enough points for 0.05 degrees, and few enough for a tenth of a millisecond an angle.
MOST_POINTS = 20_000
# A real direction is this much sharper than the typical one; a photo or a lone word has none.
CLEAR_PEAK = 1.15
# The scanner's dark borders lie within this share of the sides, and follow the glass, not the text.
BORDER = 0.05


def line_direction(
    ink: Ink, near: float | None = None, within: Sequence[NDArray[np.float64]] = ()
) -> float | None:
    """Degrees clockwise from the horizontal, or None where the ink has no direction.

    The search covers a half turn, or only the neighbourhood of `near`. `within` gives the
    outlines of the text, where they are known.
    """
    points = _sample(ink, within)
    if len(points) < 50:
        return near
    if near is None:
        angles = np.arange(-45.0, 135.0)
        sharpness = _sharpness(points[::2], angles, step=3.0)
        if sharpness.max() < CLEAR_PEAK * np.median(sharpness):
            return None
        near = float(angles[sharpness.argmax()])
    for reach, count in ((0.9, 7), (0.25, 11)):
        angles = near + np.linspace(-reach, reach, count)
        near = float(angles[_sharpness(points, angles, step=1.0).argmax()])
    return near


def _sample(ink: Ink, outlines: Sequence[NDArray[np.float64]]) -> NDArray[np.float32]:
    counted = np.zeros_like(ink.mask)
    if outlines:
        cv2.fillPoly(counted, [(outline * ink.scale).astype(np.int32) for outline in outlines], 1)
    else:
        y, x = (round(BORDER * side) for side in counted.shape)
        counted[y : len(counted) - y, x : counted.shape[1] - x] = 1
    counted &= ink.mask
    found = np.flatnonzero(counted.view(bool))
    ys, xs = np.divmod(found[:: 1 + len(found) // MOST_POINTS], counted.shape[1])
    points = np.column_stack([xs, ys]).astype(np.float32)
    # Without the jitter, the pixel grid itself would make 0 and 45 degrees look sharpest.
    return points + np.random.default_rng(0).random(points.shape, np.float32)


def _sharpness(
    points: NDArray[np.float32], angles: NDArray[np.float64], step: float
) -> NDArray[np.float64]:
    xs, ys = np.ascontiguousarray(points.T) / np.float32(step)
    offset = xs.max() + ys.max()
    scores = []
    for angle in np.radians(angles, dtype=np.float32):
        rows = np.bincount((ys * np.cos(angle) - xs * np.sin(angle) + offset).astype(np.intp))
        edges = rows[2:] - rows[:-2]
        scores.append(float(edges @ edges))
    return np.array(scores)
