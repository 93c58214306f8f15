"""Commercial invoices."""

from datetime import timedelta

from export.synthetic.business import Custom, Sale
from export.synthetic.canvas import A4, LETTER, Canvas
from export.synthetic.flow import Flow
from export.synthetic.fonts import SANS, SERIF, Font
from export.synthetic.sample import DPI, Language, Sample
from export.synthetic.tables import LEFT, Ruling, Table, draw_table
from export.synthetic.writer import Writer

Pairs = list[tuple[str, str]]

_MARGIN = 52
_ACCENTS = [(0, 0, 0), (24, 62, 120), (120, 30, 36), (20, 90, 80)]


def invoice(seed: int, language: Language, dpi: int = DPI) -> Sample:
    writer = Writer("invoice", seed, language)
    sale, custom = Sale.invent(writer, "goods", 9, 900), Custom.choose(writer)
    due = sale.date + timedelta(writer.choice([14, 30, 60]))
    canvas = Canvas(writer.choice([A4, LETTER]), dpi)
    font = Font(writer.choice(SANS + SANS + SERIF), writer.uniform(9.5, 11))
    details = [
        (writer.say("invoice_number"), sale.number),
        (writer.say("invoice_date"), custom.day(sale.date)),
        (writer.say("due_date"), custom.day(due)),
        (writer.say("order_number"), writer.say("serial")),
    ]
    if writer.chance(0.2):
        label, number = details.pop(0)
        small = font.scaled(0.9)
        canvas.write(
            label + writer.colon + number, canvas.width - _MARGIN, 22, small, "right", "header"
        )
    y = _letterhead(canvas, writer, sale.seller, font)
    y = _buyer_and_details(canvas, writer, sale.buyer, details, y + 26, font)
    y = _charges(canvas, writer, sale, custom, y + 24, font)
    Flow(canvas, _MARGIN, y + 36).paragraph(writer.say("terms"), font)
    centre, foot = canvas.width / 2, canvas.height - 40
    canvas.write(writer.say("bank"), centre, foot, font.scaled(0.85), "centre", "footer")
    fields = sale.truth() | {"due_date": str(due)}
    items = [item.truth() for item in sale.items]
    return Sample(canvas.pixels(), "invoice", language, canvas.blocks, fields, items, custom.locale)


def draw_pairs(canvas: Canvas, pairs: Pairs, x: float, right: float, y: float, font: Font) -> float:
    """Labels down the left and their values flush right. Returns the height at which to go on."""
    for label, value in pairs:
        lines = [canvas.line(label, x, y, font), canvas.line(value, right, y, font, "right")]
        canvas.add("text", lines, " ")
        y += font.size * 1.6
    return y


def _letterhead(canvas: Canvas, writer: Writer, seller: str, font: Font) -> float:
    accent = font.bold().coloured(writer.choice(_ACCENTS))
    address = writer.complete("{street}\n{city}\n{phone}")
    title, right = writer.say("invoice_title"), canvas.width - _MARGIN
    if writer.chance(0.35):
        centre = canvas.width / 2
        y = canvas.write(seller, centre, 50, accent.scaled(1.5), "centre")
        y = canvas.write(address.replace("\n", "  "), centre, y + 2, font.scaled(0.9), "centre")
        canvas.rule(_MARGIN, y + 6, right, y + 6, accent.colour)
        return canvas.write(title, centre, y + 22, accent.scaled(1.7), "centre", "heading")
    y = canvas.write(seller, _MARGIN, 56, accent.scaled(1.3))
    y = canvas.write(address, _MARGIN, y + 3, font)
    canvas.write(title, right, 76, accent.scaled(1.9), "right", "heading")
    return y


def _buyer_and_details(
    canvas: Canvas, writer: Writer, buyer: str, details: Pairs, top: float, font: Font
) -> float:
    right = canvas.width - _MARGIN
    y = canvas.write(writer.say("buyer") + writer.colon.strip(), _MARGIN, top, font.bold())
    y = canvas.write(buyer + writer.complete("\n{street}\n{city}"), _MARGIN, y + 2, font)
    arrangement = writer.choice(["run in", "two columns", "strip"])
    if arrangement == "strip":
        rows = [list(row) for row in zip(*details, strict=True)]
        strip = Table(rows, ["centre"] * len(details), "grid", shade=(232, 232, 232))
        return draw_table(canvas, strip, _MARGIN, y + 16, right - _MARGIN, font)
    if arrangement == "two columns":
        return max(y, draw_pairs(canvas, details, right - 190, right, top, font))
    text = "\n".join(label + writer.colon + value for label, value in details)
    return max(y, canvas.write(text, right - 190, top, font))


def _charges(
    canvas: Canvas, writer: Writer, sale: Sale, custom: Custom, y: float, font: Font
) -> float:
    rows = [writer.say("item_columns").split("|")]
    rows += [item.spell_row(custom) for item in sale.items]
    totals = [
        (writer.say("subtotal"), custom.number(sale.subtotal)),
        (writer.say("tax", rate=str(sale.rate)), custom.number(sale.tax)),
        (writer.say("total"), custom.money(sale.total)),
    ]
    rules: Ruling = writer.choice(["grid", "rows", "booktabs", "none"])
    if rules == "grid":
        rows += [[label, LEFT, LEFT, value] for label, value in totals]
    shade = writer.choice([None, (228, 228, 228), (216, 228, 244)])
    table = Table(rows, ["left", "right", "right", "right"], rules, shade=shade, row_height=2.1)
    right = canvas.width - _MARGIN
    y = draw_table(canvas, table, _MARGIN, y, right - _MARGIN, font)
    if rules == "grid":
        return y
    y = draw_pairs(canvas, totals[:2], right - 200, right - 7, y + 16, font)
    canvas.rule(right - 200, y, right, y)
    return draw_pairs(canvas, totals[2:], right - 200, right - 7, y + 6, font.bold())
