"""The reader: the characters of a line's image, by connectionist temporal classification."""

from collections.abc import Iterable, Mapping, Sequence
from operator import add

import cv2
import msgspec
import numpy as np

from appliance.geometry.line_polygon import LinePolygon
from appliance.models.canvas import STEP, Canvases
from appliance.models.ctc import Alphabet, Reading
from appliance.pixels import Pixels, resized
from backends.contract import Backend

# The time goes with a line's width, and clean print reads the same when narrowed to this.
SQUEEZE = 0.68
LEAST_STEPS = 3


class Reader:
    """It has two graphs of one model. A first pass sees lines lower than the model was trained on,
    which is faster and does as well on plain print."""

    def __init__(self, backend: Backend) -> None:
        characters = backend.bundle.asset("reader", "alphabet.json").read_bytes()
        self.alphabet = Alphabet(msgspec.json.decode(characters, type=list[str]))
        self._first_pass, self._full = _canvases(backend, "glance"), _canvases(backend, "reader")
        self.height = self._full.height

    def read(
        self,
        pixels: Pixels,
        polygons: Sequence[LinePolygon],
        squeeze: float | Sequence[float] = 1.0,
        first_pass: bool = False,
        context: Mapping[int, LinePolygon] | None = None,
        blur: float | Sequence[float] = 0.0,
    ) -> list[Reading]:
        """`squeeze` narrows the lines, and `blur` is in line heights: one value, or one for each.
        A line's `context`, by its number, is shown in front of it and is no part of its reading."""
        canvases, context = self._first_pass if first_pass else self._full, context or {}
        squeezes, blurs = (np.broadcast_to(value, len(polygons)) for value in (squeeze, blur))
        lengths = list(map(self._steps, polygons, squeezes))
        leads = [self._steps(context[n], 1) if n in context else 0 for n in range(len(polygons))]

        def cut(polygon: LinePolygon, steps: int, blur: float) -> Pixels:
            image = polygon.cut_from(pixels, steps * STEP, canvases.height)
            if blur:
                cv2.GaussianBlur(image, (0, 0), blur * canvases.height, image)
            return np.asarray(cv2.normalize(image, image, 0, 255, cv2.NORM_MINMAX))

        def draw(line: int) -> Pixels:
            own = cut(polygons[line], lengths[line], blurs[line])
            if not leads[line]:
                return own
            return np.hstack([cut(context[line], leads[line], blurs[line]), own])

        found = canvases.read(list(map(add, leads, lengths)), draw)
        return [self.alphabet.decode(one[lead:]) for one, lead in zip(found, leads, strict=True)]

    def read_images(self, images: Iterable[Pixels], first_pass: bool = False) -> list[Reading]:
        """Each image is `height` high, and a whole number of steps long."""
        canvases, lines = self._first_pass if first_pass else self._full, list(images)
        lengths = [round(x.shape[1] * canvases.height / self.height / STEP) for x in lines]
        found = canvases.read(
            lengths, lambda n: resized(lines[n], lengths[n] * STEP, canvases.height)
        )
        return list(map(self.alphabet.decode, found))

    def _steps(self, polygon: LinePolygon, squeeze: float) -> int:
        return max(
            LEAST_STEPS, round(squeeze * self.height * polygon.length / polygon.height / STEP)
        )


def _canvases(backend: Backend, name: str) -> Canvases:
    shapes = backend.bundle.manifest.models["reader"].graphs[name].shapes
    height, (most_lines, steps) = shapes["pixels"][0][1], shapes["spans"][0]
    return Canvases(backend.load_graph("reader", name, "across"), height, steps, most_lines)
