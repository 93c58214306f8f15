"""Signs the transactions so that each balance follows from the one before it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import combinations, product

from appliance.documents.statements.figures import Mark, StatementFigure
from appliance.documents.statements.table import StatementRow

_SIGNS: dict[Mark | None, int] = {"credit": 1, "debit": -1, None: 0}
_MOST_UNSIGNED = 8  # between two balances; with more, a sum could come out by chance


@dataclass
class Ledger:
    """One reading of a statement. `borne_out` are the entries between two balances that agree."""

    entries: list[StatementRow]  # oldest first
    opening: StatementFigure | None
    closing: StatementFigure | None
    owed: bool
    amounts: dict[StatementRow, Decimal] = field(default_factory=dict)
    borne_out: set[StatementRow] = field(default_factory=set)
    running: set[StatementRow] = field(default_factory=set)  # whose balance follows from the last
    guessed: int = 0  # signs that only the balances give
    left_out: list[StatementRow] = field(default_factory=list)  # after the closing balance

    @property
    def adds_up(self) -> bool:
        if not (self.opening and self.closing):
            return False
        change = self.closing.as_balance(self.owed) - self.opening.as_balance(self.owed)
        return sum(self.amounts.values()) == change

    def rate(self) -> tuple[bool, int, bool, int]:
        return self.adds_up, len(self.borne_out), bool(self.amounts), -self.guessed


def reconcile(
    tables: list[list[StatementRow]],
    openings: list[StatementFigure],
    closings: list[StatementFigure],
    owed: bool,
) -> Ledger:
    """The best of the ways to read it. Of equals, the first counts."""
    unknown: list[StatementFigure | None] = [None]
    ends = list(product([*openings] or unknown, [*closings] or unknown))
    readings = (
        ledger
        for entries in tables
        for rows in _propose_rows(entries)
        for opening, closing in ends
        for ledger in _propose_ledgers(rows, opening, closing, owed)
    )
    return max(readings, key=Ledger.rate)


def _propose_rows(entries: list[StatementRow]) -> Iterator[list[StatementRow]]:
    """With and without undated rows, which may be sums or notices; and from either end."""
    dated = [entry for entry in entries if entry.day]
    running = any(entry.balance for entry in entries)
    choices = [entries, dated] if running else [dated, entries]
    for rows in choices if 0 < len(dated) < len(entries) else [entries]:
        yield from [rows, rows[::-1]] if running else [rows]


def _propose_ledgers(
    entries: list[StatementRow],
    opening: StatementFigure | None,
    closing: StatementFigure | None,
    owed: bool,
) -> Iterator[Ledger]:
    if not opening and entries and not entries[0].amount:
        opening = entries[0].balance
    end = closing.as_balance(owed) if closing else None
    reached = [
        n for n, e in enumerate(entries, 1) if e.balance and e.balance.as_balance(owed) == end
    ]
    closing = closing or (entries[-1].balance if entries else None)
    for count in dict.fromkeys([len(entries), *reached[-1:]]):
        for turn in (1, -1):  # some banks name the columns from their own side
            ledger = Ledger(entries[:count], opening, closing, owed)
            ledger.left_out = [entry for entry in entries[count:] if entry.amount and entry.day]
            _assign_signs(ledger, turn)
            if count == len(entries) or ledger.adds_up:
                yield ledger


def _assign_signs(ledger: Ledger, turn: int) -> None:
    owed = ledger.owed
    known = ledger.opening.as_balance(owed) if ledger.opening else None
    printed: dict[StatementRow, int] = {}  # the signs since the last balance, 0 where there is none
    unproved: list[StatementRow] = []
    for entry in ledger.entries:
        if figure := entry.amount:
            # A minus under "paid out" repeats the heading, while one on a card marks a credit.
            side = _SIGNS[entry.side]
            printed[entry] = figure.sign(owed and not side) or turn * side
            usual = _SIGNS[entry.section] or (-1 if owed else 1)
            ledger.amounts[entry] = figure.size * (printed[entry] or usual) + 0
        last = ledger.closing if entry is ledger.entries[-1] else None
        if balance := entry.balance or last:
            reached = balance.as_balance(owed)
            ways = 0 if known is None else _flip_signs(ledger, printed, reached - known)
            if ways == 1:
                ledger.borne_out.update(printed)
                ledger.running.add(entry)
            elif not ways:
                unproved += printed
            known, printed = reached, {}
    if ledger.adds_up:  # then a running balance was misread, and no amount
        ledger.borne_out.update(unproved)
    ledger.guessed += turn < 0


def _flip_signs(ledger: Ledger, printed: dict[StatementRow, int], change: Decimal) -> int:
    """Turn the unsigned amounts that make the sum come out. Gives the number of such choices."""
    excess = sum(ledger.amounts[entry] for entry in printed) - change
    unsigned = [entry for entry, sign in printed.items() if not sign and ledger.amounts[entry]]
    if not excess or len(unsigned) > _MOST_UNSIGNED:
        return int(not excess)
    choices = (c for n in range(len(unsigned)) for c in combinations(unsigned, n + 1))
    fitting = [c for c in choices if 2 * sum(ledger.amounts[entry] for entry in c) == excess]
    for entry in fitting[0] if fitting else ():
        ledger.amounts[entry] = -ledger.amounts[entry]
        ledger.guessed += 1
    return len(fitting)
