"""What may be a checkbox or a round button, and the small network that says which it is."""

from enum import IntEnum

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from appliance.geometry.boxes import Boxes
from appliance.imaging.morphology import Mask, closed, opened
from appliance.imaging.ruling_lines import piece_boxes
from appliance.pixels import Pixels
from appliance.scoring import Floats, Weights, softmax

WEIGHTS = "checkboxes"
CROP = 24  # pixels
VIEWS = (1.4, 4.0)  # in sides of the box: the mark in it, and the letters round it
KERNELS, STRIDE = (4, 3, 3), 2

_LINE_PIXELS = 18  # the search runs on a page reduced until its lines are about this high
_SHORTEST, _LONGEST = 0.33, 3.0  # in line heights
_LEAST_SIDE = 6  # pixels
_MOST_OBLONG = 1.9
_FAINTEST, _SOLID = 0.89, 0.45  # of the paper's shade
_TAILS = (0.7, 1.3)  # of the shortest side: cuts off a pen's stroke, and then a touching letter
_LEAST_CONTRAST = 40  # grey levels; less is not stretched, or grain would look like a tick


class State(IntEnum):
    NO_BOX = 0
    EMPTY = 1
    MARKED = 2
    SOLID = 3  # filled in, or else a bullet: only the other boxes on the page can tell


def propose_boxes(grey: Pixels, line_height: float) -> Boxes:
    """Whatever is of a box's size once its holes are filled and its tails cut, or is so anyway."""
    step = max(1, min(round(line_height / _LINE_PIXELS), *grey.shape))
    rows, columns = grey.shape[0] // step, grey.shape[1] // step
    # A whole number of pixels to each, or a hairline may fall between the samples.
    whole = grey[: rows * step, : columns * step]
    small = np.asarray(cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA), np.uint8)
    ink = (small < cv2.convertScaleAbs(closed(small, 7), alpha=_FAINTEST)).view(np.uint8)
    shortest = max(_LEAST_SIDE, _SHORTEST * line_height) / step
    longest = _LONGEST * line_height / step
    pieces = _fill_holes(ink, shortest, longest)
    blobs = [piece_boxes(opened(ink, max(3, int(tail * shortest)) | 1)) for tail in _TAILS]
    # A box that is filled in is its own background, so the test for ink has missed it.
    dark = (small < _SOLID * np.median(small[::16, ::16])).view(np.uint8)
    blobs.append(piece_boxes(opened(dark, int(shortest) | 1)))
    boxes = np.vstack([pieces, *map(_part_stacks, blobs)])
    short, long = np.sort(boxes[:, 2:] - boxes[:, :2]).T
    fitting = (short >= shortest) & (long <= np.minimum(longest, _MOST_OBLONG * short))
    return np.asarray(np.unique(boxes[fitting], axis=0) * step)


def _fill_holes(ink: Mask, shortest: float, longest: float) -> Boxes:
    """Fills them in place. Gives the box of each component, and of holes in larger ones."""
    outlines, hierarchy = cv2.findContours(ink, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    if not outlines:
        return np.zeros((0, 4))
    lengths = np.array(list(map(len, outlines)))
    sized = np.flatnonzero((lengths > 2 * shortest) & (lengths < 8 * longest))
    rectangles = [cv2.boundingRect(outlines[n]) for n in sized.tolist()]
    boxes = np.array(rectangles, np.float64).reshape(-1, 4)
    is_hole = hierarchy[0, :, 3] >= 0
    fillable = is_hole.copy()
    fillable[lengths >= 8 * longest] = False
    fillable[sized[boxes[:, 2:].max(axis=1, initial=0) > longest]] = False
    cv2.fillPoly(ink, [outlines[n] for n in np.flatnonzero(fillable).tolist()], 1)
    boxes[:, 2:] += boxes[:, :2]
    # Such as a box that stands on a ruling line, or touches its label.
    in_larger = lengths[hierarchy[0, sized, 3]] > 2 * lengths[sized]
    return np.asarray(boxes[~is_hole[sized] | in_larger])


def _part_stacks(blobs: Boxes) -> Boxes:
    """The boxes of a list may touch. Those that touch side by side are a comb, and stay whole."""
    counts = np.round((blobs[:, 3] - blobs[:, 1]) / (blobs[:, 2] - blobs[:, 0])).astype(int)
    parts = [
        (x0, round(y0 + (y1 - y0) * n / count), x1, round(y0 + (y1 - y0) * (n + 1) / count))
        for (x0, y0, x1, y1), count in zip(blobs[counts > 1], counts[counts > 1], strict=True)
        for n in range(count)
    ]
    return np.vstack([blobs, np.reshape(parts, (-1, 4))])


def cut_crops(grey: Pixels, boxes: Boxes) -> NDArray[np.uint8]:
    """Boxes by rows by columns by views."""
    crops = np.empty((len(boxes), CROP, CROP, len(VIEWS)), np.uint8)
    for crop, (x0, y0, x1, y1) in zip(crops, boxes.tolist(), strict=True):
        centre = (x0 + x1 - 1) / 2, (y0 + y1 - 1) / 2
        for number, view in enumerate(VIEWS):
            side = round(view * max(x1 - x0, y1 - y0))
            patch = cv2.getRectSubPix(grey, (side, side), centre)
            crop[..., number] = cv2.resize(patch, (CROP, CROP), interpolation=cv2.INTER_AREA)
    return crops


def normalise(crops: NDArray[np.uint8]) -> Floats:
    """Paper becomes 0 and the darkest ink 1. The root brings out a faint tick in a black box."""
    close = crops[..., 0].reshape(len(crops), -1)
    paper = close.max(axis=1).astype(np.float32)[:, None, None, None]
    contrast = np.maximum(paper - close.min(axis=1)[:, None, None, None], _LEAST_CONTRAST)
    return np.asarray(np.sqrt(((paper - crops) / contrast).clip(0, 2) + 0.04) - 0.4, np.float32)


def measure_sizes(boxes: Boxes, line_height: float) -> Floats:
    """Against the text, and in pixels: at a few pixels, an O is as square as any box."""
    sides = boxes[:, 2:] - boxes[:, :2]
    return np.log(np.column_stack([sides / line_height, sides[:, 1] / CROP])).astype(np.float32)


def classify(weights: Weights, crops: NDArray[np.uint8], sizes: Floats) -> Floats:
    """For each crop, the probability of each `State`."""
    state = normalise(crops)
    for number, kernel in enumerate(KERNELS):
        patches = sliding_window_view(state, (kernel, kernel), (1, 2))[:, ::STRIDE, ::STRIDE]
        weight = weights[f"{number}.weight"]
        flat = patches.transpose(0, 1, 2, 4, 5, 3).reshape(-1, len(weight))
        state = np.maximum(flat @ weight + weights[f"{number}.bias"], 0)
        state = state.reshape(*patches.shape[:3], -1)
    state = np.hstack([state.reshape(len(crops), -1), sizes])
    state = np.maximum(state @ weights["hidden.weight"] + weights["hidden.bias"], 0)
    return softmax(state @ weights["output.weight"] + weights["output.bias"])
