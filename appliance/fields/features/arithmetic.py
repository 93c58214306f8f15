"""The sums and percentages that link a document's amounts, whatever their labels."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, combinations

from appliance.fields.candidates import Candidate
from appliance.fields.values.amounts import PERCENTAGE

SUMMED = "in a sum"
_MOST_RATES = 6
_BEHIND, _AHEAD = 7, 4  # amounts; among more, sums come out by chance
_TAX_SHARE = 0.28  # no VAT is more of its base
_ROUNDING = 5  # cents, by which a till may round a total

_Link = tuple[int, str]  # the position of an amount, and its part in a sum


def describe_sums(amounts: list[Candidate], text: str) -> dict[Candidate, list[str]]:
    """Each amount's parts in sums, as features. All printings of a value share them."""
    priced = [amount for amount in amounts if amount.key and not amount.mention.bare]
    cents = [round(abs(float(amount.value)) * 100) for amount in priced]
    rows = [amount.row for amount in priced]
    rates = list(dict.fromkeys(float(r.replace(",", ".")) / 100 for r in PERCENTAGE.findall(text)))
    here: dict[Candidate, set[str]] = defaultdict(set)
    anywhere: dict[object, set[str]] = defaultdict(set)
    for position, part in (
        *_find_relations(cents, rows, rates[:_MOST_RATES]),
        *_find_column_sums(cents, rows),
    ):
        here[priced[position]].add(part)
        anywhere[priced[position].key].add(f"somewhere {part}")
        if "sum of" in part or "terms" in part:
            anywhere[priced[position].key].add(SUMMED)
    return {amount: sorted(here[amount] | anywhere[amount.key]) for amount in amounts}


def _find_relations(cents: list[int], rows: list[int], rates: list[float]) -> Iterator[_Link]:
    for at, value in enumerate(cents):
        behind = range(max(0, at - _BEHIND), at)
        ahead = range(at + 1, min(len(cents), at + 1 + _AHEAD))
        for one, two in combinations([*behind, *ahead], 2):
            if cents[one] + cents[two] == value:
                small, large = sorted((one, two), key=cents.__getitem__)
                order = "earlier" if two < at else "later" if one > at else "surrounding"
                where = "neighbouring" if rows[one] == rows[two] else order
                slight = "slight " * (cents[small] < _TAX_SHARE * cents[large])
                yield at, f"the sum of two {where} amounts"
                yield large, f"the larger of two {where} terms"
                yield small, f"the {slight}smaller of two {where} terms"
        for terms in (*combinations(behind[-5:], 3), behind[-4:]):
            if len(terms) > 2 and sum(cents[term] for term in terms) == value:
                yield at, "the sum of several earlier amounts"
                yield from ((term, "one of several terms") for term in terms)
        for other in (*behind, *ahead):
            if 0 < abs(cents[other] - value) <= _ROUNDING and value % _ROUNDING == 0:
                yield at, "another amount rounded"
                yield other, "rounded to another amount"
            for rate in rates if value < cents[other] else ():
                if abs(cents[other] * rate - value) <= 1:
                    yield from ((at, "a stated share of another"), (other, "the base of a share"))
                elif abs(cents[other] * rate / (1 + rate) - value) <= 1:
                    yield from ((at, "a share within another"), (other, "inclusive of a share"))


def _find_column_sums(cents: list[int], rows: list[int]) -> Iterator[_Link]:
    """The amounts that end their rows make a column, in which a run may add up to a later one."""
    column = list(dict(zip(rows, range(len(rows)), strict=True)).values())
    running = [0, *accumulate(cents[at] for at in column)]
    reached = {total: count for count, total in enumerate(running)}
    for count, at in enumerate(column):
        terms = count - reached.get(running[count] - cents[at], count)
        if terms > 1:
            yield at, "the sum of the column above" + " from its top" * (terms == count)
