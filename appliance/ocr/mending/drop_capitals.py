"""A drop capital: the large first letter of a paragraph, beside its first few lines.

The detector gives it a line of its own, or runs the lines beside it together.
"""

import re

import numpy as np
from msgspec.structs import replace

from appliance.document import BBox, Line
from appliance.geometry.boxes import (
    Boxes,
    boxes_of,
    centred_in,
    grown,
    height_of,
    rounded,
    share_inside,
    union,
    window,
)
from appliance.geometry.line_polygon import LinePolygon
from appliance.geometry.transform import move_parts
from appliance.imaging.morphology import padded
from appliance.models.detector import Detector
from appliance.models.reader import Reader
from appliance.ocr.lines import read_lines
from appliance.preprocess.page_image import PageImage
from appliance.text.rows import line_height
from appliance.text.script import spellings_in
from appliance.text.spacing import make_line, rewrite_line, spaced_words

# In line heights: a capital's size, the gap after it, and the length of the lines beside it.
LEAST_HEIGHT, MOST_HEIGHT, MOST_GAP, LEAST_LENGTH = 1.3, 8, 2.5, 5
TOWERING = 2  # times as tall as most letters beside it
SURE = 0.5  # of a letter read alone
TAILED, TAIL = "JQ", 0.18  # letters that hang below their last line, by this share
WORDS_OF_ONE_LETTER = "AI"
_LOOKALIKES = str.maketrans("01l|", "OIII")
_RUNNING_TEXT = re.compile("[a-z] [a-z]")


def join_drop_capitals(
    detector: Detector, reader: Reader, image: PageImage, lines: list[Line]
) -> list[Line]:
    height, components = line_height(lines), image.ink.components
    widths, heights = (components[:, 2:] - components[:, :2]).T
    sized = (heights > LEAST_HEIGHT * height) & (heights < MOST_HEIGHT * height)
    shaped = (widths < 1.8 * heights) & (widths > 0.08 * heights)
    for capital in map(rounded, components[sized & shaped]):
        old = [lines[n] for n in _find_beside(capital, boxes_of(lines), height)]
        in_prose = any(_RUNNING_TEXT.search(line.text) for line in old)
        if not (in_prose and _towers(capital, old, components)):
            continue
        if not (letter := _read_letter(reader, image, capital)):
            continue
        if letter in TAILED:
            capital = (*capital[:3], round(capital[3] - TAIL * height_of(capital)))
            old = [lines[n] for n in _find_beside(capital, boxes_of(lines), height)]
        beside = _read_beside(detector, reader, image, capital, old, height)
        # A logo stands beside a name and an address, whose lines start with capitals.
        if len(beside) > 1 and (beside[0].text[0].islower() or beside[0].text[:2].isupper()):
            taken = [grown(capital, height), *(line.bbox for line in old + beside)]
            lines = [x for x in lines if all(share_inside(x.bbox, box) < 0.7 for box in taken)]
            first = _prefix(letter, capital, beside[0], lines + beside[1:])
            # They reach to the margin as the lines below do, so that all are one paragraph.
            lines += [replace(x, bbox=(capital[0], *x.bbox[1:])) for x in (first, *beside[1:])]
    return lines


def _find_beside(capital: BBox, boxes: Boxes, height: float) -> list[int]:
    """The long lines that start at the capital or just after it, from the top down."""
    x0, y0, x1, y1 = boxes.T
    level = (y1 > capital[1] + 0.3 * height) & (y0 + y1 < 2 * capital[3])
    starts = (x0 > capital[0] - height) & (x0 < capital[2] + MOST_GAP * height)
    found = np.flatnonzero(level & starts & (x1 > capital[2] + LEAST_LENGTH * height))
    return sorted(found.tolist(), key=y0.__getitem__)


def _towers(capital: BBox, beside: list[Line], components: Boxes) -> bool:
    """The first letter of a large heading is little taller than the others."""
    letters = components[centred_in(components, union(line.bbox for line in beside))]
    small = letters[:, 3] - letters[:, 1] < height_of(capital) / TOWERING
    return bool(small.sum() > 0.7 * len(small))


def _read_letter(reader: Reader, image: PageImage, box: BBox) -> str:
    own = np.full_like(image.ink.grey, 255)
    own[image.ink.within(box)] = ~image.ink.strength[image.ink.within(box)]
    around = box + height_of(box) * np.array([-0.25, -0.2, 0.25, 0.2])
    (reading,) = reader.read(own, [LinePolygon.level(around * image.ink.scale)])
    letter = reading.text.translate(_LOOKALIKES).upper()
    return letter if re.fullmatch("[A-ZÀ-Ý]", letter) and reading.confidence > SURE else ""


def _read_beside(
    detector: Detector,
    reader: Reader,
    image: PageImage,
    capital: BBox,
    old: list[Line],
    height: float,
) -> list[Line]:
    """The lines beside the capital, found anew in their part of the page without it."""
    _, top, _, bottom = padded(
        union([capital, *(x.bbox for x in old)]), round(height), image.pixels
    )
    pixels, own = image.pixels[top:bottom].copy(), rounded(np.subtract(capital, (0, top) * 2))
    pixels[window(grown(own, 2))] = image.ink.paper[image.ink.within(capital)].max()
    band = PageImage.of(pixels)
    polygons = detector.find(pixels, band.ink)
    boxes = np.array([polygon.box for polygon in polygons]).reshape(-1, 4)
    beside = read_lines(reader, band, [polygons[n] for n in _find_beside(own, boxes, height)])
    return move_parts(beside, lambda boxes: boxes + (0, top) * 2)


def _prefix(letter: str, capital: BBox, first: Line, others: list[Line]) -> Line:
    """A and I are words too. They stand apart where the page has the next word by itself."""
    word, *rest = first.words
    spellings = spellings_in(line.text for line in others)
    place = capital[0], word.bbox[1], capital[2], word.bbox[3]
    is_whole = (
        word.text.casefold() in spellings and (letter + word.text).casefold() not in spellings
    )
    if letter in WORDS_OF_ONE_LETTER and is_whole:
        alone = replace(word, text=letter, bbox=place)
        return make_line([(alone, " "), *spaced_words(first)], first.confidence)
    joined = replace(word, text=letter + word.text, bbox=union([place, word.bbox]))
    return rewrite_line(first, [joined, *rest])
