"""Pages of a technical paper, in one to three columns."""

from itertools import count
from typing import Literal

from export.synthetic.canvas import A4, LETTER, Canvas
from export.synthetic.figures import draw_figure
from export.synthetic.flow import Flow
from export.synthetic.fonts import SANS, SERIF, Font
from export.synthetic.formulas import MATH_FONTS, place_formula, random_latex, typeset
from export.synthetic.sample import DPI, Kind, Language, Sample
from export.synthetic.tables import data_table, draw_table
from export.synthetic.writer import Writer

Feature = Literal["figure", "table", "formula"]

_KINDS: dict[Feature, Kind] = {"figure": "paper", "table": "table_page", "formula": "formula_page"}
_COLUMNS: dict[Feature, list[int]] = {"figure": [1, 2, 2, 3], "table": [1, 1, 2], "formula": [1, 2]}
_MOST: dict[Feature, int] = {"figure": 2, "table": 3, "formula": 6}  # of each on one page
_TABLE_COLUMN_WIDTH = 68  # points that a column of numbers needs


def paper(
    seed: int,
    language: Language,
    dpi: int = DPI,
    columns: int | None = None,
    feature: Feature = "figure",
) -> Sample:
    """A page of prose among which figures, tables or formulas are set."""
    writer = Writer(f"paper {feature}", seed, language)
    columns = columns or writer.choice(_COLUMNS[feature])
    canvas = Canvas(writer.choice([A4, LETTER]), dpi)
    font = Font(writer.choice(SERIF + SERIF + SANS), writer.uniform(10.5, 12) - 0.7 * columns)
    margin = writer.uniform(48, 68)
    top = _head(canvas, writer, font, margin)
    leading = writer.uniform(1.45, 1.7) if writer.chinese else writer.uniform(1.2, 1.45)
    flow = Flow(canvas, margin, top, columns, leading, justified=columns < 3 and writer.chance(0.7))
    _body(flow, writer, font, feature)
    small = font.scaled(0.85)
    if writer.chance(0.3):
        y = canvas.height - margin - 2
        canvas.rule(margin, y - 3, margin + 90, y - 3)
        canvas.write(writer.say("footnote"), margin, y, small, kind="footnote")
    folio = writer.say("page_number", number=writer.say("small"))
    canvas.write(folio, canvas.width / 2, canvas.height - 32, small, "centre", "footer")
    return Sample(canvas.pixels(), _KINDS[feature], language, canvas.blocks)


def _head(canvas: Canvas, writer: Writer, font: Font, margin: float) -> float:
    """The running head and, on an opening page, the title. Returns where the columns start."""
    canvas.write(writer.say("journal"), margin, 28, font.scaled(0.85).italic(), kind="header")
    if writer.chance(0.5):
        canvas.rule(margin, 42, canvas.width - margin, 42)
    if writer.chance(0.4):
        return 62
    centre, title = canvas.width / 2, Font(font.family, 16, "bold")
    y = canvas.write(writer.say("paper_title"), centre, 68, title, "centre", "heading")
    canvas.blocks[-1].level = 1
    return canvas.write(writer.say("institute"), centre, y + 6, font, "centre") + 18


def _body(flow: Flow, writer: Writer, font: Font, feature: Feature) -> None:
    indent = font.size * (2 if writer.chinese else writer.choice([0, 1.5]))
    math_font = writer.choice(MATH_FONTS)
    sections, placed = count(1), 0
    for step in count():
        if flow.full:
            return
        if step % 3 == 0:
            flow.heading(f"{next(sections)} {writer.say('section')}", font.scaled(1.15).bold())
        flow.paragraph(writer.prose("sentence", writer.randint(2, 6)), font, indent=indent)
        if placed < _MOST[feature] and not flow.full and (feature != "figure" or step % 4 == 1):
            placed += 1
            if feature == "figure":
                _figure(flow, writer, font, placed)
            elif feature == "table":
                _table(flow, writer, font, placed)
            else:
                _formula(flow, writer, font, placed, math_font)
        elif writer.chance(0.12):
            for _ in range(3):
                flow.paragraph(f"• {writer.say('sentence')}", font, "list_item")


def _figure(flow: Flow, writer: Writer, font: Font, number: int) -> None:
    width = min(flow.width, 300)
    height = width * writer.uniform(0.45, 0.65)
    if flow.make_room(height + 6 * font.size):
        canvas, x = flow.canvas, flow.x + (flow.width - width) / 2
        draw_figure(canvas, writer, canvas.box(x, flow.y + 4, x + width, flow.y + 4 + height))
        flow.y += height + 12
        flow.paragraph(
            writer.say("figure_caption", number=str(number)), font.scaled(0.9), "caption"
        )
        canvas.blocks[-1].caption_of = len(canvas.blocks) - 2
        flow.y += 6


def _table(flow: Flow, writer: Writer, font: Font, number: int) -> None:
    small = font.scaled(0.9)
    most = max(2, int(flow.width / _TABLE_COLUMN_WIDTH) - 1)
    table = data_table(writer, writer.randint(max(2, most - 2), most), writer.randint(3, 9))
    if flow.make_room(table.height(small) + 5 * font.size):
        flow.y += 4
        flow.paragraph(writer.say("table_caption", number=str(number)), small, "caption")
        flow.canvas.blocks[-1].caption_of = len(flow.canvas.blocks)
        flow.y = draw_table(flow.canvas, table, flow.x, flow.y, flow.width, small) + 14


def _formula(flow: Flow, writer: Writer, font: Font, number: int, math_font: str) -> None:
    canvas, latex = flow.canvas, random_latex(writer)
    mask = typeset(latex, math_font, font.size * 1.05, canvas.scale * 72)
    height = mask.height / canvas.scale
    if flow.make_room(height + 5 * font.size):
        flow.paragraph(writer.say("lead_in"), font)
        block = place_formula(canvas, latex, mask, flow.x + flow.width / 2, flow.y)
        block.equation_number = str(number)
        y = flow.y + (height - font.size) / 2
        canvas.line(f"({number})", flow.x + flow.width, y, font, "right")
        flow.y += height + font.size
