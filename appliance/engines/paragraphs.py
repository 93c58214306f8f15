"""Correct the layout network's groups by the conventions of typesetting."""

import re
from statistics import median

from appliance.boxes import height_of, shared_width, width_of
from appliance.document import BlockType
from appliance.engines.region import Region, Row, line_height, row_box, row_text

FLOWING: tuple[BlockType, ...] = ("text", "list_item", "heading", "caption", "footnote")
LIST_MARKER = re.compile(
    r"[•·▪■●◆➢►◦]|[-–*] |\[\d{1,3}\] |\(?(\d{1,2}|[a-z]|[ivx]{2,4})[.)）、](?![\d.])|[（(][一二三四五六七八九十\d]{1,2}[)）]"
)
CAPTION = re.compile(
    r"(Fig(ure|\.)?|FIG(URE|\.)?|Table|TABLE|Chart|Exhibit|图表?|表)\s?[\dIVX一二三四五六七八九十][\d.-]*\s?([.:：—-]|\s?[^a-z\s,]|$)"
)
SENTENCE_END = re.compile(r"[.!?:。！？：；;][\"'”’)）]?$")
# In line heights.
INDENT = 0.6
EXTRA_LEADING = 0.55
SHORT_LINE = 2.0
# Lines of one paragraph differ in height by less than this factor.
OTHER_SIZE = 1.45


def as_paragraphs(regions: list[Region]) -> list[Region]:
    flowing = [part for r in regions if r.kind in FLOWING for part in _split(r)]
    joined: list[Region] = []
    for region in sorted(flowing, key=lambda region: region.bbox[1]):
        above = max(
            (other for other in joined[-12:] if shared_width(other.bbox, region.bbox) > 0),
            key=lambda other: other.bbox[3],
            default=None,
        )
        if above and _runs_on(above, region):
            joined.remove(above)
            region = Region.of(above.kind, above.lines + region.lines)
        joined.append(region)
    return [r for r in regions if r.kind not in FLOWING] + joined


def _split(region: Region) -> list[Region]:
    rows = region.rows
    if len(rows) < 2:
        return [region]
    boxes = [row_box(row) for row in rows]
    pitches = [(b[1] + b[3] - a[1] - a[3]) / 2 for a, b in zip(boxes, boxes[1:], strict=False)]
    height = region.line_height
    usual = min(median(pitches), 2.0 * height)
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
    if sizes[1] > OTHER_SIZE * sizes[0] and (short or region.kind == "heading"):
        return len(row_text(before)) > 2 and len(row_text(row)) > 2 and not region.is_prose
    if not region.is_prose:
        return False
    if LIST_MARKER.match(row[0].text) and (ended or short):
        return row[0].bbox[0] < so_far[0][0].bbox[0] + INDENT * height
    indented = all(
        0 < row[0].bbox[0] - other[0].bbox[0] - INDENT * height < 3 * height for other in rows[::2]
    )
    hanging = len(so_far) == 1 and not short
    return ended and indented and not hanging


def _runs_on(above: Region, below: Region) -> bool:
    """A full line with no full stop, and the next one close under it, are one paragraph."""
    if "heading" in (above.kind, below.kind) and above.kind != below.kind:
        return False
    last, first = row_box(above.rows[-1]), row_box(below.rows[0])
    height = above.line_height
    return (
        len(above.rows[-1]) == 1
        and first[1] - last[3] < 0.7 * height
        and height_of(first) < OTHER_SIZE * height < OTHER_SIZE**2 * height_of(first)
        and width_of(last) > 12 * height
        and last[2] > max(above.bbox[2], below.bbox[2]) - SHORT_LINE * height
        and -3 * height < first[0] - last[0] < (INDENT if len(above.rows) > 1 else 3) * height
        and not SENTENCE_END.search(above.text)
        and not LIST_MARKER.match(below.text)
    )
