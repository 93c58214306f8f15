"""Repeats in generated tokens: as a sign of a loop, and as a guess at what comes next."""

from collections.abc import Sequence

import numpy as np

LONGEST_CYCLE = 1024  # tokens; a few paragraphs

# A drafted token costs about a quarter of a step, so a guess must be right more often than that.
# Text that has matched for longer is likelier to go on matching.
SHORTEST_MATCH = 2
LONGEST_DRAFT = 8


class CycleWatch:
    def __init__(self) -> None:
        self._recent = np.full(LONGEST_CYCLE, -1)  # the newest first
        self._matched = np.zeros(LONGEST_CYCLE, int)  # for each period, tokens in a row that fit it

    def add(self, token: int) -> tuple[int, int]:
        """Give the length of the cycle that best explains the newest tokens, and its rounds."""
        self._matched = (self._matched + 1) * (self._recent == token)
        self._recent[1:] = self._recent[:-1]
        self._recent[0] = token
        period = int(self._matched.argmax()) + 1
        return period, 1 + int(self._matched[period - 1]) // period


class Drafter:
    """Guesses that the answer goes on as it, or the hint, once did after the same tokens."""

    def __init__(self, hint: Sequence[int]) -> None:
        self._text: list[int] = []
        self._after: dict[tuple[int, ...], int] = {}  # n-gram to the place after its last use
        self._source = 0  # the place being copied from
        self._matched = 0
        for token in hint:
            self.add(token)
        self._matched = 0

    def add(self, token: int) -> None:
        following = self._matched and self._text[self._source] == token
        self._text.append(token)
        ending = tuple(self._text[-SHORTEST_MATCH:])
        if following:
            self._source += 1
            self._matched += 1
        else:
            self._source = self._after.get(ending, 0)
            self._matched = SHORTEST_MATCH if self._source else 0
        self._after[ending] = len(self._text)

    def propose(self) -> list[int]:
        length = min(max(self._matched - SHORTEST_MATCH + 1, 0), LONGEST_DRAFT)
        return self._text[self._source : self._source + length]
