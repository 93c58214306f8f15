"""Sets marked-up words on a small page, and degrades the page as a scanner would."""

import io
import re
from pathlib import Path
from random import Random
from typing import NamedTuple

import cv2
import matplotlib
import numpy as np
import pymupdf
from PIL import Image, ImageChops, ImageDraw, ImageFont

from appliance.pixels import Pixels


class Typeface(NamedTuple):
    regular: bytes
    bold: bytes
    italic: bytes


_WORDS = (  # noqa: SIM905
    "tenant landlord carrier goods notice payment within before after every written delivery "
    "invoice damage liable agreed period months supplier customer order shall must repair costs "
    "the and for with from under annual report garden window market river winter letter office "
    "account balance charge freight label number parcel quarter rent sample value weight"
).split()
# {b:bold}, {i:italic}, {s:struck}, {^:raised}, {_:lowered} and the fraction {/:5/16}.
_MARKUP = re.compile(r"\{(.):(.*?)\}|([^{]+)")


def installed_typefaces() -> list[Typeface]:
    """Those that come with PyMuPDF and matplotlib."""
    built_in = ("tiro", "tibo", "tiit"), ("helv", "hebo", "heit"), ("cour", "cobo", "coit")
    folder = Path(matplotlib.get_data_path(), "fonts", "ttf")
    files = [
        [f"DejaVu{name}{style}.ttf" for style in ("", "-Bold", slanted)]
        for name, slanted in (("Sans", "-Oblique"), ("Serif", "-Italic"))
    ]
    return [Typeface(*(pymupdf.Font(name).buffer for name in names)) for names in built_in] + [
        Typeface(*((folder / name).read_bytes() for name in names)) for names in files
    ]


def typefaces_in(folder: Path) -> list[Typeface]:
    """Each NAME-Regular.ttf that has a NAME-Bold.ttf and a NAME-Italic.ttf beside it."""
    families = (
        [path.with_name(path.name.replace("Regular", x)) for x in ("Regular", "Bold", "Italic")]
        for path in sorted(folder.rglob("*-Regular.ttf"))
    )
    return [
        Typeface(*map(Path.read_bytes, paths)) for paths in families if all(map(Path.exists, paths))
    ]


class Typesetter:
    """`size` is the type's, in pixels: 10 points at 200 dpi are 28."""

    def __init__(self, random: Random, typeface: Typeface, size: int) -> None:
        self.random, self.typeface, self.size = random, typeface, size
        self.image = Image.new("L", (32 * size, 15 * size), 255)
        self.pen = ImageDraw.Draw(self.image)
        self.left, self.baseline = 3 * size, 2.0 * size
        self.pitch = size * random.uniform(1.25, 1.6)
        self._small, self._rise = random.uniform(0.58, 0.72), random.uniform(0.32, 0.42)
        self._strike = random.uniform(0.22, 0.32), max(1, round(size * random.uniform(0.04, 0.08)))

    def words(self, count: int) -> str:
        return " ".join(self.random.sample(_WORDS, count))

    def amount(self) -> str:
        return f"{self.random.randint(10, 999)}.{self.random.randint(0, 99):02}"

    def font(self, scale: float = 1, face: bytes | None = None) -> ImageFont.FreeTypeFont:
        return ImageFont.truetype(io.BytesIO(face or self.typeface.regular), scale * self.size)

    def has(self, text: str) -> bool:
        font = pymupdf.Font(fontbuffer=self.typeface.regular)
        return all(font.has_glyph(ord(one)) for one in text)

    def line(self, text: str, shade: int = 0, face: bytes | None = None, indent: float = 0) -> None:
        self.write(self.left + indent, self.baseline, text, shade, face)
        self.baseline += self.pitch

    def prose(self, count: int, shade: int = 0) -> list[str]:
        lines = [self.words(5) for _ in range(count)]
        for text in lines:
            self.line(text, shade)
        return lines

    def write(
        self, x: float, y: float, text: str, shade: int = 0, face: bytes | None = None
    ) -> None:
        def put(piece: str, rise: float = 0, scale: float = 1, own: bytes | None = face) -> float:
            font = self.font(scale, own)
            self.pen.text((x, y - rise * self.size), piece, shade, font, "ls")
            return x + font.getlength(piece)

        for mark, marked, plain in _MARKUP.findall(text):
            if mark == "s":
                level = y - self._strike[0] * self.size
                self.pen.line([x, level, (x := put(marked)), level], shade, self._strike[1])
            elif mark == "/":
                above, below = marked.split("/")
                x = put(above, 0.3, 0.6) + 0.03 * self.size
                self.pen.line(
                    [x - 0.12 * self.size, y, x + 0.26 * self.size, y - 0.7 * self.size],
                    shade,
                    self._strike[1],
                )
                x += 0.18 * self.size
                x = put(below, 0, 0.6)
            elif mark in ("^", "_"):
                x = put(marked, self._rise if mark == "^" else -0.16, self._small)
            else:
                styled = {"b": self.typeface.bold, "i": self.typeface.italic}.get(mark, face)
                x = put(marked or plain, own=styled)

    def table(self, rows: list[list[str]], padding: float = 1.0, ruled: bool = True) -> None:
        """`padding` is in type sizes, on each side of a column's widest entry."""
        font, pitch, top = self.font(), self.pitch + 0.2 * self.size, self.baseline
        widths = [
            max(font.getlength(re.sub(r"\{.:|\}", "", text)) for text in column)
            + 2 * padding * self.size
            for column in zip(*rows, strict=True)
        ]
        xs, ys = self.size + np.cumsum([0, *widths]), top + pitch * np.arange(len(rows) + 1)
        for y, row in zip(ys, rows, strict=False):
            for x, text in zip(xs, row, strict=False):
                self.write(x + padding * self.size, y + pitch / 2 + 0.35 * self.size, text)
        for y in ys if ruled else ys[[0, 1, -1]]:
            self.pen.line([xs[0], y, xs[-1], y], 0, self._strike[1])
        for x in xs if ruled else ():
            self.pen.line([x, ys[0], x, ys[-1]], 0, self._strike[1])
        self.baseline = ys[-1] + self.pitch

    def overprint(
        self, text: str, scale: float, shade: int, degrees: float, x: int, y: int
    ) -> None:
        """Turned text, centred on a place, through which the print stays as dark as it was."""
        font = self.font(scale)
        stamp = Image.new("L", (round(font.getlength(text)) + 8, round(1.5 * font.size)), 255)
        ImageDraw.Draw(stamp).text((4, 0), text, shade, font)
        self.press(stamp, degrees, x, y)

    def press(self, stamp: Image.Image, degrees: float, x: int, y: int) -> None:
        stamp = stamp.rotate(degrees, Image.Resampling.BICUBIC, True, fillcolor=255)
        layer = Image.new("L", self.image.size, 255)
        layer.paste(stamp, (x - stamp.width // 2, y - stamp.height // 2))
        self.image.paste(ImageChops.darker(self.image, layer))

    def scan(self) -> Pixels:
        """Half of the pages are clean. The others are askew, blurred, noisy and compressed."""
        if self.random.random() < 0.5:
            return np.asarray(self.image)
        askew = self.image.rotate(
            self.random.uniform(-1, 1), Image.Resampling.BICUBIC, fillcolor=255
        )
        soft = cv2.GaussianBlur(np.asarray(askew), (0, 0), self.random.uniform(0.4, 0.7))
        noise = np.random.default_rng(self.random.getrandbits(32)).normal(0, 2, soft.shape)
        file = io.BytesIO()
        Image.fromarray((0.96 * soft + noise).clip(0, 255).astype(np.uint8)).save(file, "JPEG")
        return np.asarray(Image.open(file))
