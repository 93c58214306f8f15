"""An amount on a statement, apart from its sign, which the statement's conventions decide."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from appliance.fields.passage import Passage
from appliance.fields.text import DocumentText
from appliance.fields.values.mention import Mention

Mark = Literal["credit", "debit", "minus", "plus"]

_CREDIT = r"\(?(?:cr|credit|c|h|haben|deposit|贷|收入)\b\.?\)?"
_DEBIT = r"\(?(?:dr|db|debit|d|s|soll|od|withdrawal|借|支出)\b\.?\)?"
_WORDED = re.compile(rf"(?i)\s?(?:(?P<credit>{_CREDIT})|(?P<debit>{_DEBIT}))(?=\t|$| [^a-z])")
_SIGN = re.compile(r"[-–—(]")
_FILLING = 0.5  # a bare number that is less of its phrase than this is part of a description


@dataclass(frozen=True, eq=False)
class StatementFigure:
    passage: Passage
    mention: Mention
    size: Decimal
    mark: Mark | None

    @property
    def is_ambiguous(self) -> bool:
        return len({abs(Decimal(reading)) for reading in self.mention.readings}) > 1

    def sign(self, owed: bool) -> int:
        """0 if it has none. Where amounts are `owed`, as on a card, a minus marks a credit."""
        if self.mark in ("minus", "plus"):
            return (1 if self.mark == "plus" else -1) * (-1 if owed else 1)
        return {"credit": 1, "debit": -1, None: 0}[self.mark]

    def as_balance(self, owed: bool) -> Decimal:
        return self.size * (self.sign(owed) or (-1 if owed else 1)) + 0


def strip_start(passage: Passage) -> Passage:
    return passage[len(passage.text) - len(passage.text.lstrip()) :]


def find_figures(text: DocumentText, row: Passage) -> list[StatementFigure]:
    figures = []
    for mention in text.values.find("amount", row.text):
        start, end = mention.start, mention.end
        phrase = row.phrases[min(row.text.count("\t", 0, start), len(row.phrases) - 1)]
        if mention.bare and end - start < _FILLING * len(phrase.text):
            continue
        if digits := list(re.finditer(r"\d", row.text[start:end])):
            size, mark = abs(Decimal(mention.readings[0])), _read_mark(row.text, mention, digits)
            figures.append(StatementFigure(row[start:end], mention, size, mark))
    return figures


def read_worded_mark(phrase: str) -> Mark | None:
    """From a column that says what each amount is."""
    match = _WORDED.fullmatch(phrase)
    return None if not match else "credit" if match["credit"] else "debit"


def _read_mark(row: str, mention: Mention, digits: list[re.Match[str]]) -> Mark | None:
    first, last = mention.start + digits[0].start(), mention.start + digits[-1].end()
    if worded := _WORDED.match(row, last) or _WORDED.match(row, mention.end):
        return "credit" if worded["credit"] else "debit"
    if _SIGN.search(row[mention.start : first] + row[last : mention.end]):
        return "minus"
    plus = row[: mention.start].rstrip(" ").endswith("+") or re.match(r" ?\+", row[mention.end :])
    return "plus" if plus else None
