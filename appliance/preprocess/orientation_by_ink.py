"""Signs in the shapes of ink that text is upright."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from appliance.geometry.boxes import Boxes
from appliance.options import Turn

# In glyph sizes, as are all lengths here. Smaller components are punctuation, larger drawings.
SMALLEST_LETTER, LARGEST_LETTER = 0.65, 8
LETTER_GAP = 0.4  # within a word
MARGIN_GAP = 3  # before the start of a line
MOST_STARTS = 1500  # each is compared with every other


@dataclass(frozen=True)
class Signs:
    """Counts, of which all but the first are higher for upright text than for its opposite."""

    neighbours: int  # letters with another just to their right
    ascenders: int  # such pairs that stand on one line, one the taller: fewer hang from one
    stops: int  # small marks at the foot of a letter, to its right
    flush_starts: int  # lines that start where one just above or below does


def count_signs(components: Boxes, glyph_size: float, turn: Turn) -> Signs:
    """The signs once the components are turned clockwise."""
    components = components[
        (components[:, 2:] - components[:, :2]).max(axis=1) < LARGEST_LETTER * glyph_size
    ]
    for _ in range(turn // 90):
        components = components[:, [3, 0, 1, 2]] * [-1, 1, -1, 1]
    page = _Components(
        components - np.tile(components[:, :2].min(axis=0, initial=0), 2), glyph_size
    )
    return Signs(*page.pairs(), page.stops(), page.flush_starts())


class _Components:
    def __init__(self, boxes: Boxes, glyph_size: float) -> None:
        self.glyph_size = glyph_size
        self.x0, self.y0, self.x1, self.y1 = boxes.T
        self.height, self.middle = self.y1 - self.y0, (self.y0 + self.y1) / 2
        self.small = np.maximum(self.height, self.x1 - self.x0) < SMALLEST_LETTER * glyph_size
        self.letters = np.flatnonzero(self.height >= SMALLEST_LETTER * glyph_size)
        whole = np.rint(boxes).astype(int)
        width, height = whole[:, 2:].max(axis=0, initial=0) + 1
        self.owner = np.full((height, width), -1, np.int32)
        for index, (x0, y0, x1, y1) in enumerate(whole.tolist()):
            self.owner[y0:y1, x0:x1] = index

    def pairs(self) -> tuple[int, int]:
        right = self._met(self.x1[self.letters], self.middle[self.letters], LETTER_GAP, 0)
        paired = (right >= 0) & ~self.small[right]
        a, b = self.letters[paired], right[paired]
        taller = np.maximum(self.height[a], self.height[b])
        level = np.abs(self.y1[a] - self.y1[b]) < 0.08 * taller
        step = np.abs(self.y0[a] - self.y0[b]) / taller  # an ascender is about a third of a `b`
        return len(a), int((level & (step > 0.18) & (step < 0.45)).sum())

    def stops(self) -> int:
        x0, y0, x1 = self.x0[self.small], self.y0[self.small], self.x1[self.small]
        left = self._met(x0 - 1, y0, -2 * LETTER_GAP, 0)
        at_foot = (left >= 0) & ~self.small[left] & (y0 > self.middle[left])
        # The dot of an upturned `i` has its stem above it.
        return int((at_foot & (self._met((x0 + x1) / 2, y0 - 1, 0, -0.5) < 0)).sum())

    def flush_starts(self) -> int:
        x0, x1, middle = self.x0[self.letters], self.x1[self.letters], self.middle[self.letters]
        starts = self._met(x1 + 1, middle, 1, 0) >= 0
        for offset in (-0.4, 0, 0.4):
            starts &= self._met(x0 - 2, middle + offset * self.glyph_size, -MARGIN_GAP, 0) < 0
        xs, ys = (side[starts][:MOST_STARTS] / self.glyph_size for side in (x0, middle))
        apart = np.abs(ys[:, None] - ys)
        return int(((np.abs(xs[:, None] - xs) < 0.3) & (apart > 1) & (apart < 8)).any(axis=1).sum())

    def _met(self, xs: Boxes, ys: Boxes, right: float, down: float) -> NDArray[np.int32]:
        """The first component whose box lies on a short walk from each point, or -1."""
        walk = np.linspace(0, self.glyph_size, 12)
        columns = np.rint(xs[:, None] + walk * right).astype(int)
        rows = np.rint(ys[:, None] + walk * down).astype(int)
        height, width = self.owner.shape
        met = self.owner[rows.clip(0, height - 1), columns.clip(0, width - 1)]
        met[(rows < 0) | (columns < 0)] = -1
        return np.asarray(met[np.arange(len(met)), (met >= 0).argmax(axis=1)])
