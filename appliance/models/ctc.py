"""From the two best classes of each of the reader's steps to characters and their certainty."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from appliance.text.doubt import Doubt

BLANK = 0
LIKELY_SPACE = 0.15
POSSIBLE_DIGIT = 0.05
RINGS = {"0", "O", "o"}
SURE_GAP = 0.9  # a less likely space between digits may part one number, or be its point
DASHES = "-‐‑–—−"
RETRY_LEAD = 0.05  # a retry sees more of the line, so it wins a near tie
DOUBLED_POINT = re.compile(r"\d[.,]{2}\d")  # one point that two of the reader's steps both saw
_GAP_IN_DIGITS = re.compile(r"(?<=\d) +(?=\d)")
_DIGIT_PAIR = re.compile(r"\d(?=\d)")
_DOUBLED_DEGREE = re.compile("°℃")  # both classes fire for one sign
_NUMBER_LIKE = re.compile(r"(?<![^\W_])[\doOlIS][\doOlIS.,]+(?![^\W_])")

# By the kind of character read and the kind of its rival: blank, digit, letter, point, other.
_SLIP_NAMES = (
    ("other_sign", "lost_digit", "lost_letter", "lost_point", "lost_sign"),
    ("extra_digit", "other_digit", "letter_for_digit", "sign_for_digit", "sign_for_digit"),
    ("extra_letter", "digit_for_letter", "other_letter", "sign_for_letter", "sign_for_letter"),
    ("extra_point", "lost_digit", "lost_letter", "other_sign", "other_sign"),
    ("extra_sign", "lost_digit", "lost_letter", "other_sign", "other_sign"),
)
# What may be wrong at a character. The last are filled in where it is read again.
RISKS = (
    *sorted({name for row in _SLIP_NAMES for name in row}),
    *("any", "third_choice", "space"),
    *("retried", "voted", "others_unsure", "others_differ"),
)
_SLIPS = np.array([list(map(RISKS.index, row)) for row in _SLIP_NAMES])


@dataclass(frozen=True)
class Reading:
    text: str
    centres: NDArray[np.float64]  # of each character, as a fraction of the line's length
    probabilities: NDArray[np.float32]  # of each character
    doubts: NDArray[np.int64]  # of each character, as `Doubt` flags
    risks: NDArray[np.float32]  # (characters, RISKS)

    @classmethod
    def of(cls, character: str, centre: float, probability: float) -> "Reading":
        arrays = np.array([probability], "f"), np.zeros(1, int), np.zeros((1, len(RISKS)), "f")
        return cls(character, np.array([centre]), *arrays)

    @classmethod
    def join(cls, parts: list["Reading"]) -> "Reading":
        arrays = zip(*(part._arrays for part in parts), strict=True)
        return cls("".join(part.text for part in parts), *map(np.concatenate, arrays))

    def __getitem__(self, span: slice) -> "Reading":
        return Reading(self.text[span], *(array[span] for array in self._arrays))

    @property
    def _arrays(self) -> tuple[NDArray[Any], ...]:
        return self.centres, self.probabilities, self.doubts, self.risks

    @cached_property
    def confidence(self) -> float:
        return float(self.probabilities.sum()) / len(self.text) if self.text else 0.0

    @property
    def merit(self) -> float:
        """Confidence, and a little for length: leaving characters out is a cheap way to be sure."""
        return self.confidence * (1 - 0.3 / (1 + len(self.text)))


def reads_better(retry: Reading, first: Reading, lead: float = RETRY_LEAD) -> bool:
    """Which of two readings of the same ink stands. With no `lead`, neither is favoured."""
    if lead and first.text.replace(" ", "") == retry.text.replace(" ", ""):
        return len(retry.text) >= len(first.text)  # the model drops spaces, and adds few
    doubled = [len(DOUBLED_POINT.findall(reading.text)) for reading in (first, retry)]
    if retry.text and doubled[0] != doubled[1]:
        return doubled[1] < doubled[0]
    return retry.merit > first.merit - lead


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
        self._characters = [" " if one.isspace() else one for one in characters]
        self._space = characters.index(" ") if " " in characters else -1
        self._is_dash = np.isin(characters, list(DASHES))
        self._kinds = np.array([0, *map(_kind_of, characters[1:])])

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
            return Reading.of(" ", 0, 0)[:0]
        risks = self._risks(steps, classes, rivals)
        # A blank that may hide a point or a sign counts against the characters on both sides.
        from_here = np.maximum.reduceat(risks, starts)
        up_to_here = np.maximum.reduceat(risks[: ends[-1]], np.append(0, ends[:-1]))
        risks = np.maximum(from_here, up_to_here)
        probabilities = (1 - risks[:, RISKS.index("any")]).clip(0, 1)
        characters = [self._characters[number] for number in classes[starts].tolist()]
        text = "".join(character[:1] for character in characters)

        def peak(number: int) -> tuple[float, str, float]:
            """Where a character is surest: its chance, its rival, and the rival's chance."""
            step = starts[number] + chance[starts[number] : ends[number]].argmax()
            own, other = steps.chances[step, :: -1 if space[step] else 1]
            return own, self._characters[rivals[step]], other

        if joins := [found.start() for found in _DIGIT_PAIR.finditer(text)]:
            spaces = np.maximum.reduceat(rival_chance * (rivals == self._space), starts)
            probabilities[joins] -= spaces[joins]  # it may be two numbers
        doubts = _weigh_digits(text, characters, probabilities, peak)
        for found in _DOUBLED_DEGREE.finditer(text):
            characters[found.end() - 1] = "C"
        kept = [n for n, c in enumerate(characters) if c != " " or (n and characters[n - 1] != " ")]
        if kept and characters[kept[-1]] == " ":
            kept.pop()
        centres = (starts + ends)[kept] / (2 * len(classes))
        spelt = "".join([characters[n] for n in kept])
        return Reading(spelt, centres, probabilities[kept], doubts[kept], risks[kept])

    def _risks(
        self, steps: Steps, classes: NDArray[np.int64], rivals: NDArray[np.int64]
    ) -> NDArray[np.float32]:
        """For each step, the chance of each kind of slip."""
        chance, rival_chance = steps.chances.T
        harm = rival_chance * ~self._harmless(classes, rivals)
        risks = np.zeros((len(classes), len(RISKS)), np.float32)
        risks[np.arange(len(classes)), _SLIPS[self._kinds[classes], self._kinds[rivals]]] = harm
        risks[:, RISKS.index("third_choice")] = 1 - chance - rival_chance
        risks[:, RISKS.index("any")] = 1 - chance - rival_chance + harm
        spaced = steps.classes == self._space
        risks[:, RISKS.index("space")] = rival_chance * spaced.any(axis=1)
        return risks

    def _harmless(self, classes: NDArray[np.int64], rivals: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Doubt about a character's first or last step, or a dash's length, changes nothing."""
        before, after = _neighbours(classes)
        rival_before, rival_after = _neighbours(rivals)
        shifts = (rivals == before) | (rivals == after) | (rivals == BLANK)
        held = (classes == before) | (classes == after) | (classes == BLANK)
        held |= (classes == rival_before) | (classes == rival_after)
        spacing = (rivals == self._space) | (classes == self._space)
        dashes = self._is_dash[classes] & self._is_dash[rivals]
        return np.asarray((shifts & held) | spacing | dashes)


def _kind_of(character: str) -> int:
    """Its row and column in `_SLIPS`."""
    return 1 if character.isdigit() else 2 if character.isalpha() else 3 if character in ".," else 4


def _weigh_digits(
    text: str,
    characters: list[str],
    probabilities: NDArray[np.float32],
    peak: Callable[[int], tuple[float, str, float]],
) -> NDArray[np.int64]:
    """Mend in place what would change a number, as in 1O.5, and give each character's doubts."""
    doubts = np.zeros(len(text), int)
    if text in RINGS:  # only neighbours tell these apart, and zeros stand alone far oftener
        chance, rival, rival_chance = peak(0)
        if rival in RINGS:
            characters[0], probabilities[0] = min(text, rival), min(chance + rival_chance, 1)
            doubts[0] = Doubt.LOOKALIKE if characters[0] == "0" else Doubt.NONE
    for number in _letters_among_digits(text):
        _, rival, rival_chance = peak(number)
        if rival.isdigit() and rival_chance > POSSIBLE_DIGIT:
            characters[number], probabilities[number] = rival, rival_chance
            doubts[number] |= Doubt.LOOKALIKE
    for gap in _GAP_IN_DIGITS.finditer(text):
        if max(peak(number)[0] for number in range(*gap.span())) < SURE_GAP:
            doubts[[gap.start() - 1, gap.end()]] |= Doubt.UNSURE_GAP
    return doubts


def _letters_among_digits(text: str) -> list[int]:
    """Where a number has a letter that looks like a digit: 6o, S0, 1O.5."""
    numbers = (found for found in _NUMBER_LIKE.finditer(text) if any(map(str.isdigit, found[0])))
    return [n for found in numbers for n in range(*found.span()) if text[n].isalpha()]


def _neighbours(steps: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    padded = np.full(len(steps) + 2, BLANK)
    padded[1:-1] = steps
    return padded[:-2], padded[2:]
