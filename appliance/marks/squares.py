"""Find the small hollow squares on a page, and whether each has been marked."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.document import BBox
from appliance.geometry.boxes import window
from appliance.imaging.morphology import Mask, box_of, closed, outlines, padded, straight_runs
from appliance.pixels import Pixels, to_grey

_LINE_PIXELS = 16  # the search runs on a page reduced until its lines are about this high
_SIDES = (0.45, 2.2)  # in line heights
_LEAST_SIDE = 8  # pixels; smaller, and a letter O is square too
_MOST_OBLONG = 1.3
_OVERSHOT = 1.9  # how much larger a square seems with the tail of its tick
_FAINTEST = 0.85  # of the paper's shade
# Shares of a square's contrast: bare paper, a faint side, and ink that is more than a side's blur.
_CLEAN, _FAINT, _FIRM = 0.15, 0.35, 0.47
_WHOLE_SIDE = 0.88  # the share of a side that must be inked, which a rounded letter falls short of
_THICKEST_STROKE = 0.2  # of the side
_MARKED = 0.07  # of the inside; a speck of dust is less, and the thinnest tick more
_LEAST_BARE = 0.15


@dataclass(frozen=True)
class Square:
    bbox: BBox
    marked: bool


def find_squares(pixels: Pixels, line_height: float) -> list[Square]:
    step = max(1, min(round(line_height / _LINE_PIXELS), *pixels.shape[:2]))
    scale, rows, columns = 1 / step, pixels.shape[0] // step, pixels.shape[1] // step
    # A whole number of pixels to each, or a hairline may fall between the samples.
    grey = to_grey(pixels)
    whole = grey[: rows * step, : columns * step]
    small = np.asarray(cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA), np.uint8)
    shortest, longest = (share * line_height * scale for share in _SIDES)
    ink = (small < cv2.convertScaleAbs(closed(small, 7), alpha=_FAINTEST)).view(np.uint8)
    # A tick is slanted, so this leaves the bare square even where the tick overshoots it.
    frames = straight_runs(ink, max(5, int(shortest)))
    squares = []
    for outline in outlines(frames, least_points=int(3.5 * shortest), holes=True):
        # The sign tells a component from a hole, such as a table's cell or the inside of a square.
        area = -cv2.contourArea(outline, oriented=True)
        if area * _OVERSHOT <= (shortest - 1) ** 2:
            continue
        _, _, across, down = cv2.boundingRect(outline)
        short, long = sorted((across, down))
        if not (shortest <= short and long <= min(longest, _OVERSHOT * short)):
            continue
        if area > (across - 1) * (down - 1) / _OVERSHOT:
            box = padded(box_of(outline, scale), step, pixels)
            if square := _examine(grey[window(box)], box):
                squares.append(square)
    return squares


def _examine(grey: Pixels, box: BBox) -> Square | None:
    """Judge a candidate at the page's full resolution."""
    darkest, paper, _, _ = cv2.minMaxLoc(grey)
    darkness = (paper - grey) / max(1, paper - darkest)
    ink = (darkness > _FAINT).view(np.uint8)
    rows, columns = _fullest(ink, 1), _fullest(ink, 0)
    if len(rows) < 2 or len(columns) < 2:
        return None
    top, bottom, left, right = rows[0], rows[-1] + 1, columns[0], columns[-1] + 1
    frame = ink[top:bottom, left:right]
    if min(frame.shape) < _LEAST_SIDE or max(frame.shape) > _MOST_OBLONG * min(frame.shape):
        return None
    strokes = []
    for side in frame, frame[::-1], frame.T, frame.T[::-1]:
        strokes.append(_stroke(side))
        if not 0 < strokes[-1] <= max(2, _THICKEST_STROKE * min(frame.shape)):
            return None
    if bottom < len(grey) and _has_feet(darkness[bottom, left:right]):
        return None
    inset = max(strokes) + max(1, min(frame.shape) // 12)
    inside = darkness[top:bottom, left:right][inset:-inset, inset:-inset]
    # With little bare paper inside, it is a blurred character or a sample in a chart's legend.
    if not inside.size or (inside < _CLEAN).mean() < _LEAST_BARE:
        return None
    x, y = box[:2]
    bbox = x + left, y + top, x + right, y + bottom
    return Square(bbox, bool((inside > _FIRM).mean() > _MARKED))


def _fullest(ink: Mask, axis: int) -> list[int]:
    """The rows or columns that could be a square's sides."""
    counts = cv2.reduce(ink, axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel().tolist()
    least = 0.7 * max(counts)
    return [at for at, count in enumerate(counts) if count > least]


def _stroke(frame: Mask) -> int:
    """The thickness of the top side; 0 if it does not run from corner to corner."""
    thickness = int(np.argmax(frame.mean(axis=1) <= 0.6)) or len(frame)
    side = frame[: thickness + 1].max(axis=0)  # a side that was resampled strays by a pixel
    corner = 1 + len(side) // 16
    whole = side.mean() >= _WHOLE_SIDE and side[:corner].any() and side[-corner:].any()
    return thickness if whole else 0


def _has_feet(below: NDArray[np.float64]) -> bool:
    """The uprights of 口, 回 and their kin run on below the bottom stroke, into clean paper."""
    left, middle, right = np.array_split(below, 3)
    return bool(min(left.max(), right.max()) > _FIRM and middle.mean() < _CLEAN)
