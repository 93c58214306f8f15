"""Arithmetic on axis-aligned boxes."""

from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from appliance.document import BBox

Boxes = NDArray[np.float64]  # (count, 4)


class Placed(Protocol):
    @property
    def bbox(self) -> BBox: ...


def boxes_of(things: Sequence[Placed]) -> Boxes:
    return np.array([thing.bbox for thing in things], float).reshape(-1, 4)


def rounded(box: Iterable[float]) -> BBox:
    x0, y0, x1, y1 = box
    return round(x0), round(y0), round(x1), round(y1)


def union(boxes: Iterable[BBox]) -> BBox:
    x0, y0, x1, y1 = zip(*boxes, strict=True)
    return min(x0), min(y0), max(x1), max(y1)


def grown(box: BBox, margin: float) -> BBox:
    """The box with a margin, which stops at the page's top and left edges."""
    x0, y0, x1, y1 = box
    return rounded((max(0, x0 - margin), max(0, y0 - margin), x1 + margin, y1 + margin))


def window(box: BBox) -> tuple[slice, slice]:
    """The box as an index into an image."""
    return slice(max(0, box[1]), max(0, box[3])), slice(max(0, box[0]), max(0, box[2]))


def width_of(box: BBox) -> int:
    return box[2] - box[0]


def height_of(box: BBox) -> int:
    return box[3] - box[1]


def area_of(box: BBox) -> int:
    return width_of(box) * height_of(box)


def shared_width(a: BBox, b: BBox) -> int:
    """Negative where there is a gap between them."""
    return min(a[2], b[2]) - max(a[0], b[0])


def shared_height(a: BBox, b: BBox) -> int:
    return min(a[3], b[3]) - max(a[1], b[1])


def share_inside(box: BBox, outer: BBox) -> float:
    shared = max(0, shared_width(box, outer)) * max(0, shared_height(box, outer))
    return shared / max(1, area_of(box))


def centred_in(boxes: Boxes, outer: BBox | Boxes) -> NDArray[np.bool_]:
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    return np.asarray(((centres >= outer[:2]) & (centres <= outer[2:])).all(axis=1))


def overlapping(boxes: Boxes, other: BBox | Boxes) -> NDArray[np.bool_]:
    x0, y0, x1, y1 = boxes.T
    return np.asarray((x0 < other[2]) & (x1 > other[0]) & (y0 < other[3]) & (y1 > other[1]))


def runs_in(flags: NDArray[np.bool_]) -> NDArray[np.intp]:
    """For each unbroken run of true flags: where it starts, and the place after its end."""
    padded = np.concatenate(((False,), flags, (False,)))
    return np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)
