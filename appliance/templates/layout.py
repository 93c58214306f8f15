"""A blank form's layout, lent to its copies in place of the layout networks."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from appliance.document import Block, Line
from appliance.geometry.boxes import Boxes, boxes_of, rounded, share_inside, window
from appliance.models.layout import KINDS, SIDE, Analysis
from appliance.templates.store import Layout, Template
from appliance.text.rows import line_height

# In line heights: how far under its label an entry may be written.
UNDER_LABEL = 1.5
# With more entries than this far from any print, the copy has a structure that the blank lacks.
MOST_UNLABELLED = 2


def layout_of(blocks: list[Block], lines: list[Line]) -> Layout:
    """`blocks` are what the engine made of the blank's lines."""
    parts = [(number, line.bbox) for number, block in enumerate(blocks) for line in block.lines]
    homes = [max(parts, key=lambda part: share_inside(x.bbox, part[1]))[0] for x in lines]
    kinds = [block.type if block.type in KINDS else "text" for block in blocks]
    return Layout(kinds, homes, [block.bbox for block in blocks if block.type == "figure"])


@dataclass(frozen=True)
class FormLayout:
    """Print keeps the kind and the block that it has on the blank. An entry joins its label."""

    boxes: Boxes
    height: float
    kinds: NDArray[np.intp]
    blocks: list[int]
    pictures: NDArray[np.bool_]

    @classmethod
    def of(cls, template: Template, size: tuple[int, int]) -> "FormLayout":
        layout, lines = template.layout, template.lines
        kinds = np.array([KINDS.index(layout.kinds[block]) for block in layout.blocks])
        pictures = np.zeros((SIDE, SIDE), bool)
        for box in layout.pictures:
            pictures[window(rounded(np.divide(box, size * 2) * SIDE))] = True
        return cls(boxes_of(lines), line_height(lines), kinds, layout.blocks, pictures)

    def explains(self, lines: list[Line]) -> bool:
        return sum(self._host(box)[0] is None for box in boxes_of(lines)) <= MOST_UNLABELLED

    def analyse(self, lines: list[Line]) -> Analysis:
        kinds = np.zeros((len(lines), len(KINDS)), np.float32)
        members: dict[int, list[int]] = {}
        for number, box in enumerate(boxes_of(lines)):
            host, is_print = self._host(box)
            if host is not None and (is_print or KINDS[self.kinds[host]] in ("text", "table")):
                kinds[number, self.kinds[host]] = 1
                members.setdefault(self.blocks[host], []).append(number)
            else:
                kinds[number, KINDS.index("text")] = 1
        pairs = [pair for group in members.values() for pair in pairwise(group)]
        links = np.array(pairs, np.int64).reshape(-1, 2)
        return Analysis(kinds, links, np.ones(len(links), np.float32), self.pictures)

    def _host(self, box: Boxes) -> tuple[int | None, bool]:
        """The printed line that this is, or else its label: on its left, or just above it."""
        across, down = (
            np.minimum(self.boxes[:, 2:], box[2:]) - np.maximum(self.boxes[:, :2], box[:2])
        ).T
        level = down > self.height / 2
        if (level & (across > 0)).any():
            return int(np.argmax(across * level)), True
        left = level & (self.boxes[:, 0] < box[0])
        above = (across > 0) & (self.boxes[:, 1] < box[1]) & (-down < UNDER_LABEL * self.height)
        for labels, nearness in (left, across), (above, down):
            if labels.any():
                return int(np.argmax(np.where(labels, nearness, -np.inf))), False
        return None, False
