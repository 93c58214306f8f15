"""A blank form's layout, lent to its copies in place of the layout networks."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from appliance.boxes import Boxes, boxes_of
from appliance.document import Line
from appliance.engines.region import line_height, linked_groups
from appliance.engines.regions import TOGETHER
from appliance.recognize.layout import KINDS, Analysis
from appliance.templates.store import Layout, Template, as_png, from_png

# In line heights: how far under its label an entry may be written.
UNDER_LABEL = 1.5
# With more entries than this far from any print, the copy has a structure that the blank lacks.
MOST_UNLABELLED = 2


def layout_of(analysis: Analysis) -> Layout:
    links = analysis.links[analysis.togetherness > TOGETHER].tolist()
    return Layout(
        [KINDS[kind] for kind in analysis.kinds.argmax(axis=1)],
        linked_groups(len(analysis.kinds), links),
        as_png(analysis.pictures.astype(np.uint8)),
    )


@dataclass(frozen=True)
class FormLayout:
    """Print keeps the kind and the block that it has on the blank. An entry joins its label."""

    boxes: Boxes
    height: float
    kinds: NDArray[np.intp]
    groups: NDArray[np.intp]
    pictures: NDArray[np.bool_]

    @classmethod
    def of(cls, template: Template) -> "FormLayout":
        layout, lines = template.layout, template.lines
        groups = np.zeros(len(lines), np.intp)
        for number, members in enumerate(layout.groups):
            groups[members] = number
        kinds = np.array([KINDS.index(kind) for kind in layout.kinds])
        return cls(
            boxes_of(lines), line_height(lines), kinds, groups, from_png(layout.pictures) > 0
        )

    def explains(self, lines: list[Line]) -> bool:
        return sum(self._host(box)[0] is None for box in boxes_of(lines)) <= MOST_UNLABELLED

    def analyse(self, lines: list[Line]) -> Analysis:
        kinds = np.zeros((len(lines), len(KINDS)), np.float32)
        members: dict[int, list[int]] = {}
        for number, box in enumerate(boxes_of(lines)):
            host, is_print = self._host(box)
            if host is not None and (is_print or KINDS[self.kinds[host]] in ("text", "table")):
                kinds[number, self.kinds[host]] = 1
                members.setdefault(int(self.groups[host]), []).append(number)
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
