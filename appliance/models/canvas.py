"""Lines laid side by side on canvases of a few sizes, which is all that a reader's graph takes.

A runtime pays in time and memory for each shape, and a short line leaves its vector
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
OVERHEAD = 4  # steps that would take as long as starting a canvas does
# So many canvases save as much time on narrower ones as a runtime takes to load those.
WORTH_LOADING = 1000
NOTHING = 128  # the grey that the model takes for zero


class _Window(NamedTuple):
    line: int
    start: int  # in steps, like the length
    length: int


class _Plan(NamedTuple):
    steps: int  # the canvas's width
    places: dict[_Window, int]


class Canvases:
    def __init__(self, graph: Graph, height: int, widths: Sequence[int], most_lines: int) -> None:
        """`widths` are in steps, the widest first."""
        self.height = height
        self._graph, self._all_widths, self._most_lines = graph, widths, most_lines
        self._widths, self._canvases_read = widths[:1], 0  # the width changes no reading

    def warm_up(self) -> None:
        """Use every width from now on. A runtime may compile each when it first sees it."""
        blank = np.zeros((self.height, STEP), np.uint8)
        self._widths = self._all_widths
        for steps in self._widths:
            self._graph.run([self._canvas(_Plan(steps, {_Window(0, 0, 1): GAP}), lambda _: blank)])

    @stage("read")
    def read(self, lengths: Sequence[int], draw: Callable[[int], Pixels]) -> list[Steps]:
        """`draw` gives the image of a line by its number, `lengths[number]` steps long."""
        plans = self._plan(lengths)
        self._canvases_read += len(plans)
        if self._canvases_read > WORTH_LOADING:
            self._widths = self._all_widths
        drawn = lru_cache(maxsize=2 * self._most_lines)(draw)
        # Lines are cut while earlier canvases are being read.
        outputs = self._graph.run(self._canvas(plan, drawn) for plan in plans)
        found = {
            window: Steps(output["classes"][0], output["probabilities"][0])[place:][: window.length]
            for plan, output in zip(plans, outputs, strict=True)
            for window, place in plan.places.items()
        }
        lines: list[Steps] = []
        for window, own in sorted(found.items()):
            lines.append(lines.pop().followed_by(own, OVERLAP) if window.start else own)
        return lines

    def _plan(self, lengths: Sequence[int]) -> list[_Plan]:
        """Lines of prose are all alike, and would leave a third of each canvas empty if whole."""
        windows = [one for line in enumerate(lengths) for one in self._windows(*line)]
        whole, cut = (self._pack(windows, self._widths[0], cutting) for cutting in (False, True))
        plans = cut if len(cut) < WORTH_CUTTING * len(whole) else whole
        for steps in self._widths[1:]:
            plans = min(plans, *(self._repack(plans, last, steps) for last in (1, 2)), key=_cost)
        return plans

    def _repack(self, plans: list[_Plan], last: int, steps: int) -> list[_Plan]:
        """The windows of the last canvases on narrower ones, if they fit."""
        windows = [window for plan in plans[-last:] for window in plan.places]
        if any(window.length + 2 * GAP > steps for window in windows):
            return plans
        return plans[:-last] + self._pack(windows, steps, cutting=False)

    def _windows(self, line: int, length: int) -> Iterator[_Window]:
        room = self._widths[0] - 2 * GAP
        for start in range(0, max(1, length - OVERLAP), room - OVERLAP):
            yield _Window(line, start, min(room, length - start))

    def _pack(self, windows: list[_Window], steps: int, cutting: bool) -> list[_Plan]:
        """The longest window that still fits comes next, and last the head of the longest left."""
        waiting: list[list[_Window]] = [[] for _ in range(steps)]
        for window in reversed(windows):
            waiting[window.length].append(window)
        plans: list[_Plan] = []
        while any(waiting):
            plan: dict[_Window, int] = {}
            place = GAP
            for length in reversed(range(steps)):
                while (
                    waiting[length]
                    and place + length + GAP <= steps
                    and len(plan) < self._most_lines
                ):
                    plan[waiting[length].pop()] = place
                    place += length + GAP
            longest = next(filter(None, reversed(waiting)), [])
            if cutting and longest and len(plan) < self._most_lines:
                line, start, length = longest[-1]
                head = min(steps - GAP - place, length - OVERLAP)
                if head >= 2 * OVERLAP:
                    longest.pop()
                    plan[_Window(line, start, head)] = place
                    tail = _Window(line, start + head - OVERLAP, length - head + OVERLAP)
                    waiting[tail.length].append(tail)
                    place += head + GAP
            plans.append(_Plan(min(width for width in self._widths if width >= place), plan))
        return plans

    def _canvas(self, plan: _Plan, draw: Callable[[int], Pixels]) -> Tensors:
        pixels = np.full((1, self.height, plan.steps * STEP, 3), NOTHING, np.uint8)
        spans = np.zeros((self._most_lines, plan.steps), np.float32)
        for span, (window, place) in zip(spans, plan.places.items(), strict=False):
            span[place : place + window.length] = 1
            image = draw(window.line)[:, window.start * STEP :][:, : window.length * STEP]
            pixels[0, :, place * STEP : (place + window.length) * STEP] = to_rgb(image)
        return {"pixels": pixels, "spans": spans}


def _cost(plans: list[_Plan]) -> int:
    """What the canvases cost, in steps: all their work, and the wait while two cores share it."""
    widths = [plan.steps + OVERHEAD for plan in plans]
    return sum(widths) + max(sum(widths[::2]), sum(widths[1::2]))
