"""Some words cut out of a line to be read again, and their new reading put back."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from appliance.geometry.line_polygon import LinePolygon
from appliance.models.ctc import Reading
from appliance.text.script import WORD

# In strip heights, on each side. The reader tells 0 from O, and case, by the neighbours.
CONTEXT = 1.2


@dataclass(frozen=True)
class RetrySpan:
    strip: LinePolygon  # the words, with their context
    reading: Reading  # of the words, so far
    characters: slice  # their place in the line's text
    # As fractions of the line: where the strip lies, and where the words do.
    outer: tuple[float, float] = 0, 1
    inner: tuple[float, float] = 0, 1
    company: LinePolygon | None = None  # another line's end, where it has no context of its own

    @classmethod
    def whole(
        cls, strip: LinePolygon, reading: Reading, company: LinePolygon | None = None
    ) -> "RetrySpan":
        return cls(strip, reading, slice(0, len(reading.text)), company=company)

    def own_part(self, reading: Reading) -> Reading:
        """A reading of the strip, without the context, and with centres along the line."""
        start, end = self.outer
        placed = Reading(
            reading.text, start + reading.centres * (end - start), reading.probabilities
        )
        own = placed[slice(*np.searchsorted(placed.centres, self.inner))]
        return own[len(own.text) - len(own.text.lstrip()) : len(own.text.rstrip())]


def excerpts_of(strip: LinePolygon, reading: Reading, wanted: NDArray[np.bool_]) -> list[RetrySpan]:
    """The words that hold a wanted character. Those whose contexts would overlap go together."""
    if not wanted.any():
        return []
    words = [found.span() for found in WORD.finditer(reading.text)]
    centres = reading.centres.tolist()
    between = ((centres[a - 1] + centres[b]) / 2 for (_, a), (b, _) in pairwise(words))
    edges, context = [0.0, *between, 1.0], CONTEXT * strip.height / strip.length
    runs: list[list[int]] = []  # of words: the first, and the one after the last
    for number, (start, end) in enumerate(words):
        if wanted[start:end].any():
            if not runs or edges[number] - edges[runs[-1][1]] > 2 * context:
                runs.append([number, 0])
            runs[-1][1] = number + 1
    excerpts = []
    for first, after in runs:
        characters, inner = (
            slice(words[first][0], words[after - 1][1]),
            (edges[first], edges[after]),
        )
        outer = max(0, inner[0] - context), min(1, inner[1] + context)
        excerpts.append(
            RetrySpan(strip.part(*outer), reading[characters], characters, outer, inner)
        )
    return excerpts


def with_excerpts(line: Reading, changes: list[tuple[RetrySpan, Reading]]) -> Reading:
    parts: list[Reading] = []
    place = 0
    for excerpt, reading in changes:
        parts += line[place : excerpt.characters.start], reading
        place = excerpt.characters.stop
    return Reading.joined([*parts, line[place:]])
