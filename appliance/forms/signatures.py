"""The places that are signed: pen strokes where a label asks for a signature."""

import re
from collections.abc import Iterator

import cv2
import numpy as np

from appliance.document import BBox, Line, Signature, Word
from appliance.geometry.boxes import (
    Boxes,
    boxes_of,
    centred_in,
    height_of,
    overlapping,
    rounded,
    union,
)
from appliance.imaging.ink import Ink, component_stats
from appliance.imaging.ruling_lines import RulingLines
from appliance.text.rows import line_height
from appliance.text.spacing import make_line, spaced_words, split_line

_ASKS = re.compile(
    r"(?i)signature|\bsigned\b|\bsign here|unterschrift|\bfirma\b|handtekening|签[名字章署]|^by ?:"
    r"|^(yours )?(sincerely|faithfully|truly)|^(sincerely|very truly) yours|regards,?$"
    r"|\b(approved|received|authori[sz]ed|accepted|prepared|checked|witnessed) by\b(?! [a-z])"
)
_ASKS_NOTHING = re.compile(r"(?i)date (of )?sign|signature date|签.日期|。")
_OTHER_BLANK = re.compile(r"(?i)^(dated?|datum|title|name|日)\b|[:：]$")
_DATE = re.compile(r"\d.*\d.*\d")
_LONGEST_LABEL = 60  # characters; a longer one is a sentence about signing
_PRINTED = 0.97  # a word read so surely is print, or is a name written out legibly
# In line heights.
_LABEL_GAP = 1.2
_ALONG, _UPRIGHT = 20, 3.5  # how far from its label a signature may lie
_TALL, _WIDE, _THIN = 1.0, 1.8, 0.45  # no printed letter is so tall or wide, and no rule so thick
_LEAST_WIDTH = 1.0
_BORDER = 2.2  # an upright line that is shorter may be a stroke of the signature
_LARGEST_TYPE = 1.25  # of a typed entry
_STROKE_GAP = 2.5
_MOST_FILL = 0.33  # of its box; the line of a pen is thin


def find_signatures(
    lines: list[Line], ink: Ink, rulings: RulingLines, lifted: list[BBox]
) -> list[Signature]:
    """The signatures, from the top down.

    `lifted` are strokes in coloured ink that were taken off the page to read the print.
    """
    labels = [label for line in lines if _ASKS.search(line.text) for label in _find_labels(line)]
    if not labels:
        return []
    height, words = line_height(lines), [word for line in lines for word in line.words]
    signatures: list[Signature] = []
    for label in labels:
        for place in _find_places(label, words, rulings, height):
            strokes = np.vstack([_find_strokes(place, words, ink, rulings, height), *lifted])
            strokes = strokes[centred_in(strokes, place)]
            for other in signatures:
                strokes = strokes[~centred_in(strokes, other.bbox)]
            if box := _join_strokes(strokes, height):
                signatures.append(Signature(box, label.text.rstrip(":：_, ")))
                break
    return sorted(signatures, key=lambda signature: signature.bbox[1])


def _find_labels(line: Line) -> Iterator[Line]:
    height = line_height([line])
    cuts = [
        at
        for at, (before, word) in enumerate(zip(line.words, line.words[1:], strict=False), 1)
        if before.text[-1] in ":：" or word.bbox[0] - before.bbox[2] > _LABEL_GAP * height
    ]
    for part in split_line(line, cuts):
        words = list(spaced_words(part))
        # The reader may have taken the signature for the end of its label.
        while len(words) > 1 and words[-1][0].confidence < _PRINTED:
            if not _ASKS.search(make_line(words[:-1], 1).text) or words[-1][0].text[-1] in ":：":
                break
            words.pop()
        label = make_line(words, part.confidence)
        asks = _ASKS.search(label.text) and not _ASKS_NOTHING.search(label.text)
        if asks and len(label.text) <= _LONGEST_LABEL:
            yield label


def _find_places(
    label: Line, words: list[Word], rulings: RulingLines, height: float
) -> Iterator[BBox]:
    """After the label, unless it is the caption of a rule; and under it, if no rule follows it."""
    x0, y0, x1, y1 = label.bbox
    along, upright = _ALONG * height, _UPRIGHT * height

    def find_near(boxes: Boxes, *box: float) -> Boxes:
        return np.asarray(boxes[overlapping(boxes, rounded(box))])

    borders = rulings.down[rulings.down[:, 3] - rulings.down[:, 1] > _BORDER * height]
    others = boxes_of([w for w in words if _OTHER_BLANK.search(w.text) and w.bbox[0] >= x1])
    walls = find_near(np.vstack([others, borders]), x1 + 3 * height, y0 + 2, x1 + along, y1 - 2)
    end = walls[:, 0].min(initial=x1 + along)
    blank = find_near(rulings.across, x1, (y0 + y1) / 2, x1 + 6 * height, y1 + height / 2)
    in_cell = len(find_near(rulings.down, x0 - 3 * height, y0, x0, y1))
    roof = find_near(rulings.across, x0, y0 - height, x1, y0 + height / 4)
    has_blank = bool((blank[:, 0] > x1 - height).any())
    if len(roof) and not (has_blank or in_cell or label.text[-1] in ":："):
        start = max(roof[:, 0].min(), x0 - along / 2)
        yield rounded((start, y0 - upright, min(end, roof[:, 2].max()), y1))
    yield rounded((x1 - height, y0 - 0.8 * height, end, y1 + 0.5 * height))
    if not has_blank:
        floor = find_near(rulings.across, x0, y1 + height, x1, y1 + upright)[:, 1]
        yield rounded((x0 - height, y1, end, floor.min(initial=y1 + upright) + height / 2))


def _find_strokes(
    place: BBox, words: list[Word], ink: Ink, rulings: RulingLines, height: float
) -> Boxes:
    """The components near a place that are too large for letters and too thin for pictures."""
    x0, y0, x1, y1 = place
    rows, columns = ink.within(np.add(place, np.array([-1, -1, 1, 1]) * _STROKE_GAP * height))
    mask = ink.mask[rows, columns]
    if not mask.size or x1 <= x0 or y1 <= y0:
        return np.zeros((0, 4))
    stats = component_stats(np.asarray(cv2.subtract(mask, rulings.mask[rows, columns]), np.uint8))
    corners = stats[:, :2] + (columns.start, rows.start)
    boxes = np.hstack([corners, corners + stats[:, 2:4]]) / ink.scale
    wide, tall = (stats[:, 2:4] / ink.scale / height).T
    large = ((tall > _TALL) | (wide > _WIDE)) & (np.minimum(wide, tall) > _THIN)
    boxes = boxes[large & (stats[:, 4] < _MOST_FILL * stats[:, 2] * stats[:, 3])]
    tallest = _LARGEST_TYPE * height
    typed = [w for w in words if w.confidence > _PRINTED and height_of(w.bbox) < tallest]
    plain = boxes_of(typed + [word for word in words if _DATE.search(word.text)])
    margin = np.array([-1, -0.1, 1, 0.1]) * height
    inside = (boxes[:, None] - plain - margin) * (1, 1, -1, -1) >= 0
    return np.asarray(boxes[~inside.all(axis=2).any(axis=1)])


def _join_strokes(strokes: Boxes, height: float) -> BBox | None:
    """The first run of strokes from the left, if it is more than a tick."""
    run: list[BBox] = []
    for stroke in sorted(map(rounded, strokes)):
        if run and stroke[0] - union(run)[2] > _STROKE_GAP * height:
            break
        run.append(stroke)
    return union(run) if run and union(run)[2] - run[0][0] > _LEAST_WIDTH * height else None
