"""The lines of a page aligned with its form: the form's where they are intact, the rest read."""

import numpy as np

from appliance.document import BBox, Line, Word
from appliance.geometry.boxes import (
    grown,
    height_of,
    share_inside,
    shared_height,
    shared_width,
    union,
    width_of,
    window,
)
from appliance.geometry.line_polygon import LinePolygon
from appliance.imaging.morphology import dilated
from appliance.marks.checkboxes import EMPTY, TICKED
from appliance.models.detector import Detector
from appliance.models.loader import Models
from appliance.ocr.lines import read_lines
from appliance.ocr.missed_text import polygon_round
from appliance.pixels import Pixels
from appliance.preprocess.page_image import PageImage
from appliance.preprocess.text_detection import detect_within
from appliance.templates.difference import SPREAD, group_writing
from appliance.templates.store import Template
from appliance.text.rows import line_height, text_rows
from appliance.text.spacing import make_line, spaced_words

# In line heights. Taller new ink is several lines or a picture, which is the detector's work.
TALLEST_ENTRY = 1.8
# In line heights: how far from a line new ink still touches it, and how far a tick overshoots.
MARGIN, OVERSHOOT = 0.15, 0.6
POLYGON_HEIGHT = 1.6  # times that of its ink, about as the detector gives it
LABEL_GAP = 1.5  # line heights from a checkbox to its label, at most


def read_differences(
    models: Models, image: PageImage, template: Template, intact: list[bool], new_ink: Pixels
) -> list[Line]:
    printed = template.lines
    height = line_height(printed)
    fresh = group_writing(new_ink, height)
    tall = [box for box in fresh if height_of(box) > TALLEST_ENTRY * height]
    fresh = [box for box in fresh if box not in tall]
    kept: list[Line] = []
    again: list[BBox] = []
    for line, unchanged, reusable in zip(printed, intact, template.reusable, strict=True):
        near = grown(line.bbox, MARGIN * height)
        touching = [box for box in fresh if shared_height(box, near) > 0 < shared_width(box, near)]
        whole = union([line.bbox, *touching])
        is_tick = share_inside(whole, grown(line.bbox, OVERSHOOT * height)) == 1
        own_height = max(height, min(width_of(line.bbox), height_of(line.bbox)))
        fresh = [box for box in fresh if box not in touching]
        if line.text == EMPTY and touching and is_tick:
            kept.append(Line(TICKED, line.bbox, 1.0, [Word(TICKED, line.bbox, 1.0)]))
        elif unchanged and not touching and reusable:
            kept.append(line)
        elif not touching or height_of(whole) > TALLEST_ENTRY * own_height:
            again.append(line.bbox)
            tall += touching
        else:
            fresh.append(whole)
    polygons = [LinePolygon.level(box) for box in again]
    polygons += [_entry_polygon(box, height) for box in fresh]
    polygons += _detect_new_text(models.detector, image, new_ink, tall, height)
    lines = kept + read_lines(models.reader, image, polygons)
    return [line for row in text_rows(lines) for line in _join_checkbox_labels(row, height)]


def _detect_new_text(
    detector: Detector, image: PageImage, new_ink: Pixels, places: list[BBox], height: float
) -> list[LinePolygon]:
    """In a signature, a stamp or an entry of several lines, with the form's own print wiped."""
    if not places:
        return []
    box, shown = grown(union(places), height), np.zeros_like(new_ink)
    for place in map(window, places):
        shown[place] = new_ink[place]
    is_new = dilated(shown[window(box)], 2 * SPREAD + 1) > 0
    crop = np.where(is_new, image.ink.grey[window(box)], image.ink.paper[window(box)])
    return detect_within(detector, crop, box[:2])


def _entry_polygon(ink: BBox, height: float) -> LinePolygon:
    """Sized by the entry, not by the form's print: in too high a polygon, repeated digits merge."""
    return polygon_round(ink, min(height, max(height / 2, POLYGON_HEIGHT * height_of(ink))))


def _join_checkbox_labels(row: list[Line], height: float) -> list[Line]:
    """Join each checkbox to the words after it again, as the detector would have found them."""
    joined = row[:1]
    for line in row[1:]:
        box = joined[-1]
        if box.text in (EMPTY, TICKED) and -shared_width(box.bbox, line.bbox) < LABEL_GAP * height:
            joined[-1] = make_line([*spaced_words(box), *spaced_words(line)], line.confidence)
        else:
            joined.append(line)
    return joined
