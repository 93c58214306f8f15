"""A region: lines that belong together, before they become a block."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median

from appliance.boxes import (
    area_of,
    boxes_of,
    height_of,
    shared_height,
    shared_width,
    union,
    width_of,
)
from appliance.document import BlockType, Box, Line
from appliance.engines.script import is_wide

Row = list[Line]
_LABEL = re.compile(r"[^:：,，。]{1,24}[:：]")

# In line heights. Running text is set at least this wide; labels and amounts are not.
PROSE_WIDTH = 9
# In line heights: a wider gap parts two entries of a row, and is no space between words.
ENTRY_GAP = 2.0
# In line heights: lines whose middles are this close stand on one row.
SAME_ROW = 0.4
# Lines cover more than this share of a receipt or a form, and less of a chart.
FORM_COVER = 0.25


@dataclass(frozen=True, eq=False)
class Region:
    kind: BlockType
    lines: list[Line]
    bbox: Box

    @classmethod
    def of(cls, kind: BlockType, lines: list[Line]) -> "Region":
        return cls(kind, lines, union(line.bbox for line in lines))

    @classmethod
    def of_rows(cls, kind: BlockType, rows: list[Row]) -> "Region":
        return cls.of(kind, [line for row in rows for line in row])

    @cached_property
    def rows(self) -> list[Row]:
        return text_rows(self.lines)

    @cached_property
    def line_height(self) -> float:
        return line_height(self.lines)

    @cached_property
    def text(self) -> str:
        return "\n".join(map(row_text, self.rows))

    @cached_property
    def is_prose(self) -> bool:
        """Whether most rows run across the region without a break, as a paragraph's do."""
        least, full = PROSE_WIDTH * self.line_height, 0.7 * width_of(self.bbox)
        # Beside a picture, lines are narrower than their paragraph, and start in mid-sentence.
        running = sum(
            width_of(row_box(row)) >= (least if row[0].text[0].islower() else max(least, full))
            and not has_entries(row)
            for row in self.rows
        )
        labelled = sum(bool(_LABEL.match(row[0].text)) for row in self.rows)
        return len(self.rows) > 1 and running >= len(self.rows) / 2 >= labelled

    @property
    def is_form(self) -> bool:
        """Whether this is rows of entries in words, as a chart's scattered labels are not."""
        covered = sum(area_of(line.bbox) for line in self.lines)
        return len(self.rows) > 4 and covered > FORM_COVER * area_of(self.bbox)


def linked_groups(count: int, links: list[list[int]]) -> list[list[int]]:
    """The numbers below `count`, grouped by the pairs that link them."""
    groups = {number: [number] for number in range(count)}
    for a, b in links:
        small, large = sorted((groups[a], groups[b]), key=len)
        if small is not large:
            large += small
            groups.update(dict.fromkeys(small, large))
    return list({id(group): group for group in groups.values()}.values())


def without(regions: list[Region], taken: list[Line]) -> list[Region]:
    """What is left of the regions once these lines have gone elsewhere."""
    gone = set(map(id, taken))
    left = [(region, [x for x in region.lines if id(x) not in gone]) for region in regions]
    return [
        region if len(own) == len(region.lines) else Region.of(region.kind, own)
        for region, own in left
        if own or not region.lines
    ]


def line_height(lines: list[Line]) -> float:
    """Taken from words, as a slanted or bent line's own box is too high."""
    heights = [height_of(line.words[len(line.words) // 2].bbox) for line in lines]
    return max(1.0, median(heights)) if heights else 1.0


def text_rows(lines: list[Line]) -> list[Row]:
    """Top to bottom, each left to right."""
    rows: list[Row] = []
    for line in sorted(lines, key=lambda line: line.bbox[1] + line.bbox[3]):
        home = next((row for row in rows[:-3:-1] if _continues(row, line)), None)
        if home is None:
            rows.append([line])
        else:
            home.append(line)
    return [sorted(row, key=lambda line: line.bbox[0]) for row in rows]


def _continues(row: Row, line: Line) -> bool:
    if line.bbox[1] >= row[-1].bbox[3] and line.bbox[1] >= row[0].bbox[3]:
        return False
    middle = line.bbox[0] + line.bbox[2]
    nearest = min(row, key=lambda other: abs(other.bbox[0] + other.bbox[2] - middle))
    left, right = (nearest, line) if nearest.bbox[0] < line.bbox[0] else (line, nearest)
    # The facing ends decide, so that rows which slope or curl stay whole.
    a, b = left.words[-1].bbox, right.words[0].bbox
    height = min(height_of(a), height_of(b))
    beside = shared_width(nearest.bbox, line.bbox) < height
    return shared_height(a, b) > (0.5 if beside else 0.8) * height


def row_box(row: Row) -> Box:
    return union(line.bbox for line in row)


def row_text(row: Row) -> str:
    text = row[0].text
    for before, line in pairwise(row):
        touching = -shared_width(before.bbox, line.bbox) < height_of(line.bbox)
        text += (
            line.text
            if touching and is_wide(text[-1]) and is_wide(line.text[0])
            else f" {line.text}"
        )
    return text


def has_entries(row: Row) -> bool:
    """Whether the row is several things side by side, like a label and its value."""
    pairs = pairwise(row)
    return any(-shared_width(a.bbox, b.bbox) > ENTRY_GAP * height_of(b.bbox) for a, b in pairs)


def share_level(some: list[Line], others: list[Line], height: float) -> float:
    """The share of the shorter list's lines that stand on one row with a line of the other."""
    fewer, more = sorted((boxes_of(side)[:, 1::2].mean(axis=1) for side in (some, others)), key=len)
    return float((abs(fewer[:, None] - more).min(axis=1) < SAME_ROW * height).mean())
