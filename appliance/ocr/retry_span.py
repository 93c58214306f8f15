"""Some words cut out of a line to be read again, and their new reading put back."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from appliance.geometry.line_polygon import LinePolygon
from appliance.models.ctc import Reading
from appliance.text.script import WORD

# In polygon heights, on each side. The reader tells 0 from O, and case, by the neighbours.
CONTEXT = 1.2


@dataclass(frozen=True)
class RetrySpan:
    polygon: LinePolygon  # the words, with their context
    reading: Reading  # of the words, so far
    characters: slice  # their place in the line's text
    # As fractions of the line: where the polygon lies, and where the words do.
    outer: tuple[float, float] = 0, 1
    inner: tuple[float, float] = 0, 1
    context: LinePolygon | None = None  # another line's end, where it has no context of its own

    @classmethod
    def whole(
        cls, polygon: LinePolygon, reading: Reading, context: LinePolygon | None = None
    ) -> "RetrySpan":
        return cls(polygon, reading, slice(0, len(reading.text)), context=context)

    def own_part(self, reading: Reading) -> Reading:
        """A reading of the polygon, without the context, and with centres along the line."""
        start, end = self.outer
        placed = replace(reading, centres=start + reading.centres * (end - start))
        own = placed[slice(*np.searchsorted(placed.centres, self.inner))]
        return own[len(own.text) - len(own.text.lstrip()) : len(own.text.rstrip())]


def find_retry_spans(
    polygon: LinePolygon, reading: Reading, wanted: NDArray[np.bool_]
) -> list[RetrySpan]:
    """The words that hold a wanted character. Those whose contexts would overlap go together."""
    if not wanted.any():
        return []
    words = [found.span() for found in WORD.finditer(reading.text)]
    centres = reading.centres.tolist()
    between = ((centres[a - 1] + centres[b]) / 2 for (_, a), (b, _) in pairwise(words))
    edges, reach = [0.0, *between, 1.0], CONTEXT * polygon.height / polygon.length
    runs: list[list[int]] = []  # of words: the first, and the one after the last
    for number, (start, end) in enumerate(words):
        if wanted[start:end].any():
            if not runs or edges[number] - edges[runs[-1][1]] > 2 * reach:
                runs.append([number, 0])
            runs[-1][1] = number + 1
    spans = []
    for first, after in runs:
        characters, inner = (
            slice(words[first][0], words[after - 1][1]),
            (edges[first], edges[after]),
        )
        outer = max(0, inner[0] - reach), min(1, inner[1] + reach)
        spans.append(RetrySpan(polygon.part(*outer), reading[characters], characters, outer, inner))
    return spans


def splice_retries(line: Reading, changes: list[tuple[RetrySpan, Reading]]) -> Reading:
    parts: list[Reading] = []
    place = 0
    for span, reading in changes:
        parts += line[place : span.characters.start], reading
        place = span.characters.stop
    return Reading.join([*parts, line[place:]])
