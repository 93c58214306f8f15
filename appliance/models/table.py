"""The table model: where the rows, columns, header and spanning cells of a table's image lie."""

from dataclasses import astuple, dataclass, fields

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.pixels import Pixels, resized, to_rgb
from backends.contract import Backend

LONG_SIDE = 800
# A table of a few words, as a receipt has, is shown smaller if its lines stay this high.
SMALL_SIDE, LEAST_LINE = 480, 14
# Sides are multiples of this, since a runtime keeps memory for each shape that it has seen.
SIDE_STEP = 160
# The model was trained on tables with some page round them.
MARGIN = 0.04
LEAST_PROBABILITY = 0.5


@dataclass(frozen=True)
class Structure:
    """Boxes in the pixels of the table's image, the most probable first."""

    rows: NDArray[np.float64]
    columns: NDArray[np.float64]
    headers: NDArray[np.float64]
    spans: NDArray[np.float64]

    @classmethod
    def empty(cls) -> "Structure":
        return cls(*[np.empty((0, 4))] * len(fields(cls)))

    def moved(self, x: float, y: float) -> "Structure":
        return Structure(*(boxes + np.array([x, y, x, y]) for boxes in astuple(self)))


class TableModel:
    def __init__(self, backend: Backend) -> None:
        self._labels: list[str] = backend.bundle.manifest.models["table"].settings["labels"]
        self._graph = backend.load_graph("table", "table", "within")

    def warm_up(self) -> None:
        for width in SMALL_SIDE, LONG_SIDE:
            for height in range(SIDE_STEP, width + 1, SIDE_STEP):
                self._graph.run([{"pixels": np.zeros((1, height, width, 3), np.uint8)}])

    def find(self, image: Pixels, line_height: float = 0) -> Structure:
        height, width = image.shape[:2]
        large_type = line_height * SMALL_SIDE >= LEAST_LINE * max(width, height)
        long_side = SMALL_SIDE if large_type else LONG_SIDE
        margin = round(MARGIN * long_side)
        scale = (long_side - 2 * margin) / max(width, height)
        size = np.maximum(1, np.round([width * scale, height * scale])).astype(int)
        canvas = -(-(size + 2 * margin) // SIDE_STEP) * SIDE_STEP
        left, top = corner = (canvas - size) // 2
        right, below = canvas - size - corner
        white = (255, 255, 255)
        small = to_rgb(resized(image, *size))
        padded = cv2.copyMakeBorder(
            small, top, below, left, right, cv2.BORDER_CONSTANT, value=white
        )
        (found,) = self._graph.run([{"pixels": padded[None]}])
        probabilities = found["probabilities"][0]
        centres, sizes = np.split(found["boxes"][0] * np.tile(canvas, 2), 2, axis=1)
        boxes = np.hstack([centres - corner - sizes / 2, centres - corner + sizes / 2]) / scale

        def labelled(label: str) -> NDArray[np.float64]:
            chance = probabilities[:, self._labels.index(label)]
            order = np.argsort(-chance)
            return np.asarray(boxes[order[chance[order] > LEAST_PROBABILITY]], float)

        return Structure(
            rows=labelled("table row"),
            columns=labelled("table column"),
            headers=labelled("table column header"),
            spans=labelled("table spanning cell"),
        )
