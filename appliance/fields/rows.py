"""A document as rows of phrases, found by geometry whatever order its blocks are in."""

from bisect import bisect, insort
from collections.abc import Iterator
from typing import Literal

from appliance.document import Page
from appliance.fields.passage import Area, Passage
from appliance.fields.phrases import find_phrases

_SAME_ROW = 0.6  # line heights between middles; entries printed on a form sit this far off
_OPEN_ROWS = 3  # a phrase may join one of this many rows, as curled paper interleaves them
_REACH = 2.5  # line heights from a label to a value above or below it
_ROWS_IN_REACH = 4
_NEIGHBOURS = 2  # phrases that start left of a place and may still reach it
_TOUCHING = 0.5  # line heights; any closer, and two pieces are one phrase


def build_rows(pages: list[Page]) -> list[Passage]:
    return [_join_phrases(row) for page in pages for row in _group_into_rows(find_phrases(page))]


def find_aligned_phrases(
    rows: list[Passage], row: int, area: Area, side: Literal["above", "below"]
) -> Iterator[tuple[int, Passage]]:
    """The phrases that stand above or below `area`, each close to the last, with their rows."""
    step = 1 if side == "below" else -1
    page, height = rows[row].page, area.height
    for other in range(row + step, row + step * (_ROWS_IN_REACH + 1), step):
        if not 0 <= other < len(rows) or rows[other].page != page:
            return
        phrase = _find_nearest(rows[other].phrases, area)
        gap = max(phrase.area.top - area.bottom, area.top - phrase.area.bottom)
        if phrase.area.overlap(area) > 0 and gap < _REACH * height:
            yield other, phrase
            area = area._replace(top=phrase.area.top, bottom=phrase.area.bottom)


def _group_into_rows(phrases: list[Passage]) -> list[list[Passage]]:
    rows: list[list[Passage]] = []
    for phrase in sorted(phrases, key=lambda phrase: _first_line(phrase).middle):
        offsets = [(_measure_offset(phrase, row), row) for row in rows[-_OPEN_ROWS:]]
        offset, row = min(offsets, key=lambda pair: pair[0], default=(_SAME_ROW, []))
        if offset < _SAME_ROW:
            insort(row, phrase, key=lambda phrase: phrase.area.left)
        else:
            rows.append([phrase])
    return rows


def _measure_offset(phrase: Passage, row: list[Passage]) -> float:
    """How far off the row's level the phrase is, judged by its nearest neighbour there."""
    neighbour = _find_nearest(row, phrase.area)
    ours, theirs = _first_line(phrase), _first_line(neighbour)
    height = max(1, min(ours.height, theirs.height))
    if neighbour.area.overlap(phrase.area) > height:
        return _SAME_ROW
    return abs(ours.middle - theirs.middle) / height


def _find_nearest(row: list[Passage], area: Area) -> Passage:
    """The phrase that shares most width with the area. Those of a row run left to right."""
    if len(row) == 1:
        return row[0]
    first, last = (bisect(row, x, key=lambda one: one.area.left) for x in (area.left, area.right))
    return max(row[max(0, first - _NEIGHBOURS) : last + 1], key=lambda one: one.area.overlap(area))


def _first_line(phrase: Passage) -> Area:
    return phrase.tokens[0].area


def _join_phrases(row: list[Passage]) -> Passage:
    groups = [[row[0]]]
    for phrase in row[1:]:
        previous = groups[-1][-1]
        gap = -phrase.area.overlap(previous.area)
        height = min(_first_line(phrase).height, _first_line(previous).height)
        if gap < _TOUCHING * height and not phrase.tokens[0].estimated:
            groups[-1].append(phrase)
        else:
            groups.append([phrase])
    return Passage.join("\t", (Passage.join(" ", group) for group in groups))
