"""Ink that no line accounts for: read it if it is writing."""

import re
from bisect import bisect

import cv2
import numpy as np
from rapidfuzz import fuzz

from appliance.document import BBox, Line
from appliance.geometry.boxes import (
    Boxes,
    boxes_of,
    centred_in,
    grown,
    height_of,
    rounded,
    share_inside,
    width_of,
    window,
)
from appliance.geometry.line_polygon import LinePolygon
from appliance.imaging.morphology import closed
from appliance.imaging.ruling_lines import RulingLines, piece_boxes
from appliance.models.ctc import Reading
from appliance.models.detector import Detector
from appliance.models.reader import Reader
from appliance.ocr.lines import read_each, read_lines
from appliance.ocr.lone_marks import find_arrow
from appliance.pixels import Pixels
from appliance.preprocess.page_image import PageImage
from appliance.preprocess.text_detection import detect_within
from appliance.text.doubt import doubts_of
from appliance.text.rows import line_height

# What the detector passed over is mostly dirt, so the reader has to be this sure of it.
SURE = 0.9
MOST_TRIES = 24
BAND_LENGTH, BAND_HEIGHT = 8, 3.5  # line heights
FEW_CHARACTERS = 4  # characters on a whole page
GIANT = 6  # line heights
# In line heights: the size of a lone character, and the gap that letters of one word leave.
LEAST_HEIGHT, MOST_HEIGHT, LETTER_GAP = 0.45, 1.6, 0.7
REPEATED = 0.85  # the share of its box and of its text that a repeat has in common with a line
# A speck or a piece of a ruling line is easily taken for punctuation, or for an exception.
_WRITING = re.compile(r"[^\W_1Ili一丨oO0口]|\d\d|[←-↓✓✔✗✘]")


def drawn_ink(
    image: PageImage, lines: list[Line], rulings: RulingLines, marks: list[BBox]
) -> Pixels:
    """The ink mask without lines, ruling lines and marks."""
    ink = image.ink.mask & ~rulings.mask
    margin = 0.15 * line_height(lines)
    for line in lines:
        for part in line.words if height_of(line.bbox) > 10 * margin else [line]:
            ink[image.ink.within(grown(part.bbox, margin))] = 0
    for mark in marks:
        ink[image.ink.within(mark)] = 0
    return ink


def find_missed_text(image: PageImage, drawn: Pixels, height: float) -> Boxes:
    """The runs of unexplained ink that have the height of text and stand clear of other ink."""
    scale = image.ink.scale
    runs = piece_boxes(closed(drawn, round(LETTER_GAP * height * scale), 3)) / scale
    heights, widths = runs[:, 3] - runs[:, 1], runs[:, 2] - runs[:, 0]
    sized = (heights > LEAST_HEIGHT * height) & (heights < MOST_HEIGHT * height)
    return np.asarray(runs[sized & (widths > 0.15 * height)])


def read_missed_text(reader: Reader, image: PageImage, missed: Boxes, height: float) -> list[Line]:
    alone = [box for box in map(rounded, missed) if stands_clear(image, box, height)]
    tried = sorted(alone, key=width_of, reverse=True)[:MOST_TRIES]
    polygons = [polygon_round(box, height) for box in tried]
    first = zip(tried, polygons, reader.read(image.scan, image.on_scan(polygons)), strict=True)
    likely = [x for box, x, reading in first if _is_writing(reading) or find_arrow(image, box)]
    found = read_each(reader, image, likely)
    return [x for x in found if x and _is_writing(x) and not any(map(doubts_of, x.words))]


def _is_writing(read: Reading | Line) -> bool:
    return read.confidence > SURE and bool(_WRITING.search(read.text))


def read_inverted_text(
    detector: Detector, reader: Reader, image: PageImage, lines: list[Line], height: float
) -> list[Line]:
    """Light type on a dark, halftoned band can pass for texture. Look at such bands in negative."""
    sizes = (image.ink.components[:, 2:] - image.ink.components[:, :2]) / height
    shaped = (sizes[:, 0] > BAND_LENGTH) & (sizes[:, 1] > 1) & (sizes[:, 1] < BAND_HEIGHT)
    polygons = []
    for band in map(rounded, image.ink.components[shaped]):
        dark = image.ink.grey[image.ink.within(band)].mean() < 128
        if dark and not centred_in(boxes_of(lines), band).any():
            negative: Pixels = np.asarray(
                cv2.GaussianBlur(255 - image.pixels[window(band)], (0, 0), height / 25)
            )
            polygons += detect_within(detector, negative, band[:2])
    return read_lines(reader, image, polygons)


def polygon_round(ink: BBox, height: float) -> LinePolygon:
    """The polygon that the detector would have given for this ink, at that line height."""
    middle, reach = (ink[1] + ink[3]) / 2, max(height, 1.2 * height_of(ink)) / 2
    return LinePolygon.level(
        np.array([ink[0] - 0.5 * reach, middle - reach, ink[2] + 0.5 * reach, middle + reach])
    )


def stands_clear(image: PageImage, box: BBox, height: float) -> bool:
    own, around = (image.ink.mask[image.ink.within(b)] for b in (box, grown(box, 0.25 * height)))
    return bool(np.count_nonzero(own) > 0.85 * np.count_nonzero(around))


def drop_false_detections(lines: list[Line]) -> list[Line]:
    """A photo or a chart nearly always holds a shape that is a little like a letter or two."""
    few = sum(len(line.text) for line in lines) <= FEW_CHARACTERS
    giant = GIANT * line_height(lines)
    return [
        line
        for line in lines
        if line.confidence > SURE
        or not (few or min(width_of(line.bbox), height_of(line.bbox)) > giant)
    ]


def drop_duplicates(lines: list[Line]) -> list[Line]:
    """Light type on a dark band can be detected twice: by itself, and with its band."""
    downwards = sorted(lines, key=lambda line: line.bbox[1])
    tops = [line.bbox[1] for line in downwards]
    repeats = {
        id(inner)
        for place, outer in enumerate(downwards)
        for inner in downwards[place + 1 : bisect(tops, (outer.bbox[1] + outer.bbox[3]) / 2)]
        if share_inside(inner.bbox, outer.bbox) > REPEATED
        and fuzz.ratio(inner.text, outer.text) > 100 * REPEATED
    }
    return [line for line in lines if id(line) not in repeats]
