"""From the two best classes of each of the reader's steps to characters and their certainty."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

BLANK = 0
LIKELY_SPACE = 0.15
POSSIBLE_DIGIT = 0.05
_NUMBER_LIKE = re.compile(r"(?<![^\W_])[\doOlIS][\doOlIS.,]+(?![^\W_])")


@dataclass(frozen=True)
class Reading:
    text: str
    centres: NDArray[np.float64]  # of each character, as a fraction of the line's length
    probabilities: NDArray[np.float32]  # of each character

    @classmethod
    def empty(cls) -> "Reading":
        return cls("", np.empty(0), np.empty(0, np.float32))

    @classmethod
    def joined(cls, parts: list["Reading"]) -> "Reading":
        return cls(
            "".join(part.text for part in parts),
            np.concatenate([part.centres for part in parts]),
            np.concatenate([part.probabilities for part in parts]),
        )

    def __getitem__(self, span: slice) -> "Reading":
        return Reading(self.text[span], self.centres[span], self.probabilities[span])

    @cached_property
    def confidence(self) -> float:
        return float(self.probabilities.sum()) / len(self.text) if self.text else 0.0


@dataclass(frozen=True)
class Steps:
    """Arrays of (steps, 2): the best class and its rival."""

    classes: NDArray[np.int64]
    chances: NDArray[np.float32]

    def __getitem__(self, span: slice) -> "Steps":
        return Steps(self.classes[span], self.chances[span])

    def followed_by(self, more: "Steps", shared: int) -> "Steps":
        """Join overlapping windows of a line between characters, near the overlap's middle."""
        start = len(self.classes) - shared
        blank = (self.classes[start:, 0] == BLANK) & (more.classes[:shared, 0] == BLANK)
        cut = int(np.argmin(np.abs(np.arange(shared) - shared / 2) + shared * ~blank))
        return Steps(
            np.concatenate([self.classes[: start + cut], more.classes[cut:]]),
            np.concatenate([self.chances[: start + cut], more.chances[cut:]]),
        )


class Alphabet:
    def __init__(self, characters: list[str]) -> None:
        self.characters = characters
        self._space = characters.index(" ") if " " in characters else -1

    def decode(self, steps: Steps) -> Reading:
        classes, rivals = steps.classes.T.copy()
        chance, rival_chance = steps.chances.T
        # The model is shy of spaces, most of all after punctuation and in tight print.
        space = (classes == BLANK) & (rivals == self._space) & (rival_chance > LIKELY_SPACE)
        classes[space] = self._space
        before, after = _neighbours(classes)
        starts = np.flatnonzero((classes != before) & (classes != BLANK))
        ends = np.flatnonzero((classes != after) & (classes != BLANK)) + 1
        if not len(starts):
            return Reading.empty()
        # Doubt about the step at which a character starts or ends is no doubt about the text.
        shifts = (rivals == before) | (rivals == after) | (rivals == BLANK)
        rival_before, rival_after = _neighbours(rivals)
        held = (classes == before) | (classes == after) | (classes == BLANK)
        held |= (classes == rival_before) | (classes == rival_after)
        harmless = (shifts & held) | (rivals == self._space) | (classes == self._space)
        certainty = chance + rival_chance * harmless
        # A blank that may hide a point or a sign counts against the characters on both sides.
        from_here = np.minimum.reduceat(certainty, starts)
        up_to_here = np.minimum.reduceat(certainty[: ends[-1]], np.append(0, ends[:-1]))
        probabilities = np.minimum(from_here, up_to_here).clip(0, 1)
        characters = [self.characters[number] for number in classes[starts].tolist()]
        for number in _letters_among_digits(characters):
            step = starts[number] + chance[starts[number] : ends[number]].argmax()
            if self.characters[rivals[step]].isdigit() and rival_chance[step] > POSSIBLE_DIGIT:
                characters[number] = self.characters[rivals[step]]
                probabilities[number] = min(probabilities[number], 0.5)
        for number in range(1, len(characters)):
            if (
                characters[number - 1] + characters[number] == "°℃"
            ):  # both classes fire for one sign
                characters[number] = "C"
        kept = [n for n, c in enumerate(characters) if c != " " or (n and characters[n - 1] != " ")]
        if kept and characters[kept[-1]] == " ":
            kept.pop()
        centres = (starts + ends)[kept] / (2 * len(classes))
        text = "".join([characters[number] for number in kept])
        return Reading(text, centres, probabilities[kept])


def _letters_among_digits(characters: list[str]) -> list[int]:
    """Where a number has a letter that looks like a digit: 6o, S0, 1O.5, or O by itself."""
    if characters in (["O"], ["o"]):
        return [0]
    text = "".join(character[:1] for character in characters)
    numbers = (found for found in _NUMBER_LIKE.finditer(text) if any(map(str.isdigit, found[0])))
    return [n for found in numbers for n in range(*found.span()) if text[n].isalpha()]


def _neighbours(steps: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    padded = np.full(len(steps) + 2, BLANK)
    padded[1:-1] = steps
    return padded[:-2], padded[2:]
