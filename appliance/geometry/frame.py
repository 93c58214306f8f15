"""A page's coordinate frames, each one 3x3 transform away from the scan's pixels."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.pixels import Pixels

Matrix = NDArray[np.float64]


def corners_of(boxes: NDArray[np.float64]) -> NDArray[np.float64]:
    return boxes.reshape(-1, 4)[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2)


def map_points(points: NDArray[np.float64], transform: Matrix) -> NDArray[np.float64]:
    mapped = points @ transform[:, :2].T + transform[:, 2]
    return np.asarray(mapped[..., :2] / mapped[..., 2:])


def map_boxes(boxes: NDArray[np.float64], transform: Matrix) -> NDArray[np.float64]:
    corners = map_points(corners_of(boxes), transform)
    return np.hstack([corners.min(axis=1), corners.max(axis=1)])


@dataclass(frozen=True)
class Frame:
    from_scan: Matrix
    size: tuple[int, int]

    @classmethod
    def of(cls, pixels: Pixels) -> "Frame":
        return cls(np.eye(3), (pixels.shape[1], pixels.shape[0]))

    @classmethod
    def around(cls, points: NDArray[np.float64], from_scan: Matrix) -> "Frame":
        """The smallest frame that holds the points, which are already transformed."""
        low, high = points.reshape(-1, 2).min(axis=0), points.reshape(-1, 2).max(axis=0)
        shift = np.array([[1, 0, -low[0]], [0, 1, -low[1]], [0, 0, 1]])
        width, height = np.ceil(high - low - 1e-6).astype(int).tolist()
        return cls(shift @ from_scan, (width, height))

    @cached_property
    def to_scan(self) -> Matrix:
        return np.asarray(np.linalg.inv(self.from_scan), float)

    def turned(self, degrees: float) -> "Frame":
        """Turned clockwise, and grown so that no corner is lost."""
        cos, sin = np.round([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], 12)
        return self._then(np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]))

    def mirrored(self) -> "Frame":
        return self._then(np.diag([-1.0, 1.0, 1.0]))

    def _then(self, step: Matrix) -> "Frame":
        corners = corners_of(np.array([0, 0, *self.size], float))
        return Frame.around(map_points(corners, step), step @ self.from_scan)

    def draw(self, scan: Pixels) -> Pixels:
        """The scan as it looks in this frame. Quarter turns and mirrors lose nothing."""
        if np.array_equal(self.from_scan, np.eye(3)):
            return scan
        half = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])  # OpenCV counts pixel centres
        matrix = np.linalg.inv(half) @ self.from_scan @ half
        paper = np.atleast_1d(np.median(scan[::32, ::32], axis=(0, 1))).tolist()
        if matrix[2, :2].any():
            return np.asarray(cv2.warpPerspective(scan, matrix, self.size, borderValue=paper))
        return np.asarray(cv2.warpAffine(scan, matrix[:2], self.size, borderValue=paper))
