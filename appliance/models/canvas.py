"""Lines laid side by side on canvases of one size, which is all that a reader's graph takes.

A runtime pays in time and memory for each change of shape, and a short line leaves its vector
units half idle. The graph is told which steps are whose, so a line's neighbours change nothing.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from appliance.models.ctc import Steps
from appliance.pixels import Pixels, to_rgb
from appliance.stages import stage
from backends.contract import Graph, Tensors

STEP = 8  # pixels for each of the model's steps
GAP = 1  # step, before and after each line
OVERLAP = 16  # steps, of the windows in which a line is read that does not fit
WORTH_CUTTING = 0.93  # of the canvases that whole lines take
NOTHING = 128  # the grey that the model takes for zero


class _Window(NamedTuple):
    line: int
    start: int  # in steps, like the length
    length: int


_Plan = dict[_Window, int]  # the place of each window on a canvas


class Canvases:
    def __init__(self, graph: Graph, height: int, steps: int, most_lines: int) -> None:
        self.height = height
        self._graph, self._steps, self._most_lines = graph, steps, most_lines

    @stage("read")
    def read(self, lengths: Sequence[int], draw: Callable[[int], Pixels]) -> list[Steps]:
        """`draw` gives the image of a line by its number, `lengths[number]` steps long."""
        plans = self._plan(lengths)
        drawn = lru_cache(maxsize=2 * self._most_lines)(draw)
        # Lines are cut while earlier canvases are being read.
        outputs = self._graph.run(self._canvas(plan, drawn) for plan in plans)
        found = {
            window: Steps(output["classes"][0], output["probabilities"][0])[place:][: window.length]
            for plan, output in zip(plans, outputs, strict=True)
            for window, place in plan.items()
        }
        lines: list[Steps] = []
        for window, own in sorted(found.items()):
            lines.append(lines.pop().followed_by(own, OVERLAP) if window.start else own)
        return lines

    def _plan(self, lengths: Sequence[int]) -> list[_Plan]:
        """Lines of prose are all alike, and would leave a third of each canvas empty if whole."""
        windows = [one for line in enumerate(lengths) for one in self._windows(*line)]
        whole, cut = (self._pack(windows, cutting) for cutting in (False, True))
        return cut if len(cut) < WORTH_CUTTING * len(whole) else whole

    def _windows(self, line: int, length: int) -> Iterator[_Window]:
        room = self._steps - 2 * GAP
        for start in range(0, max(1, length - OVERLAP), room - OVERLAP):
            yield _Window(line, start, min(room, length - start))

    def _pack(self, windows: list[_Window], cutting: bool) -> list[_Plan]:
        """The longest window that still fits comes next, and last the head of the longest left."""
        waiting: list[list[_Window]] = [[] for _ in range(self._steps)]
        for window in reversed(windows):
            waiting[window.length].append(window)
        plans: list[_Plan] = []
        while any(waiting):
            plan: _Plan = {}
            place = GAP
            for length in reversed(range(self._steps)):
                while (
                    waiting[length]
                    and place + length + GAP <= self._steps
                    and len(plan) < self._most_lines
                ):
                    plan[waiting[length].pop()] = place
                    place += length + GAP
            longest = next(filter(None, reversed(waiting)), [])
            if cutting and longest and len(plan) < self._most_lines:
                line, start, length = longest[-1]
                head = min(self._steps - GAP - place, length - OVERLAP)
                if head >= 2 * OVERLAP:
                    longest.pop()
                    plan[_Window(line, start, head)] = place
                    tail = _Window(line, start + head - OVERLAP, length - head + OVERLAP)
                    waiting[tail.length].append(tail)
            plans.append(plan)
        return plans

    def _canvas(self, plan: _Plan, draw: Callable[[int], Pixels]) -> Tensors:
        pixels = np.full((1, self.height, self._steps * STEP, 3), NOTHING, np.uint8)
        spans = np.zeros((self._most_lines, self._steps), np.float32)
        for span, (window, place) in zip(spans, plan.items(), strict=False):
            span[place : place + window.length] = 1
            image = draw(window.line)[:, window.start * STEP :][:, : window.length * STEP]
            pixels[0, :, place * STEP : (place + window.length) * STEP] = to_rgb(image)
        return {"pixels": pixels, "spans": spans}
