"""Proposes how the lines of one scan may belong to several papers: by direction, or by a gutter."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from appliance.document import Block, Line, Page
from appliance.documents.splitting.models import load_models
from appliance.documents.splitting.outline import Outline, draw_outline
from appliance.geometry.boxes import boxes_of, union, width_of
from appliance.geometry.line_polygon import LinePolygon
from appliance.preprocess.orientation import ELONGATED

Group = list[LinePolygon]

_LEAST_LINES = 4  # on a paper
_LONG = 4  # heights; such a line's direction is good to a degree or two
_OTHER_DIRECTION, _SAME_DIRECTION = 4, 12  # degrees: between two papers, and within one
_MINGLED = 0.15  # the share of lines whose nearest neighbour may be of another paper
_GUTTERS = 1.0, 2.5  # line heights, at least, between papers side by side and one above another
_GUTTERS_TRIED = 3  # the widest, each way
# The share of its lines' length that sure words fill, unless a paper is upside down.
_LEGIBLE = 0.45


def group_by_direction(polygons: Group) -> list[Group]:
    """Group lines by their angle, or give no groups.

    Lines of a curled or crumpled paper turn little by little, and so stay together.
    """
    long = [one.direction % 180 for one in polygons if one.length > _LONG * one.height]
    if len(long) < 2 * (_LEAST_LINES - 1):
        return []
    angles = np.sort(long)
    steps = np.diff(angles, append=angles[0] + 180)
    start = int(steps.argmax()) + 1
    angles = np.concatenate([angles[start:], angles[:start] + 180])
    runs = np.split(angles, 1 + np.flatnonzero(np.diff(angles) > _OTHER_DIRECTION))
    directions = np.array([np.median(run) for run in runs if len(run) >= _LEAST_LINES - 1])
    if len(directions) < 2:
        return []
    lines = [one for one in polygons if one.length > ELONGATED * one.height]
    offsets = abs((np.array([[one.direction] for one in lines]) - directions + 90) % 180 - 90)
    kept = offsets.min(axis=1) < _SAME_DIRECTION
    lines, owners = [x for x, k in zip(lines, kept, strict=True) if k], offsets[kept].argmin(axis=1)
    groups = [[lines[n] for n in np.flatnonzero(owners == own)] for own in range(len(directions))]
    apart = _measure_mingling(lines, owners) < _MINGLED
    return groups if apart and min(map(len, groups)) >= _LEAST_LINES else []


def group_by_gutter(polygons: Group, lines: list[Line]) -> list[Group]:
    """Part lines at a wide gap, or give no groups.

    Both sides must be bills of their own, unless one of them lies upside down.
    """
    for axis, place, groups in _find_gutters(polygons) if lines else ():
        beyond = boxes_of(lines)[:, axis::2].mean(axis=1) > place
        texts = [[lines[n] for n in np.flatnonzero(beyond == side)] for side in (False, True)]
        legible = [text for text, own in zip(texts, groups, strict=True) if _is_legible(text, own)]
        bills = [side for text in legible if (side := _outline_lines(text)) and is_bill(side)]
        two = len(bills) == 2 and any(bill.dates for bill in bills) and are_two_bills(*bills)
        if two and not (axis and _is_one_paper(*bills)):
            return groups
        if len(bills) == len(legible) == 1 and min(map(len, groups)) >= 2 * _LEAST_LINES:
            return groups
    return []


def is_bill(outline: Outline) -> bool:
    """Whether it has a total, or looks like a receipt whose total's label was misread."""
    return bool(outline.totals or (outline.amounts and outline.dates and _is_receipt(outline)))


def _is_receipt(outline: Outline) -> bool:
    return load_models().judge(outline).belief["receipt"] > 0.5


def are_two_bills(one: Outline, other: Outline) -> bool:
    """Whether they are separate bills.

    A payment slip or a card's voucher repeats the total of the bill that it is part of.
    """
    if not (one.totals & other.amounts or other.totals & one.amounts):
        return True
    unshared = min(len(one.amounts - other.amounts), len(other.amounts - one.amounts))
    return unshared > 1 or bool(one.dates and other.dates and not one.dates & other.dates)


def _is_one_paper(upper: Outline, lower: Outline) -> bool:
    """A tax summary, a voucher or a second table may stand below a gap on the same paper."""
    whole = all(side.totals and side.dates and _is_receipt(side) for side in (upper, lower))
    goes_on = lower.opening["starts with amounts"] or upper.totals & lower.amounts
    return not whole or bool(goes_on)


def _find_gutters(polygons: Group) -> Iterator[tuple[int, float, list[Group]]]:
    """Each with its axis, its place on that, and the polygons on either side."""
    if len(polygons) < 2 * _LEAST_LINES:
        return
    boxes = np.array([polygon.box for polygon in polygons])
    height = np.median([polygon.height for polygon in polygons])
    for axis, least in enumerate(_GUTTERS):
        order = np.argsort(boxes[:, axis])
        gaps = boxes[order, axis][1:] - np.maximum.accumulate(boxes[order, axis + 2])[:-1]
        cuts = [*(1 + np.flatnonzero(gaps > least * height)).tolist(), len(polygons)]
        ordered = [polygons[number] for number in order]
        # A column of amounts, which has no long lines, belongs to the words on its left.
        starts = [
            cut
            for cut, end in pairwise(cuts)
            if _LEAST_LINES <= cut <= len(polygons) - _LEAST_LINES
            and (axis or sum(x.length > _LONG * x.height for x in ordered[cut:end]) > 2)
        ]
        for cut in sorted(starts, key=lambda cut: -gaps[cut - 1])[:_GUTTERS_TRIED]:
            yield axis, ordered[cut].box[axis] - gaps[cut - 1] / 2, [ordered[:cut], ordered[cut:]]


def _measure_mingling(lines: Group, owners: NDArray[np.intp]) -> float:
    centres = np.array([complex(*line.outline.mean(axis=0)) for line in lines])
    distances = abs(centres[:, None] - centres)
    np.fill_diagonal(distances, np.inf)
    return float((owners[distances.argmin(axis=1)] != owners).mean())


def _is_legible(lines: list[Line], polygons: Group) -> bool:
    read = sum(width_of(word.bbox) * word.confidence**2 for line in lines for word in line.words)
    return read > _LEGIBLE * sum(polygon.length for polygon in polygons)


def _outline_lines(lines: list[Line]) -> Outline | None:
    left, top, right, bottom = box = union(line.bbox for line in lines)
    block = Block("text", box, "", 1.0, lines=lines)
    return draw_outline(Page(0, "ok", right - left, bottom - top, blocks=[block]))
