"""Find a stamp by its frame, of any shape, though it is worn and has no colour of its own.

A printed box is level and keeps clear of the lines of text. A stamp's frame runs through them.
"""

import cv2
import numpy as np

from appliance.document import BBox
from appliance.geometry.boxes import share_inside
from appliance.geometry.line_polygon import LinePolygon
from appliance.imaging.ink import Ink
from appliance.imaging.morphology import (
    Points,
    box_of,
    closed,
    dilated,
    filled,
    opened,
    outlines,
    traced,
)
from appliance.imaging.ruling_lines import LIGHT_PAPER
from appliance.imaging.shades import SPARSE, Shades, split_shades
from appliance.pixels import Pixels

# In line heights: a frame's sides, the gaps that wear and print leave in it, and a ruling line.
_SHORTEST, _LONGEST, _GAPS, _RULING = 2.2, 16, 3, 21
_LEVEL, _ASKEW = 3, 1.5  # degrees: the most for print, and the least for a frame of its shade
_TALLEST_PRINT = 1.5  # line heights
_ON_FRAME = 0.45  # of the way round, between the lines, where it must be inked
# Of its enclosing rectangle, which a worn frame fills. A whole oval fills 0.79.
_ROUNDED, _SQUARED = 0.72, 0.8
_MOST_OBLONG = 3.5
_CROSSED = 4  # line heights of the frame that run through print: two lines, on each side
_LETTERED, _OVER_PRINT = 0.03, 0.4  # of the area within


def find_stamp_frames(ink: Ink, polygons: list[LinePolygon], known: list[BBox]) -> list[BBox]:
    """Of those that lie over the print of an upright page, and are not `known` yet."""
    level = [x for x in polygons if abs(x.direction) < _LEVEL and x.length > 2 * x.height]
    if not level:
        return []
    height, scale = float(np.median([x.height for x in level])), ink.scale / SPARSE
    printed = [x for x in level if x.height < _TALLEST_PRINT * height]
    shades, height = split_shades(ink, printed, SPARSE), height * scale
    found: list[BBox] = []
    # A pale frame shows within the lines too, but only what goes on between them is surely its own.
    pale = shades.pale & dilated(shades.loose, round(height))
    for mask, is_pale in (pale, True), (shades.loose | shades.strong & ~shades.lines, False):
        long = round(_RULING * height)
        mask = mask & ~dilated(opened(mask, long, 1), 3) if mask.any() else mask
        for outline in outlines(dilated(mask, round(_GAPS * height)), round(14 * height)):
            x, y, width, tall = cv2.boundingRect(outline)
            if min(width, tall) < (_SHORTEST + _GAPS) * height:
                continue
            area = np.s_[y : y + tall, x : x + width]
            if np.median(ink.paper[::SPARSE, ::SPARSE][area]) < LIGHT_PAPER:
                continue  # a stamp's ink does not show on a dark ground
            own = mask[area] & 255 * filled(outline - (x, y), mask[area])
            hull = np.asarray(cv2.convexHull(cv2.findNonZero(own)), np.int32)[:, 0]
            if _is_stamp(hull, shades, area, height, is_pale):
                box = box_of(np.add(hull, (x, y)), scale)
                found += [box] if all(share_inside(box, x) < 0.5 for x in known + found) else []
    return found


def _is_stamp(
    hull: Points, shades: Shades, area: tuple[slice, slice], height: float, is_pale: bool
) -> bool:
    _, sides, angle = cv2.minAreaRect(hull)
    short, long = sorted(sides)
    if short < _SHORTEST * height or long > min(_LONGEST * height, _MOST_OBLONG * short):
        return False
    fill = cv2.contourArea(hull) / short / long
    askew = abs((angle + 45) % 90 - 45) > _ASKEW
    if fill < (_ROUNDED if is_pale else _SQUARED) or not (is_pale or askew):
        return False
    strong, pale, lines = shades.strong[area], shades.pale[area], shades.lines[area]
    own, rim = pale if is_pale else strong | pale, traced(hull, pale)
    inner = filled(hull, pale) & ~dilated(rim, max(5, round(height / 2)))
    # A line of print lies on both sides of the frame, and not merely against it.
    through = rim & _bridged(strong & lines, height)
    return bool(
        through.sum() > _CROSSED * height
        and _share(dilated(own, 3), rim & (lines == 0)) > _ON_FRAME
        and _share(lines, inner) > _OVER_PRINT
        and _share(own, inner) > _LETTERED
    )


def _bridged(letters: Pixels, height: float) -> Pixels:
    return opened(closed(dilated(letters, 1, 3), round(height), 1), round(2 * height), 1)


def _share(mask: Pixels, within: Pixels) -> float:
    return cv2.mean(mask, within)[0] / 255
