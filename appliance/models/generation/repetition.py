"""Repeats in generated tokens: as a sign of a loop, and as a guess at what comes next."""

from collections.abc import Sequence

import numpy as np

LONGEST_CYCLE = 1024  # tokens; a few paragraphs

# A proposed token costs a twelfth of a step. Long proposals pay once the answer has followed the
# draft for so many tokens, or an earlier part of itself for twice as many.
SHORT_PROPOSAL, LONG_PROPOSAL, SURE_FIT = 3, 11, 5
# What is left of a fit where the answer has another token than its source, one more, or one fewer.
CHANGED, ADDED, SKIPPED = 0.3, 0.2, 0.3
MOST_CARRIED = 3  # else a long match that has ended would outweigh the next for several steps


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
    """Guesses that the answer goes on as the draft, or the answer, does after like tokens."""

    def __init__(self, draft: Sequence[int]) -> None:
        self._text = np.array(draft, np.int64)
        self._drafted = len(draft)
        self._fits = np.zeros(len(draft) + 1)  # how well what precedes each place fits the answer

    def add(self, token: int) -> None:
        carried = np.minimum(self._fits, MOST_CARRIED)
        strayed = np.maximum(CHANGED * carried[:-1], ADDED * carried[1:])
        fits = np.where(self._text == token, self._fits[:-1] + 1, strayed)
        fits[1:] = np.maximum(fits[1:], SKIPPED * np.minimum(fits[:-1], MOST_CARRIED))
        self._text = np.append(self._text, token)
        self._fits = np.concatenate([[0], fits, [0]])

    def propose(self) -> list[int]:
        source = int(self._fits.argmax())
        is_sure = self._fits[source] >= SURE_FIT * (1 if source < self._drafted else 2)
        proposal = self._text[source : source + (LONG_PROPOSAL if is_sure else SHORT_PROPOSAL)]
        return list(proposal.tolist()) if source else []
