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
from appliance.models.loader import Models
from appliance.options import Turn
from appliance.preprocess.page_image import PageImage
from appliance.templates.alignment import Landmarks, find_corners, fit_roughly, refine_fit
from appliance.templates.difference import find_new_ink, is_unchanged
from appliance.templates.entries import Entries
from appliance.templates.reading import read_differences
from appliance.templates.store import Template, TemplateStore

log = logging.getLogger(__name__)

# With a smaller share of the print found unchanged, it is another form, or bent paper.
LEAST_UNCHANGED = 0.6


@dataclass(frozen=True)
class _Form:
    ink: Ink
    landmarks: Landmarks
    corners: NDArray[np.float32]
    template: Template

    @classmethod
    def of(cls, template: Template) -> "_Form":
        grey = np.asarray(cv2.imdecode(np.frombuffer(template.image, np.uint8), 0), np.uint8)
        return cls(Ink(grey, 1.0), Landmarks.of(grey), find_corners(grey), template)


class TemplateCache:
    """Follows the folder as templates are added and removed. Threads may share one."""

    def __init__(self, folder: Path) -> None:
        self._store = TemplateStore(folder)
        self._stamps: dict[str, int] = {}
        self._forms: dict[str, _Form] = {}
        self._lock = threading.Lock()

    def read(self, models: Models, image: PageImage) -> KnownForm | str | None:
        """The enrolled form that the page is, or why it is none. None if no form is tried."""
        forms = self._refresh()
        if not forms or image.ink.is_blank:
            return None
        landmarks = Landmarks.of(image.ink.grey)
        fits = {name: fit_roughly(landmarks, form.landmarks) for name, form in forms.items()}
        name = max(fits, key=lambda name: fits[name][0])
        form, rough = forms[name], fits[name][1]
        if rough is None:
            return "it is like no enrolled form"
        if (aligned := _align(image, form, rough)) is None:
            return f"it is like `{name}`, but is bent, cut off or another edition"
        page = (0, 0, *aligned.frame.size)
        if not centred_in(map_boxes(image.ink.glyphs, aligned.frame.from_scan), page).all():
            return f"it is like `{name}`, but has writing beyond the form's edge"
        intact = [is_unchanged(aligned.ink, form.ink, line.bbox) for line in form.template.lines]
        if (share := sum(intact) / len(intact)) < LEAST_UNCHANGED:
            return f"it is like `{name}`, but only {share:.0%} of the print is the same"
        new_ink = find_new_ink(aligned.ink, form.ink)
        lines = read_differences(models, aligned, form.template, intact, new_ink)
        return KnownForm(name, aligned, lines, Entries(form.template, new_ink).read)

    def _refresh(self) -> dict[str, _Form]:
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
    fine = refine_fit(Frame(rough, size).draw(image.ink.grey), form.ink.grey, form.corners)
    if fine is None:
        return None
    frame = Frame(fine @ rough @ np.diag([image.ink.scale, image.ink.scale, 1]), size)
    left, right = map_points(np.array([[0, size[1] / 2], [size[0], size[1] / 2]]), frame.to_scan)
    turn = -math.degrees(math.atan2(*(right - left)[::-1]))
    quarters = round(turn / 90)
    rotations: list[Turn] = [0, 90, 180, 270]
    pixels = frame.draw(image.scan)
    placed = replace(image, frame=frame, pixels=pixels, ink=Ink(pixels, 1.0))
    return replace(placed, rotation=rotations[quarters % 4], skew=round(turn - 90 * quarters, 2))
