"""Enrol blank forms, recognise their copies, and read only what has been added or changed."""

import logging
import math
import threading
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.boxes import centred_in
from appliance.document import Line
from appliance.engines.lines import read_lines, split_line
from appliance.engines.marks.checkboxes import EMPTY, find_checkboxes
from appliance.engines.marks.colour import lift_marks
from appliance.engines.upright import Sheet, upright_by_lines
from appliance.errors import BadOptionsError, PageboxError
from appliance.intake.frame import Frame, Matrix, map_boxes, map_points
from appliance.intake.ink import Ink, to_grey
from appliance.intake.scan import Pixels
from appliance.options import Turn
from appliance.recognize.models import Models
from appliance.templates.alignment import Landmarks, corners_in, fine_fit, rough_fit
from appliance.templates.reading import read_differences
from appliance.templates.store import Template, TemplateStore

log = logging.getLogger(__name__)

LEAST_LINES = 5  # of print; with fewer there is too little to know a form by


@dataclass(frozen=True)
class KnownForm:
    template: str
    sheet: Sheet  # in the template's frame
    lines: list[Line]  # all of the page's, printed and entered


@dataclass(frozen=True)
class _Form:
    ink: Ink
    landmarks: Landmarks
    corners: NDArray[np.float32]
    lines: list[Line]

    @classmethod
    def of(cls, template: Template) -> "_Form":
        grey = np.asarray(cv2.imdecode(np.frombuffer(template.image, np.uint8), 0), np.uint8)
        return cls(Ink(grey, 1.0), Landmarks.of(grey), corners_in(grey), template.lines)


def template_of(models: Models, blank: Pixels) -> Template:
    """Read a blank form once, for `TemplateStore.add`."""
    if not models.reads_lines:
        raise BadOptionsError("templates need a bundle with a detector and a reader")
    sheet = upright_by_lines(models, Sheet.of(lift_marks(blank)[0]), None)
    scale = np.diag([sheet.ink.scale, sheet.ink.scale, 1])
    height, width = sheet.ink.grey.shape
    sheet = sheet.in_frame(Frame(scale @ sheet.frame.from_scan, (width, height)))
    lines = read_lines(models.reader, sheet, sheet.strips)
    if len(lines) < LEAST_LINES or not sheet.orientation.sure or sheet.orientation.vertical:
        raise BadOptionsError(f"a template needs at least {LEAST_LINES} level lines of clear print")
    lines = [
        part for line in find_checkboxes(sheet.pixels, lines)[1] for part in _round_boxes(line)
    ]
    return Template(1, cv2.imencode(".png", to_grey(sheet.pixels))[1].tobytes(), lines)


def _round_boxes(line: Line) -> list[Line]:
    """Each checkbox becomes a line, so that a tick does not make its label differ."""
    boxes = [number for number, word in enumerate(line.words) if word.text == EMPTY]
    cuts = {cut for box in boxes for cut in (box, box + 1)} - {0, len(line.words)}
    return split_line(line, sorted(cuts)) if line.text else []


class TemplateCache:
    """Follows the folder as templates are added and removed. Threads may share one."""

    def __init__(self, folder: Path) -> None:
        self._store = TemplateStore(folder)
        self._stamps: dict[str, int] = {}
        self._forms: dict[str, _Form] = {}
        self._lock = threading.Lock()

    def read(self, models: Models, sheet: Sheet) -> KnownForm | None:
        """None unless the sheet is a good match for an enrolled form."""
        forms = self._current()
        if not forms:
            return None
        landmarks = Landmarks.of(sheet.ink.grey)
        fits = {name: rough_fit(landmarks, form.landmarks) for name, form in forms.items()}
        name = max(fits, key=lambda name: fits[name][0])
        rough = fits[name][1]
        aligned = None if rough is None else _aligned(sheet, forms[name], rough)
        lines = aligned and read_differences(
            models.reader, aligned, forms[name].ink, forms[name].lines
        )
        return KnownForm(name, aligned, lines) if aligned and lines else None

    def _current(self) -> dict[str, _Form]:
        with self._lock:
            stamps = self._store.stamps()
            if stamps != self._stamps:
                self._stamps, self._forms = stamps, {}
                for name in stamps:
                    try:
                        self._forms[name] = _Form.of(self._store.load(name))
                    except PageboxError as error:
                        log.warning("%s", error)
            return self._forms


def _aligned(sheet: Sheet, form: _Form, rough: Matrix) -> Sheet | None:
    size = form.ink.grey.shape[1], form.ink.grey.shape[0]
    fine = fine_fit(Frame(rough, size).draw(sheet.ink.grey), form.ink.grey, form.corners)
    if fine is None:
        return None
    frame = Frame(fine @ rough @ np.diag([sheet.ink.scale, sheet.ink.scale, 1]), size)
    if not centred_in(map_boxes(sheet.ink.glyphs, frame.from_scan), (0, 0, *size)).all():
        return None  # there is writing beyond the form's edge
    left, right = map_points(np.array([[0, size[1] / 2], [size[0], size[1] / 2]]), frame.to_scan)
    turn = -math.degrees(math.atan2(*(right - left)[::-1]))
    quarters = round(turn / 90)
    rotations: list[Turn] = [0, 90, 180, 270]
    pixels = frame.draw(sheet.scan)
    placed = replace(sheet, frame=frame, pixels=pixels, ink=Ink(pixels, 1.0))
    return replace(placed, rotation=rotations[quarters % 4], skew=round(turn - 90 * quarters, 2))
