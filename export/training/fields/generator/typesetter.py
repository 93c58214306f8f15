"""Sets text as the reader would report it: words, boxes, confidences and slips, but no pixels."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from random import Random
from typing import Literal, NamedTuple

from appliance.document import Block, Line, Page, Word
from appliance.geometry.boxes import union

Align = Literal["left", "centre", "right"]

_HEIGHT = 24  # pixels of an ordinary line
_WORD = re.compile(r"[\u3000-\uffff]|[!-\u2fff]+")
_CONFUSED = ["0O", "1l", "5S", "8B", "68", "38", "17", "56", "09", ".,", "ec", "ao", "nm", "il"]
_CONFUSED += ["MH", "WV", "TI", "tf", "$S", "DO", "EF", ":;", "NH", "RK", "CG", "UJ", ". "]
_SPECKS = "aeoinrstlcdmTMEACLP0112.,-—*|•口家日 "
_DOUBTFUL = 0.85


class PlacedRun(NamedTuple):
    """Text at a place across the page, from 0 to 1."""

    x: float
    text: str
    align: Align = "left"
    size: float = 1.0


class Typesetter:
    def __init__(self, random: Random, characters: int, wear: float, curl: float = 0) -> None:
        """`wear` is the share of words hard to read; `curl` is in lines across the page."""
        self._random, self._wear, self._curl = random, wear, curl
        self._advance = _HEIGHT * random.uniform(0.42, 0.58)
        self._width = characters * self._advance
        self._leading = random.uniform(1.1, 1.6)
        self._sure = 1.0 if not wear and random.random() < 0.6 else 0.99
        self._y = 0.0
        self.specks = wear / 2  # the share of rows beside which a stain or a logo is read as text
        self.spaced = 0.0  # the share of lines whose spaces are so wide that the reader splits them
        self.pages: list[Page] = []
        self.turn_page()

    def turn_page(self) -> None:
        self._y = 60.0
        self.pages.append(Page(len(self.pages), "ok", round(self._width) + 400, 4000, blocks=[]))

    def skip(self, lines: float = 1) -> None:
        self._y += lines * _HEIGHT

    def row(self, *runs: PlacedRun) -> None:
        """A run that would overlap the one before it is pushed to the right."""
        reached, random = -1e6, self._random
        if random.random() < self.specks:
            speck = "".join(random.choices(_SPECKS, k=random.choice([1, 1, 2, 3, 6])))
            self.scribble(speck, advance=random.random() < 0.6)
        for run in sorted((run for run in runs if run.text.strip()), key=lambda run: run.x):
            width = self._measure(run.text) * run.size
            shift = {"left": 0, "centre": width / 2, "right": width}[run.align]
            left = max(
                run.x * self._width - shift, reached + self._random.uniform(0.4, 2) * _HEIGHT
            )
            wide = random.random() < self.spaced * run.size
            for part in re.split(" |\t" if wide else "\t", run.text):
                self._add([self._set(part, left, run.size)])
                left = reached = left + self._measure(part) * run.size
                left += (1.3 * _HEIGHT if wide else 3 * self._advance) * run.size
        self._y += _HEIGHT * self._leading * max((run.size for run in runs), default=1)

    def scribble(self, text: str, advance: bool = True) -> None:
        """Handwriting, a logo or a stain: anywhere, of any size, and hard to read."""
        random, size = self._random, self._random.uniform(0.7, 2.5)
        if line := self._set(text, random.uniform(-0.1, 0.9) * self._width, size):
            for word in line.words:
                word.confidence = round(random.uniform(0.05, 0.99), 3)
            self._add([line])
        self._y += _HEIGHT * size * advance

    def join_blocks(self) -> None:
        """Lines that follow each other closely become one block, as a layout may have it."""
        for page in self.pages:
            groups: list[list[Line]] = []
            for block in page.blocks:
                left, top, right, _ = groups[-1][-1].bbox if groups else (0, 0, 0, 0)
                under = 0.7 * _HEIGHT < block.bbox[1] - top < 2 * _HEIGHT
                if groups and under and block.bbox[0] < right and left < block.bbox[2]:
                    groups[-1] += block.lines
                else:
                    groups.append(list(block.lines))
            page.blocks = list(map(self._make_block, groups))

    def columns(self, *columns: Sequence[Sequence[PlacedRun]]) -> None:
        """Panels side by side, each a list of rows."""
        for rows in zip_longest(*columns, fillvalue=()):
            self.row(*(run for row in rows for run in row))

    def paragraph(self, text: str) -> None:
        lines, start, end = [], 0, 0
        for word in _WORD.finditer(text):
            if self._measure(text[start : word.end()]) > self._width:
                lines.append(self._set(text[start:end], 0, 1))
                self._y += _HEIGHT * 1.15
                start = word.start()
            end = word.end()
        self._add([*lines, self._set(text[start:], 0, 1)])
        self._y += _HEIGHT * self._leading

    def _measure(self, text: str) -> float:
        wide = 0 if text.isascii() else sum(character >= "\u3000" for character in text)
        return (len(text) + wide + 2 * text.count("\t")) * self._advance

    def _add(self, lines: list[Line | None]) -> None:
        if found := [line for line in lines if line]:
            self.pages[-1].blocks.append(self._make_block(found))

    def _make_block(self, lines: list[Line]) -> Block:
        text, box = " ".join(line.text for line in lines), union(line.bbox for line in lines)
        return Block("text", box, text, self._sure, lines=lines)

    def _set(self, text: str, left: float, size: float) -> Line | None:
        if self._random.random() < self._wear / 12:
            return None
        top = self._y + self._curl * _HEIGHT * left / self._width
        height = _HEIGHT * size * self._random.uniform(1 - self._wear / 2, 1 + self._wear / 2)
        words, read, position, x = [], "", 0, left + 200
        for word in _WORD.finditer(text):
            x += (word.start() - position) * self._advance * size
            width = self._measure(word[0]) * size
            spelt, confidence = self._read(word[0])
            box = round(x), round(top), round(x + width), round(top + height)
            words.append(Word(spelt, box, confidence, confidence < _DOUBTFUL))
            read += text[position : word.start()] + spelt
            position, x = word.end(), x + width
        return Line(read, union(word.bbox for word in words), self._sure, words) if words else None

    def _read(self, word: str) -> tuple[str, float]:
        """A word is misread as often as its confidence says."""
        random = self._random
        risk = random.random() ** 2 * 0.7 if random.random() < self._wear else 0
        if random.random() < risk:
            at = random.randrange(len(word))
            alike = [pair.replace(word[at], "") for pair in _CONFUSED if word[at] in pair]
            word = word[:at] + random.choice(alike or ["", "x"]) + word[at + 1 :] or "口"
        return word, round(
            min(1 - risk, self._sure + 0.009 * random.random() * bool(self._wear)), 3
        )
