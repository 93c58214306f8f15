"""A region: lines that belong together, before they become a block."""

import re
from dataclasses import dataclass
from functools import cached_property

from appliance.document import BBox, BlockType, Line
from appliance.geometry.boxes import (
    area_of,
    union,
    width_of,
)
from appliance.text.rows import (
    Row,
    has_entries,
    line_height,
    row_box,
    row_text,
    text_rows,
)

_LABEL = re.compile(r"[^:：,，。]{1,24}[:：]")

# In line heights. Running text is set at least this wide; labels and amounts are not.
PROSE_WIDTH = 9
# Lines cover more than this share of a receipt or a form, and less of a chart.
FORM_COVER = 0.25


@dataclass(frozen=True, eq=False)
class Region:
    kind: BlockType
    lines: list[Line]
    bbox: BBox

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
