"""Decimal points that faded from the paper, found by the amounts above and below them.

A point is the easiest mark to lose, and the reader is then quite sure of 1 00 or 100 for 1.00.
"""

import re
from collections.abc import Sequence
from statistics import mode

import numpy as np
from msgspec.structs import replace

from appliance.document import BBox, Line, Word
from appliance.geometry.boxes import boxes_of, height_of, union
from appliance.text.doubt import Doubt, ReadWord
from appliance.text.numbers import DECIMALS, NUMBER
from appliance.text.spacing import make_line, spaced_words

NEARBY_NUMBERS = 80  # five rows of a wide table
# In word heights: how well a column's right edges line up, and how far up and down it counts.
ALIGNED, REACH = 0.6, 5
WIDEST_GAP = 0.7  # word heights; a point's place, in type of fixed pitch
_PARTED_AMOUNT = re.compile(r"(?P<whole>\D{0,4}\d+(?:[.,]\d{3})*)(?P<point>[.,]? | [.,])\d\d")


class NumberColumns:
    def __init__(self, words: Sequence[Word]) -> None:
        numbers = (word for word in words if NUMBER.fullmatch(word.text.strip("$€£¥￥(.,")))
        self._numbers = sorted(numbers, key=lambda word: word.bbox[1])
        self._boxes = boxes_of(self._numbers)
        self._tops = self._boxes[:, 1].copy()

    def find_decimals(self, box: BBox) -> list[str]:
        """Those of the numbers that end where the box does, if at least half of them have any."""
        place = int(np.searchsorted(self._tops, box[1]))
        first, height = max(0, place - NEARBY_NUMBERS), max(1, height_of(box))
        offsets = np.abs(self._boxes[first : place + NEARBY_NUMBERS] - box) / height
        near = (offsets[:, 2] < ALIGNED) & (offsets[:, 1] > 0.5) & (offsets[:, 1] < REACH)
        column = [self._numbers[first + other].text for other in np.flatnonzero(near)]
        decimals = [found[0] for found in map(DECIMALS.search, column) if found]
        return decimals if 2 * len(decimals) >= len(column) else []


def find_lost_points(words: Sequence[Word]) -> list[Word]:
    """Bare digits in a column with decimals. About one in four has lost its point."""
    columns = NumberColumns(words)
    bare = (x for x in words if x.text.isdigit() and (len(x.text) > 2 or x.text == "00"))
    return [word for word in bare if columns.find_decimals(word.bbox)]


def restore_points(lines: list[Line]) -> list[Line]:
    """Join an amount that has a gap in the very place where its column has the point."""
    columns = NumberColumns([word for line in lines for word in line.words])

    def restore(line: Line) -> Line:
        spaced = list(spaced_words(line))
        for place in reversed(range(len(spaced) - 1)):
            (whole, _), (cents, space) = spaced[place : place + 2]
            if amount := _join(whole, cents, columns):
                spaced[place : place + 2] = [(amount, space)]
        return make_line(spaced, line.confidence) if len(spaced) < len(line.words) else line

    return list(map(restore, lines))


def _join(whole: Word, cents: Word, columns: NumberColumns) -> ReadWord | None:
    parted = _PARTED_AMOUNT.fullmatch(f"{whole.text} {cents.text}")
    if not (parted and isinstance(whole, ReadWord) and isinstance(cents, ReadWord)):
        return None
    points = [found[0] for found in columns.find_decimals(cents.bbox) if len(found) == 3]
    if not points or cents.bbox[0] - whole.bbox[2] > WIDEST_GAP * height_of(cents.bbox):
        return None
    return replace(
        whole,
        text=parted["whole"] + (parted["point"].strip() or mode(points)) + cents.text[-2:],
        bbox=union([whole.bbox, cents.bbox]),
        confidence=min(whole.confidence, cents.confidence),
        doubts=whole.doubts | cents.doubts | Doubt.RESTORED_POINT,
        evidence=tuple(map(max, whole.evidence, cents.evidence)),
    )
