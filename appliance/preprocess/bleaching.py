"""Take lighter ink that is not the page's text off it: show-through and watermarks."""

import re

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.document import Line
from appliance.geometry.boxes import rounded, window
from appliance.geometry.frame import Frame
from appliance.geometry.line_polygon import LinePolygon
from appliance.imaging.ink import Ink, grey_percentile
from appliance.imaging.morphology import box_of, dilated, opened
from appliance.imaging.ruling_lines import find_ruling_lines, piece_boxes
from appliance.imaging.skew import slanted_direction
from appliance.models.detector import Detector
from appliance.models.reader import Reader
from appliance.pixels import Pixels, resized, to_grey
from appliance.preprocess.orientation import direction_spread, find_orientation, main_direction
from appliance.preprocess.page_image import PageImage
from appliance.text.script import HAN

# Show-through has under this share of the contrast of the page's own print.
FAINT = 0.3
# Where the print has faded too, it stays under this share, and under this many grey levels.
LIGHTER, DARKEST_SHOW_THROUGH = 0.66, 80
LEAST_FAINT_LINES = 2
DARKEST_PAPER = 64  # grey level, of what may be brightened to white
HEADROOM = 1.12  # over the lighter ink's level, which varies
FAINTEST_WATERMARK, NOISE = 20, 8  # grey levels
LEAST_WATERMARK = 0.0007  # of the page's area
SLANTED = 8  # degrees from the print and from a right angle to it
BENT, UNEVEN = 1.5, 12  # degrees by which the typical line strays, and grey levels of the paper
GIANT, STEM = 2.2, 0.25  # line heights: a giant letter, and its stems, thicker than ruling lines
SURE_WATERMARK, FEWEST_LETTERS = 0.8, 4
SPARSE = 3  # most pages are cleared by every third pixel
# A word or a date: scraps of print read as figures.
_WORD = re.compile(f"[A-Za-z]{{4}}|[0-9]{{4}}-[0-9]{{2}}-|([{HAN}])(?!\\1)[{HAN}]")
LAYER_AREA = 500_000  # pixels, at which a watermark is read


def remove_show_through(reader: Reader, image: PageImage) -> Pixels | None:
    """The bleached page, if its faint lines are mirror writing. Faded print is left alone."""
    ink, polygons = image.ink, image.polygons
    peaks = np.array([ink.strength[ink.within(x.box)].max(initial=0) for x in polygons])
    limit = max(FAINT * ink.contrast, min(LIGHTER * peaks.max(initial=0), DARKEST_SHOW_THROUGH))
    faint = np.flatnonzero(peaks < limit)
    ghosts = [polygons[number] for number in faint]
    direction = main_direction(ghosts) if len(ghosts) >= LEAST_FAINT_LINES else None
    if direction is None or not find_orientation(reader, image.pixels, ghosts, direction).mirrored:
        return None
    if (strongest := float(np.percentile(peaks[faint], 90))) < FAINT * ink.contrast:
        white = float(np.median(ink.paper[::8, ::8])) - 1.1 * strongest
        return np.asarray(cv2.convertScaleAbs(image.pixels, alpha=255 / max(white, DARKEST_PAPER)))
    # Brightening keeps colours and pictures, but faded print cannot spare its soft edges.
    grey, paper = _grey_and_paper(image)
    level = HEADROOM * float(np.percentile(peaks[faint], 75))
    return np.where(dilated((cv2.absdiff(grey, paper) > level).view(np.uint8), 3), grey, paper)


def remove_watermark(
    detector: Detector, reader: Reader, image: PageImage
) -> tuple[Pixels, Line] | None:
    """The bleached page and the watermark: light writing, slanted or giant, across the print."""
    ink, main = image.ink, main_direction(image.polygons)
    if main is None:
        return None
    level_lines = [x for x in image.polygons if _slant(x.direction, main) < SLANTED]
    height = float(np.median([x.height for x in level_lines]))
    printed = [x for x in level_lines if x.height < GIANT * height]
    shades = [grey_percentile(ink.paper[::16, ::16], share) for share in (10, 90)]
    if shades[1] - shades[0] > UNEVEN and direction_spread(printed) > BENT:
        return None  # a photo, in which shaded print is light and slanted too
    darkest = grey_percentile(ink.strength[::7, ::7], 99.8)
    _, light, loose = _split_ink(ink, darkest, printed, SPARSE)
    if cv2.countNonZero(loose) < LEAST_WATERMARK * loose.size:
        return None
    direction = slanted_direction(loose, main)
    if direction is None and not _has_giant_letters(light, height * ink.scale / SPARSE):
        return None
    strong, light, loose = _split_ink(ink, darkest, printed, 1)
    unslanted = printed if direction is None else level_lines
    spared = _fill(strong, [x for x in unslanted if _is_grey_print(ink, x, strong)], ink.scale)
    stems = opened(ink.stronger_than(FAINTEST_WATERMARK), max(5, round(STEM * height * ink.scale)))
    spared |= find_ruling_lines(ink, 2 * height).mask & ~dilated(stems, 5)
    loose &= ~spared
    level = grey_percentile(ink.strength[loose > 0], 90)
    marked = dilated(loose, round(height * ink.scale)) & dilated(light, 7) & ~spared
    if not (crossed := marked & strong & _fill(strong, printed, ink.scale)).any():
        return None
    layer = np.minimum(ink.strength & marked, round(level))
    way, least = (main, GIANT * height * ink.scale) if direction is None else (direction, 0)
    if not (text := _read_layer(detector, reader, layer, crossed, way, least)):
        return None
    pixels = _bleach(image, HEADROOM * level + NOISE, darkest, spared)
    return pixels, Line(text[0], box_of(loose, ink.scale), text[1], [])


def _bleach(image: PageImage, level: float, darkest: float, spared: Pixels) -> Pixels:
    """Ink up to the level becomes paper, and the darkest stays as dark."""
    grey, paper = _grey_and_paper(image)
    curve = np.interp(np.arange(256), [level, max(darkest, level + 1)], [0, darkest])
    ink = cv2.LUT(cv2.subtract(paper, grey), curve.astype(np.uint8))
    inverted = grey > paper  # light type on a dark band
    return np.where(resized(spared, *image.frame.size) | inverted, grey, cv2.subtract(paper, ink))


def _grey_and_paper(image: PageImage) -> tuple[Pixels, Pixels]:
    return to_grey(image.pixels), resized(image.ink.paper, *image.frame.size)


def _slant(direction: float, main: float) -> float:
    return abs((direction - main + 45) % 90 - 45)


def _split_ink(
    ink: Ink, darkest: float, printed: list[LinePolygon], every: int
) -> tuple[Pixels, Pixels, Pixels]:
    """Masks of every so many pixels: strong ink, light ink, and light ink outside the print's
    lines, whose own thin strokes are light too."""
    strength = np.ascontiguousarray(ink.strength[::every, ::every])
    strong = np.asarray(
        cv2.threshold(strength, LIGHTER * darkest, 255, cv2.THRESH_BINARY)[1], np.uint8
    )
    light = ~dilated(strong, 3 if every > 1 else 5) * (strength > FAINTEST_WATERMARK)
    return strong, light, light & ~_fill(light, printed, ink.scale / every)


def _fill(like: Pixels, polygons: list[LinePolygon], scale: float) -> Pixels:
    mask = np.zeros_like(like)
    for polygon in polygons:
        cv2.fillPoly(mask, [(polygon.outline * scale).round().astype(np.int32)], (255,))
    return mask


def _is_grey_print(ink: Ink, polygon: LinePolygon, strong: Pixels) -> bool:
    """A piece of a watermark can be detected as a level line too, but only a short one."""
    return polygon.length > 2 * polygon.height and not strong[ink.within(polygon.box)].any()


def _has_giant_letters(light: Pixels, height: float) -> bool:
    boxes: NDArray[np.float64] = piece_boxes(light)
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    return bool(
        np.count_nonzero((heights > GIANT * height) & (widths < 2 * heights)) >= FEWEST_LETTERS
    )


def _read_layer(
    detector: Detector,
    reader: Reader,
    strength: Pixels,
    crossed: Pixels,
    direction: float,
    least_height: float,
) -> tuple[str, float] | None:
    """The lighter ink's best line, if it lies across print, as no coloured title or logo does."""
    frame = Frame.of(strength).turned(-direction)
    layer, under = frame.draw(~strength), frame.draw(~crossed)
    scale = min(1.0, (LAYER_AREA / layer.size) ** 0.5)
    small = resized(layer, *(max(1, round(scale * side)) for side in layer.shape[::-1]))
    found = detector.find(np.asarray(cv2.normalize(small, small.copy(), 0, 255, cv2.NORM_MINMAX)))
    found = [x for x in found if x.height > least_height * scale and abs(x.direction) < SLANTED]
    found = [LinePolygon(x.points / scale) for x in sorted(found, key=lambda x: -x.length)]
    across = [x for x in found if (under[window(rounded(x.widened(-0.2).box))] < 128).any()]
    # Of slanted copies, one that lies clear of the print reads best.
    longest = (found if across and not least_height else across)[:4]
    readings = reader.read(layer, [way for x in longest for way in (x, x.reversed())])
    legible = [x for x in readings if _WORD.search(x.text) and x.confidence > SURE_WATERMARK]
    best = max(legible, key=lambda reading: reading.merit, default=None)
    return (best.text, round(best.confidence, 3)) if best else None
