"""Type set as boxes, in points: styles, runs of text, and the blocks that they make."""

import re
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from random import Random
from typing import Literal, Self

import pymupdf

from appliance.document import BlockType
from appliance.text.script import is_wide

Rect = tuple[float, float, float, float]
Size = tuple[float, float]
Place = tuple[int, int, int, int]  # in a table: first row and column, and those past the last
Align = Literal["left", "right", "centre", "justify"]

_TOKEN = re.compile(r"[一-鿿][一-鿿，。]? ?|[^ 一-鿿]+ ?")


@cache
def _advances(face: str) -> dict[str, float]:
    font = pymupdf.Font(face)
    return {chr(code): font.glyph_advance(code) for code in range(32, 127)}


@lru_cache(maxsize=50_000)
def _ems(face: str, word: str) -> float:
    known = _advances(face)
    return sum(known.get(letter) or (1.0 if is_wide(letter) else 0.55) for letter in word)


@dataclass(frozen=True, slots=True)
class Style:
    size: float
    face: str = "tiro"  # one of PyMuPDF's own fonts, for its widths
    stretch: float = 1.0
    stroke: float = 0.066  # of the size
    slant: float = 0.0
    colour: float = 0.0
    contrast: float = 1.0
    paper: float = 1.0
    leading: float = 1.2

    def width(self, text: str) -> float:
        return _ems(self.face, text) * self.size * self.stretch

    def scaled(self, factor: float) -> Self:
        return replace(self, size=self.size * factor)

    def bold(self, random: Random) -> Self:
        heavier = self.stroke * random.uniform(1.2, 1.8)
        return replace(self, stroke=heavier, stretch=self.stretch * random.uniform(1.02, 1.1))

    def italic(self, random: Random) -> Self:
        return replace(self, slant=random.uniform(0.07, 0.14), stretch=self.stretch * 0.97)

    def coloured(self, random: Random) -> Self:
        return replace(self, colour=random.uniform(0.3, 1.5), contrast=random.uniform(0.45, 0.9))

    def shaded(self, random: Random) -> Self:
        tint = random.choice((0, random.uniform(0, 3)))
        return replace(self, colour=tint, paper=random.uniform(0.3, 0.97))


@dataclass(slots=True)
class GalleyRun:
    text: str
    x: float
    y: float
    width: float
    style: Style
    lead: tuple[Style, float] | None = None  # the style in which it opens, and for how far
    height: float = 0.0  # where that is not the type's
    place: Place | None = None
    in_header: bool = False

    @property
    def bottom(self) -> float:
        return self.y + (self.height or self.style.size)


@dataclass
class Part:
    """A block. Any of its kinds is right."""

    kinds: tuple[BlockType, ...]
    runs: list[GalleyRun]
    area: Rect | None = None  # of a figure


@dataclass
class Galley:
    """Blocks in reading order, and what is drawn among them."""

    height: float = 0.0
    parts: list[Part] = field(default_factory=list)
    rulings: list[Rect] = field(default_factory=list)
    drawings: list[Rect] = field(default_factory=list)

    @classmethod
    def of(cls, kind: BlockType | tuple[BlockType, ...], runs: list[GalleyRun]) -> "Galley":
        kinds = (kind,) if isinstance(kind, str) else kind
        last = max(runs, key=lambda run: run.bottom)
        return cls(last.bottom + last.style.size * (last.style.leading - 1), [Part(kinds, runs)])

    @property
    def runs(self) -> list[GalleyRun]:
        return [run for part in self.parts for run in part.runs]

    def put(self, other: "Galley", x: float, y: float) -> Self:
        """The other galley is used up."""

        def move(box: Rect) -> Rect:
            return box[0] + x, box[1] + y, box[2] + x, box[3] + y

        for part in other.parts:
            part.area = part.area and move(part.area)
            shift(part.runs, x, y)
        self.parts += other.parts
        self.rulings += map(move, other.rulings)
        self.drawings += map(move, other.drawings)
        self.height = max(self.height, y + other.height)
        return self

    def add(self, other: "Galley", space: float = 0.0, x: float = 0.0) -> Self:
        return self.put(other, x, self.height + space * bool(self.height))

    def cut(self, height: float) -> Self:
        """Drop what lies lower."""
        for part in self.parts:
            part.runs = [run for run in part.runs if run.bottom <= height]
        self.parts = [p for p in self.parts if p.runs or (p.area and p.area[3] <= height)]
        self.rulings = [(*r[:3], min(r[3], height)) for r in self.rulings if r[1] <= height]
        self.drawings = [box for box in self.drawings if box[3] <= height]
        self.height = min(self.height, height)
        return self

    def frame(self, x0: float, y0: float, x1: float, y1: float) -> None:
        self.rulings += [(x0, y0, x1, y0), (x0, y1, x1, y1), (x0, y0, x0, y1), (x1, y0, x1, y1)]


def shift(runs: list[GalleyRun], x: float, y: float) -> list[GalleyRun]:
    for run in runs:
        run.x += x
        run.y += y
    return runs


def set_line(text: str, style: Style, x: float = 0, y: float = 0, anchor: float = 0) -> GalleyRun:
    """`anchor` is the share of the text that lies left of x."""
    width = sum(map(style.width, _TOKEN.findall(text)))
    return GalleyRun(text, x - anchor * width, y, width, style)


def wrap(
    random: Random,
    text: str,
    style: Style,
    width: float,
    align: Align = "left",
    indent: float = 0.0,
    inset: tuple[int, float, float] = (0, 0, 0),
) -> list[GalleyRun]:
    """A negative indent hangs. `inset` narrows the first so many rows, at the left and right."""
    runs: list[GalleyRun] = []
    tokens, row = _TOKEN.findall(text)[::-1], 0
    while tokens:
        left, right = inset[1:] if row < inset[0] else (0, 0)
        left += max(0, -indent if row else indent)
        room, words, used = width - left - right, list[str](), 0.0
        while tokens and (not words or used + style.width(tokens[-1]) <= room + style.size / 4):
            words.append(tokens.pop())
            used += style.width(words[-1])
        if align == "justify" and tokens and len(tokens[-1]) > 6 and room - used > 2.5 * style.size:
            words.append(tokens[-1][:3] + "-")
            tokens[-1], used = tokens[-1][3:], used + style.width(words[-1])
        used -= style.width(" ") * words[-1].endswith(" ")
        spare = max(0.0, room - used)
        x = left + spare * {"right": 1, "centre": 0.5}.get(align, 0)
        extra = spare / max(1, len(words) - 1) if align == "justify" and tokens else 0.0
        runs += _break_up(random, words, style, x, row * style.leading * style.size, extra)
        row += 1
    return runs


def _break_up(
    random: Random, words: list[str], style: Style, x: float, y: float, extra: float
) -> list[GalleyRun]:
    """A row comes in pieces where its spaces are wide, as the lines of real pages do."""
    space = (style.width(" ") + extra) / style.size
    odds = 0.9 if space > 1 else random.choice((0, 0, 0.1, 0.4)) if space > 0.45 else 0.004
    # With paper above or below, any space may pass for a gutter, and so may a Chinese comma.
    odds += random.choice((0.02, 0.02, 0.25)) * (len(words) < 7)
    runs: list[GalleyRun] = []
    for word in words:
        bare = style.width(word.rstrip())
        if runs and random.random() > odds + 0.1 * (runs[-1].text[-1] in "，。"):
            runs[-1].text += word
            runs[-1].width = x + bare - runs[-1].x
        else:
            runs.append(GalleyRun(word, x, y, bare, style))
        x += style.width(word) + extra
    for run in runs:
        run.text = run.text.strip()
    return runs


def open_with(runs: list[GalleyRun], style: Style, length: float) -> list[GalleyRun]:
    """Set the start of a text in another style."""
    for run in runs:
        if length > 0:
            run.lead, length = (style, length), length - run.width
    return runs
