"""Tax by rate: the rows in which a rate of one figure is another, and that add up to the tax."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import combinations, permutations
from typing import NamedTuple

from msgspec.structs import replace

from appliance.document import Field, Summary
from appliance.fields.line_items.cells import judge_cell
from appliance.fields.line_items.table import Figure
from appliance.fields.matching.labels import keys_of
from appliance.fields.passage import Passage
from appliance.fields.profile import Profile
from appliance.fields.text import DocumentText
from appliance.fields.values.amounts import PERCENTAGE
from appliance.fields.values.mention import Mention

_HIGHEST_RATE = 30  # per cent
_ROUNDING = Decimal("0.025")  # each item's tax may have been rounded by itself
_HEADING_ROWS = 4  # above a row of a tax summary
_MOST_ROWS, _MOST_RATES, _MOST_FIGURES = 10, 4, 5


class _TaxRow(NamedTuple):
    rate: Figure
    amount: Figure
    base: Figure | None
    labelled: bool


def find_taxes(summary: Summary, text: DocumentText, profile: Profile) -> list[dict[str, Field]]:
    """The tax by rate.

    Several rates that lead from the subtotal to the total also give the field `tax`.
    """
    if not (rule := profile.fields.get("tax")):
        return []
    labels, tax = keys_of(rule.labels, rule.weak_labels), summary.fields.get("tax")
    amounts = {n: f for n, f in summary.fields.items() if f.value and f.type == "amount"}
    total = Decimal(tax.value or 0) if tax and "tax" in amounts else None
    known = {name: Decimal(f.value or 0) for name, f in amounts.items() if f.status == "ok"}
    rest = known["total"] - known["subtotal"] if known.keys() >= {"total", "subtotal"} else None
    labelled = [any(hit.keys & labels for hit in hits) for hits in text.hits]
    places = {(cell.page, cell.bbox) for item in summary.line_items for cell in item.values()}
    items, rows = [], dict[tuple[Decimal, Decimal], _TaxRow]()
    for number, row in enumerate(text.rows):
        headed = any(labelled[max(0, number - _HEADING_ROWS) : number + 1])
        if found := next(_read_row(text, row, labelled[number], headed), None):
            if any((token.page, token.bbox) in places for token in row.tokens):
                items.append(found)
            elif (key := (_value(found.rate), _value(found.amount))) not in rows or found.base:
                rows[key] = found
    sure = "tax" in known
    last = [row for row in rows.values() if row.labelled or sure][-_MOST_ROWS:]
    for count in range(_MOST_RATES, 0, -1):
        for chosen in combinations(last, count):
            distinct = len({_value(row.rate) for row in chosen}) == count
            added = sum(_value(row.amount) for row in chosen)
            # A doubtful tax that is this very figure bears nothing out.
            if distinct and (added == rest or (added == total and (sure or count > 1))):
                found_rates = [_judge(row, None) for row in chosen]
                if added != total and count > 1:
                    summary.fields["tax"] = _add_cells([one["amount"] for one in found_rates])
                return found_rates
    if items and sum(_value(row.amount) for row in items) == total:
        return _add_up(items)
    by_rate = {_value(row.rate): row for row in last if row.labelled}
    doubt = "the rates' amounts do not come to the tax"
    return [_judge(row, None if row.base and not sure else doubt) for row in by_rate.values()]


def _read_row(text: DocumentText, row: Passage, labelled: bool, headed: bool) -> Iterator[_TaxRow]:
    """The likeliest reading first. In a summary, the per cent sign may be in the heading."""
    mentions = [m for m in text.values.find("amount", row.text) if len(m.readings) == 1]
    figures = [Figure(row[m.start : m.end], m) for m in mentions[-_MOST_FIGURES:]]
    marked = [
        Figure(row[m.start() : m.end()], Mention(*m.span(), (m[1].replace(",", "."),)))
        for m in PERCENTAGE.finditer(row.text)
    ][:2]
    money = [figure for figure in figures if not figure.mention.bare]
    for rate in (r for r in marked or figures[:-1] if 0 < _value(r) <= _HIGHEST_RATE):
        for base, amount in permutations((one for one in money if one is not rate), 2):
            error = abs(_value(base) * _value(rate) / 100 - _value(amount))
            if error <= _ROUNDING < abs(_value(amount)):
                yield _TaxRow(rate, amount, base, headed)
    if labelled and len(marked) == 1 and money:
        amount = min(money, key=lambda one: abs(_value(one)))
        if _value(marked[0]) or not _value(amount):
            yield _TaxRow(marked[0], amount, None, True)


def _judge(row: _TaxRow, doubt: str | None) -> dict[str, Field]:
    """Only the rate of a row without a base is borne out by nothing."""
    rate = f"{_value(row.rate).normalize():f}"
    cells = {"rate": judge_cell("number", row.rate, rate if row.base else None, doubt)}
    cells["rate"].value = rate
    for name, figure in (("base", row.base), ("amount", row.amount)):
        if figure:
            settled = None if doubt else figure.mention.readings[0]
            cells[name] = judge_cell("amount", figure, settled, doubt)
    return cells


def _add_up(items: list[_TaxRow]) -> list[dict[str, Field]]:
    """Where only the items give rates."""
    by_rate: dict[Decimal, list[dict[str, Field]]] = {}
    for item in items:
        by_rate.setdefault(_value(item.rate), []).append(_judge(item, None))
    return [
        {
            name: cell if name == "rate" else _add_cells([row[name] for row in rows])
            for name, cell in rows[0].items()
            if all(name in row for row in rows)
        }
        for rows in by_rate.values()
    ]


def _add_cells(cells: list[Field]) -> Field:
    """A sum of several has no place on the page, and is as sure as the least sure of them."""
    weakest = min(cells, key=lambda cell: cell.confidence)
    value = str(sum(Decimal(cell.value or 0) for cell in cells))
    return replace(weakest, value=value, raw="", bbox=None) if cells[1:] else weakest


def _value(figure: Figure) -> Decimal:
    return Decimal(figure.mention.readings[0])
