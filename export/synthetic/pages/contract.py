"""One-page contracts, sealed on request."""

from decimal import Decimal

from export.synthetic.business import Custom, Sale, in_capitals
from export.synthetic.canvas import A4, Canvas
from export.synthetic.flow import Flow
from export.synthetic.fonts import SANS, SERIF, Font
from export.synthetic.sample import DPI, Language, Sample
from export.synthetic.seal import SealInk, stamp
from export.synthetic.writer import Writer

_MARGIN = 66
_SIGNATURES = 740  # how far down the page they are, in points
_CLAUSE_HEIGHT = 105  # the most that a clause takes
_ORDINALS = "一二三四五六七八九十"


def contract(seed: int, language: Language, dpi: int = DPI, seal: SealInk | None = None) -> Sample:
    """With `seal`, the same page has one over the parties' names and one over the price."""
    writer = Writer("contract", seed, language)
    sale, custom = Sale.invent(writer, "goods", 6, 40_000), Custom.choose(writer)
    amount = sale.total if writer.chance(0.5) else Decimal(f"{sale.total // 100}00.00")
    roles = writer.say("roles").split("|")
    canvas = Canvas(A4, dpi)
    font = Font(writer.choice(SERIF + SERIF + SANS), writer.uniform(10, 11.5))
    number = writer.say("contract_number") + writer.colon + sale.number
    canvas.write(number, canvas.width - _MARGIN, 46, font, "right")
    title = font.scaled(1.7).bold()
    y = canvas.write(writer.say("contract_title"), canvas.width / 2, 80, title, "centre", "heading")
    canvas.blocks[-1].level = 1
    flow = Flow(canvas, _MARGIN, y + 18, leading=1.55, justified=writer.chance(0.6))
    _parties(flow, writer, sale, custom, roles, font)
    price = writer.say(
        "price_clause",
        amount=custom.money(amount),
        capitals=in_capitals(amount),
        deposit=custom.money(amount // 5),
    )
    _clauses(flow, writer, price, font)
    for role, x in zip(roles, (_MARGIN, canvas.width / 2 + 10), strict=True):
        canvas.write(writer.say("signature", role=role), x, _SIGNATURES, font.scaled(0.95))
        canvas.rule(x, _SIGNATURES + 44, x + 170, _SIGNATURES + 44)
    if seal:
        figures = custom.number(amount) if custom.number(amount) in price else in_capitals(amount)
        for party, covered in ((sale.buyer, sale.buyer), (sale.seller, figures)):
            stamp(canvas, writer, party, _middle_of(canvas, covered), seal)
    fields = {
        "number": sale.number,
        "date": str(sale.date),
        "party_a": sale.buyer,
        "party_b": sale.seller,
        "amount": str(amount),
    }
    return Sample(canvas.pixels(), "contract", language, canvas.blocks, fields, [], custom.locale)


def _parties(
    flow: Flow, writer: Writer, sale: Sale, custom: Custom, roles: list[str], font: Font
) -> None:
    """Who signed and when: as a sentence, or as a line for each."""
    day = custom.day(sale.date)
    if writer.chance(0.4):
        names = {"a": sale.buyer, "b": sale.seller, "role_a": roles[0], "role_b": roles[1]}
        flow.paragraph(writer.say("preamble", date=day, **names), font)
        return
    labels = [*roles, writer.say("contract_date")]
    for label, value in zip(labels, (sale.buyer, sale.seller, day), strict=True):
        flow.paragraph(label + writer.colon + value, font)


def _clauses(flow: Flow, writer: Writer, price: str, font: Font) -> None:
    """Numbered clauses down to the signatures."""
    price_position = writer.randint(1, 2)
    for position, ordinal in enumerate(_ORDINALS):
        if flow.y > _SIGNATURES - _CLAUSE_HEIGHT:
            break
        priced = position == price_position
        mark = f"第{ordinal}条" if writer.chinese else f"{position + 1}."
        flow.heading(
            f"{mark} {writer.say('price_heading' if priced else 'clause_heading')}", font.bold()
        )
        text = price if priced else writer.prose("clause", writer.randint(2, 3))
        flow.paragraph(text, font, indent=2 * font.size * writer.chinese)


def _middle_of(canvas: Canvas, text: str) -> tuple[float, float]:
    """Where the middle of `text` first stands on the canvas, in points."""
    words = [word for block in canvas.blocks for line in block.lines for word in line.words]
    owners = [word for word in words for _ in word.text]
    letters = "".join(text.split())
    start = "".join(word.text for word in words).index(letters)
    x0, y0, x1, y1 = owners[start + len(letters) // 2].bbox
    return (x0 + x1) / 2 / canvas.scale, (y0 + y1) / 2 / canvas.scale
