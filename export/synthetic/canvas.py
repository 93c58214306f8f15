"""Paper to draw on, measured in points, that records the truth of all it is given."""

from typing import Literal

import numpy as np
from PIL import Image, ImageDraw

from appliance.document import BBox, Block, BlockType, Line, Word
from appliance.geometry.boxes import union
from appliance.pixels import Pixels
from export.synthetic.fonts import HAN, WORD, Font, ink_of

Align = Literal["left", "centre", "right"]
Colour = tuple[int, int, int]

A4 = (595.3, 841.9)
LETTER = (612.0, 792.0)
BLACK = (0, 0, 0)
LEADING = 1.35  # from one line to the next, in font sizes

_BASELINE = 0.85  # below the top of a line, in font sizes
_NEVER_STARTS_A_LINE = set("，。、；：）》”！？")
_ANCHOR = {"left": 0.0, "centre": 0.5, "right": 1.0}


class Canvas:
    def __init__(self, size: tuple[float, float], dpi: int) -> None:
        self.width, self.height = size
        self.scale = dpi / 72
        self.image = Image.new("RGB", self.box(0, 0, *size)[2:], "white")
        self.draw = ImageDraw.Draw(self.image)
        self.blocks: list[Block] = []

    def pixels(self) -> Pixels:
        return np.array(self.image)

    def box(self, x0: float, y0: float, x1: float, y1: float) -> BBox:
        """A rectangle in points, in pixels."""
        scale = self.scale
        return round(x0 * scale), round(y0 * scale), round(x1 * scale), round(y1 * scale)

    def rule(self, x0: float, y0: float, x1: float, y1: float, colour: Colour = BLACK) -> None:
        self.draw.line(self.box(x0, y0, x1, y1), colour, max(1, round(self.scale * 0.6)))

    def frame(self, x0: float, y0: float, x1: float, y1: float, colour: Colour = BLACK) -> None:
        self.draw.rectangle(self.box(x0, y0, x1, y1), None, colour, max(1, round(self.scale * 0.6)))

    def fill(self, x0: float, y0: float, x1: float, y1: float, colour: Colour) -> None:
        self.draw.rectangle(self.box(x0, y0, x1, y1), colour)

    def measure(self, text: str, font: Font) -> float:
        space = ink_of(" ", font, self.scale).advance
        advances = (
            len(gap) * space + ink_of(word, font, self.scale).advance
            for gap, word in WORD.findall(text)
        )
        return sum(advances) / self.scale

    def wrap(self, text: str, font: Font, width: float, indent: float = 0) -> list[str]:
        rows, used = [""], indent
        for gap, word in WORD.findall(text):
            advance = self.measure(gap + word, font)
            if used + advance > width and rows[-1] and word not in _NEVER_STARTS_A_LINE:
                rows.append(word)
                used = self.measure(word, font)
            else:
                rows[-1] += gap + word
                used += advance
        return rows

    def line(
        self, text: str, x: float, y: float, font: Font, align: Align = "left", justify: float = 0
    ) -> Line:
        """Draw one line with its top at `y`, stretched to the width `justify` if that is given."""
        pieces = WORD.findall(text)
        natural = self.measure(text, font)
        stretches = [bool(gap or HAN.match(word)) for gap, word in pieces[1:]]
        slack = (justify - natural) * self.scale / max(1, sum(stretches)) if justify else 0
        space = ink_of(" ", font, self.scale).advance
        pen = (x - natural * _ANCHOR[align]) * self.scale
        baseline = round((y + font.size * _BASELINE) * self.scale)
        words = []
        for (gap, word), stretched in zip(pieces, [False, *stretches], strict=True):
            pen += len(gap) * space + slack * stretched
            ink = ink_of(word, font, self.scale)
            left, top = round(pen) + ink.left, baseline + ink.top
            box = (left, top, left + ink.mask.width, top + ink.mask.height)
            self.draw.bitmap(box[:2], ink.mask, font.colour)
            words.append(Word(word, box, 1.0))
            pen += ink.advance
        return Line(" ".join(text.split()), union(word.bbox for word in words), 1.0, words)

    def add(self, kind: BlockType, lines: list[Line], separator: str = "\n") -> Block:
        """Record lines that are already drawn as the next block in reading order."""
        text = separator.join(line.text for line in lines)
        block = Block(kind, union(line.bbox for line in lines), text, 1.0, lines=lines)
        self.blocks.append(block)
        return block

    def write(
        self,
        text: str,
        x: float,
        y: float,
        font: Font,
        align: Align = "left",
        kind: BlockType = "text",
    ) -> float:
        """Draw a block, broken only at its newlines. Returns the height at which to go on."""
        rows = text.split("\n")
        pitch = font.size * LEADING
        self.add(
            kind, [self.line(row, x, y + n * pitch, font, align) for n, row in enumerate(rows)]
        )
        return y + len(rows) * pitch
