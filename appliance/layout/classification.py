"""Settle what kind of text each paragraph is, from its wording and its type."""

import re
from itertools import groupby
from statistics import median

from appliance.geometry.boxes import share_inside
from appliance.layout.paragraphs import FLOWING, LIST_MARKER
from appliance.layout.region import Region
from appliance.ocr.type_style import colourfulness, stroke_weight
from appliance.preprocess.page_image import PageImage
from appliance.text.rows import has_entries, line_height

CAPTION = re.compile(
    r"(Fig(ure|\.)?|FIG(URE|\.)?|Table|TABLE|Chart|Exhibit|图表?|表)\s?"
    r"[\dIVX一二三四五六七八九十][\d.-]*\s?([.:：—-]|\s?[^a-z\s,]|$)"
)
_CHINESE_SECTION = re.compile(
    r"[一二三四五六七八九十]{1,3}\s?[、,，.．]|第[一二三四五六七八九十\d]{1,3}[章节条部]"
)
_FILLED_IN = re.compile(r"\D{1,8}：.{4}")  # a label with its value
LONGEST_HEADING = 200  # characters
LONGEST_CHINESE_HEADING = 22
# Against the body's type, a heading's is this much larger, heavier or more coloured.
LARGER, HEAVIER, MORE_COLOURED = 1.3, 1.25, 40
BODY_SAMPLES = 9


def classify_blocks(image: PageImage, regions: list[Region]) -> list[Region]:
    """A form's rows each become a region, so that labels stay with their values."""
    prose = [line for region in regions if region.is_prose for line in region.lines]
    usual = prose or [line for region in regions for line in region.lines]
    body, height = usual[:: 1 + len(usual) // BODY_SAMPLES], line_height(usual)
    weight = median(stroke_weight(image, [line]) for line in body) if body else 0.0
    colour = colourfulness(image, body) if body else 0.0

    def stands_out(region: Region) -> bool:
        heavy = stroke_weight(image, region.lines) > HEAVIER * weight
        return heavy or colourfulness(image, region.lines) > colour + MORE_COLOURED

    settled = []
    for region in regions:
        text, kind = region.text, region.kind
        if kind not in FLOWING:
            settled.append(region)
            continue
        has_labels = any(len(line.text) > 3 for line in region.lines)
        if has_labels and sum(map(has_entries, region.rows)) > 1 and not region.is_prose:
            settled += _form_rows(region)
            continue
        large = region.line_height > LARGER * height
        sentence = len(text) > LONGEST_HEADING or (
            len(text) > 8 and text.endswith(tuple("。,，;；."))
        )
        sentence |= bool(_FILLED_IN.match(text)) and not large
        wordy = sum(map(str.isalpha, text)) > max(1, 0.5 * len(text))
        titular = (
            wordy and not sentence and not has_entries(region.rows[0]) and len(region.rows) <= 4
        )
        if (CAPTION.match(text) and kind != "footnote") or (
            titular and kind == "heading" and not large and _stands_on_exhibit(region, regions)
        ):
            kind = "caption"
        elif kind in ("text", "list_item") and titular and _CHINESE_SECTION.match(text):
            kind = "heading" if len(text) < LONGEST_CHINESE_HEADING else kind
        elif (
            kind == "text"
            and titular
            and prose
            and not LIST_MARKER.match(text)
            and stands_out(region)
        ):
            kind = "heading" if region.line_height > 0.9 * height else kind
        elif kind == "heading" and not large and not _CHINESE_SECTION.match(text):
            doubted = LIST_MARKER.match(text) or not (prose or text.isupper())
            plain = doubted and not stands_out(region)
            kind = "text" if plain or not titular else kind
        if kind == "text" and LIST_MARKER.match(text) and len(text) > 6:
            kind = "list_item"
        settled.append(Region.of(kind, region.lines))
    return settled


def _form_rows(region: Region) -> list[Region]:
    parts: list[Region] = []
    for has_several, run in groupby(region.rows, has_entries):
        rows = list(run)
        whole = Region.of_rows("text", rows)
        parts += (
            [whole]
            if whole.is_prose and not has_several
            else [Region.of("text", row) for row in rows]
        )
    return parts


def _stands_on_exhibit(title: Region, regions: list[Region]) -> bool:
    """An unnumbered title right above a table or a chart names that, and opens no section."""
    x0, _, x1, y1 = title.bbox
    under = (x0, y1, x1, y1 + round(2 * title.line_height))
    exhibits = (region for region in regions if region.kind in ("table", "figure"))
    numbered = title.text[0].isdigit() or _CHINESE_SECTION.match(title.text)
    return not numbered and any(share_inside(under, exhibit.bbox) > 0.1 for exhibit in exhibits)
