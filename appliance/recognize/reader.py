"""The reader: the characters of a line's image, by connectionist temporal classification."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import msgspec
import numpy as np
from numpy.typing import NDArray

from appliance.intake.ink import to_rgb
from appliance.intake.scan import Pixels
from appliance.recognize.strip import Strip
from backends.contract import Backend, Tensors

# A runtime keeps memory for each shape that it has seen, so lines are stretched to these widths.
WIDTHS = (64, 96, 128, 176, 232, 304, 392, 496, 624, 784, 976, 1216)
LEAST_STRETCH, MOST_STRETCH = 0.94, 1.22  # outside these, a line is padded
OVERLAP = 192  # of the windows in which a longer line is read
STEP = 8  # pixels for each of the model's steps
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

    @cached_property
    def confidence(self) -> float:
        return float(self.probabilities.sum()) / len(self.text) if self.text else 0.0


class Reader:
    def __init__(self, backend: Backend) -> None:
        self.height: int = backend.bundle.manifest.models["reader"].settings["height"]
        alphabet = backend.bundle.asset("reader", "alphabet.json").read_bytes()
        self.alphabet = msgspec.json.decode(alphabet, type=list[str])
        self._space = self.alphabet.index(" ") if " " in self.alphabet else -1
        self._graph = backend.load_graph("reader", "reader", "across")

    def warm_up(self) -> None:
        """The first line of each width would wait for its kernels, on each core."""
        self.read_images(
            np.zeros((self.height, w), np.uint8) for w in WIDTHS[::-1] for _ in range(4)
        )

    def image_of(self, pixels: Pixels, strip: Strip, squeeze: float = 1.0) -> Pixels:
        width = round(squeeze * self.height * strip.length / strip.height)
        fitting = (w for w in WIDTHS if LEAST_STRETCH * width <= w <= MOST_STRETCH * width)
        image = strip.cut_from(pixels, next(fitting, max(width, 16)), self.height)
        return np.asarray(cv2.normalize(image, image, 0, 255, cv2.NORM_MINMAX))

    def read(
        self, pixels: Pixels, strips: Sequence[Strip], squeeze: float | Sequence[float] = 1.0
    ) -> list[Reading]:
        """`squeeze` narrows the lines, all alike or each by its own factor."""
        squeezes = np.broadcast_to(squeeze, len(strips)).tolist()
        # Equal widths in a row spare the runtime work, and short lines last keep all cores busy.
        order = np.argsort(
            [-by * x.length / x.height for x, by in zip(strips, squeezes, strict=True)]
        )
        readings = self.read_images(self.image_of(pixels, strips[n], squeezes[n]) for n in order)
        return [readings[place] for place in np.argsort(order)]

    def read_images(self, images: Iterable[Pixels]) -> list[Reading]:
        """Each image is `height` high, and is read by itself: its neighbours change nothing."""
        widths: list[int] = []

        def windows() -> Iterator[Tensors]:  # lines are cut while earlier ones are being read
            for image in images:
                widths.append(image.shape[1])
                for left in _window_starts(widths[-1]):
                    yield {"pixels": _padded(image[:, left : left + WIDTHS[-1]])[None]}

        outputs = iter(self._graph.run(windows()))
        return [
            self._decode(
                *_spliced({x // STEP: next(outputs) for x in _window_starts(width)}), width
            )
            for width in widths
        ]

    def _decode(
        self, best_two: NDArray[np.int64], chances: NDArray[np.float32], width: int
    ) -> Reading:
        classes, rivals = best_two.T.copy()
        chance, rival_chance = chances.T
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
        characters = [self.alphabet[number] for number in classes[starts].tolist()]
        for number in _letters_among_digits(characters):
            step = starts[number] + chance[starts[number] : ends[number]].argmax()
            if self.alphabet[rivals[step]].isdigit() and rival_chance[step] > POSSIBLE_DIGIT:
                characters[number] = self.alphabet[rivals[step]]
                probabilities[number] = min(probabilities[number], 0.5)
        for number in range(1, len(characters)):
            if (
                characters[number - 1] + characters[number] == "°℃"
            ):  # both classes fire for one sign
                characters[number] = "C"
        kept = [n for n, c in enumerate(characters) if c != " " or (n and characters[n - 1] != " ")]
        if kept and characters[kept[-1]] == " ":
            kept.pop()
        centres = (starts + ends)[kept] * (STEP / 2 / width)
        text = "".join([characters[number] for number in kept])
        return Reading(text, centres.clip(0, 1), probabilities[kept])


def _window_starts(width: int) -> range:
    return range(0, max(1, width - OVERLAP), WIDTHS[-1] - OVERLAP)


def _letters_among_digits(characters: list[str]) -> list[int]:
    """Where a number has a letter that looks like a digit: 6o, S0, 1O.5."""
    text = "".join(character[:1] for character in characters)
    numbers = (found for found in _NUMBER_LIKE.finditer(text) if any(map(str.isdigit, found[0])))
    return [n for found in numbers for n in range(*found.span()) if text[n].isalpha()]


def _neighbours(steps: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    padded = np.full(len(steps) + 2, BLANK)
    padded[1:-1] = steps
    return padded[:-2], padded[2:]


def _spliced(parts: dict[int, Tensors]) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """Join a long line's overlapping windows between characters, near each overlap's middle."""
    classes, chances = parts[0]["classes"][0], parts[0]["probabilities"][0]
    for start in sorted(parts)[1:]:
        more, more_chances = parts[start]["classes"][0], parts[start]["probabilities"][0]
        shared = OVERLAP // STEP
        blank = (classes[start:, 0] == BLANK) & (more[:shared, 0] == BLANK)
        cut = int(np.argmin(np.abs(np.arange(shared) - shared / 2) + shared * ~blank))
        classes = np.concatenate([classes[: start + cut], more[cut:]])
        chances = np.concatenate([chances[: start + cut], more_chances[cut:]])
    return classes, chances


def _padded(image: Pixels) -> Pixels:
    spare = next(size for size in WIDTHS if size >= image.shape[1]) - image.shape[1]
    grey = (128, 128, 128)  # what the model saw after the end of a line in training
    padded = cv2.copyMakeBorder(image, 0, 0, 0, spare, cv2.BORDER_CONSTANT, value=grey)
    return to_rgb(np.asarray(padded))
