"""Invoices and contracts drawn from the sketches in a TOML file, unlike the generator's own.

A sketch has one row of the page on each line. `50:text` starts 50 points from the left edge,
`545>text` ends at 545 and `300^text` is centred on 300; `|` parts them and `*` makes one bold.
`items RULES a,b,c` is the table, `---` a rule, and any other line a paragraph.
"""

import re
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from typing import cast

from appliance.toml_files import read_toml
from export.synthetic import Kind, Language, Sample
from export.synthetic.business import Custom, Sale, in_capitals
from export.synthetic.canvas import A4, Align, Canvas
from export.synthetic.flow import Flow
from export.synthetic.fonts import SANS, SERIF, Font
from export.synthetic.sample import DPI
from export.synthetic.tables import Ruling, Table, draw_table
from export.synthetic.writer import Writer

LAYOUTS = Path(__file__).parent / "layouts"
_MARGIN = 50
_PLACED = re.compile(r"(\d+)([:>^])(\*?)(.+)")
_ALIGNS: dict[str, Align] = {":": "left", ">": "right", "^": "centre"}
_FIELDS = {
    "invoice": ("number", "date", "due_date", "seller", "buyer", "subtotal", "tax", "total"),
    "contract": ("number", "date", "party_a", "party_b", "amount"),
}


@dataclass(frozen=True)
class Layout:
    kind: Kind
    language: Language
    sketch: str

    def draw(self, seed: int) -> Sample:
        writer = Writer("sketch", seed, self.language)
        sale, custom = Sale.invent(writer, "goods", 7, 3000), Custom.choose(writer)
        truth, printed = _values(sale, custom, writer)
        sheet = Canvas(A4, DPI)
        font = Font(writer.choice(SANS + SERIF), writer.uniform(9.5, 11))
        flow = Flow(sheet, _MARGIN, _MARGIN, leading=1.5)
        for row in writer.complete(self.sketch, **printed).splitlines():
            if row.startswith("items "):
                table = _table(row, sale, custom, writer)
                flow.y = draw_table(sheet, table, _MARGIN, flow.y, flow.width, font) + 8
            elif row == "---":
                sheet.rule(_MARGIN, flow.y, _MARGIN + flow.width, flow.y)
                flow.y += 6
            elif row and not _PLACED.match(row):
                flow.paragraph(row, font)
            else:
                for x, mark, bold, text in (
                    m for cell in row.split("|") for m in _PLACED.findall(cell)
                ):
                    sheet.write(text, int(x), flow.y, font.bold() if bold else font, _ALIGNS[mark])
                flow.y += 1.55 * font.size
        shown = self.sketch.replace("{capitals}", "{total}{amount}").replace("_plain}", "}")
        fields = {name: truth[name] for name in _FIELDS[self.kind] if f"{{{name}}}" in shown}
        return Sample(
            sheet.pixels(), self.kind, self.language, sheet.blocks, fields, [], custom.locale
        )


def layouts_in(path: Path) -> list[Layout]:
    return read_toml(path, dict[str, list[Layout]])["layout"]


def _values(sale: Sale, custom: Custom, writer: Writer) -> tuple[dict[str, str], dict[str, str]]:
    """What each slot of a sketch means, and how it is printed."""
    names = {"number": sale.number, "seller": sale.seller, "buyer": sale.buyer}
    names |= {"party_a": sale.buyer, "party_b": sale.seller, "rate": str(sale.rate)}
    offsets = {"date": 0, "due_date": 30, "earlier": -writer.randint(3, 40), "later": 365}
    days = {name: sale.date + timedelta(offset) for name, offset in offsets.items()}
    paid = (sale.total * Decimal("0.3")).quantize(sale.total)
    sums = {"subtotal": sale.subtotal, "tax": sale.tax, "total": sale.total, "amount": sale.total}
    sums |= {"paid": paid, "balance": sale.total - paid}
    printed = names | {name: custom.day(day) for name, day in days.items()}
    for name, amount in sums.items():
        printed |= {name: custom.money(amount), f"{name}_plain": custom.number(amount)}
    truth = names | {name: str(value) for name, value in (days | sums).items()}
    return truth, printed | {"capitals": in_capitals(sale.total)}


def _table(row: str, sale: Sale, custom: Custom, writer: Writer) -> Table:
    """Each heading is marked with what its column holds, as in `q=Qty`."""
    _, rules, headings = row.split(" ", 2)
    columns = [heading.split("=") for heading in headings.split(",")]
    rows = [[heading for _, heading in columns]]
    for position, item in enumerate(sale.items, start=1):
        cells = {
            "n": str(position),
            "c": writer.complete("{letter}{d4}"),
            "d": item.description,
            "u": writer.say("unit"),
            "q": str(item.quantity),
            "p": custom.number(item.unit_price),
            "r": f"{sale.rate}%",
            "t": custom.number(sale.tax_on(item)),
            "a": custom.number(item.amount),
        }
        rows.append([cells[holds] for holds, _ in columns])
    aligns: list[Align] = ["left" if holds in "ncdu" else "right" for holds, _ in columns]
    return Table(rows, aligns, cast(Ruling, rules), row_height=1.9)
