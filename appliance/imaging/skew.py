"""The direction of a page's lines, from the sharpness of its ink's projection."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.imaging.ink import Ink
from appliance.pixels import Pixels

# Enough points for 0.05 degrees, and few enough for a tenth of a millisecond an angle.
MOST_POINTS = 20_000
# A real direction is this much sharper than the typical one; a photo or a lone word has none.
CLEAR_PEAK = 1.15
# Slanted writing is this much sharper than at five steps, of two degrees, to either side,
# and than at the typical angle.
CLEAR_SLANT, ASIDE, OVER_TYPICAL = 1.5, 5, 1.8
MOST_LEAN = 20  # degrees, once a bent page has been turned by its main direction
# The scanner's dark borders lie within this share of the sides, and follow the glass, not the text.
BORDER = 0.05


def line_direction(
    ink: Ink, near: float | None = None, within: Sequence[NDArray[np.float64]] = ()
) -> float | None:
    """Degrees clockwise from the horizontal, or None where the ink has no direction.

    The search covers a half turn, or only the neighbourhood of `near`. `within` gives the
    outlines of the text, where they are known.
    """
    points = sample_points(_counted(ink, within))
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


def slanted_direction(mask: Pixels, level: float) -> float | None:
    """The direction of writing that runs neither along `level` nor square to it, if any does."""
    points = sample_points(mask, MOST_POINTS // 10)
    if not len(points):
        return None
    angles = level + np.arange(4.0, 87, 2) - [[90], [0]]
    sharpness = _sharpness(points, angles.ravel(), step=1.5).reshape(angles.shape)
    inner, flanks = np.s_[:, ASIDE:-ASIDE], (sharpness[:, : -2 * ASIDE], sharpness[:, 2 * ASIDE :])
    least = np.maximum(CLEAR_SLANT * np.maximum(*flanks), OVER_TYPICAL * np.median(sharpness))
    peaks = sharpness[inner] * (sharpness[inner] > least)
    return float(angles[inner].flat[peaks.argmax()]) if peaks.any() else None


def column_lean(points: NDArray[np.float64]) -> float:
    """How far margins and columns run across for each pixel down; 0 if none line up."""
    angles = np.arange(-MOST_LEAN, MOST_LEAN, 0.5)
    sharpness = _sharpness((points - points.min(axis=0)).astype(np.float32), 90 - angles, step=2.0)
    clear = sharpness.max() > CLEAR_SLANT * np.median(sharpness)
    return float(np.tan(np.radians(angles[sharpness.argmax()]))) if clear else 0.0


def _counted(ink: Ink, outlines: Sequence[NDArray[np.float64]]) -> Pixels:
    counted = np.zeros_like(ink.mask)
    if outlines:
        cv2.fillPoly(counted, [(outline * ink.scale).astype(np.int32) for outline in outlines], 1)
    else:
        y, x = (round(BORDER * side) for side in counted.shape)
        counted[y : len(counted) - y, x : counted.shape[1] - x] = 1
    return counted & ink.mask


def sample_points(mask: Pixels, most: int = MOST_POINTS) -> NDArray[np.float32]:
    found = np.flatnonzero(mask > 0)
    ys, xs = np.divmod(found[:: 1 + len(found) // most], mask.shape[1])
    points = np.column_stack([xs, ys]).astype(np.float32)
    # Without the jitter, the pixel grid itself would make 0 and 45 degrees look sharpest.
    return points + np.random.default_rng(0).random(points.shape, np.float32)


def _sharpness(
    points: NDArray[np.float32], angles: NDArray[np.float64], step: float
) -> NDArray[np.float64]:
    xs, ys = np.ascontiguousarray(points.T) / np.float32(step)
    offset = xs.max() + ys.max()
    radians = np.radians(angles, dtype=np.float32)
    return np.array([edge_energy(ys * np.cos(x) - xs * np.sin(x) + offset) for x in radians])


def edge_energy(places: NDArray[np.floating]) -> float:
    """How abruptly the count of points changes from one whole place to the next."""
    rows = np.bincount(places.astype(np.intp))
    edges = rows[2:] - rows[:-2]
    return float(edges @ edges)
