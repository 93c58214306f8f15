"""The balances and the line items of the `bank_statement` profile."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal

from appliance.document import Field, Summary, VerdictReason
from appliance.documents.statements.figures import StatementFigure, find_figures, strip_start
from appliance.documents.statements.ledger import Ledger, reconcile
from appliance.documents.statements.table import DAY, StatementRow, find_entries
from appliance.fields.line_items import table
from appliance.fields.line_items.cells import judge_cell
from appliance.fields.matching.labels import keys_of
from appliance.fields.passage import Passage
from appliance.fields.profile import Items, Profile, blank_field
from appliance.fields.text import DocumentText
from appliance.fields.values.mention import Mention

OPENING, CLOSING = "opening_balance", "closing_balance"

_MOST_BALANCES = 3  # different ones that are tried for each end
_POSTING_DAYS = 45  # by which a transaction may follow the latest full date on its statement
_UNBALANCED = "the transactions do not lead from one balance to the next"
_SIGNS_OF_A_CARD = (
    r"min(?:imum|\.)? (?:payment|amount|due)|最低还款|Mindest(?:betrag|zahlung)",
    r"credit (?:limit|line)|available credit|信用额度|Kreditlimit|Kreditrahmen",
    r"due date|payment due|amount due|到期还款日|应还",
    r"(?m)^[^\d\n]*(?:credit card|信用卡|Kreditkarte)[^\d\n]*$",
    r"payment\W+(?:received\W+)?thank you|cash advance",
)


def read_statement(
    summary: Summary, text: DocumentText, profile: Profile, items: Items
) -> Iterator[VerdictReason]:
    """Sets the summary's balances and line items."""
    rules = profile.fields[OPENING], profile.fields[CLOSING]
    keys = keys_of(*(rule.labels + rule.weak_labels + rule.other_labels for rule in rules))
    tables = [list(find_entries(text, headed, keys)) for headed in (items, None)]
    entries = tables[0] or tables[1]
    signs = sum(bool(re.search(sign, text.whole, re.IGNORECASE)) for sign in _SIGNS_OF_A_CARD)
    marks = [entry.amount.mark for entry in entries if entry.amount]
    # A card whose purchases have a minus gives its balance from the holder's side too.
    owed = signs > 1 and marks.count("minus") <= max(1, marks.count(None) + marks.count("debit"))
    openings, closings = (
        _find_balances(text, rule.labels, step) or _find_balances(text, rule.weak_labels, step)
        for rule, step in zip(rules, (1, -1), strict=True)
    )
    ledger = reconcile(tables, openings, closings, owed)
    sided = any(entry.side or entry.section for entry in entries)
    unsure = signs == 1 and not sided and not any(entry.balance for entry in entries)
    objection = "it may be a card's, whose signs are the other way round" if unsure else None
    if text.damaged:
        objection = "a part of the document could not be read"
    for name, figure in ((OPENING, ledger.opening), (CLOSING, ledger.closing)):
        doubt = objection or (None if ledger.adds_up else _UNBALANCED)
        found = figure and _judge(figure, figure.as_balance(owed), doubt)
        summary.fields[name] = found or blank_field("amount")
    _doubt_unlabelled_balances(summary, ledger, named=_find_balances(text, rules[1].labels, -1))
    printed = tables[bool(ledger.entries) and ledger.entries[0] in tables[1]]
    summary.line_items = list(_list_items(text, printed, ledger, objection))
    for entry in ledger.left_out[:1]:
        message = f"{len(ledger.left_out)} more transactions lie beyond its balances"
        yield VerdictReason("items_left_out", message, _page_of(entry))


def _doubt_unlabelled_balances(
    summary: Summary, ledger: Ledger, named: list[StatementFigure]
) -> None:
    """A running balance is one of the statement's own only if no page is missing."""
    if not named:
        summary.fields[CLOSING].doubt("it is the last running balance, and not named as closing")
    first = next(iter(ledger.entries), None)
    if not ledger.opening and first and first.balance and first.amount:
        before = first.balance.as_balance(ledger.owed) - ledger.amounts[first]
        summary.fields[OPENING] = _judge(first.balance, before, "it is worked out, not printed")


def _find_balances(text: DocumentText, labels: list[str], step: int) -> list[StatementFigure]:
    """Beside each label or else below it, from the start or, with -1, from the end."""
    found: dict[Decimal, StatementFigure] = {}
    keys = keys_of(labels)
    for number in range(len(text.rows))[::step]:
        for hit in (hit for hit in text.hits[number] if hit.keys & keys):
            later = [other.start for other in text.hits[number] if other.start > hit.start]
            beside = text.rows[number][hit.end : min(later, default=None)]
            below = (phrase for _, phrase in text.find_column(number, hit.start, "below"))
            places = (_find_money(text, place) for place in (beside, *below))
            for figure in next(filter(None, places), [])[:2]:
                found.setdefault(figure.size, figure)
    return list(found.values())[:_MOST_BALANCES]


def _find_money(text: DocumentText, place: Passage) -> list[StatementFigure]:
    figures = find_figures(text, strip_start(place))
    return [figure for figure in figures if not figure.mention.bare] or figures[-1:]


def _list_items(
    text: DocumentText, printed: list[StatementRow], ledger: Ledger, objection: str | None
) -> Iterator[dict[str, Field]]:
    """In the order of the print. A row without a date has that of the row above it."""
    dates = [m for row in text.rows for m in text.values.find("date", row.text) if not m.bare]
    latest = max((min(mention.readings) for mention in dates if mention.readings), default=None)
    day = None
    for entry in printed:
        day = entry.day or day
        if not (entry.amount and entry in ledger.amounts):
            continue
        item = {"date": _read_day(text, day, latest)} if day else {}
        if entry.words:
            words = Passage.join(" ", entry.words)
            mention = Mention(0, len(words.raw), (" ".join(words.text.split()),))
            item["description"] = judge_cell("text", table.Figure(words, mention), None, None)
        doubt = objection or (None if entry in ledger.borne_out else _UNBALANCED)
        item["amount"] = _judge(entry.amount, ledger.amounts[entry], doubt)
        if entry.balance:
            doubt = doubt or (None if entry in ledger.running else _UNBALANCED)
            item["balance"] = _judge(entry.balance, entry.balance.as_balance(ledger.owed), doubt)
        yield item


def _read_day(text: DocumentText, day: Passage, latest: str | None) -> Field:
    """Most statements leave out the year, which is then the one that the statement ends in."""
    readings = _read_date(text, day.text)
    if not readings and latest and DAY.match(day.text):
        limit = date.fromisoformat(latest) + timedelta(_POSTING_DAYS)
        stem = day.text.rstrip(".")
        joint = re.sub(r"\d", "", stem) if re.fullmatch(r"\d+\W\d+", stem) else " "
        years = (limit.year, limit.year - 1)
        spellings = (f"{y}年{stem}" if "月" in stem else f"{stem}{joint}{y}" for y in years)
        found = sorted(one for spelt in spellings for one in _read_date(text, spelt))
        within = (limit - timedelta(365)).isoformat(), limit.isoformat()
        readings = tuple(one for one in found if within[0] < one <= within[1])
    return judge_cell("date", table.Figure(day, Mention(0, len(day.raw), readings)), None, None)


def _read_date(text: DocumentText, written: str) -> tuple[str, ...]:
    return next((mention.readings for mention in text.values.find("date", written)), ())


def _judge(figure: StatementFigure, value: Decimal, doubt: str | None) -> Field:
    """Without a `doubt`, a sum has borne it out."""
    signed = Mention(0, len(figure.passage.raw), (f"{value:f}",), figure.mention.currency)
    field = judge_cell("amount", table.Figure(figure.passage, signed), f"{value:f}", None)
    if doubt or figure.is_ambiguous:
        field.doubt(doubt or "it can be read in more than one way")
    return field


def _page_of(entry: StatementRow) -> int:
    return entry.amount.passage.page if entry.amount else 0
