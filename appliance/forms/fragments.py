"""Lines, cut wherever a label might end or begin. The network joins what was cut needlessly."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from appliance.document import BBox, Line
from appliance.geometry.boxes import Boxes, rounded
from appliance.marks.checkboxes import EMPTY, TICKED
from appliance.text.script import WIDE
from appliance.text.spacing import SpacedWord, spaced_words, spell

BOXES = (EMPTY, TICKED)

_GAP = 0.55  # line heights; a space between words is narrower
_UNDERLINE = 0.5  # line heights from the foot of a word, either way
_SHORT_LINE = 45  # characters; a longer line is a sentence, in which a number starts no value
_LONGEST_LABEL, _LONGEST_WIDE_LABEL = 3, 6  # words, of one that follows a value on its line
_ENDS = tuple(":：?？#=")
# One underscore inside a word, as in a reference, is no blank.
_FILLER = r"_{2,}|(?<![A-Za-z\d])_|_(?![A-Za-z\d])|\.{3,}|…+|\|"
_JOINT = re.compile(rf"{_FILLER}|(?<=[^\d\s][:：])(?=[^/\s])")
_WIDE = re.compile(f"[{WIDE}]")
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class Fragment:
    words: list[SpacedWord]
    text: str
    bbox: BBox
    line: int


def cut_fragments(lines: list[Line], across: Boxes, down: Boxes, height: float) -> list[Fragment]:
    spaced = [_split_words(line) for line in lines]
    boxes = np.array([word.bbox for line in spaced for word, _ in line], float).reshape(-1, 4)
    if not len(boxes):
        return []
    firsts = np.cumsum([0, *map(len, spaced)]).tolist()
    cuts = _find_partings(boxes, across, down, height)
    cuts[firsts[:-1]] = True
    for line, words, first in zip(lines, spaced, firsts, strict=False):
        if len(line.text) <= _SHORT_LINE or any(sign in line.text for sign in _ENDS + BOXES):
            cuts[[first + at for at in _cut_by_wording(words, cuts[first:])]] = True
    starts = np.flatnonzero(cuts[:-1])
    corners = np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)
    flat = [word for line in spaced for word in line]
    return [
        Fragment(flat[start:end], spell(flat[start:end]), tuple(box), number - 1)
        for (start, end), box, number in zip(
            pairwise([*starts.tolist(), len(flat)]),
            np.hstack(corners).astype(int).tolist(),
            np.searchsorted(firsts, starts, "right").tolist(),
            strict=True,
        )
    ]


def _split_words(line: Line) -> list[SpacedWord]:
    """The reader may run a label, its blank and its value into one word."""
    words = list(spaced_words(line))
    if not _JOINT.search(line.text) and " . ." not in line.text:
        return words
    parts = []
    for word, space in words:
        x0, y0, x1, y1 = word.bbox
        step = (x1 - x0) / max(1, len(word.text))
        joints = [] if "@" in word.text else [joint.span() for joint in _JOINT.finditer(word.text)]
        for (_, start), (end, _) in pairwise([(0, 0), *joints, (len(word.text), 0)]):
            if start < end:
                box = rounded((x0 + step * start, y0, x0 + step * end, y1))
                part = replace(word, text=word.text[start:end], bbox=box)
                parts.append((part, space if end == len(word.text) else " "))
    texts = ["", *(word.text for word, _ in parts), ""]
    return [part for at, part in enumerate(parts) if not _is_leader(*texts[at : at + 3])]


def _is_leader(before: str, text: str, after: str) -> bool:
    """Dots are, but for a decimal point that stands alone, as it does in a comb."""
    return not (text.strip(".") or (text == "." and before[-1:].isdigit() and after[:1].isdigit()))


def _find_partings(boxes: Boxes, across: Boxes, down: Boxes, height: float) -> NDArray[np.bool_]:
    """For each word, and one more: whether a gap, a border or the end of a blank precedes it."""
    x, y = ((boxes[:, :2] + boxes[:, 2:]) / 2).T[:, :, None]
    under = abs(across[:, 1] - boxes[:, 3:]) < _UNDERLINE * height
    underlined = (under & (across[:, 0] < x) & (across[:, 2] > x)).any(axis=1)
    walled = (down[:, 0] > x[:-1]) & (down[:, 0] <= x[1:]) & (down[:, 1] < y[1:])
    parted = (walled & (down[:, 3] > y[1:])).any(axis=1) | (underlined[1:] != underlined[:-1])
    parted |= boxes[1:, 0] - boxes[:-1, 2] > _GAP * height
    return np.hstack([True, parted, True])


def _cut_by_wording(words: list[SpacedWord], parted: NDArray[np.bool_]) -> Iterator[int]:
    """The words of a line that a cut precedes."""
    start, has_number = 0, False
    for at, ((before, space), (word, _)) in enumerate(pairwise(words), 1):
        wide = bool(_WIDE.match(before.text))
        has_number |= bool(_DIGIT.search(before.text))
        if word.text.endswith(_ENDS[:2]) and (start or has_number):
            longest = _LONGEST_WIDE_LABEL if wide else _LONGEST_LABEL - 1
            yield from range(max(start + 1, at - longest), at + (len(word.text) > 1))
        if word.text in _ENDS and not parted[at]:
            continue
        if (
            parted[at]
            or before.text.endswith(_ENDS + BOXES)
            or word.text in BOXES
            or (wide and space)
            or (not has_number and _DIGIT.search(word.text))
            or (at == 1 and has_number and not _WIDE.match(word.text))
            or (len(word.text) > 1 and word.text.isupper() and before.text[1:].islower())
        ):
            start = at
            yield at
