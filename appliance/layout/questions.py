"""The lettered options under a question are part of it."""

import re

from appliance.geometry.boxes import share_inside
from appliance.layout.paragraphs import LIST_MARKER
from appliance.layout.region import Region

_OPTION = re.compile(r"[(（]?[A-J]([.)）、．]|\s|\d|$)")  # "A 2", "B. none", "(C) all"
REACH = 2.5  # line heights
BRIEF, SENTENCE = 8, 40  # characters


def attach_options(regions: list[Region]) -> list[Region]:
    """Options that a picture parts from their question still stay with each other."""
    regions = sorted(regions, key=lambda region: region.bbox[1])
    count = len(regions)
    for question in list(filter(_is_question, regions)):
        regions = _attach_options_under(question, regions)
    if len(regions) < count:  # elsewhere, such letters are as likely to be a receipt's tax classes
        for first in [r for r in regions if _are_options(r) and _has_letter(r)]:
            regions = _attach_options_under(first, regions)
    return regions


def _attach_options_under(head: Region, regions: list[Region]) -> list[Region]:
    while head.kind in ("text", "list_item") and head in regions:
        x0, y0, x1, y1 = head.bbox
        reach = (x0, y0, x1, y1 + round(REACH * head.line_height))
        near = (r for r in regions if r is not head and share_inside(r.bbox, reach) > 0.1)
        parts = [head, *filter(_are_options, near)]
        if len(parts) == 1 or not any(map(_has_letter, parts)):
            break
        head = Region.of(head.kind, [line for part in parts for line in part.lines])
        regions = [*(region for region in regions if region not in parts), head]
    return regions


def _is_question(region: Region) -> bool:
    numbered = LIST_MARKER.match(region.text) and len(region.text) > SENTENCE
    return bool(numbered or re.search("[?？]", region.text))


def _has_letter(region: Region) -> bool:
    """The first of several lines may open a sentence, with "A" or "I"."""
    return any(_OPTION.match(line.text) for line in region.lines[1:] or region.lines)


def _are_options(region: Region) -> bool:
    brief = all(len(line.text) < BRIEF or _OPTION.match(line.text) for line in region.lines)
    return region.kind in ("text", "list_item", "formula") and brief and not region.is_prose
