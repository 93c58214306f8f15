"""A region: lines that belong together, before they become a block."""

import re
from dataclasses import dataclass
from functools import cached_property

from appliance.document import BBox, BlockType, Line
from appliance.geometry.boxes import union, width_of
from appliance.intake.scan import TaggedLine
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


@dataclass(frozen=True, eq=False)
class Region:
    kind: BlockType
    lines: list[Line]
    bbox: BBox
    order_confidence: float = 1.0  # that it follows the region before it
    tags: tuple[TaggedLine, ...] = ()  # of its lines, as far as they are one block's

    @classmethod
    def of(cls, kind: BlockType, lines: list[Line]) -> "Region":
        return cls(kind, lines, union(line.bbox for line in lines))

    @property
    def tag(self) -> TaggedLine | None:
        return self.tags[0] if self.tags else None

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
