"""Use a born-digital page's own text, once a sample of it agrees with the pixels."""

import unicodedata

import numpy as np
from rapidfuzz.distance import Levenshtein

from appliance.document import Line
from appliance.geometry.boxes import (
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
from appliance.geometry.transform import move_parts
from appliance.intake.scan import Scan
from appliance.models.detector import Detector
from appliance.models.reader import Reader
from appliance.ocr.lines import read_lines
from appliance.preprocess.page_image import PageImage
from appliance.preprocess.text_detection import detect_within
from appliance.text.spacing import split_line

SAMPLES = 8
SAMPLE_WORDS = 5
# The reader slips now and then, and a wrong character map is wrong nearly everywhere.
MOST_DIFFERENT = 0.08
SURE = 0.98


def embedded_text(
    detector: Detector, reader: Reader, scan: Scan
) -> tuple[PageImage, list[Line]] | None:
    """The upright image and all its lines, those inside pictures read from the pixels."""
    if not scan.embedded_lines:
        return None
    image = PageImage.of(scan.pixels).turned_by(scan.embedded_turn)
    lines = move_parts(scan.embedded_lines, image.frame.from_scan)
    if not _agrees(reader, image, lines):
        return None
    own = boxes_of(lines)
    polygons = []
    for picture in move_parts(
        [Line("", box, 1, []) for box in scan.picture_boxes], image.frame.from_scan
    ):
        box = grown(picture.bbox, 8)
        if (
            min(width_of(picture.bbox), height_of(picture.bbox)) < 8
            or not image.pixels[window(box)].size
        ):
            continue
        for polygon in detect_within(detector, image.pixels[window(box)], box[:2]):
            covered = centred_in(own, polygon.box).any() or any(
                share_inside(rounded(polygon.box), line.bbox) > 0.5 for line in lines
            )
            if not covered:
                polygons.append(polygon)
                own = np.vstack([own, polygon.box])
    return image, lines + read_lines(reader, image, polygons)


def _agrees(reader: Reader, image: PageImage, lines: list[Line]) -> bool:
    """Half of the sample has digits where the page has any, and a digit may not differ at all."""
    pieces = [
        piece
        for line in lines
        for piece in split_line(line, list(range(SAMPLE_WORDS, len(line.words), SAMPLE_WORDS)))
        if len(piece.text) > 2
    ]
    with_digits = [piece for piece in pieces if any(map(str.isdigit, piece.text))]
    sample = [
        p
        for pool in (pieces, with_digits)
        for p in pool[:: max(1, 2 * len(pool) // SAMPLES)][: SAMPLES // 2]
    ]
    polygons = [
        LinePolygon.level(np.array(p.bbox) + 0.2 * height_of(p.bbox) * np.array([-1, 0, 1, 0]))
        for p in sample
    ]
    wrong = total = 0
    for piece, reading in zip(sample, reader.read(image.pixels, polygons), strict=True):
        claimed, seen = _plain(piece.text), _plain(reading.text)
        edits = Levenshtein.editops(claimed, seen)
        swapped = (claimed[e.src_pos] + seen[e.dest_pos] for e in edits if e.tag == "replace")
        if reading.confidence > SURE and any(pair.isdigit() for pair in swapped):
            return False
        wrong, total = wrong + len(edits), total + len(claimed)
    return total > 0 and wrong <= MOST_DIFFERENT * total


def _plain(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))
