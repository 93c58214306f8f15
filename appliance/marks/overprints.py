"""Tell ink that was added to a page from colour that was printed with it.

Printed colour is level and keeps out of the way of the black text. A stamp or a pen does not.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from appliance.geometry.boxes import window
from appliance.geometry.frame import Frame, Matrix
from appliance.imaging.morphology import (
    Mask,
    box_of,
    closed,
    dilated,
    filled,
    opened,
    outlines,
    padded,
    straight_runs,
    traced,
)
from appliance.marks.ink_separation import BLACK, Inks

# On a page reduced to about 100 dpi.
_RULING_PIXELS = 301
_JOIN_PIXELS = 13, 5  # across and down: the gaps within a word or a stamp
_LEAST_OUTLINE_PIXELS = 120  # round a short word
_STROKE_PIXELS = 9  # wider than a pen's or a stamp's line
_LEAST_FRAME_PIXELS = 30
_LEAST_BLACK_PIXELS = 20
_LEAST_LETTERS = 20  # on the page; with fewer, there is no print for a mark to be over
_PALEST = 200  # grey levels; paler is a highlighter, which hides nothing

# Shares of a cluster's ink, unless said otherwise.
_MOST_SOLID = 0.2  # more is a tint, a highlighter, a logo or a photo
_LEAST_PAPER = 0.5  # of the area round it
_MOST_STRAIGHT = 0.75  # more is a ruling line or a printed frame
_MOST_FRINGE = 0.35  # next to another colour; more is the rainbow edge of black text
_IN_THE_PRINT = 0.15
_LEAST_CROSSINGS = 4  # a signature or an answer may touch its label, but not run through a line
_CROSSING_SHADE = 0.55  # of the coloured ink's own
_LEVEL_ENOUGH, _LEAST_TILT = 0.7, 3  # degrees
_ON_FRAME = 0.7  # of the way round
_SQUARED = 0.9  # of its enclosing rectangle that a frame fills; an oval fills 0.79
_INSIDE_FRAME = 0.25
_LEAST_TEXT_INSIDE = 0.04  # of the area within a loop, which tells it from a curve on a chart
_WIDEST_MARGIN = 0.25  # of the page
_WIDEST_FRAME = 0.5  # of the page; a wider one is a form photographed askew


@dataclass(frozen=True)
class Overprint:
    region: Mask
    framed: bool
    tilt: float  # degrees clockwise


def find_overprints(ink: Mask, inks: Inks) -> Iterator[Overprint]:
    """The page may lie at any angle: it is judged with its print level."""
    clusters = _clusters(ink, inks)
    if not any(map(_Cluster.is_suspect, clusters)) or len(inks.letters) < _LEAST_LETTERS:
        return
    frame, direction = Frame.of(ink), inks.direction()
    if abs(direction) > _LEVEL_ENOUGH:
        frame = frame.turned(-direction)
        clusters = _clusters(_warp(ink, frame.from_scan, frame.size), Inks(frame.draw(inks.pixels)))
    for cluster in filter(_Cluster.was_added, clusters):
        region = np.zeros(frame.size[::-1], np.uint8)
        region[cluster.area] = dilated(cluster.ink, _STROKE_PIXELS)
        region = _warp(region, frame.to_scan, (ink.shape[1], ink.shape[0]))
        yield Overprint(region, cluster.framed, cluster.tilt + direction)


def _warp(mask: Mask, transform: Matrix, size: tuple[int, int]) -> Mask:
    return np.asarray(cv2.warpPerspective(mask, transform, size, flags=cv2.INTER_NEAREST), np.uint8)


def _clusters(ink: Mask, inks: Inks) -> list["_Cluster"]:
    # Printed ruling lines would tie all the colour of a form into one cluster.
    loose = ink & ~dilated(straight_runs(ink, _RULING_PIXELS), 3)
    clusters = []
    for outline in outlines(dilated(loose, *_JOIN_PIXELS), least_points=_LEAST_OUTLINE_PIXELS):
        x0, y0, _, _ = box = padded(box_of(outline), _JOIN_PIXELS[0], ink)
        area = window(box)
        clusters.append(_Cluster(loose[area] & filled(outline - (x0, y0), loose[area]), area, inks))
    return [cluster for cluster in clusters if cluster.is_strokes()]


class _Cluster:
    """Ink of one colour that hangs together, within the part of the page that holds it."""

    def __init__(self, ink: Mask, area: tuple[slice, slice], inks: Inks) -> None:
        self.ink, self.area, self._inks = ink, area, inks
        self._amount = cv2.countNonZero(ink)
        self._hull = np.asarray(cv2.convexHull(cv2.findNonZero(ink)), np.int32)
        self._rect = cv2.minAreaRect(self._hull)
        self.tilt = (self._rect[2] + 45) % 90 - 45

    def is_strokes(self) -> bool:
        """Thin lines on bare paper."""
        paper = self._inks.paper[self.area]
        other_colours = self._inks.beside(self.area, self.ink)
        return (
            paper.mean() >= _LEAST_PAPER
            and self._inks.shade(self.area, self.ink) <= _PALEST
            and self._share(dilated(other_colours, 5)) <= _MOST_FRINGE
            and self._share(opened((paper == 0).view(np.uint8), _STROKE_PIXELS)) <= _MOST_SOLID
        )

    def is_suspect(self) -> bool:
        """A quick look, which spares most pages with coloured print the search for black lines."""
        dark = (self._inks.lightest[self.area] < BLACK * 255).view(np.uint8)
        black = dark & ~dilated(self._inks.coloured[self.area], 3) & filled(self._hull, self.ink)
        return abs(self.tilt) >= _LEAST_TILT or cv2.countNonZero(black) >= _LEAST_BLACK_PIXELS

    def was_added(self) -> bool:
        if not len(self._inks.letters):
            return False
        askew = abs(self.tilt) >= _LEAST_TILT
        return (
            self._crosses_print()
            or self._circles_print()
            or (askew and (self.framed or self._is_margin_note()))
        )

    @cached_property
    def framed(self) -> bool:
        """A rectangle with writing in it."""
        short, long = sorted(self._rect[1])
        if short < _LEAST_FRAME_PIXELS or long > _WIDEST_FRAME * self._inks.paper.shape[1]:
            return False
        if cv2.contourArea(self._hull) < _SQUARED * short * long:
            return False
        corners = cv2.boxPoints(self._rect).round().astype(np.int32)
        frame = traced(corners, self.ink)
        drawn = (frame & dilated(self.ink, 7)).sum() >= _ON_FRAME * frame.sum()
        return bool(drawn and 1 - self._share(dilated(frame, 11)) >= _INSIDE_FRAME)

    def _crosses_print(self) -> bool:
        ruled = self._share(straight_runs(self.ink, _STROKE_PIXELS)) > _MOST_STRAIGHT
        lines = self._inks.print_lines[self.area]
        if (ruled and not self.framed) or self._share(lines) < _IN_THE_PRINT:
            return False
        # Where two inks cross, even the channel that the coloured one lets through is dark.
        lightest = self._inks.lightest[self.area]
        dark = lightest < _CROSSING_SHADE * np.median(lightest[self.ink > 0])
        # A coloured word in a sentence has black letters beside it, but none above or below.
        runs_on = dilated(self._inks.black[self.area] & lines, 1, 7)
        crossings = dilated(dark & closed(self.ink, 3) & runs_on, self._inks.letter_height // 2)
        return len(outlines(crossings)) >= _LEAST_CROSSINGS

    def _circles_print(self) -> bool:
        loop = traced(self._hull, self.ink)
        if (loop & dilated(self.ink, 5)).sum() < _ON_FRAME * loop.sum():
            return False
        width, height = self._rect[1]
        rounded = cv2.contourArea(self._hull) < _SQUARED * width * height
        rounded &= min(width, height) > 1.5 * self._inks.letter_height
        inside = filled(self._hull, self.ink) > 0
        printed = self._inks.black[self.area] & self._inks.print_lines[self.area]
        text = printed[inside].mean()
        return bool(rounded and text >= _LEAST_TEXT_INSIDE and self._share(dilated(loop, 7)) > 0.7)

    def _is_margin_note(self) -> bool:
        """Slanted writing beside the print. A form's answer rests on a line, or by a label."""
        black, columns = self._inks.black, self.area[1]
        left, right = np.percentile(np.flatnonzero(black.sum(axis=0) > 1), (1, 99))
        margin = _WIDEST_MARGIN * black.shape[1]
        x0, _, x1, _ = box = box_of(self.ink)
        beside = columns.start + x1 < min(left, margin)
        beside |= columns.start + x0 > max(right, black.shape[1] - margin)
        written = max(self._rect[1]) > 2.5 * min(self._rect[1])
        return bool(beside and written and not black[self.area][window(box)].any())

    def _share(self, mask: Mask) -> float:
        return cv2.countNonZero(self.ink & mask) / self._amount
