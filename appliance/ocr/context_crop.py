"""A character that stands alone, framed like its neighbours and read after the end of one.

By itself a slashed 0 reads as 日, x as X, and a narrow 1 is cut off by its own polygon.
"""

from functools import cached_property

import numpy as np

from appliance.geometry.boxes import Boxes
from appliance.geometry.line_polygon import LinePolygon

# In polygon heights.
LONE_LENGTH, CONTEXT_LENGTH = 2.0, 2.5
LEVEL = 20  # degrees
NEIGHBOURS = 5
# A line on the same row is more likely to be in the same type than one as near above or below.
ROW_FAVOUR = 4


class ContextCrop:
    def __init__(self, polygons: list[LinePolygon]) -> None:
        self._polygons = polygons

    def of(self, lone: LinePolygon) -> tuple[LinePolygon, LinePolygon | None]:
        """The polygon to read, and the one to read before it."""
        if lone.length > LONE_LENGTH * lone.height or not self._lines:
            return lone, None
        x, y = (lone.box[:2] + lone.box[2:]) / 2
        x0, y0, x1, y1 = self._boxes.T
        distances = ROW_FAVOUR * np.abs((y0 + y1) / 2 - y) + np.maximum(x0 - x, x - x1).clip(0)
        near = [self._lines[number] for number in np.argsort(distances)[:NEIGHBOURS]]
        growth = max(0, float(np.median([line.height for line in near])) / lone.height - 1)
        start = max(0, 1 - CONTEXT_LENGTH * near[0].height / near[0].length)
        return lone.widened(growth / 2), near[0].part(start, 1)

    @cached_property
    def _lines(self) -> list[LinePolygon]:
        long = (x.forwards() for x in self._polygons if x.length > LONE_LENGTH * x.height)
        return [polygon for polygon in long if abs(polygon.direction) < LEVEL]

    @cached_property
    def _boxes(self) -> Boxes:
        return np.array([line.box for line in self._lines])
