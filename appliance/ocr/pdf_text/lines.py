"""A born-digital page's lines. The detector and the reader run only where these leave ink."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from appliance.document import BBox, Block, Line
from appliance.executor import aside
from appliance.geometry.boxes import (
    grown,
    height_of,
    rounded,
    share_inside,
    union,
    width_of,
    window,
)
from appliance.geometry.frame import Frame, corners_of, map_boxes
from appliance.geometry.transform import move_parts
from appliance.imaging.morphology import closed, dilated, opened
from appliance.intake.scan import Scan, Watermark
from appliance.models.detector import Detector
from appliance.models.reader import Reader
from appliance.ocr.lines import read_lines
from appliance.ocr.pdf_text.font_check import find_false_fonts
from appliance.ocr.pdf_text.other_ink import MARGINS, detect_in_patches, find_other_ink
from appliance.pixels import Pixels, to_grey
from appliance.preprocess.page_image import PageImage

LEAST_TRUE = 0.5  # of the characters; with fewer, the whole page is read from its pixels
SIDEWAYS = 3  # times as high as wide
MARGIN = 0.15  # of the page's width
SHADE_TOLERANCE = 12  # grey levels
RULE_LENGTH, LONGEST_CUT = 31, 151  # pixels: longer than a letter's stem, and than a mark's letter


@dataclass(frozen=True)
class PdfText:
    image: PageImage  # upright, and without the ink of the `asides`
    lines: list[Line]
    asides: list[Block]  # watermarks, and sideways lines in the margin


def read_pdf_text(detector: Detector, reader: Reader, scan: Scan) -> PdfText | None:
    if not scan.embedded_lines:
        return None
    # Fonts are seldom false, so the page is laid out as if none were while they are checked.
    checking = aside(find_false_fonts, reader, scan.pixels, scan.specimens)
    text, patches = _place_lines(scan, scan.embedded_lines)
    if false := checking.result():
        fonts = zip(scan.embedded_lines, scan.line_fonts, strict=True)
        lines = [line for line, used in fonts if not used & false]
        if _length(lines) < LEAST_TRUE * _length(scan.embedded_lines):
            return None
        text, patches = _place_lines(scan, lines)
        text = replace(text, image=replace(text.image, artwork=None))
    if polygons := detect_in_patches(detector, text.image, patches, text.lines):
        return replace(text, lines=text.lines + read_lines(reader, text.image, polygons))
    return text


def _place_lines(scan: Scan, lines: list[Line]) -> tuple[PdfText, list[BBox]]:
    """The lines on the upright page, and the patches of ink that they do not explain."""
    frame = Frame.of(scan.pixels).turned(scan.embedded_turn)
    lines = move_parts(lines, frame.from_scan) if scan.embedded_turn else lines
    lines, stamps = _split_off_margins(lines, frame.size[0])
    marks = scan.watermarks + [
        Watermark(stamp, corners_of(map_boxes(np.array(stamp.bbox), frame.to_scan))[0], 0)
        for stamp in stamps
    ]
    image = PageImage.of(_erase(scan.pixels, marks)).turned_by(scan.embedded_turn)
    pictures = map_boxes(np.reshape(scan.picture_boxes, (-1, 4)), frame.from_scan)
    patches = find_other_ink(image, lines, list(map(rounded, pictures)))
    for icon in map_boxes(np.reshape(scan.icon_boxes, (-1, 4)), frame.from_scan):
        reach = grown(rounded(icon), 2 * max(MARGINS))
        patches = [patch for patch in patches if share_inside(patch, reach) < 1]
    image = replace(image, artwork=np.vstack([map_boxes(scan.artwork, frame.from_scan), *patches]))
    comments = {mark.comment.text: mark.comment for mark in scan.watermarks}
    whole = [x for text, x in comments.items() if sum(text in other for other in comments) == 1]
    return PdfText(image, lines, stamps + move_parts(whole, frame.from_scan)), patches


def _length(lines: list[Line]) -> int:
    return sum(len(line.text) for line in lines)


def _runs_sideways(line: Line) -> bool:
    """A lone bullet is as narrow."""
    return len(line.text) > SIDEWAYS and height_of(line.bbox) > SIDEWAYS * width_of(line.bbox)


def _split_off_margins(lines: list[Line], width: int) -> tuple[list[Line], list[Block]]:
    """A line that runs up the margin is furniture, and no part of the paragraphs beside it."""
    level = [line.bbox for line in lines if not _runs_sideways(line)]
    if not level or len(level) == len(lines):
        return lines, []
    left, _, right, _ = union(level)
    left, right = min(left, round(MARGIN * width)), max(right, round((1 - MARGIN) * width))
    body, stamps = [], []
    for line in lines:
        if left <= (line.bbox[0] + line.bbox[2]) / 2 <= right:
            body.append(line)
        else:
            stamps.append(Block("header", line.bbox, line.text, 1.0, lines=[line]))
    return body, stamps


def _erase(pixels: Pixels, marks: list[Watermark]) -> Pixels:
    """What is no darker than a mark becomes paper within it, but where it cut a ruling line."""
    pixels = pixels.copy() if marks else pixels
    for mark in marks:
        corner = (mark.outline.min(axis=0) - RULE_LENGTH).clip(min=0)
        crop = pixels[window(rounded([*corner, *mark.outline.max(axis=0) + RULE_LENGTH]))]
        if not crop.size:
            continue
        grey, inside = to_grey(crop), np.zeros(crop.shape[:2], np.uint8)
        cv2.fillConvexPoly(inside, np.rint(mark.outline - corner).astype(np.int32), (1,))
        dark = (grey < mark.shade - SHADE_TOLERANCE).view(np.uint8)
        own = (inside > dark) & (grey < mark.shade + SHADE_TOLERANCE)
        across = closed(opened(dark, RULE_LENGTH, 1), LONGEST_CUT, 1)
        down = closed(opened(dark, 1, RULE_LENGTH), 1, LONGEST_CUT)
        cut = dilated(own.view(np.uint8), 5) & (across | down)
        crop[inside > dark] = np.median(crop[::4, ::4], axis=(0, 1))
        crop[cut > 0] = 0
    return pixels
