"""The edges of a sheet in a photo, and the frame in which that sheet is a rectangle."""

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.geometry.frame import Frame, Matrix, corners_of, map_points
from appliance.imaging.ink import Ink
from appliance.pixels import resized

SEARCH_SIDE = 320
# The page's share of the photo. Above this there is no desk to be seen round it.
LEAST_SHARE, MOST_SHARE = 0.15, 0.93
# The share of four straight edges' area that the bright patch must fill; paper curls a little.
LEAST_FILL = 0.88
# Opposite edges that meet at less than this many degrees need no more than a turn.
LEAST_CONVERGENCE = 1.5
# What lies beside the sheet is kept up to this share of its size, as it may be part of the page.
SURROUNDINGS = 0.3


def sheet_corners(ink: Ink) -> NDArray[np.float64] | None:
    """Clockwise from the top left, if the page is a sheet seen at an angle."""
    height, width = ink.grey.shape
    scale = min(1.0, SEARCH_SIDE / max(width, height))
    small = resized(ink.grey, max(1, round(width * scale)), max(1, round(height * scale)))
    plain = cv2.morphologyEx(cv2.medianBlur(small, 5), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    _, bright = cv2.threshold(plain, 0, 255, cv2.THRESH_OTSU)
    bright = cv2.morphologyEx(bright, cv2.MORPH_OPEN, np.ones((9, 9), np.uint8))
    outlines, _ = cv2.findContours(bright, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    outline = max(outlines, key=cv2.contourArea, default=None)
    if outline is None or not LEAST_SHARE < cv2.contourArea(outline) / small.size < MOST_SHARE:
        return None
    hull = cv2.convexHull(outline)
    if len(hull) < 4:
        return None
    corners = np.asarray(cv2.approxPolyN(hull, 4), np.float32).reshape(-1, 2)
    if len(corners) != 4 or cv2.contourArea(outline) < LEAST_FILL * cv2.contourArea(corners):
        return None
    offsets = corners - corners.mean(axis=0)
    corners = corners[np.argsort(np.arctan2(offsets[:, 1], offsets[:, 0]))]
    middles = (corners + np.roll(corners, -1, axis=0)) / 2
    # An edge of the picture itself says nothing about the sheet.
    seen = ((middles > 1.5) & (middles < np.array(small.shape[::-1]) - 2.5)).all(axis=1)
    edges = (np.roll(corners, -1, axis=0) - corners) @ np.array([1, 1j])
    convergence = np.abs(np.angle(-edges[:2] / edges[2:], deg=True))
    if seen.sum() < 3 or convergence[seen[:2] & seen[2:]].max() < LEAST_CONVERGENCE:
        return None
    return np.asarray((corners + 0.5) / (scale * ink.scale), float)


def flattening(corners: NDArray[np.float64]) -> Matrix:
    """The transform that makes the sheet a rectangle, as large as its nearer edges."""
    sides = np.linalg.norm(np.roll(corners, -1, axis=0) - corners, axis=1)
    flat = corners_of(np.array([0, 0, sides[::2].max(), sides[1::2].max()]))[0]
    return np.asarray(cv2.getPerspectiveTransform(corners.astype("f"), flat.astype("f")), float)


def flat_frame(corners: NDArray[np.float64], keep: NDArray[np.float64]) -> Frame:
    """The frame of the flattened sheet, wide enough for the points of the photo in `keep`."""
    transform = flattening(corners)
    sheet = map_points(corners, transform)
    beside = map_points(keep, transform).clip(
        -SURROUNDINGS * sheet[2], (1 + SURROUNDINGS) * sheet[2]
    )
    return Frame.around(np.vstack([sheet, beside]), transform)
