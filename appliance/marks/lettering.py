"""Straighten a mark's writing for the line reader. Pictures here are light ink on black."""

import cv2
import numpy as np

from appliance.geometry.boxes import window
from appliance.imaging.morphology import box_of, filled
from appliance.marks.rings import Ring
from appliance.pixels import Pixels

_LETTERING_DEPTH = 0.33  # inside the rim, as a share of the shorter radius
_STAR, _STAR_HEART = 0.38, 0.1  # of the radius: the emblem, which would read as a character
_SOLID = 128  # grey levels
_OVAL = 1.15
_UPRIGHT_BIAS = 0.2  # of the mean ink; most seals are stamped roughly the right way up
_RIM_INK = 0.6  # of the way round; lettering never reaches this, and a rim does


def level_lettering(ink: Pixels, tilt: float) -> Pixels:
    """Undo a clockwise tilt in degrees, and trim to the ink with a small margin."""
    height, width = ink.shape
    side = round(float(np.hypot(width, height)))
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), tilt, 1)
    turn[:, 2] += (side - width) / 2, (side - height) / 2
    level = np.asarray(cv2.warpAffine(ink, turn, (side, side)), np.uint8)
    return np.pad(level[window(box_of(level))], side // 20 + 1)


def unroll_lettering(ink: Pixels, ring: Ring) -> Pixels:
    """A seal's rim lettering as one straight line, above what is written in its middle."""
    length = round(np.pi * (ring.long + ring.short) * (1 - _LETTERING_DEPTH))
    angles = np.linspace(0, 2 * np.pi, length, endpoint=False) + np.pi / 2 - ring.tilt
    x, y = ring.points(angles, np.arange(2 * _LETTERING_DEPTH * ring.short)[:, None])
    band = np.asarray(cv2.remap(ink, x.astype("f4"), y.astype("f4"), cv2.INTER_LINEAR), np.uint8)
    rim_rows = np.flatnonzero((band[: len(band) // 3] > 96).mean(axis=1) > _RIM_INK)
    rim = rim_rows.max(initial=0) + len(band) // 24 + 1
    depth = rim + len(band) // 2
    start = _gap(band[rim : (rim + depth) // 2])
    line = np.pad(np.roll(band[rim:depth], -start, axis=1), depth // 2)
    lettered = np.roll(angles, -start)[length // 11 : -length // 11]
    sector = np.hstack([ring.points(lettered), ring.points(lettered[::-1], depth)]).T
    middle = filled(ring.outline(-rim), ink) & ~filled(sector.round().astype(np.int32), ink)
    star, heart = (filled(ring.outline((r - 1) * ring.short), ink) for r in (_STAR, _STAR_HEART))
    is_oval = ring.long > _OVAL * ring.short
    if not is_oval and cv2.mean(ink, heart)[0] > _SOLID:
        middle &= ~star
    tilt = 360 * start / length
    if is_oval:  # its axis is surer than its gap
        tilt += (np.degrees(ring.tilt) - tilt + 90) % 180 - 90
    parts = line, level_lettering(ink * middle, tilt)
    width = max(part.shape[1] for part in parts)
    return np.vstack([np.pad(part, ((0, 0), (0, width - part.shape[1]))) for part in parts])


def _gap(band: Pixels) -> int:
    """The middle of the emptiest stretch; of those alike, the nearest to the band's start."""
    length = band.shape[1]
    weights = np.hanning(length // 6 | 1)
    around = np.pad(band.mean(axis=0), len(weights) // 2, mode="wrap")
    ink = np.convolve(around, weights / weights.sum(), "valid")
    far = np.sin(np.linspace(0, np.pi, length, endpoint=False))
    return int((ink + _UPRIGHT_BIAS * ink.mean() * far).argmin())
