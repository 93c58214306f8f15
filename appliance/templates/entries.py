"""What is entered in each zone of a known form. Whatever is not plain is `doubtful`."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from appliance.document import BBox, Field, Line, Word
from appliance.geometry.boxes import (
    boxes_of,
    centred_in,
    grown,
    height_of,
    rounded,
    share_inside,
    shared_height,
    shared_width,
    union,
    width_of,
    window,
)
from appliance.imaging.morphology import box_of
from appliance.marks.checkboxes import EMPTY, TICKED
from appliance.pixels import Pixels
from appliance.templates.store import Template
from appliance.templates.zones import Zone
from appliance.text.rows import line_height, row_text, text_rows
from appliance.text.script import join_lines
from appliance.text.spacing import make_line, spaced_words

# Word confidence is fitted on print, and flatters handwriting. So an entry needs this much.
SURE_WORD = 0.98
# Lengths of new stroke, in sides of a checkbox: less is dust, and more is a tick.
_SPECK, _TICK = 0.15, 0.4
# The same in line heights, for a signature; and for ink that no word accounts for.
_SLIP, _SIGNATURE, _UNREAD = 0.7, 4.0, 0.5
_WORD_MARGIN, _LETTER = 0.3, 0.5  # line heights
_FILLED_IN = 0.7  # of a checkbox's area; no tick or cross covers so much
_NEAR_SHARE = 0.1  # of a word, within a line height of an entry that it may continue
_PRINT_SHARE = 0.6  # of a word, within one of the blank's


@dataclass(frozen=True)
class Entries:
    template: Template
    new_ink: Pixels  # the mask of what the blank lacks, in the template's frame

    def read(self, lines: list[Line]) -> dict[str, Field]:
        """`lines` are the whole page's, with their final confidences."""
        named: dict[str, list[Zone]] = {}
        for zone in self.template.zones:
            named.setdefault(zone.name, []).append(zone)
        height, fields = line_height(self.template.lines), {}
        for name, zones in named.items():
            if zones[0].type == "checkbox":
                fields[name] = self._read_choice(zones)
            elif zones[0].type == "signature":
                fields[name] = self._read_signature(zones[0].bbox, height)
            else:
                found = [self._read_text(zone.bbox, lines, height) for zone in zones]
                fields[name], *others = [one for one in found if one.status != "missing"] or found
                if any(other.value != fields[name].value for other in others):
                    fields[name].doubt("its zones have different entries")
        return fields

    def _read_choice(self, zones: list[Zone]) -> Field:
        field = Field(None, "", "missing", 0, None, union(z.bbox for z in zones), subtype="choice")
        marks = [
            _measure_strokes(self.new_ink[window(z.bbox)])
            / min(width_of(z.bbox), height_of(z.bbox))
            for z in zones
        ]
        ticked = [z.option or "yes" for z, mark in zip(zones, marks, strict=True) if mark > _TICK]
        if len(ticked) > 1:
            field.raw = ", ".join(ticked)
            field.mark_ambiguous(ticked, "more than one box is ticked")
        elif ticked or zones[0].option is None:
            field.value = field.raw = ticked[0] if ticked else "no"
            field.status, field.confidence = "ok", SURE_WORD
        else:
            field.reason = "no box is ticked"
        if any(_SPECK < mark <= _TICK for mark in marks):
            field.doubt("a box has a mark that may be a tick")
        if any(
            np.count_nonzero(ink := self.new_ink[window(z.bbox)]) > _FILLED_IN * ink.size
            for z in zones
        ):
            field.doubt("a box is filled in, which may choose it or strike it out")
        if not ticked and any(self._is_marked_beside(zone.bbox) for zone in zones):
            field.doubt("there is a mark beside a box")
        return field

    def _is_marked_beside(self, box: BBox) -> bool:
        side = min(width_of(box), height_of(box))
        return _measure_strokes(self.new_ink[window(rounded(grown(box, side)))]) > _TICK * side

    def _read_signature(self, box: BBox, height: float) -> Field:
        ink = self.new_ink[window(box)]
        length = _measure_strokes(ink) / height
        if length < _SLIP:
            return Field(
                None, "", "missing", bbox=box, reason="it is not signed", subtype="signature"
            )
        x0, y0, x1, y1 = box_of(ink)
        signed = box[0] + x0, box[1] + y0, box[0] + x1, box[1] + y1
        field = Field("signed", "signed", "ok", SURE_WORD, bbox=signed, subtype="signature")
        if length < _SIGNATURE:
            field.doubt("there is too little ink for a signature")
        return field

    def _read_text(self, box: BBox, lines: list[Line], height: float) -> Field:
        entered = [part for line in lines if (part := self._cut_entry(line, box))]
        words = [word for line in entered for word in line.words]
        unread = self.new_ink[window(box)].copy()
        for word in words:
            reach = np.subtract(grown(word.bbox, _WORD_MARGIN * height), box[:2] * 2)
            unread[window(rounded(reach))] = 0
        has_unread = _measure_strokes(unread) > _UNREAD * height
        if not words:
            reason = "its writing could not be read" if has_unread else "it is left blank"
            return Field(None, "", "doubtful" if has_unread else "missing", bbox=box, reason=reason)
        text = join_lines(map(row_text, text_rows(entered)))
        confidence = round(math.prod(word.confidence for word in words), 3)
        field = Field(text, text, "ok", confidence, bbox=union(word.bbox for word in words))
        if any(word.doubtful or word.confidence < SURE_WORD for word in words):
            field.doubt("it was hard to read")
        if has_unread:
            field.doubt("some of its writing could not be read")
        if self._runs_over(entered, lines, height) or self._reaches_another(words, box, height):
            field.doubt("the writing runs out of its zone")
        if any(map(self._holds_print, words)):
            field.doubt("it was read as one word with the form's print")
        return field

    def _cut_entry(self, line: Line, box: BBox) -> Line | None:
        if not share_inside(line.bbox, box):
            return None
        inside = zip(spaced_words(line), centred_in(boxes_of(line.words), box), strict=True)
        words = [pair for pair, is_inside in inside if is_inside and self._is_new(pair[0])]
        return make_line(words, line.confidence) if words else None

    def _is_new(self, word: Word) -> bool:
        printed = (one for line in self.template.lines for one in line.words)
        return (
            word.text not in (EMPTY, TICKED)
            and bool(self.new_ink[window(word.bbox)].any())
            and not any(
                one.text == word.text and share_inside(word.bbox, one.bbox) > _PRINT_SHARE
                for one in printed
            )
        )

    def _holds_print(self, word: Word) -> bool:
        printed = (one for line in self.template.lines for one in line.words)
        return any(
            one.text in word.text
            and any(map(str.isalnum, one.text))
            and share_inside(one.bbox, word.bbox) > _PRINT_SHARE
            for one in printed
        )

    def _reaches_another(self, words: list[Word], box: BBox, height: float) -> bool:
        """Whether a word goes on in the next zone, as when two entries are read as one."""
        return any(
            shared_width(word.bbox, zone.bbox) > _LETTER * height
            and 2 * shared_height(word.bbox, zone.bbox) > height_of(word.bbox)
            for zone in self.template.zones
            if zone.type == "text" and zone.bbox != box
            for word in words
        )

    def _runs_over(self, entered: list[Line], lines: list[Line], height: float) -> bool:
        """Whether a word that is in no zone goes on from the entry, beside it or below."""
        levels = list(map(rounded, boxes_of(entered) + np.array([-height, 0, height, height])))
        near = [line for line in lines if any(share_inside(line.bbox, x) for x in levels)]
        return any(
            self._is_new(word)
            and any(share_inside(word.bbox, level) > _NEAR_SHARE for level in levels)
            and not any(centred_in(boxes_of([word]), z.bbox)[0] for z in self.template.zones)
            for line in near
            for word in line.words
        )


def _measure_strokes(mask: Pixels) -> float:
    """Their length, whatever the pen's width: half the way round them."""
    if not mask.size:
        return 0.0
    outlines, _ = cv2.findContours(
        np.ascontiguousarray(mask), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
    )
    return sum(cv2.arcLength(outline, True) for outline in outlines) / 2
