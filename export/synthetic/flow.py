"""Prose that runs down one column and on into the next, until the page is full."""

from appliance.document import BlockType, Line
from export.synthetic.canvas import LEADING, Canvas
from export.synthetic.fonts import HAN, Font

_GUTTER = 18.0  # points between columns


class Flow:
    def __init__(
        self,
        canvas: Canvas,
        margin: float,
        top: float,
        columns: int = 1,
        leading: float = LEADING,
        justified: bool = False,
    ) -> None:
        self.canvas = canvas
        self.width = (canvas.width - 2 * margin - (columns - 1) * _GUTTER) / columns
        self.x, self.y = margin, top
        self.full = False
        self._top, self._bottom = top, canvas.height - margin - 10
        self._columns_left = columns - 1
        self._leading, self._justified = leading, justified

    def make_room(self, height: float) -> bool:
        """Go to the next column if need be. False when no column has that much left."""
        if self.y + height > self._bottom and self._columns_left:
            self._columns_left -= 1
            self.x += self.width + _GUTTER
            self.y = self._top
        return self.y + height <= self._bottom

    def heading(self, text: str, font: Font, level: int = 2) -> None:
        if not self.make_room(font.size * 6):
            self.full = True
            return
        self.y += font.size * 0.4
        self.paragraph(text, font, "heading")
        self.canvas.blocks[-1].level = level

    def paragraph(self, text: str, font: Font, kind: BlockType = "text", indent: float = 0) -> None:
        """Set as much of `text` as fits; the truth holds only that, with a block a column."""
        rows = self.canvas.wrap(text, font, self.width, indent)
        pitch = font.size * self._leading
        by_column: dict[float, list[Line]] = {}
        for number, row in enumerate(rows):
            if self.full or not self.make_room(pitch):
                self.full = True
                break
            inset = 0 if number else indent
            stretched = self._justified and kind != "heading" and number < len(rows) - 1
            width = self.width - inset if stretched else 0
            line = self.canvas.line(row, self.x + inset, self.y, font, justify=width)
            by_column.setdefault(self.x, []).append(line)
            self.y += pitch
        for lines in by_column.values():
            self.canvas.add(kind, lines, "" if HAN.search(text) else " ")
        self.y += font.size * 0.6
