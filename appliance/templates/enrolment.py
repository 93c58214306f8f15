"""Read a blank form once, with more care than a page gets, since every copy inherits the result."""

from collections.abc import Sequence

import cv2
import numpy as np
from msgspec.structs import replace

from appliance.document import Line
from appliance.errors import BadOptionsError
from appliance.geometry.boxes import boxes_of, rounded, share_inside
from appliance.geometry.frame import Frame, map_boxes
from appliance.marks.checkboxes import EMPTY, find_checkboxes
from appliance.marks.colour import lift_marks
from appliance.models.loader import Models
from appliance.ocr.lines import read_pieces
from appliance.pixels import Pixels, to_grey
from appliance.preprocess.page_image import PageImage
from appliance.preprocess.text_detection import detect_text
from appliance.templates.store import Template
from appliance.templates.zones import Zone
from appliance.text.doubt import plain_word
from appliance.text.numbers import has_digit
from appliance.text.spacing import split_line

LEAST_LINES = 5  # of print; with fewer there is too little to know a form by
# A line is read with each of these margins, in polygon heights, since each errs otherwise.
MARGINS = (0.0, 0.1, -0.08, 0.05, 0.18)
# So many of those passes must agree, and each word be this sure, for a line to be reused.
LEAST_AGREEING, SURE_PRINT = 4, 0.9


def template_of(
    models: Models, blank: Pixels, zones: Sequence[Zone] = (), size: tuple[int, int] | None = None
) -> Template:
    """Read a blank form into a template. The zones lie on it, at `size` if that is not its own."""
    if not models.reads_lines:
        raise BadOptionsError("templates need a bundle with a detector and a reader")
    image = detect_text(models.detector, models.reader, PageImage.of(lift_marks(blank)[0]), None)
    scale = np.diag([image.ink.scale, image.ink.scale, 1])
    height, width = image.ink.grey.shape
    image = image.in_frame(Frame(scale @ image.frame.from_scan, (width, height)))
    cuts = [[polygon.widened(margin) for margin in MARGINS] for polygon in image.polygons]
    passes = list(filter(None, read_pieces(models.reader, image, cuts)))
    if len(passes) < LEAST_LINES or not image.orientation.sure or image.orientation.vertical:
        raise BadOptionsError(f"a template needs at least {LEAST_LINES} level lines of clear print")
    _, boxed = find_checkboxes(image.pixels, [first for first, *_ in passes])
    parts = [
        (part, _is_reusable(part, passes)) for line in boxed for part in _split_at_checkboxes(line)
    ]
    lines = [replace(x, words=[plain_word(w, w.confidence) for w in x.words]) for x, _ in parts]
    png = cv2.imencode(".png", to_grey(image.pixels))[1].tobytes()
    own = np.array(blank.shape[1::-1])
    boxes = map_boxes(boxes_of(zones) * np.tile(own / (size or own), 2), image.frame.from_scan)
    placed = [replace(zone, bbox=rounded(box)) for zone, box in zip(zones, boxes, strict=True)]
    return Template(2, png, lines, [sure for _, sure in parts], placed)


def _split_at_checkboxes(line: Line) -> list[Line]:
    """Each checkbox becomes a line, so that a tick does not make its label differ."""
    boxes = [number for number, word in enumerate(line.words) if word.text == EMPTY]
    cuts = {cut for box in boxes for cut in (box, box + 1)} - {0, len(line.words)}
    return split_line(line, sorted(cuts))


def _is_reusable(line: Line, passes: list[list[Line]]) -> bool:
    """Digits are always read afresh: a 3 differs from an 8 by no more than noise can hide."""
    readings = max(passes, key=lambda readings: share_inside(line.bbox, readings[0].bbox))
    agreed = line.text == EMPTY or sum(line.text in x.text for x in readings) >= LEAST_AGREEING
    sure = all(word.confidence >= SURE_PRINT for word in line.words if word.text not in ":：")
    return agreed and sure and not has_digit(line.text)
