"""Finds the rows of a statement that may be transactions, and what their print says of the sign."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from appliance.documents.statements.figures import (
    Mark,
    StatementFigure,
    find_figures,
    read_worded_mark,
    strip_start,
)
from appliance.fields.matching.labels import compile_labels, keys_of
from appliance.fields.passage import Area, Passage
from appliance.fields.profile import Items
from appliance.fields.text import DocumentText

Role = Literal["date", "description", "amount", "debit", "balance", "other"]

_MONTH = (
    r"(?:jan|f[eé][bv]|m[aä]r|mrt|a[pvb]r|ma[yig]|jun|ju[il]|a[uo][gû]|ago|se[pt]|o[ckt]t|nov"
    r"|d[eéi][cz]|ene)[^\W\d]{0,6}\.?"
)
DAY = re.compile(
    rf"""(?ix)(?:[a-z]{{3}},?\ |\d{{1,3}}\t)??
    (?P<day> \d{{4}}[-./年]\d\d?[-./月]\d\d?日? | 20\d\d[01]\d[0-3]\d | \d\d?月\d\d?日
      | \d\d?[-./]\d\d?[-./](?:\d{{4}}|\d\d) | \d\d?[-/]\d\d? | \d\d?\.\d\d?\.
      | \d\d?(?:st|nd|rd|th)?[-.\ /]{{0,2}}{_MONTH}(?:[-\ /,]{{1,2}}(?:20\d\d|\d\d(?=\t)))?
      | {_MONTH}\ ?\d\d?(?:,?\ 20\d\d)? )(?![\d,]|\.\d)"""
)
_SUMS = re.compile(
    r"(?i)\W*(?:(?:sub|grand|page|closing|transaction)[- ]?)?"
    r"(?:totals?\b|turnover|summe|合计|小计|总计|本页)"
)
_LISTED_BALANCES = re.compile(r"(?i)daily (?:\w+ )?balance|balance by date")
_OUTGOINGS = re.compile(r"(?i)\b(?:withdrawals|debits|che(?:ck|que)s|purchases|fees|charges)\b")
_INCOME = re.compile(r"(?i)\b(?:deposits|credits|additions|refunds)\b")
_QUALIFIED = re.compile(r"(?i) (?:limit|line|card|due|rate)\b")  # "Credit limit" heads no list
_SECTION_WORDS = 7  # at most, in the title of a list of one sign
_WRAPPED = 0.8  # line heights; a description that goes on has less space than this above it


class StatementColumn(NamedTuple):
    role: Role
    area: Area


@dataclass(eq=False)
class StatementRow:
    """A transaction, or with no `amount` a balance on a row of its own."""

    amount: StatementFigure | None
    balance: StatementFigure | None
    day: Passage | None
    side: Mark | None  # what its column or a word beside it says
    section: Mark | None = None  # and the title above it, which the balances may overrule
    words: list[Passage] = field(default_factory=list)


def find_entries(
    text: DocumentText, items: Items | None, balance_keys: frozenset[str]
) -> Iterator[StatementRow]:
    """The rows that may be transactions.

    Rows that have a label among `balance_keys` sum up, and are no transactions. Without `items`,
    headings are ignored: a dated row's last figures are its amount and balance.
    """
    headings = [_read_heading(row, items) if items else [] for row in text.rows]
    columns: list[StatementColumn] = []
    section: Mark | Literal["balances"] | None = None
    above: Passage | None = None
    last: StatementRow | None = None
    begun = StatementRow(None, None, None, None)  # a row whose amount is on a later line
    for row, hits, heading in zip(text.rows, text.hits, headings, strict=True):
        close, above = above is not None and _is_close(above, row), row
        if heading:
            columns, last = heading, None
            continue
        day = DAY.match(row.text)
        entry = _read_row(text, row, columns, day)
        if not (entry.amount or entry.balance):
            if day:
                begun, last = entry, None
            elif close and (last or begun.day) and not _SUMS.match(row.text):
                (last or begun).words += entry.words
            elif len(row.text.split()) <= _SECTION_WORDS:
                section, last = _read_section(row.text) or section, None
            continue
        words = " ".join(word.text for word in entry.words)
        summing = any(hit.keys & balance_keys for hit in hits) or (not day and _SUMS.match(words))
        placed = columns or (not items and ((day and entry.words) or begun.day))
        if placed and not summing and section != "balances":
            if begun.day and not day:
                entry.day, entry.words = begun.day, begun.words + entry.words
            entry.section = section
            yield entry
        last, begun = None if summing else entry, StatementRow(None, None, None, None)


def _read_heading(row: Passage, items: Items) -> list[StatementColumn]:
    if re.search(r"\d[.,]\d\d|\n", row.text) or len(row.phrases) < 2:
        return []
    labels: dict[Role, list[str]] = {"debit": items.columns[items.key].negative_labels}
    named: tuple[Role, ...] = ("date", "description", "amount", "balance")
    labels |= {role: items.columns[role].labels for role in named if role in items.columns}
    hits = compile_labels(frozenset().union(*labels.values())).find(row)
    columns: list[StatementColumn] = []
    ended = -2
    for hit in hits:
        role = next(role for role, own in labels.items() if hit.keys & keys_of(own))
        if _QUALIFIED.match(row.text, hit.end):
            continue
        area, joined = row[hit.start : hit.end].area, row.text[ended : hit.start].strip(" ")
        if columns and joined in ("", "/") and hit.start - ended <= 3:
            is_generic = bool(hit.keys & keys_of(["amount", "金额"]))
            role, area = _join_headings(columns, role, area, joined, is_generic)
        columns.append(StatementColumn(role, area))
        ended = hit.end
    roles = {column.role for column in columns}
    if not (roles & {"amount", "debit"} and roles & {"date", "description"}):
        return []
    areas = (phrase.area for phrase in row.phrases)
    others = [
        StatementColumn("other", a) for a in areas if all(a.overlap(c.area) <= 0 for c in columns)
    ]
    return columns + others if len(others) <= len(columns) else []


def _join_headings(
    columns: list[StatementColumn], role: Role, area: Area, joint: str, is_generic: bool
) -> tuple[Role, Area]:
    """One heading may have two labels, as "Debit amount" and "Debit/Credit" have."""
    before = columns[-1]
    if joint == "/" and {before.role, role} == {"amount", "debit"}:
        return "amount", Area.around([columns.pop().area, area])
    if not joint and is_generic and before.role in ("amount", "debit"):
        return before.role, Area.around([columns.pop().area, area])
    if role == "amount" and before.role == "description" and is_generic:
        return role, Area.around([columns.pop().area, area])
    return role, area


def _read_row(
    text: DocumentText, row: Passage, columns: list[StatementColumn], day: re.Match[str] | None
) -> StatementRow:
    entry = StatementRow(None, None, row[day.start("day") : day.end()] if day else None, None)
    rest = strip_start(row[day.end() :] if day else row)
    if day and (posted := DAY.match(rest.text)) and posted.end() < len(rest.text):
        rest = strip_start(rest[posted.end() :])
    figures = find_figures(text, rest)
    if not columns:
        priced = [figure for figure in figures if not figure.mention.bare][-2:]
        entry.amount, entry.balance, *_ = *priced, None, None
    has_debits = any(column.role == "debit" for column in columns)
    for figure in figures if columns else ():
        role = _find_role(columns, figure)
        if role == "balance":
            entry.balance = figure
        elif role in ("amount", "debit") and (figure.size or not entry.amount):
            entry.amount = figure
            entry.side = "debit" if role == "debit" else "credit" if has_debits else None
    taken = {token for one in (entry.amount, entry.balance) if one for token in one.passage.tokens}
    for phrase in rest.phrases:
        if mark := read_worded_mark(phrase.text):
            entry.side = entry.side or mark
        elif not taken.intersection(phrase.tokens):
            entry.words.append(phrase)
        elif before := [w for w in phrase.split(r"\S+") if w.area.right <= _left_of(entry)]:
            entry.words += before
    return entry


def _left_of(entry: StatementRow) -> float:
    return min(one.passage.area.left for one in (entry.amount, entry.balance) if one)


def _find_role(columns: list[StatementColumn], figure: StatementFigure) -> Role:
    """Figures are set to the right of their column, and headings to either side or the middle."""
    area = figure.passage.area
    begun = [column for column in columns if column.area.left < area.right] or columns
    nearest = max(columns, key=lambda column: column.area.overlap(area))
    if nearest.area.overlap(area) > 0:
        return nearest.role
    role = max(begun, key=lambda column: column.area.left).role
    near = nearest.area.overlap(area) > -2 * area.height and not figure.mention.bare
    return nearest.role if near and role in ("description", "other") else role


def _read_section(title: str) -> Mark | Literal["balances"] | None:
    if _LISTED_BALANCES.search(title):
        return "balances"
    out, income = _OUTGOINGS.search(title), _INCOME.search(title)
    return "debit" if out and not income else "credit" if income and not out else None


def _is_close(above: Passage, row: Passage) -> bool:
    same_page = above.page == row.page
    return same_page and row.area.top - above.area.bottom < _WRAPPED * row.tokens[0].area.height
