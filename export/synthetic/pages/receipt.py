"""Till receipts."""

from export.synthetic.business import Custom, Sale
from export.synthetic.canvas import Canvas
from export.synthetic.fonts import SANS, TYPEWRITER, Font
from export.synthetic.pages.invoice import draw_pairs
from export.synthetic.sample import DPI, Language, Sample
from export.synthetic.tables import Table, draw_table
from export.synthetic.writer import Writer

_WIDTH = 227  # 80 mm
_MARGIN = 12


def receipt(seed: int, language: Language, dpi: int = DPI) -> Sample:
    writer = Writer("receipt", seed, language)
    sale, custom, shop = (
        Sale.invent(writer, "grocery", 9, 25),
        Custom.choose(writer),
        writer.say("shop"),
    )
    fade = writer.randint(0, 80)  # thermal paper is seldom black
    font = Font(writer.choice(TYPEWRITER + SANS), writer.uniform(8.5, 9.5), colour=(fade,) * 3)
    canvas = Canvas((_WIDTH, font.size * (31 + 1.5 * len(sale.items))), dpi)
    centre, right = _WIDTH / 2, _WIDTH - _MARGIN
    y = canvas.write(shop, centre, 18, font.scaled(1.3).bold(), "centre", "heading")
    y = canvas.write(writer.complete("{street}\n{city}\n{phone}"), centre, y + 2, font, "centre")
    when = f"{custom.day(sale.date)} {writer.randint(7, 22):02}:{writer.randrange(60):02}"
    if writer.chance(0.6):
        when = ("日期" if writer.chinese else "Date") + writer.colon + when
    number = writer.say("receipt_number") + writer.colon + sale.number
    y = _tear_line(canvas, canvas.write(f"{number}\n{when}", _MARGIN, y + 8, font))
    rows = [writer.say("item_columns").split("|")]
    rows += [item.spell_row(custom) for item in sale.items]
    table = Table(rows, ["left", "right", "right", "right"], "none", row_height=1.5)
    y = _tear_line(canvas, draw_table(canvas, table, _MARGIN - 5, y, right - _MARGIN + 10, font))
    tendered = (sale.total // 50 + 1) * 50
    before = [
        (writer.say("item_count"), str(sum(item.quantity for item in sale.items))),
        (writer.say("subtotal"), custom.number(sale.subtotal)),
        (writer.say("tax", rate=str(sale.rate)), custom.number(sale.tax)),
    ]
    total = [(writer.say("receipt_total"), custom.money(sale.total))]
    after = [
        (writer.say("tendered"), custom.number(tendered)),
        (writer.say("change"), custom.number(tendered - sale.total)),
    ]
    for pairs, face in ((before, font), (total, font.scaled(1.2).bold()), (after, font)):
        y = draw_pairs(canvas, pairs, _MARGIN, right, y, face)
    canvas.write(writer.say("thanks"), centre, _tear_line(canvas, y), font, "centre")
    fields = {name: text for name, text in sale.truth().items() if name not in ("seller", "buyer")}
    fields["merchant"] = shop
    items = [item.truth() for item in sale.items]
    return Sample(canvas.pixels(), "receipt", language, canvas.blocks, fields, items, custom.locale)


def _tear_line(canvas: Canvas, y: float) -> float:
    for x in range(_MARGIN, _WIDTH - _MARGIN, 6):
        canvas.rule(x, y + 4, x + 3, y + 4)
    return y + 10
