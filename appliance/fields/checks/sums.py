"""The sums of a profile's checks."""

from collections.abc import Collection, Mapping
from decimal import Decimal
from itertools import product

from appliance.fields.profile import SumCheck


def complete_check(
    check: SumCheck, terms: Mapping[str, Collection[Decimal]], name: str
) -> dict[Decimal, int]:
    """The values of `name` with which the check holds, each with the most other terms it takes.

    Empty if a term that the check requires has no value.
    """
    slots: list[list[Decimal]] = []
    for other in dict.fromkeys(check.names):
        values = list(terms.get(other, ())) if other != name else [Decimal()]
        if other == check.equals:
            slots.append([-value for value in values])
        elif other in check.sum:
            slots.append(values)
        else:
            added = values * (other in check.may_add)
            taken = [-abs(value) for value in values] * (other in check.may_subtract)
            slots.append(list({Decimal(), *added, *taken}))
    completing: dict[Decimal, int] = {}
    for picks in product(*slots):
        rest = sum(picks, Decimal())
        values = [rest if name == check.equals else -rest]
        if name in check.may_subtract:
            values = [rest, -rest] if rest > 0 else values * (name in check.may_add)
        for value in values:
            completing[value] = max(completing.get(value, 0), sum(map(bool, picks)))
    return completing


def fails_check(check: SumCheck, terms: Mapping[str, Collection[Decimal]]) -> bool:
    """Whether the check has all that it requires, and yet does not come out."""
    results, stated = complete_check(check, terms, check.equals), terms.get(check.equals)
    return bool(results and stated and results.keys().isdisjoint(stated))
