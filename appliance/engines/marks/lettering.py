"""Straighten a mark's writing for the line reader. Pictures here are light ink on black."""

import cv2
import numpy as np

from appliance.boxes import window
from appliance.engines.marks.masks import box_of, filled
from appliance.engines.marks.rings import Ring
from appliance.intake.scan import Pixels

_LETTERING_DEPTH = 0.42  # below the rim, as a share of the shorter radius
_RIM_INK = 0.6  # of the way round; lettering never reaches this, and a rim does


def levelled(ink: Pixels, tilt: float) -> Pixels:
    """Undo a clockwise tilt in degrees, and trim to the ink with a small margin."""
    height, width = ink.shape
    side = round(float(np.hypot(width, height)))
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), tilt, 1)
    turn[:, 2] += (side - width) / 2, (side - height) / 2
    level = np.asarray(cv2.warpAffine(ink, turn, (side, side)), np.uint8)
    return np.pad(level[window(box_of(level))], side // 20 + 1)


def unrolled(ink: Pixels, ring: Ring) -> Pixels:
    """A seal's rim lettering as one straight line, above what is written in its middle."""
    depth = round(_LETTERING_DEPTH * ring.short)
    length = round(np.pi * (ring.long + ring.short - depth))
    angles = np.linspace(0, 2 * np.pi, length, endpoint=False) + np.pi / 2 - ring.tilt
    x, y = ring.points(angles, np.arange(float(depth))[:, None])
    band = np.asarray(cv2.remap(ink, x.astype("f4"), y.astype("f4"), cv2.INTER_LINEAR), np.uint8)
    rim_rows = np.flatnonzero((band[: depth // 2] > 127).mean(axis=1) > _RIM_INK)
    rim = rim_rows.max(initial=0) + depth // 12
    start = _gap(band[rim : (rim + depth) // 2])
    line = np.pad(np.roll(band[rim:], -start, axis=1), depth // 2)
    lettered = np.roll(angles, -start)[length // 8 : -length // 8]
    sector = np.hstack([ring.points(lettered), ring.points(lettered[::-1], depth)]).T
    middle = filled(ring.outline(-rim), ink) & ~filled(sector.round().astype(np.int32), ink)
    is_oval = ring.long > 1.15 * ring.short
    tilt = (np.degrees(ring.tilt) + 90) % 180 - 90 if is_oval else 360 * start / length
    parts = line, levelled(ink * middle, tilt)
    width = max(part.shape[1] for part in parts)
    return np.vstack([np.pad(part, ((0, 0), (0, width - part.shape[1]))) for part in parts])


def _gap(band: Pixels) -> int:
    """The middle of the emptiest stretch within 60 degrees of the bottom, where the band starts."""
    length = band.shape[1]
    reach, span = length // 6, length // 6
    near_bottom = np.roll(band.sum(axis=0), reach + span // 2)[: 2 * reach + span]
    return int(np.convolve(near_bottom, np.hanning(span), "valid").argmin()) - reach
