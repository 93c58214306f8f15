"""Read a blank form once, with more care than a page gets, since every copy inherits the result."""

import numpy as np

from appliance.document import Line, Word
from appliance.engines.lines import read_each, split_line
from appliance.engines.marks.checkboxes import EMPTY, find_checkboxes
from appliance.engines.marks.colour import lift_marks
from appliance.engines.upright import Sheet, upright_by_lines
from appliance.errors import BadOptionsError
from appliance.intake.frame import Frame
from appliance.intake.ink import to_grey
from appliance.intake.scan import Pixels
from appliance.recognize.models import Models
from appliance.recognize.strip import Strip
from appliance.templates.layout import layout_of
from appliance.templates.store import Template, as_png

LEAST_LINES = 5  # of print; with fewer there is too little to know a form by
# In strip heights: the margin of each look at a line. Framed otherwise, a reader errs otherwise.
LOOKS = (0.0, 0.06, 0.12, 0.18, -0.04)
# Print is reused only if this many looks agree on it, and each word is this sure.
LEAST_AGREEING, SURE_PRINT = 4, 0.9


def template_of(models: Models, blank: Pixels) -> Template:
    """For `TemplateStore.add`."""
    if not models.reads_lines:
        raise BadOptionsError("templates need a bundle with a detector and a reader")
    sheet = upright_by_lines(models, Sheet.of(lift_marks(blank)[0]), None)
    scale = np.diag([sheet.ink.scale, sheet.ink.scale, 1])
    height, width = sheet.ink.grey.shape
    sheet = sheet.in_frame(Frame(scale @ sheet.frame.from_scan, (width, height)))
    votes = _voted(models, sheet, sheet.strips)
    if len(votes) < LEAST_LINES or not sheet.orientation.sure or sheet.orientation.vertical:
        raise BadOptionsError(f"a template needs at least {LEAST_LINES} level lines of clear print")
    _, boxed = find_checkboxes(sheet.pixels, [line for line, _ in votes])
    parts = [
        (part, _is_reusable(part, looks))
        for line, (_, looks) in zip(boxed, votes, strict=True)
        for part in _round_boxes(line)
    ]
    lines = [part for part, _ in parts]
    maps = models.layout.look_at(sheet.ink.grey)
    layout = layout_of(models.layout.analyse(maps, sheet.frame.size, lines))
    return Template(1, as_png(to_grey(sheet.pixels)), lines, [sure for _, sure in parts], layout)


def _voted(models: Models, sheet: Sheet, strips: list[Strip]) -> list[tuple[Line, list[str]]]:
    """Each line as most looks read it, and the text of every look."""
    looks = (
        read_each(models.reader, sheet, [strip.widened(margin) for strip in strips])
        for margin in LOOKS
    )
    votes = []
    for readings in zip(*looks, strict=True):
        texts = [line.text for line in readings if line]
        if first := readings[0]:
            best = max(filter(None, readings), key=lambda line: texts.count(line.text))
            votes.append((_as_high_as(best, first), texts))
    return votes


def _as_high_as(line: Line, model: Line) -> Line:
    """A look with a wider margin gives taller boxes."""
    if line is not model:
        parts: list[Line | Word] = [line, *line.words]
        for part in parts:
            part.bbox = part.bbox[0], model.bbox[1], part.bbox[2], model.bbox[3]
    return line


def _round_boxes(line: Line) -> list[Line]:
    """Each checkbox becomes a line, so that a tick does not make its label differ."""
    boxes = [number for number, word in enumerate(line.words) if word.text == EMPTY]
    cuts = {cut for box in boxes for cut in (box, box + 1)} - {0, len(line.words)}
    return split_line(line, sorted(cuts)) if line.text else []


def _is_reusable(line: Line, looks: list[str]) -> bool:
    """Digits are always read afresh: a 3 differs from an 8 by no more than noise can hide."""
    agreed = line.text == EMPTY or sum(line.text in text for text in looks) >= LEAST_AGREEING
    sure = all(word.confidence >= SURE_PRINT for word in line.words if word.text not in ":：")
    return agreed and sure and not any(map(str.isnumeric, line.text))
