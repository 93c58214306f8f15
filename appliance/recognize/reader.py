"""The reader: the characters of a line's image, by connectionist temporal classification."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import msgspec
import numpy as np
from numpy.typing import NDArray

from appliance.intake.ink import to_rgb
from appliance.intake.scan import Pixels
from appliance.recognize.strip import Strip
from backends.contract import Backend, Tensors

# A line is padded to the next of these, since a runtime keeps memory for each shape it has seen.
WIDTHS = (48, 64, 96, 128, 160, 192, 256, 320, 384, 448, 512, 640, 768, 896, 1024, 1280, 1600)
BLANK = 0


@dataclass(frozen=True)
class Reading:
    text: str
    centres: NDArray[np.float64]  # of each character, as a fraction of the line's length
    probabilities: NDArray[np.float32]  # of each character

    @property
    def confidence(self) -> float:
        return float(self.probabilities.mean()) if self.text else 0.0


class Reader:
    def __init__(self, backend: Backend) -> None:
        self.height: int = backend.bundle.manifest.models["reader"].settings["height"]
        alphabet = backend.bundle.asset("reader", "alphabet.json").read_bytes()
        self.alphabet = msgspec.json.decode(alphabet, type=list[str])
        self._graph = backend.load_graph("reader", "reader", "across")

    def image_of(self, pixels: Pixels, strip: Strip, squeeze: float = 1.0) -> Pixels:
        width = round(squeeze * self.height * strip.length / strip.height)
        image = strip.cut_from(pixels, max(width, 16), self.height)
        return np.asarray(cv2.normalize(image, image, 0, 255, cv2.NORM_MINMAX))

    def read(self, pixels: Pixels, strips: Sequence[Strip], squeeze: float = 1.0) -> list[Reading]:
        return self.read_images([self.image_of(pixels, strip, squeeze) for strip in strips])

    def read_images(self, images: Sequence[Pixels]) -> list[Reading]:
        """Each image is `height` high, and is read by itself: its neighbours change nothing."""
        order = sorted(range(len(images)), key=lambda number: -images[number].shape[1])
        inputs = [_padded(images[number]) for number in order]
        outputs = self._graph.run([{"pixels": image[None]} for image in inputs])
        readings = {
            number: self._decode(output, max(1.0, image.shape[1] / images[number].shape[1]))
            for number, image, output in zip(order, inputs, outputs, strict=True)
        }
        return [readings[number] for number in range(len(images))]

    def _decode(self, output: Tensors, stretch: float) -> Reading:
        classes, probabilities = output["classes"][0], output["probabilities"][0]
        starts = np.flatnonzero(np.diff(classes, prepend=-1))
        ends = np.append(starts[1:], len(classes))
        written = classes[starts] != BLANK
        text = "".join([self.alphabet[number] for number in classes[starts][written].tolist()])
        centres = (starts + ends)[written] * (stretch / 2 / len(classes))
        kept = slice(len(text) - len(text.lstrip()), len(text.rstrip()))
        best = np.maximum.reduceat(probabilities, starts)[written]
        return Reading(text[kept], centres[kept].clip(0, 1), best[kept])


def _padded(image: Pixels) -> Pixels:
    height, width = image.shape[:2]
    if width > WIDTHS[-1]:
        return to_rgb(np.asarray(cv2.resize(image, (WIDTHS[-1], height))))
    spare = next(size for size in WIDTHS if size >= width) - width
    grey = (128, 128, 128)  # what the model saw after the end of a line in training
    return to_rgb(np.asarray(cv2.copyMakeBorder(image, 0, 0, 0, spare, cv2.BORDER_CONSTANT, value=grey)))
