"""Ink that a PDF's own text does not explain: pictures, outlined letters and text in doubt."""

import cv2
import numpy as np

from appliance.document import BBox, Line
from appliance.geometry.boxes import (
    Boxes,
    boxes_of,
    centred_in,
    height_of,
    overlapping,
    rounded,
    union,
    width_of,
    window,
)
from appliance.geometry.line_polygon import LinePolygon
from appliance.imaging.ink import Ink
from appliance.imaging.morphology import closed, dilated, straight_runs
from appliance.imaging.ruling_lines import piece_boxes
from appliance.models.detector import GLYPH_PIXELS, Detector
from appliance.pixels import Pixels, resized, to_grey
from appliance.preprocess.page_image import PageImage
from appliance.text.rows import line_height

# In grey levels. A picture may be a faded scan.
EDGE_CONTRAST, PICTURE_CONTRAST = 48, 20
# In pixels at half size.
RULE_LENGTH, LONGEST_STEM = 21, 71  # a straight edge this long is seldom, and never, a letter's
LEAST_GLYPH = 4
WORD_GAP = 11, 3
MARGINS = 24, 10  # by which a patch is wider and higher than its ink
LONE_MARK = 0.55  # line heights; a bullet is smaller, and a digit is not
GUTTER = 30, 10  # pixels between the patches on a sheet
# The page is drawn at 200 dpi or more, so its pictures need no enlarging.
LEAST_SCALE, MOST_SCALE = 0.45, 0.8


def find_other_ink(image: PageImage, lines: list[Line], pictures: list[BBox]) -> list[BBox]:
    """The patches that may hold writing. Ruling lines, tints and lone marks do not."""
    width, height = image.frame.size
    half = resized(to_grey(image.pixels), max(1, width // 2), max(1, height // 2))
    gradient = cv2.morphologyEx(half, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    for x0, y0, x1, y1 in (line.bbox for line in lines):
        gradient[max(0, y0 // 2 - 1) : y1 // 2 + 3, max(0, x0 // 2 - 1) : x1 // 2 + 3] = 0
    edges = (gradient > EDGE_CONTRAST).view(np.uint8)
    for picture in pictures:
        within = window(rounded(np.divide(picture, 2)))
        edges[within] = gradient[within] > PICTURE_CONTRAST
    left, top, across, down = cv2.boundingRect(edges)
    if not across:
        return []
    edges = edges[top : top + down, left : left + across]
    runs = _runs_of(edges, RULE_LENGTH)
    if not len(runs):
        return []
    # The stems of large letters pass for ruling lines, and are given back to their words.
    large = [box for box in _runs_of(edges, LONGEST_STEM) if overlapping(runs, box).any()]
    inside = (centred_in(runs, np.divide(box, 2) - [left, top] * 2) for box in pictures)
    wholes = [union(runs[own].tolist()) for own in inside if own.any()]
    runs = _merged(np.vstack([runs, *large, *wholes]), edges.shape)
    runs = runs[
        (runs[:, 2:] - runs[:, :2] - MARGINS).max(axis=1) > LONE_MARK * line_height(lines) / 2
    ]
    return list(map(rounded, (2 * (runs + [left, top] * 2)).clip(0, (width, height) * 2)))


def _runs_of(edges: Pixels, rule_length: int) -> Boxes:
    runs = piece_boxes(closed(edges & ~dilated(straight_runs(edges, rule_length), 3), *WORD_GAP))
    return np.asarray(runs[(runs[:, 2:] - runs[:, :2]).min(axis=1) >= LEAST_GLYPH])


def _merged(boxes: Boxes, shape: tuple[int, ...]) -> Boxes:
    """With their margins, and joined until none overlap."""
    boxes = boxes + np.array([0, 0, *MARGINS])
    while len(boxes) > 1:
        canvas = np.zeros(np.add(shape, MARGINS[::-1]), np.uint8)
        for box in boxes:
            canvas[window(rounded(box))] = 1
        count, boxes = len(boxes), piece_boxes(canvas)
        if len(boxes) == count:
            break
    return np.asarray(boxes - np.tile(MARGINS, 2) / 2)


def detect_in_patches(
    detector: Detector, image: PageImage, patches: list[BBox], lines: list[Line]
) -> list[LinePolygon]:
    """The detector runs once, on a sheet of all the patches without the known lines."""
    if not patches:
        return []
    places, size = _pack(patches)
    sheet = np.full((*size[::-1], *image.pixels.shape[2:]), 255, np.uint8)
    known = boxes_of(lines)
    for patch, place in zip(patches, places, strict=True):
        crop = sheet[window(place)]
        crop[:] = image.pixels[window(patch)]
        for box in known[overlapping(known, patch)] - patch[:2] * 2:
            if (text := crop[window(rounded(box))]).size:
                text[:] = np.median(text[::4, ::4], axis=(0, 1))
    glyph_size = Ink(sheet).glyph_size
    scale = float(np.clip(GLYPH_PIXELS / max(1, glyph_size), LEAST_SCALE, MOST_SCALE))
    found = detector.find(sheet, scale=scale)
    boxes = np.reshape([polygon.box for polygon in found], (-1, 4))
    moved = [
        LinePolygon(found[number].points + np.subtract(patch[:2], place[:2]))
        for patch, place in zip(patches, places, strict=True)
        for number in np.flatnonzero(centred_in(boxes, place))
    ]
    return [polygon for polygon in moved if not centred_in(known, polygon.box).any()]


def _pack(patches: list[BBox]) -> tuple[list[BBox], tuple[int, int]]:
    """Places on shelves, the tallest first, and the size of the sheet."""
    sizes = [(width_of(box) + GUTTER[0], height_of(box) + GUTTER[1]) for box in patches]
    room = max(sum(w * h for w, h in sizes) ** 0.5, *(width for width, _ in sizes))
    places, x, y, bottom = list(patches), 0, 0, 0
    for number in sorted(range(len(patches)), key=lambda number: -sizes[number][1]):
        if x + sizes[number][0] > room:
            x, y = 0, bottom
        places[number] = x, y, x + width_of(patches[number]), y + height_of(patches[number])
        x, bottom = x + sizes[number][0], max(bottom, y + sizes[number][1])
    return places, (max(place[2] for place in places), bottom)
