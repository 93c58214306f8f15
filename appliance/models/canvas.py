"""Lines laid side by side on canvases of one size, which is all that a reader's graph takes.

A runtime pays in time and memory for each change of shape, and a short line leaves its vector
units half idle. The graph is told which steps are whose, so a line's neighbours change nothing.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from appliance.models.ctc import Steps
from appliance.pixels import Pixels, to_rgb
from appliance.stages import stage
from backends.contract import Graph, Tensors

STEP = 8  # pixels for each of the model's steps
GAP = 1  # step, before and after each line
OVERLAP = 16  # steps, of the windows in which a line longer than the canvas is read
NOTHING = 128  # the grey that the model takes for zero


@dataclass(frozen=True)
class _Window:
    line: int
    start: int  # in steps, like the length
    length: int


class Canvases:
    def __init__(self, graph: Graph, height: int, steps: int, most_lines: int) -> None:
        self.height = height
        self._graph, self._steps, self._most_lines = graph, steps, most_lines

    @stage("read")
    def read(self, lengths: Sequence[int], draw: Callable[[int], Pixels]) -> list[Steps]:
        """`draw` gives the image of a line by its number, `lengths[number]` steps long."""
        windows = [one for line in enumerate(lengths) for one in self._windows(*line)]
        plans = self._pack(windows)
        drawn = lru_cache(maxsize=2 * self._most_lines)(draw)
        # Lines are cut while earlier canvases are being read.
        outputs = self._graph.run(self._canvas(plan, drawn) for plan in plans)
        found = {
            window: Steps(output["classes"][0], output["probabilities"][0])[place:][: window.length]
            for plan, output in zip(plans, outputs, strict=True)
            for window, place in plan.items()
        }
        lines: list[Steps] = []
        for window in windows:
            own = found[window]
            lines.append(lines.pop().followed_by(own, OVERLAP) if window.start else own)
        return lines

    def _windows(self, line: int, length: int) -> Iterator[_Window]:
        room = self._steps - 2 * GAP
        for start in range(0, max(1, length - OVERLAP), room - OVERLAP):
            yield _Window(line, start, min(room, length - start))

    def _pack(self, windows: list[_Window]) -> list[dict[_Window, int]]:
        """The place of each window on each canvas: the longest that still fits comes next."""
        waiting: list[list[_Window]] = [[] for _ in range(self._steps)]
        for window in reversed(windows):
            waiting[window.length].append(window)
        plans: list[dict[_Window, int]] = []
        while any(waiting):
            plans.append({})
            place = GAP
            for length in reversed(range(self._steps)):
                while (
                    waiting[length]
                    and place + length + GAP <= self._steps
                    and len(plans[-1]) < self._most_lines
                ):
                    plans[-1][waiting[length].pop()] = place
                    place += length + GAP
        return plans

    def _canvas(self, plan: dict[_Window, int], draw: Callable[[int], Pixels]) -> Tensors:
        pixels = np.full((1, self.height, self._steps * STEP, 3), NOTHING, np.uint8)
        spans = np.zeros((self._most_lines, self._steps), np.float32)
        for span, (window, place) in zip(spans, plan.items(), strict=False):
            span[place : place + window.length] = 1
            image = draw(window.line)[:, window.start * STEP :][:, : window.length * STEP]
            pixels[0, :, place * STEP : (place + window.length) * STEP] = to_rgb(image)
        return {"pixels": pixels, "spans": spans}
