"""Find a blank form in a scan, at any turn, scale and slant, to a fraction of a pixel."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.geometry.frame import Matrix
from appliance.pixels import Pixels, resized

# Landmarks are sought on a page this long, where words have a shape and noise has none.
LANDMARK_SIDE = 700
LANDMARKS = 700
# Two unrelated pages of text agree on fewer than half this many by chance.
LEAST_AGREEING = 30
ROUGH_ERROR, FINE_ERROR = 4.0, 1.0  # pixels
CORNERS = 150
CORNER_QUALITY = 0.05  # of the strongest; weaker ones are the grain of the paper
CORNER_SPACINGS = 70  # along the page, so that they do not all lie in one word
TRACKING_WINDOW = (31, 31)


@dataclass(frozen=True)
class Landmarks:
    points: NDArray[np.float32]
    descriptors: NDArray[np.uint8]

    @classmethod
    def of(cls, grey: Pixels) -> "Landmarks":
        height, width = grey.shape
        scale = LANDMARK_SIDE / max(height, width)
        small = resized(grey, max(1, round(width * scale)), max(1, round(height * scale)))
        # The default border would leave out a form's heading and margins.
        finder = cv2.ORB.create(LANDMARKS, nlevels=3, edgeThreshold=16)
        keypoints, descriptors = finder.detectAndCompute(small, None)
        points = np.array([keypoint.pt for keypoint in keypoints], np.float32).reshape(-1, 2)
        return cls(points / scale, np.asarray(descriptors))


def fit_roughly(page: Landmarks, form: Landmarks) -> tuple[int, Matrix | None]:
    """How many landmarks agree, and the transform from page to form if enough do."""
    if min(len(page.points), len(form.points)) < LEAST_AGREEING:
        return 0, None
    pairs = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(
        page.descriptors, form.descriptors
    )
    source = page.points[[pair.queryIdx for pair in pairs]]
    return _fit(source, form.points[[pair.trainIdx for pair in pairs]], ROUGH_ERROR)


def find_corners(form: Pixels) -> NDArray[np.float32]:
    """Points of the print that can be followed exactly, spread over the page."""
    corners = cv2.goodFeaturesToTrack(
        form, CORNERS, CORNER_QUALITY, max(form.shape) / CORNER_SPACINGS
    )
    return np.asarray(() if corners is None else corners, np.float32).reshape(-1, 2)


def refine_fit(page: Pixels, form: Pixels, corners: NDArray[np.float32]) -> Matrix | None:
    """What is left to correct in a page that is already drawn roughly on the form."""
    if len(corners) < LEAST_AGREEING:
        return None
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        form, page, corners, corners.copy(), winSize=TRACKING_WINDOW, maxLevel=1
    )
    kept = found.ravel() == 1
    # OpenCV counts from the centre of the first pixel, and frames from its corner.
    return _fit(np.asarray(moved, np.float32)[kept] + 0.5, corners[kept] + 0.5, FINE_ERROR)[1]


def _fit(
    source: NDArray[np.float32], target: NDArray[np.float32], error: float
) -> tuple[int, Matrix | None]:
    if len(source) < LEAST_AGREEING:
        return 0, None
    matrix, agreeing = cv2.findHomography(source, target, cv2.USAC_ACCURATE, error)
    count = 0 if matrix is None else int(np.count_nonzero(agreeing))
    return count, np.asarray(matrix, np.float64) if count >= LEAST_AGREEING else None
