"""A made-up form as words and ruling lines, and what a reader makes of it. Nothing is drawn.

Lengths are in line heights.
"""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from appliance.document import Line, Word
from appliance.forms.network import Role
from appliance.geometry.boxes import Boxes, rounded
from appliance.text.script import WIDE, is_wide
from appliance.text.spacing import SpacedWord, make_line
from export.training.forms.author import FormAuthor

_TOKEN = re.compile(f"([{WIDE}]|[^\\s{WIDE}]+)( *)")
_PIXELS = 24  # to a line height


@dataclass(eq=False)
class Entity:
    """A label, a value or other text."""

    role: Role = Role.OTHER
    size: float = 1.0
    key: "Entity | None" = None


class TrueWord(Word):
    entity: Entity | None = None


class _Placed(NamedTuple):
    x0: float
    x1: float
    y: float  # its middle
    text: str
    space: str
    entity: Entity


@dataclass
class Sheet:
    author: FormAuthor
    y: float = 2.0  # down to which it is filled
    _runs: list[list[_Placed]] = field(default_factory=list)
    _across: list[tuple[float, float, float]] = field(default_factory=list)
    _down: list[tuple[float, float, float]] = field(default_factory=list)

    def __post_init__(self) -> None:
        author = self.author
        self.width = author.uniform(30, 48) if author.chinese else author.uniform(36, 72)
        self._letter, self._han = author.uniform(0.36, 0.66), author.uniform(0.75, 0.92)
        self._space = author.uniform(0.3, 1.2)  # of a letter; a typewriter's is a whole one
        self.leading = author.uniform(0.85, 1.35)

    def measure(self, text: str, size: float = 1.0) -> float:
        wide = 0 if text.isascii() else sum(map(is_wide, text))
        letter = self._letter * (1.15 if text.isupper() else 1)
        return size * (wide * self._han + (len(text) - wide) * letter)

    def wrap(self, text: str, width: float, size: float = 1.0) -> list[str]:
        if "\n" in text:
            return [row for part in text.split("\n") for row in self.wrap(part, width, size)]
        rows, filled = [""], 0.0
        for word, space in _TOKEN.findall(text):
            if rows[-1] and filled + self.measure(word, size) > width:
                rows, filled = [*rows, ""], 0
            rows[-1] += word + space
            filled += self.measure(word + space, size)
        return [row.strip() for row in rows]

    def put(self, text: str, x: float, y: float, entity: Entity, spread: float = 0) -> float:
        """One row, with its middle at `y`. Gives where it ends."""
        run = []
        for word, space in _TOKEN.findall(text.partition("\n")[0]):
            end = x + self.measure(word, entity.size)
            run.append(_Placed(x, end, y, word, " " if space or spread > 0.5 else "", entity))
            x = end + spread + len(space) * self._letter * entity.size * self._space
        self._runs += [run] if run else []
        return run[-1].x1 if run else x

    def put_rows(
        self, rows: list[str], span: tuple[float, float], y: float, entity: Entity, align: float = 0
    ) -> float:
        """`align` runs from 0, left, to 1, right. Gives the middle of the last row."""
        for number, row in enumerate(rows):
            slack = max(0, span[1] - span[0] - self.measure(row, entity.size))
            self.put(row, span[0] + align * slack, y + number * self.leading, entity)
        return y + (len(rows) - 1) * self.leading

    def rule(self, x0: float, x1: float, y: float) -> None:
        self._across.append((x0, x1, y))

    def border(self, x: float, y0: float, y1: float) -> None:
        self._down.append((y0, y1, x))

    def frame(self, x0: float, y0: float, x1: float, y1: float) -> None:
        self._across += [(x0, x1, y0), (x0, x1, y1)]
        self._down += [(y0, y1, x0), (y0, y1, x1)]

    def read(self) -> tuple[list[Line], Boxes, Boxes]:
        """The lines and the ruling lines, with a reader's slips and a scanner's."""
        author = self.author
        wear, reach = author.choice([0, 0.3, 1, 1, 2]), author.uniform(0.4, 1.5)
        words = [word for run in self._runs for word in run]
        rows: list[list[_Placed]] = []
        for word in sorted(words, key=lambda word: word.y):
            if len(word.text) == 1 and author.chance(0.01 * wear):
                continue
            if rows and word.y - rows[-1][0].y < 0.35:
                rows[-1].append(word)
            else:
                rows.append([word])
        slope, lines = author.gauss(0, 0.002 * wear), []
        for row in rows:
            row.sort(key=lambda word: word.x0)
            cuts = [
                at
                for at, (a, b) in enumerate(pairwise(row), 1)
                if b.x0 - a.x1 > reach * author.uniform(0.6, 1.4)
                or author.chance(
                    (0.25 if a.entity is not b.entity else 0.04 * bool(a.space)) * wear
                )
            ]
            lines += [self._read_line(row[a:b], wear, slope) for a, b in pairwise([0, *cuts, None])]
        across = self._see_rulings(self._across, 2.2, wear)
        across[:, 1::2] += slope * across[:, ::2].mean(axis=1, keepdims=True)
        down = self._see_rulings(self._down, 1.3, wear / 2)[:, [1, 0, 3, 2]]
        return lines, across * _PIXELS, down * _PIXELS

    def _read_line(self, row: list[_Placed], wear: float, slope: float) -> Line:
        author = self.author
        half = max(word.entity.size for word in row) * (1 + author.gauss(0, 0.03 + 0.04 * wear)) / 2
        y = sum(word.y for word in row) / len(row) + author.gauss(0, 0.04)
        spaced: list[SpacedWord] = []
        for word, following in zip(row, [*row[1:], row[-1]], strict=True):
            text, space = word.text, word.space
            if following.entity is not word.entity or following.x0 - word.x1 > 0.4:
                space = "" if is_wide(text[-1]) and author.chance(0.4) else " "
            if len(text) > 2 and author.chance(0.03 * wear):
                at = author.randrange(len(text))
                text = text[:at] + author.choice(["", "l", "e", "I", "."]) + text[at + 1 :]
            x0, x1 = word.x0 - 0.12 * author.random(), word.x1 + 0.12 * author.random()
            middle = y + slope * x0
            box = rounded(_PIXELS * edge for edge in (x0, middle - half, x1, middle + half))
            spaced.append((TrueWord(text, box, 1.0, entity=word.entity), space))
        return make_line(spaced, 1.0)

    def _see_rulings(
        self, rulings: list[tuple[float, float, float]], shortest: float, wear: float
    ) -> Boxes:
        """Lines that meet are one, and a worn one is broken or lost."""
        author, joined = self.author, list[list[float]]()
        for level, start, end in sorted((round(at, 2), start, end) for start, end, at in rulings):
            if joined and joined[-1][2] == level and start < joined[-1][1] + 0.1:
                joined[-1][1] = max(end, joined[-1][1])
            else:
                joined.append([start, end, level])
        seen = []
        for start, end, level in joined:
            if author.chance(0.03 * wear):
                continue
            gap = author.uniform(start, end) if author.chance(0.12 * wear) else end
            for a, b in (start, gap), (gap + author.uniform(0.1, 3), end):
                if b - a > shortest:
                    seen.append((a, level - 0.04, b, level + 0.04))
        return np.reshape(seen, (-1, 4))
