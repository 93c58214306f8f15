"""Take a watermark off the page: light writing, slanted or giant, that lies across the print."""

import re
from collections import Counter
from typing import NamedTuple

import cv2
import numpy as np

from appliance.document import Line
from appliance.geometry.boxes import grown, rounded, window
from appliance.geometry.frame import Frame
from appliance.geometry.line_polygon import LinePolygon
from appliance.imaging.ink import Ink, grey_percentile
from appliance.imaging.morphology import box_of, closed, dilated, filled, opened, outlines
from appliance.imaging.ruling_lines import find_ruling_lines
from appliance.imaging.shades import FAINTEST_PALE, SPARSE, Shades, fill_polygons, split_shades
from appliance.imaging.skew import slanted_direction
from appliance.models.detector import Detector
from appliance.models.reader import Reader
from appliance.pixels import Pixels, resized, to_grey
from appliance.preprocess.orientation import direction_spread, main_direction
from appliance.preprocess.page_image import PageImage
from appliance.preprocess.show_through import HEADROOM
from appliance.text.script import HAN

NOISE = 8  # grey levels
LEAST_WATERMARK = 0.0007  # of the page's area
SLANTED = 8  # degrees from the print and from a right angle to it
BENT, UNEVEN = 1.5, 12  # degrees by which the typical line strays, and grey levels of the paper
GIANT, STEM = 1.7, 0.25  # line heights: a giant letter, and its stems, thicker than ruling lines
THIN = 0.14  # line heights; the print's strokes are thinner
# What a giant word's ink fills of its band, and the least of that ink in lines of print.
INKED, LEAST_CROSSED = (0.05, 0.5), 0.1
MOST_BANDS = 2
PAPER_WINDOW = 8  # line heights
SURE_WATERMARK = 0.8
TILED = 3  # copies of one line
# A word or a date: scraps of print read as figures.
_WORD = re.compile(f"[A-Za-z]{{4}}|[0-9]{{4}}-[0-9]{{2}}-|([{HAN}])(?!\\1)[{HAN}]")
LAYER_AREA = 700_000  # pixels, at which slanted lines are looked for


class _Writing(NamedTuple):
    text: str
    confidence: float


def remove_watermark(
    detector: Detector, reader: Reader, image: PageImage
) -> tuple[Pixels, Line] | None:
    """The bleached page and the watermark. Nothing is bleached that cannot be read as one."""
    ink, main = image.ink, main_direction(image.polygons)
    if main is None:
        return None
    level_lines = [x for x in image.polygons if _slant(x.direction, main) < SLANTED]
    height = float(np.median([x.height for x in level_lines]))
    printed = [x for x in level_lines if x.height < GIANT * height]
    paper = [grey_percentile(ink.paper[::16, ::16], share) for share in (10, 90)]
    if paper[1] - paper[0] > UNEVEN and direction_spread(printed) > BENT:
        return None  # a photo, in which shaded print is light and slanted too
    sparse = split_shades(ink, printed, SPARSE)
    if cv2.countNonZero(sparse.loose) < LEAST_WATERMARK * sparse.loose.size:
        return None
    writing = _read_giant_word(reader, ink, sparse, height * ink.scale / SPARSE)
    direction = None if writing else slanted_direction(sparse.loose, main)
    if direction is None and not writing:
        return None
    shades = split_shades(ink, printed, 1)
    spared = _find_grey_print(ink, shades, printed if writing else level_lines, height)
    loose = shades.loose & ~spared
    level = grey_percentile(ink.strength[loose > 0], 90)
    if direction is not None:
        marked = dilated(loose, round(height * ink.scale)) & dilated(shades.pale, 7) & ~spared
        layer = np.minimum(ink.strength & marked, round(level))
        crossed = marked & shades.strong & shades.lines
        tiles = sum(_slant(x.direction, direction) < SLANTED for x in image.polygons)
        if crossed.any() or tiles >= TILED:
            writing = _read_slanted_lines(detector, reader, layer, crossed, direction)
    if not writing:
        return None
    pixels = _bleach(image, HEADROOM * level + NOISE, shades.darkest, spared, height)
    return pixels, Line(writing.text, box_of(loose, ink.scale), writing.confidence, [])


def _slant(direction: float, main: float) -> float:
    return abs((direction - main + 45) % 90 - 45)


def _read_giant_word(reader: Reader, ink: Ink, shades: Shades, height: float) -> _Writing | None:
    """Thick pale strokes that make up one long, tall band, at any slant, over lines of print."""
    # Without the print's thinner strokes, those of a giant letter run on beneath them.
    grey = closed(ink.grey, max(3, int(THIN * height * SPARSE)))[::SPARSE, ::SPARSE]
    paper = _clear_paper(ink.paper[::SPARSE, ::SPARSE], height)
    broad = np.asarray(cv2.subtract(paper, grey), np.uint8)
    clear = broad[(broad > FAINTEST_PALE) & (shades.loose > 0)]
    if len(clear) < height**2:
        return None
    level = round(grey_percentile(clear, 70))
    thick = ((broad >= 0.7 * level) & (broad <= 1.3 * level + NOISE)) * np.uint8(255)
    thick = thick & dilated(thick & shades.loose, round(height / 2), round(1.3 * height))
    groups = outlines(dilated(thick, round(2.2 * height)), least_points=round(16 * height))
    for outline in sorted(groups, key=len, reverse=True)[:MOST_BANDS]:
        own = np.asarray(thick & 255 * filled(outline, thick), np.uint8)
        band = _find_band(own)
        inked = cv2.mean(own, fill_polygons(own, [band], 1))[0] / 255
        crossed = cv2.mean(shades.lines, own)[0] / 255
        shaped = GIANT * height < band.height < band.length / 1.8
        if shaped and INKED[0] < inked < INKED[1] and crossed > LEAST_CROSSED:
            # Hairlines complete the letters of a thin face. A heavy one reads best by its stems.
            hairlines = shades.strength & shades.pale & dilated(own, round(height))
            layers = (
                opened(broad & dilated(own, 5), 3),
                np.maximum(broad & dilated(own, 5), hairlines),
            )
            margin = 0.2 * band.height / band.length
            polygons = [band.part(-margin, 1 + margin).widened(x) for x in (0.1, 0.3)]
            tries = (_read_best(reader, ~np.minimum(x, level), polygons) for x in layers)
            if writings := list(filter(None, tries)):
                return max(writings, key=lambda writing: writing.confidence)
    return None


def _find_band(mask: Pixels) -> LinePolygon:
    """Along the ink's main axis. Stray specks do not widen it."""
    points = np.argwhere(mask.T) @ np.array([1, 1j])
    ahead = np.exp(0.5j * np.angle(((points - points.mean()) ** 2).sum()))
    turned = points / ahead
    along, across = np.percentile(turned.real, (0.3, 99.7)), np.percentile(turned.imag, (2, 98))
    corners = (along[:, None] + 1j * across) * ahead
    return LinePolygon(np.dstack([corners.real, corners.imag]))


def _read_slanted_lines(
    detector: Detector, reader: Reader, strength: Pixels, crossed: Pixels, direction: float
) -> _Writing | None:
    """The lighter ink's best line, if it lies across print or is tiled, as no title or logo is."""
    frame = Frame.of(strength).turned(-direction)
    layer, under = frame.draw(~strength), frame.draw(~crossed)
    scale = min(1.0, (LAYER_AREA / layer.size) ** 0.5)
    small = resized(layer, *(max(1, round(scale * side)) for side in layer.shape[::-1]))
    small = np.asarray(cv2.normalize(small, small.copy(), 0, 255, cv2.NORM_MINMAX))
    found = [x for x in detector.find(small, scale=1) if abs(x.direction) < SLANTED]
    found = [LinePolygon(x.points / scale) for x in sorted(found, key=lambda x: -x.length)]
    across = any((under[window(rounded(x.widened(-0.2).box))] < 128).any() for x in found)
    tried, least_copies = (4, 1) if across else (3 * TILED, TILED)
    return _read_best(reader, layer, found[:tried], least_copies)


def _read_best(
    reader: Reader, layer: Pixels, polygons: list[LinePolygon], least_copies: int = 1
) -> _Writing | None:
    readings = reader.read(layer, [way for x in polygons for way in (x, x.reversed())])
    legible = [x for x in readings if _WORD.search(x.text) and x.confidence > SURE_WATERMARK]
    copies = Counter(x.text for x in legible)
    repeated = (x for x in legible if copies[x.text] >= least_copies)
    best = max(repeated, key=lambda reading: reading.merit, default=None)
    return _Writing(best.text, round(best.confidence, 3)) if best else None


def _find_grey_print(ink: Ink, shades: Shades, lines: list[LinePolygon], height: float) -> Pixels:
    """The mask of the page's own light ink: level lines of it, and ruling lines."""

    def is_grey(polygon: LinePolygon) -> bool:
        """A piece of a watermark can be detected as a level line too, but more goes on from it."""
        own, around = (ink.within(grown(rounded(polygon.box), x)) for x in (0, height / 2))
        alone = np.count_nonzero(shades.pale[around]) < 1.25 * np.count_nonzero(shades.pale[own])
        long = polygon.length > (2 if alone else 4) * polygon.height
        return long and not shades.strong[own].any()

    stems = opened(ink.stronger_than(FAINTEST_PALE), max(5, round(STEM * height * ink.scale)))
    rulings = find_ruling_lines(ink, 2 * height).mask & ~dilated(stems, 5)
    return rulings | fill_polygons(rulings, list(filter(is_grey, lines)), ink.scale)


def _clear_paper(paper: Pixels, height: float) -> Pixels:
    """Giant letters are broad enough to have darkened what was taken for the paper."""
    return closed(paper, round(PAPER_WINDOW * height))


def _bleach(
    image: PageImage, level: float, darkest: float, spared: Pixels, height: float
) -> Pixels:
    """Ink up to the level becomes paper, and the darkest stays as dark."""
    paper = _clear_paper(image.ink.paper, height * image.ink.scale)
    grey, paper = to_grey(image.pixels), resized(paper, *image.frame.size)
    curve = np.interp(np.arange(256), [level, max(darkest, level + 1)], [0, darkest])
    ink = cv2.LUT(cv2.subtract(paper, grey), curve.astype(np.uint8))
    inverted = grey > paper  # light type on a dark band
    return np.where(resized(spared, *image.frame.size) | inverted, grey, cv2.subtract(paper, ink))
