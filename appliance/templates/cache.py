"""Recognise the copies of enrolled forms, and read only what has been added or changed."""

import logging
import math
import threading
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.engines.fast import KnownForm
from appliance.errors import PageboxError
from appliance.geometry.boxes import centred_in
from appliance.geometry.frame import Frame, Matrix, map_boxes, map_points
from appliance.imaging.ink import Ink
from appliance.models.reader import Reader
from appliance.options import Turn
from appliance.preprocess.page_image import PageImage
from appliance.templates.alignment import Landmarks, corners_in, fine_fit, rough_fit
from appliance.templates.reading import read_differences
from appliance.templates.store import Template, TemplateStore

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Form:
    ink: Ink
    landmarks: Landmarks
    corners: NDArray[np.float32]
    template: Template

    @classmethod
    def of(cls, template: Template) -> "_Form":
        grey = np.asarray(cv2.imdecode(np.frombuffer(template.image, np.uint8), 0), np.uint8)
        return cls(Ink(grey, 1.0), Landmarks.of(grey), corners_in(grey), template)


class TemplateCache:
    """Follows the folder as templates are added and removed. Threads may share one."""

    def __init__(self, folder: Path) -> None:
        self._store = TemplateStore(folder)
        self._stamps: dict[str, int] = {}
        self._forms: dict[str, _Form] = {}
        self._lock = threading.Lock()

    def read(self, reader: Reader, image: PageImage) -> KnownForm | None:
        """None unless the page is a good match for an enrolled form."""
        forms = self._current()
        if not forms or image.ink.is_blank:
            return None
        landmarks = Landmarks.of(image.ink.grey)
        fits = {name: rough_fit(landmarks, form.landmarks) for name, form in forms.items()}
        name = max(fits, key=lambda name: fits[name][0])
        form, rough = forms[name], fits[name][1]
        aligned = None if rough is None else _align(image, form, rough)
        lines = aligned and read_differences(reader, aligned, form.ink, form.template)
        if not (aligned and lines):
            return None
        return KnownForm(name, aligned, lines)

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


def _align(image: PageImage, form: _Form, rough: Matrix) -> PageImage | None:
    size = form.ink.grey.shape[1], form.ink.grey.shape[0]
    fine = fine_fit(Frame(rough, size).draw(image.ink.grey), form.ink.grey, form.corners)
    if fine is None:
        return None
    frame = Frame(fine @ rough @ np.diag([image.ink.scale, image.ink.scale, 1]), size)
    if not centred_in(map_boxes(image.ink.glyphs, frame.from_scan), (0, 0, *size)).all():
        return None  # there is writing beyond the form's edge
    left, right = map_points(np.array([[0, size[1] / 2], [size[0], size[1] / 2]]), frame.to_scan)
    turn = -math.degrees(math.atan2(*(right - left)[::-1]))
    quarters = round(turn / 90)
    rotations: list[Turn] = [0, 90, 180, 270]
    pixels = frame.draw(image.scan)
    placed = replace(image, frame=frame, pixels=pixels, ink=Ink(pixels, 1.0))
    return replace(placed, rotation=rotations[quarters % 4], skew=round(turn - 90 * quarters, 2))
