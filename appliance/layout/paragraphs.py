"""Correct the layout network's groups by the conventions of typesetting."""

import re
from itertools import pairwise
from statistics import median

import numpy as np

from appliance.document import BlockType
from appliance.geometry.boxes import boxes_of, height_of, shared_height, shared_width, width_of
from appliance.layout.region import Region, linked_groups, without
from appliance.text.rows import Row, line_height, row_box, row_text

FLOWING: tuple[BlockType, ...] = ("text", "list_item", "heading", "caption", "footnote")
LIST_MARKER = re.compile(
    r"[•·▪■●◆➢►◦]|[-–*] |\[\d{1,3}\] |[（(][一二三四五六七八九十\d]{1,2}[)）]"
    r"|(\d{1,2}|[一二三四五六七八九十]{1,2})[.)）、](?![\d.])|\(?([a-z]|[ivx]{2,4})\)"
)
_SURE_MARKERS = "•●▪■一二三四五六七八九十"  # no sentence wraps onto a line that starts so
_RUN_IN_HEAD = re.compile(r"[A-Z][A-Z ]{3,40}:")  # "SUMMARY: This notice..."
SENTENCE_END = re.compile(r"[.!?:。！？：；;][\"'”’)）]?$")
# In line heights.
INDENT = 0.6
EXTRA_LEADING = 0.55
SHORT_LINE = 2.0
# Lines of one paragraph differ in height by less than this factor.
OTHER_SIZE, OTHER_HEADING_SIZE = 1.45, 1.3


def form_paragraphs(regions: list[Region]) -> list[Region]:
    columns = [part for r in regions if r.kind in FLOWING for part in _split_off_margin_notes(r)]
    flowing = [part for column in columns for part in _split(column)]
    joined: list[Region] = []
    for region in sorted(flowing, key=lambda region: region.bbox[1]):
        above = max(
            (other for other in joined[-12:] if shared_width(other.bbox, region.bbox) > 0),
            key=lambda other: other.bbox[3],
            default=None,
        )
        if above and _runs_on(above, region):
            joined.remove(above)
            kind = region.kind if above.kind == "heading" else above.kind
            region = Region.of(kind, above.lines + region.lines)
        joined.append(region)
    return [r for r in regions if r.kind not in FLOWING] + joined


def _split_off_margin_notes(region: Region) -> list[Region]:
    """A tab, a note or a caption beside a paragraph is no part of its sentences."""
    if not region.is_prose or sum(len(row) > 1 for row in region.rows) < 2:
        return [region]
    boxes = boxes_of(region.lines)
    gaps = np.maximum(boxes[:, None, :2], boxes[:, :2]) - np.minimum(
        boxes[:, None, 2:], boxes[:, 2:]
    )
    across, down = gaps.transpose(2, 0, 1) / region.line_height
    touching = ((across < 0) & (down < 0.9)) | ((across < 1) & (down < -0.5))
    groups = sorted(linked_groups(len(boxes), np.argwhere(touching).tolist()), key=len)
    *others, main = (Region.of("text", [region.lines[n] for n in group]) for group in groups)
    aside = [part for part in others if shared_height(part.bbox, main.bbox) > part.line_height / 2]
    return without([region], [line for part in aside for line in part.lines]) + aside


def _split(region: Region) -> list[Region]:
    rows = region.rows
    if len(rows) < 2:
        return [region]
    boxes = [row_box(row) for row in rows]
    pitches = [(b[1] + b[3] - a[1] - a[3]) / 2 for a, b in pairwise(boxes)]
    height = region.line_height
    usual = min(median(pitches), (1.3 if region.kind == "heading" else 2.0) * height)
    parts = [[rows[0]]]
    for number, pitch in enumerate(pitches, 1):
        spaced = pitch > usual + EXTRA_LEADING * height
        if spaced or _starts_anew(region, rows[number - 1 : number + 2], parts[-1]):
            parts.append([])
        parts[-1].append(rows[number])
    return [Region.of_rows(region.kind, part) for part in parts]


def _starts_anew(region: Region, rows: list[Row], so_far: list[Row]) -> bool:
    """Whether the second of the rows opens a paragraph. There may be a third."""
    before, row = rows[:2]
    height = region.line_height
    ended = bool(SENTENCE_END.search(before[-1].text))
    short = region.bbox[2] - row_box(before)[2] > SHORT_LINE * height
    sizes = sorted((line_height(before), line_height(row)))
    if sizes[1] > (OTHER_HEADING_SIZE if region.kind == "heading" else OTHER_SIZE) * sizes[0] and (
        short or region.kind == "heading"
    ):
        return len(row_text(before)) > 2 and len(row_text(row)) > 2 and not region.is_prose
    if LIST_MARKER.match(row[0].text) and (ended or short or row[0].text[0] in _SURE_MARKERS):
        return row[0].bbox[0] < so_far[0][0].bbox[0] + INDENT * height
    if not region.is_prose:
        return False
    if ended and _RUN_IN_HEAD.match(row[0].text):
        return True
    indented = all(
        0 < row[0].bbox[0] - other[0].bbox[0] - INDENT * height < 3 * height for other in rows[::2]
    )
    very_short = row_box(before)[2] < region.bbox[0] + 0.6 * width_of(region.bbox) < row_box(row)[2]
    hanging = len(so_far) == 1 and not short
    return (ended and indented and not hanging) or (ended and very_short)


def _runs_on(above: Region, below: Region) -> bool:
    """A full line with no full stop, and the next one close under it, are one paragraph."""
    mid_sentence = above.kind == "heading" and below.text[0].islower()
    if "heading" in (above.kind, below.kind) and above.kind != below.kind and not mid_sentence:
        return False
    last, first = row_box(above.rows[-1]), row_box(below.rows[0])
    height = above.line_height
    leading = last[1] - row_box(above.rows[-2])[3] if len(above.rows) > 1 else 0
    return (
        len(above.rows[-1]) == 1
        and first[1] - last[3] < max(0.7 * height, leading + 0.3 * height)
        and height_of(first) < OTHER_SIZE * height < OTHER_SIZE**2 * height_of(first)
        and width_of(last) > 12 * height
        and last[2] > max(above.bbox[2], below.bbox[2]) - SHORT_LINE * height
        and -3 * height < first[0] - last[0] < (INDENT if len(above.rows) > 1 else 3) * height
        and not SENTENCE_END.search(above.text)
        and not LIST_MARKER.match(below.text)
    )
