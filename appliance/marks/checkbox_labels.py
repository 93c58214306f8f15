"""The words that label each checkbox: after it, before it, or at the head of its column."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from appliance.document import BBox
from appliance.geometry.boxes import Boxes, overlapping, rounded, union
from appliance.text.rows import SAME_ROW, group_by_level
from appliance.text.script import is_wide, join_lines
from appliance.text.spacing import SpacedWord

Run = list[int]  # words that follow each other on a row, by their numbers

# In line heights.
_WORD_GAP = 1.3
_REACH = 3.5  # from a box to a label that is plainly its own
_LEADING = 0.45  # between the lines of one label
_ALIGNED = 0.6
_HEADING_REACH = 3.0
_LEFT_PENALTY = 0.35  # most labels follow their box, so one before it must be that much nearer
_SENTENCE_WORDS = 5
_MOST_LINES = 4
_NUMBERING = re.compile(r"\(?(\d{1,2}[a-z]?|[a-zA-Z])[.)、]|\d{1,2}[a-z]")
_LINE_NUMBER = re.compile(r"\d{1,2}[a-z]?")
_ITEM_NUMBER = re.compile(r"^(\d{1,2}[a-z]?[.)]?|[B-Z]) (?=[A-Z])")
_FILLER = re.compile(r"[.·…_\-–—▶►|]+")


class Label(NamedTuple):
    text: str
    line: int | None  # the line beside the box, in which its symbol can stand


class Labeller:
    def __init__(
        self, lines: list[list[SpacedWord]], boxes: list[BBox], borders: Boxes | None, height: float
    ) -> None:
        self._words = [
            (word, space, number)
            for number, line in enumerate(lines)
            for word, space in line
            if not _FILLER.fullmatch(word.text) or (word.text in "-–" and len(line) > 2)
        ]
        self._places = np.array([word.bbox for word, _, _ in self._words], float).reshape(-1, 4)
        self._boxes, self._height = np.array(boxes, float), height
        self._borders = np.zeros((0, 4)) if borders is None else borders

    def label_boxes(self) -> dict[BBox, Label | None]:
        """In reading order. None where no text goes with a box."""
        labels: dict[BBox, Label | None] = {}
        for level in group_by_level(self._boxes, SAME_ROW * self._height):
            for chain in self._link(sorted(map(rounded, self._boxes[level]))):
                labels |= zip(chain, self._label_chain(chain), strict=True)
        return labels

    def _link(self, row: list[BBox]) -> Iterator[list[BBox]]:
        """Boxes with one run of text between them, or none, all have their labels on one side."""
        chain = row[:1]
        for box, following in pairwise(row):
            if self._run(box, 1) != self._run(following, -1):
                yield chain
                chain = []
            chain.append(following)
        yield chain

    def _label_chain(self, chain: list[BBox]) -> list[Label | None]:
        rights, lefts = ([self._run(box, way) for box in chain] for way in (1, -1))
        lefts = [[] if _NUMBERING.fullmatch(self._spell(run)) else run for run in lefts]
        rights = [
            [] if self._numbers_a_cell(*pair) else pair[1]
            for pair in zip(chain, rights, strict=True)
        ]
        right_cost = sum(map(self._cost, chain, rights))
        left_cost = sum(map(self._cost, chain, lefts)) + _LEFT_PENALTY * len(chain)
        left_cost += self._spell(lefts[0]).endswith((":", "：", "?", "？"))
        follows = right_cost <= left_cost
        runs = rights if follows else lefts
        if len(chain) > 1 and not any(rights[:-1]):
            runs = [run if follows and self._cost(chain[-1], run) < 1 else [] for run in runs]
        labels = []
        for box, run, left in zip(chain, runs, lefts, strict=True):
            if run and self._cost(box, run) < _REACH:
                labels.append(self._read_on(run) if follows else self._read_back(box, run))
            else:
                labels.append(self._find_heading(box) or self._read_back(box, left))
        return labels

    def _numbers_a_cell(self, box: BBox, run: Run) -> bool:
        """As on a tax return, whose lines are numbered again in a column of their own."""
        if not _LINE_NUMBER.fullmatch(self._spell(run)):
            return False
        borders = self._level_with(self._borders, box)[:, 0]
        return bool(((borders > box[2]) & (borders < self._extent(run)[0])).any())

    def _run(self, box: BBox, way: int) -> Run:
        """The nearest words on that side of a box, up to a gap, a border or another box."""
        places, middle = self._places, (box[0] + box[2]) / 2
        beyond = way * (places[:, ::2].mean(axis=1) - middle)
        shared = np.minimum(places[:, 3], box[3]) - np.maximum(places[:, 1], box[1])
        level = shared > 0.35 * np.minimum(places[:, 3] - places[:, 1], box[3] - box[1])
        stops = way * (self._level_with(self._boxes, box)[:, ::2].mean(axis=1) - middle)
        level &= (beyond > 0) & (beyond < stops[stops > 0].min(initial=np.inf))
        if not level.any():
            return []
        gaps = np.where(level, places[:, 0] if way > 0 else -places[:, 2], np.inf)
        # Of two lines beside a tall box, the upper one starts the label.
        near = np.flatnonzero(gaps < gaps.min() + _ALIGNED * self._height)
        top = places[near, 3].min()
        near = near[places[near, 1::2].mean(axis=1) < top]
        return self._extend(int(near[gaps[near].argmin()]), way)

    def _extend(self, first: int, way: int) -> Run:
        places, run = self._places, [first]
        level = abs(places[:, 1::2].mean(axis=1) - places[first, 1::2].mean()) < self._height / 2
        row = np.flatnonzero(level & (way * places[:, 0] > way * places[first, 0]))
        walls = self._level_with(np.vstack([self._boxes, self._borders]), rounded(places[first]))
        middles = walls[:, ::2].mean(axis=1)
        for number in row[np.argsort(way * places[row, 0])].tolist():
            left, right = places[[run[-1], number][::way]]
            between = (middles > left[::2].mean()) & (middles < right[::2].mean())
            if right[0] - left[2] > _WORD_GAP * self._height or between.any():
                break
            run.append(number)
        return run[::way]

    @staticmethod
    def _level_with(others: Boxes, box: BBox) -> Boxes:
        quarter = (box[3] - box[1]) / 4
        return np.asarray(
            others[(others[:, 1] < box[3] - quarter) & (others[:, 3] > box[1] + quarter)]
        )

    def _extent(self, run: Run) -> BBox:
        return union(self._words[number][0].bbox for number in run)

    def _cost(self, box: BBox, run: Run) -> float:
        if not run:
            return 1.5 * _REACH
        x0, _, x1, _ = self._extent(run)
        return float(np.clip(max(x0 - box[2], box[0] - x1) / self._height, 0.2, _REACH))

    def _spell(self, run: Run) -> str:
        parts = []
        for number, following in zip(run, [*run[1:], None], strict=False):
            word, space, _ = self._words[number]
            parts += [word.text, space if following == number + 1 else " " * word.text.isascii()]
        return "".join(parts).strip()

    def _find_next_line(self, run: Run, way: int) -> Run:
        """The run below or above that starts where this one does, and has no box of its own."""
        x0, y0, _, y1 = self._extent(run)
        places, height = self._places, self._height
        gaps = places[:, 1] - y1 if way > 0 else y0 - places[:, 3]
        starts = (abs(places[:, 0] - x0) < _ALIGNED * height) & (abs(gaps) < _LEADING * height)
        for first in np.flatnonzero(starts)[:1].tolist():
            line = self._extend(first, 1)
            left, _, right, _ = extent = self._extent(line)
            boxes = self._level_with(self._boxes, extent)
            own = self._level_with(boxes, self._extent(run))
            reach = (left - _REACH * height, extent[1], right + _REACH * height, extent[3])
            boxed = (
                overlapping(boxes, rounded(reach)).sum() > overlapping(own, rounded(reach)).sum()
            )
            if way < 0:
                boxed |= (boxes[:, 0] > left).any()
            if not boxed and (way < 0 or len(self._extend(first, -1)) == 1):
                return line
        return []

    def _read_on(self, run: Run) -> Label:
        runs = [run]
        while len(runs) < _MOST_LINES and (below := self._find_next_line(runs[-1], 1)):
            start = self._spell(below)[0]
            if len(runs[-1]) < (_SENTENCE_WORDS if is_wide(start) else 3) and not start.islower():
                break
            runs.append(below)
        return Label(join_lines(map(self._spell, runs)), self._words[run[0]][2])

    def _read_back(self, box: BBox, run: Run) -> Label | None:
        """A box at the end of a sentence is labelled by all of it."""
        if not run:
            return None
        near, runs = self._cost(box, run) < _REACH, [run]
        # A lone square is a frame, or ends a proof.
        if len(self._boxes) == 1 and (not near or self._spell(run).endswith(".")):
            return None
        while len(run) >= _SENTENCE_WORDS and len(runs) < _MOST_LINES:
            above = self._find_next_line(runs[0], -1)
            if not above or self._spell(above).endswith(tuple(".:?。：？")):
                break
            if self._extent(above)[2] < self._extent(run)[2] - _REACH * self._height:
                break
            runs.insert(0, above)
        text = join_lines(map(self._spell, runs)).rstrip(" .")
        text = _ITEM_NUMBER.sub("", text) if len(run) >= _SENTENCE_WORDS else text
        return Label(text, self._words[run[-1]][2] if near else None)

    def _find_heading(self, box: BBox) -> Label | None:
        """The few words over a column of boxes, or else those under a single one."""
        places, reach = self._places, _HEADING_REACH * self._height
        column = self._boxes[(self._boxes[:, 0] < box[2]) & (self._boxes[:, 2] > box[0])]
        in_line = (places[:, 0] < box[2]) & (places[:, 2] > box[0])
        above = np.flatnonzero(in_line & (places[:, 1::2].mean(axis=1) < box[1]))
        below = np.flatnonzero(in_line & (places[:, 1::2].mean(axis=1) > box[3]))
        found = []
        if len(above):
            word = int(above[places[above, 3].argmax()])
            tops = column[column[:, 3] > places[word, 3], 1]
            found.append((tops.min(initial=box[1]) - places[word, 3], word))
        if len(below):
            word = int(below[places[below, 1].argmin()])
            found.append((2 * (places[word, 1] - box[3]), word))
        for gap, word in sorted(found):
            run = self._extend(word, -1)[:-1] + self._extend(word, 1)
            x0, y0, x1, y1 = self._extent(run)
            others = self._level_with(self._boxes, box)
            if ((others[:, 0] < x1) & (others[:, 2] > x0)).sum() > 1:  # headings set close
                run, (x0, y0, x1, y1) = [word], self._extent([word])
            centred = abs(x0 + x1 - box[0] - box[2]) / 2 < self._height
            beside_box = overlapping(self._boxes, rounded((x0 - reach / 2, y0, x1, y1))).any()
            if gap < reach and centred and len(run) < _SENTENCE_WORDS and not beside_box:
                return Label(self._spell(run), None)
        return None
