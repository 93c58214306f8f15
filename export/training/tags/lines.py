"""Set a line glyph by glyph, and keep the tags of each of its columns."""

from dataclasses import dataclass
from itertools import pairwise
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.models.line_tagger import Tag
from appliance.pixels import Pixels
from appliance.text.raised import spell_fraction
from export.training.tags import wording
from export.training.tags.faces import EM, Face, Faces
from export.training.tags.wording import Snippet

Labels = NDArray[np.int8]  # columns or steps, by tags
UNKNOWN = -1  # a label that teaches nothing

ROWS, COLUMNS, BASELINE, LEFT = 3 * EM, 24 * EM, 2 * EM - 8, EM
WORDS_OF_A_SCRIPT = 120


@dataclass(frozen=True)
class SetLine:
    ink: Pixels  # light on black
    labels: Labels
    box: tuple[int, int, int, int]  # of the glyphs


class LineSetter:
    def __init__(self, faces: Faces, random: Random) -> None:
        self.faces, self.random = faces, random
        self._scripts = [
            (able, [wording.write_foreign_word(random, *script) for _ in range(WORDS_OF_A_SCRIPT)])
            for script in wording.SCRIPTS
            if (able := [face for face in faces.every if set(script[0]) <= face.characters][:16])
        ]
        special = {*wording.ACCENTED, *wording.VIETNAMESE, *wording.BARRED, *wording.ARROWS}
        plain = [family[False, False] for family in faces.latin]
        self._stand_ins = {
            one: [face for face in plain + faces.chinese if one in face.characters]
            for one in special
        }

    def set_line(self) -> SetLine:
        random = self.random
        pen = _Pen(random, self._stand_ins)
        family, chinese = random.choice(self.faces.latin), random.choice(self.faces.chinese)
        script, script_words = random.choice(self._scripts)
        foreign = random.choice(script)
        foreign_share, chinese_share = random.choices([(0, 0), (0.7, 0), (0, 0.7)], [73, 12, 15])[0]
        if unpaired := self.faces.unpaired and random.random() < 0.1:
            family = {(False, False): random.choice(self.faces.unpaired)}
        case = str.upper if random.random() < 0.15 else str
        style = False, False
        struck: list[tuple[int, int, int]] = []  # from, to, and the place of the last word
        for place in range(random.choice([1, 1, 2, 3, 3, 4, 4])):
            if not place or random.random() < 0.4:
                style = random.choices(
                    [(False, False), (True, False), (False, True), (True, True)], [68, 16, 13, 3]
                )[0]
            style = style if style in family else (False, False)
            start = round(pen.x)
            if random.random() < foreign_share:
                pen.put(foreign, random.choice(script_words))
                pen.label(start, Tag.FOREIGN)
                pen.label(start, [Tag.BOLD, Tag.ITALIC, Tag.ACCENT, Tag.VIETNAMESE], UNKNOWN)
            elif random.random() < chinese_share:
                for one in wording.write_chinese_word(random):
                    pen.put(chinese, one)
            else:
                marked = random.random() < 0.3
                plain = [Snippet(case(wording.write_word(random)))]
                for piece in wording.write_marked_word(random) if marked else plain:
                    pen.write(family[style], piece)
                pen.label(
                    start,
                    [tag for tag, on in zip((Tag.BOLD, Tag.ITALIC), style, strict=True) if on],
                )
            if random.random() < (0.5 if struck and struck[-1][2] == place - 1 else 0.06):
                follows = struck and struck[-1][2] == place - 1
                struck.append((struck.pop()[0] if follows else start, round(pen.x), place))
            end = round(pen.x)
            pen.x += (
                family[style].glyph(" ").advance * random.uniform(0.8, 1.6) * (not chinese_share)
            )
            pen.label(end, [Tag.BOLD, Tag.ITALIC, Tag.FOREIGN], UNKNOWN)
            if pen.x > 13 * EM:
                break
        if unpaired:
            pen.label(0, [Tag.BOLD, Tag.ITALIC], UNKNOWN)
        if random.random() < 0.03:
            pen.scribble()
        x, y, width, height = cv2.boundingRect(pen.ink)
        for start, end, _ in struck:
            pen.strike(start, end)
        pen.add_clutter()
        right = min(COLUMNS, x + width + EM)
        return SetLine(pen.ink[:, :right], pen.labels[:right], (x, y, x + width, y + height))


class _Pen:
    def __init__(self, random: Random, stand_ins: dict[str, list[Face]]) -> None:
        self.random, self.stand_ins, self.x = random, stand_ins, float(LEFT)
        self.ink: Pixels = np.zeros((ROWS, COLUMNS), np.uint8)
        self.labels: Labels = np.zeros((COLUMNS, len(Tag)), np.int8)
        self.tracking = random.choice([0, 0, 0, random.uniform(-0.07, 0.1) * EM])
        self.old_style = random.random() < 0.05  # figures that rise and fall like small letters
        self.small = random.choice([23, 26, 29])

    def label(self, start: int, tags: Tag | list[Tag], value: int = 1) -> None:
        self.labels[start : round(self.x), tags] = value

    def put(self, face: Face, text: str, size: int = EM, rise: float = 0) -> None:
        if text in self.stand_ins and (text not in face.characters or text in wording.ARROWS):
            face = self.random.choice(self.stand_ins[text] or [face])
        mask, left, top, advance = face.glyph(text, size)
        x, y = max(0, round(self.x) + left), max(0, BASELINE + top - round(rise * EM))
        place = self.ink[y : y + mask.shape[0], x : x + mask.shape[1]]
        np.maximum(place, mask[: place.shape[0], : place.shape[1]], out=place)
        self.x += advance + self.tracking

    def write(self, face: Face, piece: Snippet) -> None:
        start, uniform = round(self.x), self.random.uniform
        if piece.tag == Tag.FRACTION:
            self._write_fraction(face, *piece.text.split("/"))
        elif piece.tag in (Tag.RAISED, Tag.LOWERED):
            level_with_capitals = 0.72 * (1 - self.small / EM)
            rise = (
                uniform(level_with_capitals, 0.46)
                if piece.tag == Tag.RAISED
                else -uniform(0.1, 0.25)
            )
            for one in piece.text:
                self.put(face, one, self.small, rise)
        else:
            for one in piece.text:
                low, short = (self.old_style and one in figures for figures in ("34579", "012"))
                self.put(face, one, 29 if short else EM, -0.18 * low)
        if piece.tag is not None:
            self.label(start, piece.tag)
        if piece.tag == Tag.VIETNAMESE:
            self.label(start, Tag.ACCENT)

    def _write_fraction(self, face: Face, above: str, below: str) -> None:
        if (
            whole := spell_fraction(above, below)
        ) in face.characters and self.random.random() < 0.8:
            self.put(face, whole)
            return
        for one in above:
            self.put(face, one, 23, 0.3)
        x, reach = self.x + self.random.uniform(0, 3), self.random.uniform(0.14, 0.24) * EM
        self._draw([(x + 3 - reach, BASELINE), (x + 3 + reach, BASELINE - 0.7 * EM)])
        self.x = x + 0.18 * EM
        for one in below:
            self.put(face, one, 23)

    def strike(self, start: int, end: int) -> None:
        """By the typesetter, once or twice, or by hand."""
        uniform, kind = self.random.uniform, self.random.random()
        level = BASELINE - uniform(0.2, 0.38) * EM
        if kind < 0.75:
            for y in [level] if kind < 0.67 else [level - 3, level + 3]:
                self._draw([(start, y), (end, y)], (1, 2, 2, 2, 3, 3, 4) if kind < 0.67 else (2,))
        else:
            slope = uniform(-6, 6)
            xs = np.linspace(start - uniform(0, 8), end + uniform(0, 8), 4)
            self._draw(
                [(x, level + slope * (n / 1.5 - 1) + uniform(-2, 2)) for n, x in enumerate(xs)],
                (2, 3, 4),
            )
        self.labels[start:end, Tag.STRUCK] = 1

    def scribble(self) -> None:
        """Instead of the line, a piece of a picture: blots, grain or a curve."""
        noise = np.random.default_rng(self.random.getrandbits(32)).random(
            (EM, round(self.x) - LEFT + 8)
        )
        blots = cv2.GaussianBlur(noise, (0, 0), self.random.uniform(1, 6))[:, : COLUMNS - LEFT]
        offset = blots - blots.mean()
        shape = offset > 0 if self.random.random() < 0.6 else abs(offset) < 0.25 * offset.std()
        self.ink[:], self.labels[:] = 0, 0
        self.ink[BASELINE - EM : BASELINE, LEFT : LEFT + shape.shape[1]] = 255 * shape

    def add_clutter(self) -> None:
        """Ink that means nothing: underlines, borders, the next lines, ticks and rings."""
        chance, uniform = self.random.random, self.random.uniform
        if chance() < 0.3:
            pitch = round(uniform(1.0, 1.35) * EM)
            others = np.roll(self.ink, self.random.randint(-90, 90), axis=1)
            self.ink[pitch:] |= others[:-pitch]
            self.ink[:-pitch] |= others[pitch:]
        for low, high, share in (-0.04, 0.3, 0.15), (-1.0, -0.72, 0.06):
            if chance() < share:
                y = BASELINE + uniform(low, high) * EM
                self._draw([(self.random.choice([0, LEFT, uniform(0, self.x)]), y), (self.x, y)])
        for x in (LEFT - uniform(2, 12), self.x - uniform(0, 8)) if chance() < 0.08 else ():
            self._draw([(x, 0), (x, ROWS)])
        if chance() < 0.06:
            x = uniform(0, self.x)
            self._draw([(x + uniform(-30, 30), y) for y in np.linspace(0, ROWS, 3)])
        for _ in range(self.random.choice([0, 0, 0, 0, 2, 6])):
            cv2.circle(
                self.ink,
                (round(uniform(0, self.x)), round(uniform(20, 100))),
                self.random.randint(1, 2),
                (255,),
                -1,
            )

    def _draw(self, points: list[tuple[float, float]], widths: tuple[int, ...] = (1, 2, 3)) -> None:
        thickness = self.random.choice(widths)
        for (x0, y0), (x1, y1) in pairwise(points):
            for y in range(thickness):  # OpenCV's own thick lines have only odd widths
                down = y - thickness // 2
                cv2.line(
                    self.ink, (round(x0), round(y0) + down), (round(x1), round(y1) + down), (255,)
                )
                if abs(y1 - y0) > abs(x1 - x0):
                    cv2.line(
                        self.ink, (round(x0) + y, round(y0)), (round(x1) + y, round(y1)), (255,)
                    )
