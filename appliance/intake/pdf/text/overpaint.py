"""What shapes do to glyphs: hide them, or strike them out. The pixels have the last word."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.document import BBox
from appliance.geometry.boxes import Boxes, centred_in, grown, overlapping, rounded, window
from appliance.intake.pdf.contents import PageContents, Span
from appliance.pixels import Pixels

CONTRAST = 24  # grey levels within a box, below which nothing is to be seen
_THINNEST_COVER = 3.0  # points; anything thinner is a ruling line or a strike-through
_NEIGHBOURS = 64  # spans that are drawn in a row lie together, and share a search for shapes
_BLOT = 2.5  # font sizes; a shape this narrow is no frame round the text
# In font sizes.
_STRIKE_LEVELS = 0.14, 0.52  # above the baseline
_THICKEST_STRIKE = 0.36  # MuPDF gives a stroke twice its width
_OVERSHOOT = 1.0
_STRUCK_ROW = 10  # glyphs; a line that runs on past fewer is a chart's or a table's

Flags = NDArray[np.bool_]


def shade_of(colour: int) -> float:
    return 0.3 * (colour >> 16) + 0.59 * (colour >> 8 & 255) + 0.11 * (colour & 255)


def is_white(colour: int) -> bool:
    return shade_of(colour) > 255 - CONTRAST


def find_backdrops(contents: PageContents) -> Boxes:
    """Whatever white type may show on, other than more type."""
    if contents.shaded:
        return np.array([[-np.inf, -np.inf, np.inf, np.inf]])
    dark = np.array([not is_white(shape.colour) for shape in contents.shapes], bool)
    return np.vstack([contents.shape_rects[dark], *(one.rect for one in contents.pictures)])


def shows(grey: Pixels, box: BBox) -> bool:
    patch = grey[window(box)]
    if not patch.size:
        return False
    darkest, lightest, _, _ = cv2.minMaxLoc(patch)
    return lightest - darkest >= CONTRAST


def find_hidden(contents: PageContents, grey: Pixels, scale: float) -> tuple[Flags, Flags]:
    """The glyphs that something was painted over, and those that have their background's shade."""
    covered, blended = np.array(contents.under_picture), np.zeros(len(contents.text), bool)
    rects, glyphs = contents.shape_rects, contents.rects
    orders = np.array([span.order for span in contents.spans])[contents.span_numbers]
    inked = (glyphs[:, 2:] - glyphs[:, :2]).min(axis=1) > 0
    for style, (first, last), numbers in _possible_covers(contents):
        for number in numbers:
            shape, rect = contents.shapes[number], rects[number]
            later = shape.order > style.order
            under = first + np.flatnonzero(centred_in(glyphs[first:last], rect) & inked[first:last])
            parts = glyphs[under].clip(np.tile(rect[:2], 2), np.tile(rect[2:], 2)) * scale
            inner = rounded(rect * scale + [1, 1, -1, -1])
            for at, part in zip(under, parts.tolist(), strict=True):
                if not shows(grey, _common(grown(rounded(part), 1), inner)):
                    (covered if later else blended)[at] = True
                elif later and shape.solid:  # what shows may be a correction, or the shape's edge
                    corrected = overlapping(
                        glyphs[np.searchsorted(orders, shape.order) :], _core(glyphs[at])
                    ).any()
                    alike = abs(shade_of(shape.colour) - shade_of(style.colour)) < 3 * CONTRAST
                    blotted = alike and min(rect[2:] - rect[:2]) < _BLOT * style.size
                    covered[at] |= blotted or (corrected and shape.rectangle)
    return covered, blended


def find_struck(
    contents: PageContents,
    rects: Boxes,
    glyphs: Boxes,
    bases: NDArray[np.float64],
    chosen: NDArray[np.intp],
) -> Iterator[tuple[NDArray[np.intp], Boxes]]:
    """For each level line through text: the glyphs, among the `chosen`, and the line over them.

    The shapes' `rects`, and the `glyphs` with their baselines, are in the text's upright frame.
    """
    spans = contents.span_numbers[chosen]
    sizes, orders = np.array([(span.size, span.order) for span in contents.spans])[spans].T
    widths, heights = (rects[:, 2:] - rects[:, :2]).T
    downwards = np.argsort(bases)
    ordered, levels = bases[downwards], rects[:, 1::2].mean(axis=1)
    low, high = (
        np.searchsorted(ordered, levels + share * size)
        for share, size in zip(_STRIKE_LEVELS, (sizes.min(), sizes.max()), strict=True)
    )
    lines = (widths > 1.5 * heights) & (heights < _THICKEST_STRIKE * sizes.max()) & (high > low)
    for number in np.flatnonzero(lines):
        near, (x0, _, x1, _) = downwards[low[number] : high[number]], rects[number]
        rise, middles = (bases[near] - levels[number]) / sizes[near], glyphs[near, ::2].mean(axis=1)
        hit = near[
            (rise > _STRIKE_LEVELS[0])
            & (rise < _STRIKE_LEVELS[1])
            & (middles > x0)
            & (middles < x1)
            & (heights[number] < _THICKEST_STRIKE * sizes[near])
        ]
        if len(hit):
            start, end = glyphs[hit, 0].min(), glyphs[hit, 2].max()
            fits = max(start - x0, x1 - end) < _OVERSHOOT * sizes[hit].max()
            on_top = contents.shapes[number].order > orders[hit].max()
            if fits or (on_top and len(hit) >= _STRUCK_ROW):
                reach = 0.1 * sizes[hit].max()
                left, right = max(start, x0) + reach, min(end, x1) - reach
                yield hit, np.array([left, levels[number], right, levels[number]])


def is_drawn(grey: Pixels, line: BBox, text: BBox) -> bool:
    """Whether the line shows along the text, as one behind a label's own background does not."""
    band, around = grey[window(grown(line, 1))], grey[window(grown(text, 2))]
    if not (band.size and around.size):
        return False
    inked = cv2.absdiff(band, np.full_like(band, np.median(around))) >= CONTRAST
    return bool(inked.any(axis=int(np.argmin(band.shape))).mean() > 0.9)  # but for its ends


def _possible_covers(contents: PageContents) -> Iterator[tuple[Span, list[int], NDArray[np.intp]]]:
    """Spans, their glyphs, and the thick shapes there that came later or have their shade."""
    rects = contents.shape_rects
    thick = np.flatnonzero((rects[:, 2:] - rects[:, :2]).min(axis=1) > _THINNEST_COVER)
    if not len(thick):
        return
    orders, shades = np.array([(x.order, shade_of(x.colour)) for x in contents.shapes]).T
    starts = np.flatnonzero(np.diff(contents.span_numbers, prepend=-1))
    lows = np.minimum.reduceat(contents.rects[:, :2], starts)
    boxes = np.hstack([lows, np.maximum.reduceat(contents.rects[:, 2:], starts)])
    bounds, near = [*starts.tolist(), len(contents.text)], thick
    for at, box in enumerate(boxes):
        if not at % _NEIGHBOURS:
            batch = boxes[at : at + _NEIGHBOURS]
            reach = np.hstack([batch[:, :2].min(axis=0), batch[:, 2:].max(axis=0)])
            near = thick[overlapping(rects[thick], reach)]
        span = contents.spans[contents.span_numbers[bounds[at]]]
        may_hide = (orders[near] > span.order) | (
            abs(shades[near] - shade_of(span.colour)) < CONTRAST
        )
        yield span, bounds[at : at + 2], near[may_hide & overlapping(rects[near], box)]


def _core(box: Boxes) -> Boxes:
    return np.asarray((3 * box + box[[2, 3, 0, 1]]) / 4)


def _common(a: BBox, b: BBox) -> BBox:
    return max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])
