"""Redraw a QR code from a dot-matrix printer, as on a VAT invoice, so that it can be decoded.

Such a printer leaves gaps between its dots, and makes some rows and columns narrower than others.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.imaging.morphology import Points, closed, dilated, filled, opened, outlines
from appliance.pixels import Pixels

_SIZES = range(21, 58, 4)  # modules along a side
_LEAST_SIDE = 100  # pixels; with fewer, the dots run together and the decoder needs no help
_LONGEST_PATCH = 1000  # pixels; a code 2 cm across, with its margin, at 800 dpi
_MOST_OBLONG = 1.25
_LEAST_FILL = 0.75  # of the four-sided outline
_FINDER = np.pad(np.pad(np.ones((3, 3), "f4"), 1), 1, constant_values=1)
_UNIT = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], "f4")
_QUIET_ZONE = 4  # modules
_SIZES_TRIED = 2
_LEAST_LIKENESS = 0.5  # correlation with the finder squares; a code gives 0.7, a photo 0.3
_STEPS = 8  # to a module
_SWAY = 6  # the cost of a step between one row's shift and the next's, in rows' mean evidence
_LEVELS = (0.5, 0.4, 0.6)  # of the way from paper to ink: a starved ribbon is pale

Floats = NDArray[np.float32]


def redraw_code(grey: Pixels) -> Iterator[tuple[Pixels, Points]]:
    """Clean pictures of the code in a patch, one for each level of ink, and its corners."""
    corners = _square(grey)
    if corners is None:
        return
    ink = 255 - grey.astype(np.float32)
    likeness = {size: _likeness(_flat(ink, corners, size, _STEPS // 2), size) for size in _SIZES}
    for size in sorted(_SIZES, key=likeness.__getitem__, reverse=True)[:_SIZES_TRIED]:
        if likeness[size] < _LEAST_LIKENESS:
            return
        modules = _modules(_flat(ink, corners, size, _STEPS), size)
        for level in _LEVELS:
            light = np.pad(_redraw_finders(modules < level), _QUIET_ZONE, constant_values=True)
            yield np.kron(light, np.full((3, 3), 255, np.uint8)).astype(np.uint8), corners


def _square(grey: Pixels) -> Points | None:
    """The corners of the largest square of mottled ink."""
    side = min(grey.shape)
    if side < _LEAST_SIDE or max(grey.shape) > min(_LONGEST_PATCH, 2 * side):
        return None
    _, dark = cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    ink = np.pad(np.asarray(dark, np.uint8), 1, constant_values=1)
    cv2.floodFill(ink, None, (0, 0), 0)  # ruling lines and letters that run out of the patch
    components = outlines(closed(ink[1:-1, 1:-1], side // 16), least_points=4 * _LEAST_SIDE)
    if not components:
        return None
    component = filled(max(components, key=cv2.contourArea), grey)
    component &= dilated(
        opened(component, side // 4), side // 16
    )  # without any print that touches it
    if not component.any() or len(hull := cv2.convexHull(np.vstack(outlines(component)))) < 4:
        return None
    corners = np.asarray(cv2.approxPolyN(hull, 4), np.int32).reshape(-1, 2)
    sides = np.linalg.norm(corners - np.roll(corners, 1, axis=0), axis=1)
    square = sides.max() < _MOST_OBLONG * sides.min() and sides.min() >= _LEAST_SIDE
    return corners if square and component.sum() > _LEAST_FILL * cv2.contourArea(corners) else None


def _flat(ink: Floats, corners: Points, size: int, steps: int) -> Floats:
    """The code as a square, with a margin of one module."""
    target = (_UNIT * size + 1) * steps - 0.5
    transform = cv2.getPerspectiveTransform(corners.astype("f4"), target.astype("f4"))
    side = (size + 2) * steps
    flat = cv2.warpPerspective(ink, transform, (side, side), borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(flat, np.float32)


def _likeness(flat: Floats, size: int) -> float:
    """How well three corners match a finder square, supposing that the code has this size."""
    steps = len(flat) // (size + 2)
    finder = np.kron(_FINDER, np.ones((steps, steps), "f4"))
    corners = [np.rot90(flat, turn)[: 9 * steps, : 9 * steps] for turn in range(4)]
    scores = [cv2.matchTemplate(c, finder, cv2.TM_CCOEFF_NORMED).max() for c in corners]
    return float(np.mean(sorted(scores)[1:]))


def _redraw_finders(light: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The finder squares hold no data, so they are simply drawn afresh."""
    wrong = [(np.rot90(light, turn)[:7, :7] == _FINDER).sum() for turn in range(4)]
    for turn in np.argsort(wrong)[:3].tolist():
        np.rot90(light, turn)[:8, :8] = np.pad(_FINDER, (0, 1)) == 0
    return light


def _modules(flat: Floats, size: int) -> Floats:
    """The ink at the middle of each module: 0 for the paper hereabouts, and 1 for its ink."""
    smooth = np.asarray(cv2.blur(flat, (3, 3)), np.float32)
    shifts = np.arange(-_STEPS * 3 // 4, _STEPS * 3 // 4 + 1)
    even = (np.arange(size) + 1) * _STEPS + _STEPS // 2
    middles = []
    for lines in smooth, smooth.T:
        # A line varies most where it runs through the middle of a row.
        evidence = lines[:, _STEPS:-_STEPS].var(axis=1)[even[:, None] + shifts]
        middles.append(even + shifts[_steadiest(evidence)])
    modules, near = smooth[np.ix_(*middles)], np.ones((5, 5), np.uint8)
    paper, ink = (cv2.blur(morph(modules, near), (9, 9)) for morph in (cv2.erode, cv2.dilate))
    return np.asarray((modules - paper) / np.maximum(1, ink - paper), np.float32)


def _steadiest(evidence: Floats) -> list[int]:
    """A shift for each row: the path with the most evidence and the least swaying (Viterbi)."""
    shifts = np.arange(evidence.shape[1])
    cost = _SWAY * (np.abs(shifts[:, None] - shifts) / _STEPS) ** 2
    best, trail = -cost[len(shifts) // 2], []
    for row in evidence / max(1.0, float(evidence.mean())):
        arriving = best - cost
        trail.append(arriving.argmax(axis=1))
        best = arriving.max(axis=1) + row
    path = [int((best - cost[len(shifts) // 2]).argmax())]
    for back in trail[:0:-1]:
        path.append(int(back[path[-1]]))
    return path[::-1]
