"""Sets the same marked-up words as a born-digital PDF, in the several ways that programs do."""

import io
from collections.abc import Sequence
from random import Random
from typing import cast

import pymupdf
from PIL import ImageDraw, ImageFont

from benchmarks.meaning.typesetter import Typeface, Typesetter

POINTS = 72 / 200  # in a pixel


class PdfPen:
    """The two strokes of Pillow's pen that the typesetter makes."""

    def __init__(self, sheet: pymupdf.Page, random: Random) -> None:
        self._sheet, self._lines_as = sheet, random.choice(["stroke", "fill", "polygon"])
        self._fonts: dict[bytes, pymupdf.Font] = {}

    def text(
        self,
        place: tuple[float, float],
        text: str,
        shade: int,
        font: ImageFont.FreeTypeFont,
        _anchor: str = "ls",
        degrees: float = 0,
    ) -> None:
        origin, face = pymupdf.Point(place) * POINTS, font.font_bytes
        if face not in self._fonts:
            self._fonts[face] = pymupdf.Font(fontbuffer=face)
        writer = pymupdf.TextWriter(self._sheet.rect, color=(shade / 255,) * 3)
        writer.append(origin, text, self._fonts[face], font.size * POINTS)
        writer.write_text(self._sheet, morph=(origin, pymupdf.Matrix(degrees)))

    def line(self, ends: Sequence[float], shade: int, width: int) -> None:
        (x0, y0, x1, y1), ink = (float(x) * POINTS for x in ends), (shade / 255,) * 3
        half = width * POINTS / 2
        rect = pymupdf.Rect(x0 - half, y0 - half, x1 + half, y1 + half)
        if self._lines_as == "stroke":
            self._sheet.draw_line((x0, y0), (x1, y1), ink, width=2 * half)
        elif self._lines_as == "fill":
            self._sheet.draw_rect(rect, None, ink)
        else:
            corners = [rect.tl, rect.tr, rect.br, rect.bl]
            self._sheet.draw_polyline(corners, None, ink, closePath=True)


class PdfTypesetter(Typesetter):
    def __init__(self, random: Random, typeface: Typeface, size: int) -> None:
        super().__init__(random, typeface, size)
        self.pdf = pymupdf.open()
        self.sheet = self.pdf.new_page(-1, *(side * POINTS for side in self.image.size))
        self._pen = PdfPen(self.sheet, random)
        self.pen = cast(ImageDraw.ImageDraw, self._pen)

    def font(self, scale: float = 1, face: bytes | None = None) -> ImageFont.FreeTypeFont:
        font = _ExactFont(io.BytesIO(face or self.typeface.regular), scale * self.size)
        font.exact = pymupdf.Font(fontbuffer=font.font_bytes)
        return font

    def overprint(
        self, text: str, scale: float, shade: int, degrees: float, x: int, y: int
    ) -> None:
        font = self.font(scale)
        start = pymupdf.Point(-font.getlength(text) / 2, font.size / 3) * pymupdf.Matrix(-degrees)
        self._pen.text((x + start.x, y + start.y), text, shade, font, degrees=degrees)

    def claim(self, face: bytes, claims: dict[str, str]) -> None:
        """Make a typeface's glyphs claim other characters, each in hexadecimal UTF-16."""
        font = pymupdf.Font(fontbuffer=face)
        codes = {chr(code): f"{code:04x}" for code in range(32, 256)} | claims
        pairs = {font.has_glyph(ord(char)): code for char, code in reversed(codes.items())}
        table = " ".join(f"1 beginbfchar <{n:04x}> <{x}> endbfchar" for n, x in pairs.items() if n)
        for xref, _, _, name, *_ in self.sheet.get_fonts():
            if name == font.name:
                stream = int(self.pdf.xref_get_key(xref, "ToUnicode")[1].split()[0])
                space = "1 begincodespacerange <0000> <ffff> endcodespacerange"
                self.pdf.update_stream(stream, f"{space} {table}".encode())


class _ExactFont(ImageFont.FreeTypeFont):
    """Pillow rounds and kerns its widths, and a PDF does neither."""

    exact: pymupdf.Font

    def getlength(self, text: str | bytes, *_: object, **__: object) -> float:
        return float(self.exact.text_length(text, self.size))
