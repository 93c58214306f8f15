"""The typefaces of a folder, by family, and the ink of their glyphs."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pylopdf_fonts_zh_cn
import pymupdf
from PIL import Image, ImageDraw, ImageFont

from appliance.pixels import Pixels
from export.training.errors import LabelError

EM = 40  # pixels; lines are set at this size, and then reduced
_UPRIGHT = {"Regular", "Roman", "Book", "Light", "Medium"}
_BOLD, _SLANTED = {"Bold", "Demi"}, {"Italic", "Oblique"}


class Glyph(NamedTuple):
    mask: Pixels
    left: int  # from the pen on the baseline
    top: int
    advance: float


@dataclass
class Face:
    path: Path
    _sized: dict[int, ImageFont.FreeTypeFont] = field(default_factory=dict)
    _glyphs: dict[tuple[str, int], Glyph] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.characters = frozenset(
            map(chr, pymupdf.Font(fontfile=str(self.path)).valid_codepoints())
        )

    def glyph(self, text: str, size: int = EM) -> Glyph:
        """One character, or a word of a script whose letters join."""
        if (text, size) not in self._glyphs:
            if size not in self._sized:
                self._sized[size] = ImageFont.truetype(self.path, size)
            font = self._sized[size]
            x0, y0, x1, y1 = map(int, font.getbbox(text, anchor="ls"))
            image = Image.new("L", (max(1, x1 - x0), max(1, y1 - y0)))
            ImageDraw.Draw(image).text((-x0, -y0), text, 255, font, "ls")
            self._glyphs[text, size] = Glyph(np.asarray(image), x0, y0, font.getlength(text))
        return self._glyphs[text, size]


Family = dict[tuple[bool, bool], Face]  # by whether bold, and whether italic


@dataclass(frozen=True)
class Faces:
    latin: list[Family]
    unpaired: list[Face]  # such as handwriting, which has no regular to be bolder than
    chinese: list[Face]
    every: list[Face]

    @classmethod
    def find(cls, folder: Path) -> "Faces":
        families: defaultdict[str | None, Family] = defaultdict(dict)
        every = [Face(path) for path in sorted(folder.rglob("*.[ot]tf"))]
        for face in every:
            name, style = ImageFont.truetype(face.path).getname()
            words = set((style or "").split())
            if words <= _UPRIGHT | _BOLD | _SLANTED and set("aZ5$") <= face.characters:
                key = bool(words & _BOLD), bool(words & _SLANTED)
                if key not in families[name] or not words & {"Light", "Medium"}:
                    families[name][key] = face
        latin = [one for one in families.values() if {(False, False), (True, False)} <= set(one)]
        if not latin:
            raise LabelError(f"{folder} has no Latin typeface with a regular and a bold weight")
        chinese = [Face(pylopdf_fonts_zh_cn.serif_path()), Face(pylopdf_fonts_zh_cn.sans_path())]
        chinese += [face for face in every if set("的票额") <= face.characters]
        styled = {face.path for family in latin for face in family.values()}
        loose = [f for one in families.values() for f in one.values() if f.path not in styled]
        return cls(latin, loose, chinese, every)
