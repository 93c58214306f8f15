"""Tables: ruled or not, with merged cells, and full of numbers that must be read exactly."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, takewhile
from typing import Literal, get_args

from appliance.document import Block, Cell, Line
from appliance.text.table_markup import table_html, table_text
from export.synthetic.canvas import Align, Canvas, Colour
from export.synthetic.fonts import SANS, SERIF, Font
from export.synthetic.sample import DPI, Language, Sample
from export.synthetic.writer import Writer

Ruling = Literal["grid", "rows", "booktabs", "none"]

# In place of a cell's text: the position belongs to the cell on its left, or to the one above.
LEFT = "<"
ABOVE = "^"

_PADDING = 0.7  # on each side of a cell's text, in font sizes
_NUMBER_FORMS = ["spread", "signed", "signed", "decimal", "percent", "count", "fraction", "money"]


@dataclass(frozen=True)
class Table:
    rows: list[list[str]]
    aligns: list[Align]
    rules: Ruling
    header_rows: int = 1
    shade: Colour | None = None  # behind the header
    row_height: float = 1.8  # font sizes

    def height(self, font: Font) -> float:
        return len(self.rows) * self.row_height * font.size

    def cells(self) -> Iterator[Cell]:
        for row, texts in enumerate(self.rows):
            for column, text in enumerate(texts):
                if text not in (LEFT, ABOVE):
                    below = (others[column] for others in self.rows[row + 1 :])
                    down = 1 + len(list(takewhile(ABOVE.__eq__, below)))
                    across = 1 + len(list(takewhile(LEFT.__eq__, texts[column + 1 :])))
                    header = row < self.header_rows
                    yield Cell(row, column, text, (0, 0, 0, 0), 1.0, down, across, header)


def data_table(writer: Writer, columns: int, rows: int, rules: Ruling | None = None) -> Table:
    """Labels down the side and `columns` of numbers, sometimes in groups either way."""
    forms = [writer.choice(_NUMBER_FORMS) for _ in range(columns)]
    head = [[writer.say("table_stub"), *(writer.say("table_column") for _ in forms)]]
    if columns % 2 == 0 and writer.chance(0.7):
        groups = [text for _ in forms[::2] for text in (writer.say("table_group"), LEFT)]
        head = [[head[0][0], *groups], [ABOVE, *head[0][1:]]]
    body = [
        [writer.say("table_row"), *(_entry(writer, form) for form in forms)] for _ in range(rows)
    ]
    rules = rules or writer.choice(get_args(Ruling))
    numbers: list[Align] = ["right", "centre"]
    aligns: list[Align] = ["left", *[writer.choice(numbers)] * columns]
    if rules == "grid" and columns > 2 and writer.chance(0.6):
        for number, row in enumerate(head):
            row.insert(0, ABOVE if number else writer.say("table_stub"))
        for number, row in enumerate(body):
            row.insert(0, ABOVE if number % 3 else writer.say("table_group"))
        aligns.insert(0, "centre")
    shade = writer.choice([None, None, (226, 226, 226), (214, 226, 242)])
    return Table(head + body, aligns, rules, len(head), shade, writer.uniform(1.5, 2.1))


def _entry(writer: Writer, form: str) -> str:
    return writer.choice(["", "-", "0", "1"]) if writer.chance(0.06) else writer.say(form)


def draw_table(canvas: Canvas, table: Table, x: float, y: float, width: float, font: Font) -> float:
    """Draw it `width` wide, in smaller type if need be. Returns the height of its lower edge."""
    pitch = table.row_height * font.size
    cells = list(table.cells())
    widths = _natural_widths(canvas, cells, font)
    if sum(widths) > width:
        font = font.scaled(width / sum(widths))
    xs = list(accumulate((part * width / sum(widths) for part in widths), initial=x))
    bottom = y + pitch * len(table.rows)
    head_bottom = y + pitch * table.header_rows
    if table.shade:
        canvas.fill(x, y, x + width, head_bottom, table.shade)
    if table.rules in ("rows", "booktabs"):
        for height in (y, head_bottom, bottom):
            canvas.rule(x, height, x + width, height)
    lines: list[Line] = []
    for cell in cells:
        x0, x1 = xs[cell.column], xs[cell.column + cell.column_span]
        y0, y1 = y + cell.row * pitch, y + (cell.row + cell.row_span) * pitch
        cell.bbox = canvas.box(x0, y0, x1, y1)
        spanning_head = cell.header and cell.column_span > 1
        if table.rules == "grid":
            canvas.frame(x0, y0, x1, y1)
        elif table.rules == "rows":
            canvas.rule(x0, y1, x1, y1, (110, 110, 110))
        elif table.rules == "booktabs" and spanning_head:
            canvas.rule(x0 + 3, y1, x1 - 3, y1)
        if cell.text:
            align = "centre" if spanning_head else table.aligns[cell.column]
            inset = _PADDING * font.size
            anchor = {"left": x0 + inset, "centre": (x0 + x1) / 2, "right": x1 - inset}[align]
            face = font.bold() if cell.header else font
            lines.append(canvas.line(cell.text, anchor, (y0 + y1 - font.size) / 2, face, align))
    box = canvas.box(x, y, x + width, bottom)
    html = table_html(cells)
    canvas.blocks.append(
        Block("table", box, table_text(cells), 1.0, lines=lines, html=html, cells=cells)
    )
    return bottom


def _natural_widths(canvas: Canvas, cells: list[Cell], font: Font) -> list[float]:
    widths = [0.0] * max(cell.column + cell.column_span for cell in cells)
    for cell in cells:
        text = canvas.measure(cell.text, font.bold() if cell.header else font)
        share = (text + 2 * _PADDING * font.size) / cell.column_span
        for column in range(cell.column, cell.column + cell.column_span):
            widths[column] = max(widths[column], share)
    return widths


def table_crop(
    seed: int, language: Language, dpi: int = DPI, rules: Ruling | None = None
) -> Sample:
    """A table alone, as it would be cut from a page."""
    writer = Writer("table", seed, language)
    table = data_table(writer, writer.randint(2, 6), writer.randint(3, 12), rules)
    font = Font(writer.choice(SERIF + SANS), writer.uniform(8.5, 10.5))
    width = len(table.aligns) * font.size * writer.uniform(6.5, 8)
    margin = writer.uniform(4, 12)
    canvas = Canvas((width + 2 * margin, table.height(font) + 2 * margin), dpi)
    draw_table(canvas, table, margin, margin, width, font)
    return Sample(canvas.pixels(), "table", language, canvas.blocks)
