"""The lines of a page aligned with its form: the form's where they are intact, the rest read."""

from appliance.document import BBox, Line, Word
from appliance.geometry.boxes import (
    grown,
    height_of,
    share_inside,
    shared_height,
    shared_width,
    union,
    width_of,
)
from appliance.geometry.line_polygon import LinePolygon
from appliance.imaging.ink import Ink
from appliance.marks.checkboxes import EMPTY, TICKED
from appliance.models.reader import Reader
from appliance.ocr.lines import read_lines
from appliance.ocr.missed_text import polygon_round
from appliance.preprocess.page_image import PageImage
from appliance.templates.difference import is_unchanged, new_writing
from appliance.templates.store import Template
from appliance.text.rows import line_height, text_rows
from appliance.text.spacing import make_line, spaced_words

# With a smaller share of the print found unchanged, it is another form, or bent paper.
LEAST_UNCHANGED = 0.6
# In line heights. Taller new ink is several lines or a picture, which is the detector's work.
TALLEST_ENTRY = 1.8
# In line heights: how far from a line new ink still touches it, and how far a tick overshoots.
MARGIN, OVERSHOOT = 0.15, 0.6
POLYGON_HEIGHT = 1.6  # times that of its ink, about as the detector gives it
LABEL_GAP = 1.5  # line heights from a checkbox to its label, at most


def read_differences(
    reader: Reader, image: PageImage, form: Ink, template: Template
) -> list[Line] | None:
    """None if the page is too unlike the form for that to be safe."""
    printed = template.lines
    intact = [is_unchanged(image.ink, form, line.bbox) for line in printed]
    height = line_height(printed)
    fresh = new_writing(image.ink, form, height)
    too_tall = any(height_of(box) > TALLEST_ENTRY * height for box in fresh)
    if too_tall or sum(intact) < LEAST_UNCHANGED * len(printed):
        return None
    kept: list[Line] = []
    for line, unchanged, reusable in zip(printed, intact, template.reusable, strict=True):
        near = grown(line.bbox, MARGIN * height)
        touching = [box for box in fresh if shared_height(box, near) > 0 < shared_width(box, near)]
        fresh = [box for box in fresh if box not in touching]
        whole = union([line.bbox, *touching])
        is_tick = share_inside(whole, grown(line.bbox, OVERSHOOT * height)) == 1
        if line.text == EMPTY and touching and is_tick:
            kept.append(Line(TICKED, line.bbox, 1.0, [Word(TICKED, line.bbox, 1.0)]))
        elif unchanged and not touching and reusable:
            kept.append(line)
        elif height_of(whole) > TALLEST_ENTRY * max(
            height, min(width_of(line.bbox), height_of(line.bbox))
        ):
            return None
        else:
            fresh.append(whole)
    detected = {line.bbox for line in printed}
    polygons = [
        LinePolygon.level(box) if box in detected else _entry_polygon(box, height) for box in fresh
    ]
    lines = kept + read_lines(reader, image, polygons)
    return [line for row in text_rows(lines) for line in _join_checkbox_labels(row, height)]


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
