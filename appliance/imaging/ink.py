"""Where a page has ink, found without any model."""

from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.pixels import Pixels, resized, to_grey

# About 150 dpi on A4, where the letters of small print still stand apart.
WORKING_AREA = 2_200_000
# The paper's shade is the median over some 60 px, so shadows and black borders count as paper.
PAPER_REDUCTION, PAPER_WINDOW = 8, 7
# In grey levels. Paper grain and JPEG ringing stay below it; a faded receipt is above.
FAINTEST_INK = 16
# Ink stands this many times further from the paper than the median pixel, which is noise.
NOISE_MARGIN = 6


def grey_percentile(levels: Pixels, percent: float) -> float:
    """As NumPy's, which sorts, but by counting; 0 if there are none."""
    if not levels.size:
        return 0.0
    below = np.bincount(levels.ravel()).cumsum()
    rank, fraction = divmod((levels.size - 1) * percent / 100, 1)
    low, high = np.searchsorted(below, (rank, rank + bool(fraction)), "right")
    return float(low + (high - low) * fraction)


class Ink:
    """`mask` is 255 where the page differs from its paper, light on dark included.

    It is `scale` times the size of the page. All else here is in the page's own pixels.
    """

    def __init__(self, pixels: Pixels, scale: float | None = None) -> None:
        height, width = pixels.shape[:2]
        self.scale = min(1.0, scale or (WORKING_AREA / (width * height)) ** 0.5)
        size = max(1, round(width * self.scale)), max(1, round(height * self.scale))
        self.grey = resized(to_grey(pixels), *size)
        coarse = resized(self.grey, *(-(-side // PAPER_REDUCTION) for side in size))
        self.paper: Pixels = np.asarray(cv2.resize(_paper_shade(coarse), size))
        self.strength: Pixels = np.asarray(cv2.absdiff(self.grey, self.paper))
        sample = np.ascontiguousarray(self.strength[::3, ::3], np.uint8)
        split, _ = cv2.threshold(sample, 0, 255, cv2.THRESH_OTSU)
        threshold = max(FAINTEST_INK, NOISE_MARGIN * grey_percentile(sample[::3], 50), 0.8 * split)
        self.threshold = threshold
        self.mask = self.stronger_than(threshold)
        # How far the core of a stroke is from the paper, in grey levels.
        self.contrast = grey_percentile(sample[sample > threshold], 90)

    def stronger_than(self, level: float) -> Pixels:
        return np.asarray(cv2.threshold(self.strength, level, 255, cv2.THRESH_BINARY)[1])

    @cached_property
    def _stats(self) -> NDArray[np.int32]:
        stats = component_stats(self.mask)
        return np.asarray(stats[stats[:, cv2.CC_STAT_AREA] > 2])

    @cached_property
    def components(self) -> NDArray[np.float64]:
        """The box of each connected piece of ink, specks aside."""
        corner, size = self._stats[:, :2], self._stats[:, 2:4]
        return np.hstack([corner, corner + size]) / self.scale

    @cached_property
    def glyphs(self) -> NDArray[np.float64]:
        """The components shaped like letters or words: no dust, lines, frames or punch holes."""
        size, area = self._stats[:, 2:4], self._stats[:, 4]
        short, long = size.min(axis=1), size.max(axis=1)
        fill = area / size.prod(axis=1)
        solid_and_round = (fill > 0.7) & (long < 1.5 * short)
        shaped = (long >= 5) & (short >= 2) & (fill > 0.1)
        shaped &= (long < 12 * short) | ((long < 40 * short) & (short > 8) & (fill < 0.5))
        return np.asarray(self.components[shaped & ~solid_and_round])

    @cached_property
    def glyph_size(self) -> float:
        """The height of the smaller letters, whichever way the page is turned; 0 if none."""
        if not len(self.glyphs):
            return 0.0
        size = self.glyphs[:, 2:] - self.glyphs[:, :2]
        # Where letters run together, the component's short side is the text's height.
        return float(np.percentile(np.minimum(size.max(axis=1), 1.5 * size.min(axis=1)), 40))

    @property
    def is_blank(self) -> bool:
        return not len(self.glyphs)

    def within(self, box: NDArray[np.float64] | tuple[int, int, int, int]) -> tuple[slice, slice]:
        """The index of a box of the page in `mask`, `grey` or `strength`."""
        x0, y0, x1, y1 = (max(0, round(value * self.scale)) for value in box)
        return slice(y0, y1), slice(x0, x1)


def component_stats(mask: Pixels) -> NDArray[np.int32]:
    """x, y, width, height and area of each connected piece.

    OpenCV gathers these pixel by pixel, which takes several times as long as run by run.
    """
    stride = mask.shape[1] + 1
    flat = cv2.copyMakeBorder(mask, 0, 1, 1, 0, cv2.BORDER_CONSTANT, value=(0,)).ravel()
    edges = np.flatnonzero(flat[1:] != flat[:-1]).astype(np.int32)
    lengths, (y, x) = edges[1::2] - edges[::2], np.divmod(edges[::2], stride)
    count, labels = cv2.connectedComponents(mask, connectivity=8)
    piece = labels[y, x].astype(np.intp) - 1
    left, top = np.full((2, count - 1), mask.size, np.int32)
    right, bottom, area = np.zeros((3, count - 1), np.int32)
    np.minimum.at(left, piece, x)
    np.minimum.at(top, piece, y)
    np.maximum.at(right, piece, x + lengths)
    np.maximum.at(bottom, piece, y + 1)
    np.add.at(area, piece, lengths)
    return np.column_stack([left, top, right - left, bottom - top, area])


def _paper_shade(coarse: Pixels) -> Pixels:
    """Text greys the reduced page, so the median is pulled back to the lighter side."""
    median = cv2.medianBlur(coarse, PAPER_WINDOW)
    closed = cv2.morphologyEx(coarse, cv2.MORPH_CLOSE, np.ones((PAPER_WINDOW,) * 2, np.uint8))
    return np.where(median > 0.7 * closed, closed, median).astype(np.uint8)
