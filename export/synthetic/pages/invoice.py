"""Commercial invoices."""

from datetime import timedelta

from export.synthetic.business import Custom, Sale
from export.synthetic.flow import Flow
from export.synthetic.fonts import SANS, SERIF, Font
from export.synthetic.sample import DPI, Language, Sample
from export.synthetic.sheet import A4, LETTER, Paper
from export.synthetic.tables import LEFT, Ruling, Table, draw_table
from export.synthetic.writer import Writer

Pairs = list[tuple[str, str]]

_MARGIN = 52
_ACCENTS = [(0, 0, 0), (24, 62, 120), (120, 30, 36), (20, 90, 80)]


def invoice(seed: int, language: Language, dpi: int = DPI) -> Sample:
    writer = Writer("invoice", seed, language)
    sale, custom = Sale.invent(writer, "goods", 9, 900), Custom.choose(writer)
    due = sale.date + timedelta(writer.choice([14, 30, 60]))
    sheet = Paper(writer.choice([A4, LETTER]), dpi)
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
        sheet.write(
            label + writer.colon + number, sheet.width - _MARGIN, 22, small, "right", "header"
        )
    y = _letterhead(sheet, writer, sale.seller, font)
    y = _buyer_and_details(sheet, writer, sale.buyer, details, y + 26, font)
    y = _charges(sheet, writer, sale, custom, y + 24, font)
    Flow(sheet, _MARGIN, y + 36).paragraph(writer.say("terms"), font)
    centre, foot = sheet.width / 2, sheet.height - 40
    sheet.write(writer.say("bank"), centre, foot, font.scaled(0.85), "centre", "footer")
    fields = sale.truth() | {"due_date": str(due)}
    items = [item.truth() for item in sale.items]
    return Sample(sheet.pixels(), "invoice", language, sheet.blocks, fields, items, custom.locale)


def draw_pairs(sheet: Paper, pairs: Pairs, x: float, right: float, y: float, font: Font) -> float:
    """Labels down the left and their values flush right. Returns the height at which to go on."""
    for label, value in pairs:
        lines = [sheet.line(label, x, y, font), sheet.line(value, right, y, font, "right")]
        sheet.add("text", lines, " ")
        y += font.size * 1.6
    return y


def _letterhead(sheet: Paper, writer: Writer, seller: str, font: Font) -> float:
    accent = font.bold().coloured(writer.choice(_ACCENTS))
    address = writer.complete("{street}\n{city}\n{phone}")
    title, right = writer.say("invoice_title"), sheet.width - _MARGIN
    if writer.chance(0.35):
        centre = sheet.width / 2
        y = sheet.write(seller, centre, 50, accent.scaled(1.5), "centre")
        y = sheet.write(address.replace("\n", "  "), centre, y + 2, font.scaled(0.9), "centre")
        sheet.rule(_MARGIN, y + 6, right, y + 6, accent.colour)
        return sheet.write(title, centre, y + 22, accent.scaled(1.7), "centre", "heading")
    y = sheet.write(seller, _MARGIN, 56, accent.scaled(1.3))
    y = sheet.write(address, _MARGIN, y + 3, font)
    sheet.write(title, right, 76, accent.scaled(1.9), "right", "heading")
    return y


def _buyer_and_details(
    sheet: Paper, writer: Writer, buyer: str, details: Pairs, top: float, font: Font
) -> float:
    right = sheet.width - _MARGIN
    y = sheet.write(writer.say("buyer") + writer.colon.strip(), _MARGIN, top, font.bold())
    y = sheet.write(buyer + writer.complete("\n{street}\n{city}"), _MARGIN, y + 2, font)
    arrangement = writer.choice(["run in", "two columns", "strip"])
    if arrangement == "strip":
        rows = [list(row) for row in zip(*details, strict=True)]
        strip = Table(rows, ["centre"] * len(details), "grid", shade=(232, 232, 232))
        return draw_table(sheet, strip, _MARGIN, y + 16, right - _MARGIN, font)
    if arrangement == "two columns":
        return max(y, draw_pairs(sheet, details, right - 190, right, top, font))
    text = "\n".join(label + writer.colon + value for label, value in details)
    return max(y, sheet.write(text, right - 190, top, font))


def _charges(
    sheet: Paper, writer: Writer, sale: Sale, custom: Custom, y: float, font: Font
) -> float:
    rows = [writer.say("item_columns").split("|")]
    for item in sale.items:
        prices = map(custom.number, (item.unit_price, item.amount))
        rows.append([item.description, str(item.quantity), *prices])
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
    right = sheet.width - _MARGIN
    y = draw_table(sheet, table, _MARGIN, y, right - _MARGIN, font)
    if rules == "grid":
        return y
    y = draw_pairs(sheet, totals[:2], right - 200, right - 7, y + 16, font)
    sheet.rule(right - 200, y, right, y)
    return draw_pairs(sheet, totals[2:], right - 200, right - 7, y + 6, font.bold())
