"""The band of a page that one line of text occupies: level, slanted or bent."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.pixels import Pixels, resized

Points = NDArray[np.float64]

# Below this share of the wanted height, the slower cubic sampling is visibly sharper.
SMALL = 0.6
PERSPECTIVE_POINTS = 9


@dataclass(frozen=True, eq=False)
class LinePolygon:
    # (places, 2, 2): a top and a bottom point at evenly spaced places, in reading direction.
    points: Points

    @classmethod
    def level(cls, box: Points | tuple[int, int, int, int]) -> "LinePolygon":
        x0, y0, x1, y1 = box
        return cls(np.array([[[x0, y0], [x0, y1]], [[x1, y0], [x1, y1]]], float))

    @cached_property
    def _run(self) -> tuple[float, float]:
        (ax, ay), (bx, by) = self.points[0].tolist()
        (cx, cy), (dx, dy) = self.points[-1].tolist()
        return (cx + dx - ax - bx) / 2, (cy + dy - ay - by) / 2

    @cached_property
    def length(self) -> float:
        return abs(complex(*self._run))

    @cached_property
    def height(self) -> float:
        return abs(complex(*(self.points[0, 1] - self.points[0, 0])))

    @cached_property
    def direction(self) -> float:
        """Degrees clockwise from the horizontal."""
        return float(np.degrees(np.arctan2(self._run[1], self._run[0])))

    @cached_property
    def box(self) -> Points:
        corners = self.points.reshape(-1, 2)
        return np.concatenate([corners.min(axis=0), corners.max(axis=0)])

    @property
    def outline(self) -> Points:
        return np.concatenate([self.points[:, 0], self.points[::-1, 1]])

    def reversed(self) -> "LinePolygon":
        """The same band, read upside down."""
        return LinePolygon(self.points[::-1, ::-1])

    def forwards(self) -> "LinePolygon":
        """Reversed, if it runs from right to left."""
        return self.reversed() if abs(self.direction) > 135 else self

    def mirrored(self) -> "LinePolygon":
        return LinePolygon(self.points[::-1])

    def widened(self, share: float) -> "LinePolygon":
        """With this share of the height added above, and again below."""
        return LinePolygon(self.points + share * (self.points - self.points[:, ::-1]))

    def mapped(self, transform: Points) -> "LinePolygon":
        """A fraction of the length stays the same place on the paper, in perspective too."""
        points = self.points
        if len(points) == 2 and transform[2, :2].any():
            points = self.points_at(np.linspace(0, 1, PERSPECTIVE_POINTS))
        return LinePolygon(np.asarray(cv2.perspectiveTransform(points, transform)))

    def part(self, start: float, end: float) -> "LinePolygon":
        """The piece between two fractions of the length."""
        return LinePolygon(self.points_at(np.linspace(start, end, len(self.points))))

    def points_at(self, fractions: Points) -> Points:
        if len(self.points) == 2:
            return np.asarray(
                self.points[0] + fractions[:, None, None] * (self.points[1] - self.points[0])
            )
        along = fractions * (len(self.points) - 1)
        before = np.clip(along.astype(int), 0, len(self.points) - 2)
        weight = (along - before)[:, None, None]
        return np.asarray(self.points[before] * (1 - weight) + self.points[before + 1] * weight)

    def cut_from(self, pixels: Pixels, width: int, height: int) -> Pixels:
        """The band's image, straightened to the given size."""
        # Sampling a big line straight down to size would skip thin strokes.
        # And each piece of a bent one needs a column.
        oversize = max(round(self.height / height), -(-(len(self.points) - 1) // width))
        method = cv2.INTER_CUBIC if self.height < SMALL * height else cv2.INTER_LINEAR
        points = [(complex(*top), complex(*bottom)) for top, bottom in self.points.tolist()]
        edges = [width * oversize * number // (len(points) - 1) for number in range(len(points))]
        pieces = []
        for (left, right), (start, end) in zip(pairwise(points), pairwise(edges), strict=True):
            across = (sum(right) - sum(left)) / (2 * (end - start))
            down = (left[1] - left[0] + right[1] - right[0]) / (2 * height * oversize)
            origin = left[0] + (across + down) / 2 - (0.5 + 0.5j)  # pixel centres lie at halves
            matrix = [[across.real, down.real, origin.real], [across.imag, down.imag, origin.imag]]
            pieces.append(
                cv2.warpAffine(
                    pixels,
                    np.array(matrix),
                    (end - start, height * oversize),
                    flags=method | cv2.WARP_INVERSE_MAP,
                    borderMode=cv2.BORDER_REPLICATE,
                )
            )
        image: Pixels = np.hstack(pieces)
        return image if oversize == 1 else resized(image, width, height)
