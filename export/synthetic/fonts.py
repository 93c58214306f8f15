"""Typefaces, all installed by pip, and the ink of a word set in one of them."""

import re
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from io import BytesIO
from pathlib import Path
from typing import Literal, NamedTuple

import matplotlib
import pylopdf_fonts_zh_cn
import pymupdf
from PIL import Image, ImageDraw, ImageFont

from appliance.intake.pdf.lock import LOCK

FontFamily = Literal["times", "helvetica", "courier", "stix", "book", "humanist", "mono"]

SERIF: list[FontFamily] = ["times", "times", "stix", "book"]
SANS: list[FontFamily] = ["helvetica", "helvetica", "humanist"]
TYPEWRITER: list[FontFamily] = ["courier", "mono"]

_HAN = "\u3000-\u303f\u4e00-\u9fff\uff00-\uffef“”"
HAN = re.compile(f"[{_HAN}]")
WORD = re.compile(f"( *)([{_HAN}]|[^ {_HAN}]+)")  # the spaces before a word, and the word

# Regular, bold, italic and Chinese. A .ttf is matplotlib's; a bare name is built into PyMuPDF.
_FACES: dict[FontFamily, tuple[str, str, str, str]] = {
    "times": ("tiro", "tibo", "tiit", "song"),
    "helvetica": ("helv", "hebo", "heit", "hei"),
    "courier": ("cour", "cobo", "coit", "song"),
    "stix": ("STIXGeneral.ttf", "STIXGeneralBol.ttf", "STIXGeneralItalic.ttf", "song"),
    "book": ("DejaVuSerif.ttf", "DejaVuSerif-Bold.ttf", "DejaVuSerif-Italic.ttf", "song"),
    "humanist": ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf", "DejaVuSans-Oblique.ttf", "cjk"),
    "mono": ("DejaVuSansMono.ttf", "DejaVuSansMono-Bold.ttf", "DejaVuSansMono-Oblique.ttf", "cjk"),
}
_DEJAVU_SCALE = 0.88  # DejaVu runs this much larger than other faces of the same point size
_CHINESE_BOLD_STROKE = 1 / 60  # of the size; the Chinese faces come in one weight


@dataclass(frozen=True)
class Font:
    family: FontFamily
    size: float  # points
    style: Literal["regular", "bold", "italic"] = "regular"
    colour: tuple[int, int, int] = (0, 0, 0)

    def bold(self) -> "Font":
        return replace(self, style="bold")

    def italic(self) -> "Font":
        return replace(self, style="italic")

    def scaled(self, factor: float) -> "Font":
        return replace(self, size=self.size * factor)

    def coloured(self, colour: tuple[int, int, int]) -> "Font":
        return replace(self, colour=colour)


class WordInk(NamedTuple):
    """A word's coverage, and where it lies from the pen on the baseline, in pixels."""

    mask: Image.Image
    left: int
    top: int
    advance: float


def ink_of(word: str, font: Font, scale: float) -> WordInk:
    regular, bold, italic, chinese = _FACES[font.family]
    size = font.size * scale
    if HAN.match(word):
        stroke = size * _CHINESE_BOLD_STROKE if font.style == "bold" else 0
        return _render(word, chinese, round(size), round(stroke, 1))
    face = {"regular": regular, "bold": bold, "italic": italic}[font.style]
    return _render(word, face, round(size * (_DEJAVU_SCALE if "DejaVu" in face else 1)), 0)


@lru_cache(maxsize=20_000)
def _render(word: str, face: str, size: int, stroke: float) -> WordInk:
    font = _open(face, size)
    advance = font.getlength(word)
    canvas = Image.new("L", (round(advance) + 2 * size, 2 * size))
    pen = (size, size * 3 // 2)
    ImageDraw.Draw(canvas).text(pen, word, 255, font, "ls", stroke_width=stroke)
    box = canvas.getbbox() or (*pen, *pen)
    return WordInk(canvas.crop(box), box[0] - pen[0], box[1] - pen[1], advance)


@lru_cache(maxsize=32)
def _open(face: str, size: int) -> ImageFont.FreeTypeFont:
    # The basic layout is in every build of Pillow, so a seed gives one page everywhere.
    source = _source(face)
    file = BytesIO(source) if isinstance(source, bytes) else source
    return ImageFont.truetype(file, size, layout_engine=ImageFont.Layout.BASIC)


@cache
def _source(face: str) -> Path | bytes:
    if face == "song":
        return pylopdf_fonts_zh_cn.serif_path()
    if face == "hei":
        return pylopdf_fonts_zh_cn.sans_path()
    if face.endswith(".ttf"):
        return Path(matplotlib.get_data_path(), "fonts", "ttf", face)
    with LOCK:
        return bytes(pymupdf.Font(face).buffer)
