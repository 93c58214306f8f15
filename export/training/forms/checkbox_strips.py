"""Strips of a form: three rows of text with checkboxes, and with what only looks like them."""

import string
from functools import cache
from random import Random

import cv2
import numpy as np
from faker.providers.lorem import en_US, zh_CN
from numpy.typing import NDArray

from appliance.geometry.boxes import Boxes
from appliance.marks.checkbox_shapes import State
from appliance.pixels import Pixels
from export.synthetic.fonts import SANS, SERIF, TYPEWRITER, Font, ink_of

EM = 32  # pixels; a strip is drawn at this size, and then reduced
_SIZE = 15 * EM, 7 * EM
_SQUARE_CHARACTERS = "口回囚因团国图田日目四网曰囗围园固圆圈由甲申白自百西面中区凶冈同问间品吕。"
_ROUND_WORDS = "O 0 D o Q 8 B OF OR DO NO. 00 0.00 10 (0) @ © ® 6 9 G C No of on DOB ID 0, O. e a"
_TICKS: list[list[list[tuple[float, float]]]] = [  # in halves of the box's side, from its centre
    [[(-0.6, 0), (-0.2, 0.6), (0.7, -0.7)]],
    [[(-0.5, -0.1), (-0.2, 0.6), (0.5, -0.4), (1.3, -1.2)]],
    [[(-0.7, -0.7), (0.7, 0.7)], [(-0.7, 0.7), (0.7, -0.7)]],
    [[(-1, -1), (1, 1)], [(-1, 1), (1, -1)]],
    [[(-0.7, 0.7), (0.7, -0.7)]],
    [[(-0.5, -0.6), (0.5, 0.6)]],
]


@cache
def _words() -> tuple[list[str], str]:
    common = (bytes([row, cell]) for row in range(0xB0, 0xD7) for cell in range(0xA1, 0xFF, 3))
    characters = b"".join(common).decode("gb2312") + "".join(zh_CN.Provider.word_list)
    return list(en_US.Provider.word_list[::3]), characters


class Strip(Random):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.noise = np.random.default_rng(seed)
        self.paper = 255 if self.random() < 0.75 else self.randint(185, 245)
        self.pixels: Pixels = np.full(_SIZE[::-1], self.paper, np.uint8)
        self.boxes: list[tuple[float, float, float, float]] = []
        self.states: list[State] = []
        self.chinese, self.round = self.random() < 0.35, self.random() < 0.3
        self.ink = self.choice([0, 0, 0, 30, 70])
        self.side = EM * self.choice([self.uniform(0.58, 1.1)] * 3 + [self.uniform(1, 2.2)])
        self.width = self.side * self.choice(
            [1] * 8 + ([1] if self.round else [0.7, 0.8, 1.4, 1.7])
        )
        self.stroke = self.choice([1, 1, 2, 2, 2, 3, 4])
        self.border = self.choice([self.ink] * 3 + [self.randint(60, self.paper - 70)])
        self._marks: list[tuple[float, float]] = []
        pitch = max(self.side + self.choice([0, 3, 6, 12, 20]), EM * self.uniform(1.1, 1.9))
        indent, listed = self.uniform(0.5, 2) * EM, self.random() < 0.5
        for row in (-1, 0, 1):
            self._set_row(indent, _SIZE[1] / 2 + row * pitch, pitch, listed)
        for x, y in self._marks:
            self._mark(x, y)

    def scan(self) -> tuple[Pixels, Boxes, float]:
        """The strip as a scanner gives it, its boxes, and its line height."""
        scale = self.choice([self.uniform(9, 16), self.uniform(12, 32)]) / EM
        matrix = cv2.getRotationMatrix2D((_SIZE[0] / 2, _SIZE[1] / 2), self.gauss(0, 0.5), 1)
        turned = cv2.warpAffine(self.pixels, matrix, _SIZE, borderValue=(self.paper,))
        grey = cv2.resize(turned, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        if self.random() < 0.5:
            grey = cv2.GaussianBlur(grey, (0, 0), self.uniform(0.3, 0.5 + scale))
        if self.random() < 0.4:
            grain = self.noise.standard_normal(grey.shape, np.float32) * self.uniform(1, 7)
            grey = (grey * self.uniform(0.8, 1) + grain).clip(0, 255).astype(np.uint8)
        if self.random() < 0.25:  # a fax or a photocopy
            level = np.median(grey[::4, ::4]) * self.uniform(0.72, 0.88)
            grey = cv2.GaussianBlur(np.uint8(255) * (grey > level), (3, 3), self.uniform(0.1, 0.6))
        if self.random() < 0.3:
            quality = [cv2.IMWRITE_JPEG_QUALITY, self.randint(30, 85)]
            grey = np.asarray(cv2.imdecode(cv2.imencode(".jpg", grey, quality)[1], 0))
        corners = np.reshape(self.boxes, (-1, 2)) @ matrix[:, :2].T + matrix[:, 2]
        height = EM * scale * self.uniform(0.95, 1.7)
        return np.asarray(grey, np.uint8), corners.reshape(-1, 4) * scale, height

    def _set_row(self, x: float, y: float, pitch: float, listed: bool) -> None:
        family = self.choice(SANS + SANS + SERIF + TYPEWRITER)
        font = Font(family, EM, self.choice(["regular", "regular", "bold", "italic"]))
        if self.random() < 0.12:
            font = font.scaled(self.choice([1.5, 2]))
        if self.random() < 0.25:
            under = round(y + self.choice([pitch, pitch, self.side, EM]) / 2)
            cv2.line(self.pixels, (0, under), (_SIZE[0], under), (self.ink,), self.randint(1, 2))
        first = True
        while x < _SIZE[0] - self.width - EM / 2:
            draw = 0 if first and listed else self.random()
            if draw < 0.3:
                self._draw_box(x, y + self.gauss(0, 0.08 * EM) * (not listed))
                x += self.width + EM * self.choice([0.06, 0.15, 0.3, 0.5, 1, 2])
            elif draw < 0.47:
                x = self._draw_lookalike(x, y, pitch, font)
            for word in self._choose_words():
                x = self._write(word, x, y + 0.35 * font.size, font) + 0.3 * EM * (not self.chinese)
            x, first = x + EM * self.choice([0, 0, 0.3, 1, 2]), False

    def _choose_words(self) -> list[str]:
        english, chinese = _words()
        if self.chinese:
            sources = self.choices([chinese, _SQUARE_CHARACTERS, string.digits], [7, 3, 1], k=4)
            return [self.choice(source) for source in sources[: self.randint(1, 4)]]
        case = self.choice([str.lower, str.title, str.upper])
        return [self.choice([case(self.choice(english)), self.choice(_ROUND_WORDS.split())])]

    def _write(self, word: str, x: float, baseline: float, font: Font, shade: int = -1) -> float:
        ink = ink_of(word, font, 1)
        left, top = max(0, round(x + ink.left)), max(0, round(baseline + ink.top))
        place = self.pixels[top : top + ink.mask.height, left : left + ink.mask.width]
        cover = np.asarray(ink.mask)[: place.shape[0], : place.shape[1]] / np.float32(255)
        place[:] = place * (1 - cover) + cover * (self.ink if shade < 0 else shade)
        return x + ink.advance

    def _outline(self, box: tuple[float, ...], is_round: bool, shade: int, stroke: int) -> None:
        """A stroke of -1 fills it."""
        x0, y0, x1, y1 = map(round, box)
        if is_round:
            shape = ((x0 + x1) / 2, (y0 + y1) / 2), (x1 - x0, y1 - y0), 0
            cv2.ellipse(self.pixels, shape, (shade,), max(-1, stroke - (stroke > 2)), cv2.LINE_AA)
        elif stroke < 0:
            cv2.rectangle(self.pixels, (x0, y0), (x1, y1), (shade,), -1)
        else:
            for inset in range(stroke):
                corners = (x0 + inset, y0 + inset), (x1 - inset, y1 - inset)
                cv2.rectangle(self.pixels, *corners, (shade,))

    def _draw_box(self, x: float, y: float) -> None:
        box = x, y - self.side / 2, x + self.width, y + self.side / 2
        if not self.round and self.random() < 0.1:  # a drop shadow
            self._outline(tuple(edge + 3 for edge in box), False, self.border, -1)
        inside = self.choice([255, 255, self.paper, self.paper, self.randint(215, 250)])
        self._outline(box, self.round, inside, -1)
        self._outline(box, self.round, self.border, self.stroke)
        if self.random() < 0.1:  # a gap in the outline, or a speck within it
            at = round(x + self.uniform(0.2, 0.8) * self.width)
            cv2.circle(self.pixels, (at, round(box[1])), self.randint(1, 4), (inside,), -1)
            cv2.circle(self.pixels, (at, round(y + self.gauss(0, 4))), 0, (self.ink,), -1)
        (state,) = self.choices([State.EMPTY, State.MARKED, State.SOLID], [9, 10, 1])
        if state == State.SOLID:
            self._outline(box, self.round, self.ink, -1)
        elif state == State.MARKED:
            self._marks.append((x + self.width / 2, y))
        self.boxes.append(box)
        self.states.append(state)

    def _mark(self, x: float, y: float) -> None:
        half, draw = min(self.side, self.width) / 2, self.random()
        if draw < (0.45 if self.round else 0.07):
            reach = half * self.uniform(0.35, 0.7)
            dot = x - reach, y - reach, x + reach, y + reach
            self._outline(dot, self.round or self.random() < 0.5, self.ink, -1)
        elif draw > 0.82:  # typed, and seldom in the middle
            points = 4 * round(half * self.uniform(0.4, 0.7))
            font, sign = Font(self.choice(["humanist", "mono"]), points), self.choice("XXx✓✔✗✘")
            x, y = x + self.gauss(0, 0.15 * half), y + self.gauss(0, 0.15 * half)
            self._write(sign, x - ink_of(sign, font, 1).advance / 2, y + 0.32 * points, font)
        elif draw > 0.74:  # scribbled in
            self._stroke(self.noise.uniform(-1, 1, (self.randint(6, 20), 2)) * half + (x, y), 3)
        else:
            by_hand = self.random() < 0.65
            size = self.choice([0.8, 1, 1.3, 1.8, 2.4, 3.2]) if by_hand else self.uniform(0.7, 1)
            centre = self.noise.normal((x, y), 0.22 * half * by_hand)
            for path in self.choice(_TICKS if by_hand else _TICKS[:4]):
                shaken = self.noise.normal(path, 0.1 * by_hand) * half * size
                self._stroke(shaken + centre, self.choice([1, 1, 2, 2, 3, 4]))

    def _stroke(self, points: NDArray[np.float64], thickness: int) -> None:
        shade = self.choice([0, 0, 40, 90, min(140, self.paper - 80)])
        path = [points.round().astype(np.int32)]
        cv2.polylines(self.pixels, path, False, (shade,), thickness, cv2.LINE_AA)

    def _draw_lookalike(self, x: float, y: float, pitch: float, font: Font) -> float:
        """Gives where it ends."""
        side, draw = min(pitch, self.uniform(0.9, 1.6) * EM), self.randrange(11)
        if draw < 4:
            return self._draw_cells(x, y, pitch, font)
        if draw < 7:
            return self._write_by_hand(x, y)
        sign = self.choice(string.digits + "ABCDEFGHKMPRS?i$")
        box, is_round = (x, y - side / 2, x + side, y + side / 2), self.random() < 0.5
        if draw < 9:  # a number in a frame, or white on black
            small = Font(font.family, 4 * round(side / 5), "bold")
            self._outline(box, is_round, self.ink, 2 if draw == 7 else -1)
            left = x + (side - ink_of(sign, small, 1).advance) / 2
            self._write(sign, left, y + 0.34 * small.size, small, -1 if draw == 7 else 255)
        elif draw == 9:
            self._write(self.choice("▼►◆★☎✉➔✓✗☺♦§¶%&#•••"), x, y + 0.35 * EM, Font("humanist", EM))
        else:  # a picture, or a shaded field
            place = self.pixels[max(0, round(y - pitch / 2)) : round(y + pitch / 2), round(x) :]
            place = place[:, : 4 * EM]
            grains = self.randint(3, 25)
            shades = self.noise.normal(
                self.uniform(60, 220), self.uniform(15, 90), (grains, 2 * grains)
            )
            place[:] = cv2.resize(shades, place.shape[::-1]).clip(0, 255)
            side = 4 * EM
        return x + side + 0.4 * EM

    def _draw_cells(self, x: float, y: float, pitch: float, font: Font) -> float:
        """A comb, or the cells of a table, such as those that number the lines of a tax return."""
        tall, width = min(pitch, self.uniform(1.1, 2.2) * EM), self.uniform(0.8, 2.2) * EM
        if self.random() < 0.5:
            rows, columns = range(-self.randint(0, 2), self.randint(1, 3)), 1
            cv2.line(
                self.pixels,
                (round(x), round(y + tall / 2)),
                (_SIZE[0], round(y + tall / 2)),
                (self.ink,),
            )
        else:
            rows, columns = range(1), self.randint(3, 6)
        pitch = width + self.choice([-1, -1, -1, 3])
        for row in rows:
            for left in (x + pitch * column for column in range(columns)):
                middle = y + row * tall
                box = left, middle - tall / 2, left + width, middle + tall / 2
                empty = self.random() < (0.5 if columns > 1 else 0.1)
                self._outline(box, False, 180 if empty and columns == 1 else self.paper, -1)
                self._outline(box, False, self.border, self.randint(1, 2))
                text = f"{self.randrange(40)}{self.choice(['', '', 'a', 'b'])}"[
                    : int(2 * width / EM)
                ]
                start = left + (width - ink_of(text, font, 1).advance) / 2
                if not empty:
                    self._write(text, start, middle + 0.35 * EM, font)
        return x + pitch * columns + EM / 2

    def _write_by_hand(self, x: float, y: float) -> float:
        """Loops of any size and slant, open or closed, with stems and tails."""
        size, slant, thickness = (
            self.uniform(0.25, 0.7) * EM,
            self.uniform(-0.1, 0.6),
            self.randint(1, 3),
        )
        for _ in range(self.randint(2, 5)):
            start = self.uniform(0, 6)
            turns = np.linspace(start, start + self.uniform(4, 13), 24)
            width, drift = self.uniform(0.35, 0.85), self.choice([0, 0.1, 0.25]) * (turns - start)
            loop = np.column_stack([width * np.cos(turns) + drift, np.sin(turns)])
            loop += self.noise.normal(0, 0.05, loop.shape).cumsum(axis=0)
            loop = np.vstack([loop, loop[-1] + self.noise.normal(0, (0.4, 1.2))])
            loop[:, 0] -= slant * loop[:, 1]
            self._stroke(loop * size * self.uniform(0.7, 1.3) + (x + size, y), thickness)
            x += size * (2 * width + drift[-1] + self.uniform(-0.1, 0.8))
        return x + size + 0.4 * EM
