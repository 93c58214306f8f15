"""Lift coloured stamps and pen annotations off a page, so that the print beneath can be read.

Ink lets its own colour through: in the red channel a red stamp is nearly white, and black print
is still black. So under a mark, the page is replaced by that channel.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from appliance.document import BBox
from appliance.geometry.boxes import window
from appliance.imaging.morphology import (
    Mask,
    box_of,
    dilated,
    filled,
    opened,
    padded,
    reduced,
    traced,
)
from appliance.marks.ink_separation import LEAST_CHROMA, Inks, balance_white
from appliance.marks.lettering import level_lettering, unroll_lettering
from appliance.marks.overprints import Overprint, find_overprints
from appliance.marks.rings import Ring, find_rings
from appliance.pixels import Pixels

_WORKING_AREA = 1_000_000  # about 100 dpi on A4
_LEAST_INK = 60  # pixels at that size; less is dust
_RIM_MARGIN = 4
_RIM_GAPS = 7  # where print crosses a rim, or the stamp was dry
_FRINGE = 10  # grey levels by which a pixel at a stroke's edge leans to the ink's colour
_FULL_INK = 0.7  # of the strongest colour in the mark; duller ink is print that lies beneath
_DARKEST_INK_PERCENTILE = 20
_SURROUNDINGS = 0.6  # of a seal's radius
_FORM_INK = 0.03  # of the surroundings; more, and the page's own print has the seal's colour
_SAME_INK = 0.15  # in dullness, where brown lies 0.3 from red


@dataclass(frozen=True)
class Mark:
    kind: Literal["stamp", "pen"]
    bbox: BBox
    ink: Pixels  # the mark alone, black on white, with its writing level; not to the page's scale


def lift_marks(pixels: Pixels) -> tuple[Pixels, list[Mark]]:
    """The page without its marks, and the marks. A page that has none is returned as it is."""
    if pixels.ndim == 2:
        return pixels, []
    small, scale = reduced(pixels, _WORKING_AREA)
    inks = Inks(small)
    page, marks = pixels, []
    for channel in range(3):
        for region, shape in _added_ink(inks, channel):
            page = page.copy() if page is pixels else page
            box, own = _lift(pixels, page, region, channel, scale)
            if isinstance(shape, Ring):
                picture = unroll_lettering(own, shape.enlarged(1 / scale, box[:2]))
            else:
                picture = level_lettering(own, shape.tilt)
            stamped = isinstance(shape, Ring) or shape.framed
            marks.append(Mark("stamp" if stamped else "pen", box, 255 - picture))
    return page, marks


def _added_ink(inks: Inks, channel: int) -> Iterator[tuple[Mask, Ring | Overprint]]:
    ink = inks.of_colour(channel)
    if cv2.countNonZero(ink) < _LEAST_INK:
        return
    rings = find_rings(ink, _RIM_GAPS)
    discs = [filled(ring.outline(_RIM_MARGIN), ink) for ring in rings]
    rest = ink & ~np.bitwise_or.reduce(discs) if discs else ink
    for ring, disc in zip(rings, discs, strict=True):
        if not _matches_the_print(inks, ring, ink, rest):
            yield disc, ring
    for overprint in find_overprints(rest, inks):
        yield overprint.region, overprint


def _matches_the_print(inks: Inks, ring: Ring, ink: Mask, rest: Mask) -> bool:
    """A red seal on red print cannot be lifted without taking the print with it."""
    around = filled(ring.outline(_SURROUNDINGS * ring.short), rest) & ~filled(ring.outline(), rest)
    rim = dilated(traced(ring.outline(-1), ink), 3) & ink
    strokes = rest & ~dilated(opened(rest, 7), 5)
    unlike = np.abs(inks.dullness(strokes & around) - np.median(inks.dullness(rim)))
    return bool((unlike < _SAME_INK).sum() > _FORM_INK * around.sum())


def _lift(
    pixels: Pixels, page: Pixels, region: Mask, channel: int, scale: float
) -> tuple[BBox, Pixels]:
    """Take the ink off `page` within the region. Returns its box, and the ink light on black."""
    box = padded(box_of(region, scale), 0, pixels)
    crop = pixels[window(box)]
    size = crop.shape[1], crop.shape[0]
    inside = cv2.resize(region[window(box_of(region))], size, interpolation=cv2.INTER_NEAREST) > 0
    even, paper = balance_white(crop)
    planes = cv2.split(even)
    clear = np.asarray(planes[channel])
    lean = cv2.subtract(clear, cv2.min(planes[channel - 1], planes[channel - 2]))
    leaning = (clear == cv2.max(cv2.max(planes[0], planes[1]), planes[2])) & inside
    core = leaning & (lean > LEAST_CHROMA)
    strong = core & (lean >= _FULL_INK * np.percentile(lean[core], 98)) if core.any() else inside
    level = max(1.0, float(np.percentile(clear[strong], _DARKEST_INK_PERCENTILE)))
    under = dilated((leaning & (lean > _FRINGE)).view(np.uint8), round(1 / scale)) & inside
    beneath = np.minimum(clear[under > 0] / level, 1)
    page[window(box)][under > 0] = beneath[:, None] * paper
    gain = 255 / max(1.0, float(np.median(lean[strong])))
    return box, np.asarray(
        cv2.convertScaleAbs(lean * (leaning & (under > 0)), alpha=gain), np.uint8
    )
