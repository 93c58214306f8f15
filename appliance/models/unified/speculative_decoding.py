"""Speculative decoding: passages of a page, read side by side, give a draft of the answer.

Given a box, the model writes what is in it. Sixteen such tokens cost about two steps, and so does
checking sixteen, which is why reading a page twice is faster than reading it once.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from appliance.document import BBox
from appliance.models.generation.vocabulary import Vocabulary
from appliance.models.unified.doctags import GRID

# A branch often reads on past its box. It has met the next once they have so many tokens in common.
MEETING = 4
# Of the characters that the ink suggests. Left alone, a branch may close after one line of several.
LEAST_SHARE, MOST_SHARE = 0.85, 2.2
MOST_TOKENS = 140  # so that all branches together leave a full answer its room in the cache
CLOSING = "</text>"
_SENTENCE_END = re.compile(r"[.:!?]\W?$")


@dataclass(frozen=True)
class DraftPassage:
    bbox: BBox
    characters: int  # about


class PassageSpeculation:
    def __init__(
        self, vocabulary: Vocabulary, passages: Sequence[DraftPassage], size: tuple[int, int]
    ) -> None:
        self._vocabulary = vocabulary
        self._passages = passages
        self._tokens: list[list[int]] = [[] for _ in passages]
        self._lengths = [0] * len(passages)  # in characters
        self._joins = [0] * len(passages)  # how many tokens the branch before has written too
        self._closing = vocabulary.tokenize(CLOSING)[0]
        self.openings = [vocabulary.tokenize(_opening(p.bbox, size)) for p in passages]

    def extend(self, logits: dict[int, NDArray[np.float32]]) -> dict[int, int]:
        for branch, own in logits.items():
            if self._share(branch) < LEAST_SHARE:
                own[self._closing] = -np.inf
            self._tokens[branch].append(int(own.argmax()))
            self._lengths[branch] += len(self._vocabulary.detokenize(self._tokens[branch][-1:]))
        return {branch: self._tokens[branch][-1] for branch in logits if not self._is_done(branch)}

    def draft(self) -> list[int]:
        text = ""
        for tokens, join in zip(self._tokens, self._joins, strict=True):
            own, before = self._vocabulary.detokenize(tokens[join:]), text.removesuffix(CLOSING)
            ends_block = before != text and _SENTENCE_END.search(before[-2:])
            text = text + own if join or ends_block else f"{before} {own.removeprefix('>')}"
        return self._vocabulary.tokenize(text)

    def _share(self, branch: int) -> float:
        return self._lengths[branch] / self._passages[branch].characters

    def _is_done(self, branch: int) -> bool:
        tokens = self._tokens[branch]
        spent = self._share(branch) > MOST_SHARE or len(tokens) >= MOST_TOKENS
        return spent or tokens[-1] == self._closing or self._joins_next(branch)

    def _joins_next(self, branch: int) -> bool:
        if branch + 1 == len(self._tokens) or self._share(branch) < LEAST_SHARE / 2:
            return False
        ending, other = self._tokens[branch][-MEETING:], self._tokens[branch + 1]
        ends = (
            end for end in range(MEETING, len(other) + 1) if other[end - MEETING : end] == ending
        )
        self._joins[branch + 1] = next(ends, 0)
        return bool(self._joins[branch + 1])


def _opening(box: BBox, size: tuple[int, int]) -> str:
    """The last `>` is left to the model, since it forms one token with what follows."""
    places = (round(GRID * side / length) for side, length in zip(box, size * 2, strict=True))
    return "<text>" + "".join(f"<loc_{place}>" for place in places)[:-1]
