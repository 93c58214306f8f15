"""Chinese set in columns: its glyphs stood up in a row, as the reader knows them best."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.geometry.line_polygon import LinePolygon
from appliance.models.ctc import Reading, reads_better
from appliance.models.reader import Reader
from appliance.pixels import Pixels, to_grey

# Ink that fills less than this share of its square, both ways, is punctuation.
PUNCTUATION = 0.45


@dataclass(frozen=True)
class Squares:
    """A column cut into its characters' squares, which still lie on their sides."""

    images: list[Pixels]
    centres: NDArray[np.float64]  # as fractions of the polygon

    @classmethod
    def of(
        cls, reader: Reader, pixels: Pixels, polygon: LinePolygon, reading: Reading
    ) -> "Squares":
        """A first reading skips punctuation, but the pitch is even, so its places can be told."""
        read = reading.centres[[character != " " for character in reading.text]]
        if len(read) < 3:
            return cls([], np.empty(0))
        steps = np.diff(read)
        places = np.append(0, np.cumsum(np.maximum(1, np.round(steps / np.median(steps)))))
        pitch, start = np.polyfit(places, read, 1)
        centres = start + pitch * np.arange(-np.floor(start / pitch), places[-1] + 2)
        side, half = reader.height, min(pitch, 1.1 * polygon.height / polygon.length) / 2
        return cls(
            [polygon.part(x - half, x + half).cut_from(pixels, side, side) for x in centres],
            centres,
        )

    def in_a_row(self, quarters: int) -> Pixels:
        """Each turned anticlockwise in its place."""
        row = np.hstack([to_grey(np.ascontiguousarray(np.rot90(x, quarters))) for x in self.images])
        row = np.asarray(cv2.normalize(row, row, 0, 255, cv2.NORM_MINMAX))
        paper = np.median(row)
        return np.hstack([_set_low(square, paper) for square in np.hsplit(row, len(self.images))])


def read_columns(
    reader: Reader, pixels: Pixels, polygons: list[LinePolygon], first: list[Reading]
) -> list[Reading]:
    """Better readings for polygons that run down columns; the first stands where none is found."""
    cut = [Squares.of(reader, pixels, *pair) for pair in zip(polygons, first, strict=True)]
    readings = iter(reader.read_images(one.in_a_row(-1) for one in cut if one.images))
    best = []
    for squares, before in zip(cut, first, strict=True):
        after = next(readings) if squares.images else before
        if after is before or not reads_better(after, before):
            best.append(before)
            continue
        count = len(squares.centres)
        centres = np.interp(after.centres * count - 0.5, np.arange(count), squares.centres)
        best.append(replace(after, centres=centres))
    return best


def _set_low(square: Pixels, paper: np.floating) -> Pixels:
    """In a column, points and commas stand at the top right; in a row, at the bottom left."""
    x, y, width, height = cv2.boundingRect((np.abs(square - paper) > 80).view(np.uint8))
    side = len(square)
    if not 0 < max(width, height) < PUNCTUATION * side:
        return square
    return np.roll(square, (round(0.88 * side) - y - height, round(0.15 * side) - x), (0, 1))
