"""A net amount, a charge on it and their total, known by their arithmetic whatever their labels."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import product
from typing import NamedTuple

from appliance.fields.candidates import Basis, Candidate, FieldFinding
from appliance.fields.profile import SumCheck

_RATE = re.compile(r"(?<![\d.,])(\d\d?(?:[.,]\d{1,3})?) ?%")
_ROUNDING = Decimal("0.05")  # a charge may be rounded item by item
_HIGHEST_RATE = Decimal("0.28")  # of any VAT; a deposit and its balance make a sum too
_MOST_AMOUNTS = 40  # the last on the document; among more, sums come out by chance

_Priced = tuple[Decimal, Candidate]


class _Sum(NamedTuple):
    rated: bool  # the charge is a percentage of the net amount that the document mentions
    itemised: bool  # the items come to the net amount
    labelled: bool  # the charge has its label
    size: Decimal
    net: Candidate
    charge: Candidate
    total: Candidate


@dataclass(frozen=True)
class Rates:
    """The percentages that a document mentions."""

    shares: frozenset[Decimal]

    @classmethod
    def of(cls, text: str) -> "Rates":
        return cls(frozenset(Decimal(r.replace(",", ".")) / 100 for r in _RATE.findall(text)))

    def give(self, net: Decimal, charge: Decimal) -> bool:
        return any(abs(net * share - charge) <= _ROUNDING for share in self.shares if share)


def complete(
    check: SumCheck, fields: dict[str, FieldFinding], items_sum: Decimal, rates: Rates
) -> list[FieldFinding]:
    """Fill in what the check's labels did not find. Returns the fields that are only guessed."""
    names = (check.sum[0], *check.may_add[:1], check.equals)
    if len(check.sum) > 1 or len(names) < 3 or not all(name in fields for name in names):
        return []
    net, charge, total = terms = [fields[name] for name in names]
    # A weak "Total" may be the net amount.
    weak = [c for c in total.candidates if c.basis > Basis.LABEL]
    options = _options(net, weak), _options(charge, []), _options(total, [])
    others = adjustments(check.may_add[1:], check.may_subtract, fields)
    sums = [
        _Sum(rates.give(a, b), a == items_sum, _is_labelled(charge, two), c, one, two, three)
        for (a, one), (b, two), (c, three) in _sums(*options, others)
    ]
    supported = [s for s in sums if any(s[:3]) or _is_labelled(net, s.net) or _is_slight(s)]
    if not supported:
        return []
    best = max(supported, key=lambda found: found[:4])
    # Cash handed over may be a total and its tax by chance, so that alone demotes no "Total".
    sure = best.rated or (best.labelled and (best.itemised or best.net not in weak))
    half_labelled = best.charge.mention.readings in (c.mention.readings for c in charge.candidates)
    sure |= best.itemised and half_labelled and _is_slight(best)
    chosen = best.net, best.charge, best.total
    filled = [(f, c) for f, c in zip(terms, chosen, strict=True) if not _is_labelled(f, c)]
    # Nor may a sum that is itself a guess choose between two labelled totals.
    unlabelled = any(candidate.basis == Basis.NO_LABEL for _, candidate in filled)
    torn = [total] if unlabelled and len(total.readings(total.contenders)) > 1 else []
    for finding, candidate in filled:
        finding.candidates = [replace(candidate, loose=True)]
    return [] if sure else [finding for finding, _ in filled] + torn


def _options(finding: FieldFinding, more: list[Candidate]) -> list[_Priced]:
    firm = [c for c in finding.candidates if c.basis == Basis.LABEL and not c.loose]
    candidates = firm or [*finding.spares, *more, *finding.candidates]
    priced = [c for c in candidates if not c.mention.bare][-_MOST_AMOUNTS:]
    return [(Decimal(text), c) for c in priced for text in c.mention.readings]


def _is_labelled(finding: FieldFinding, candidate: Candidate) -> bool:
    return candidate in finding.plausible and not candidate.loose


def _is_slight(found: _Sum) -> bool:
    net, charge = (abs(Decimal(c.mention.readings[0])) for c in (found.net, found.charge))
    return charge <= _HIGHEST_RATE * net


def adjustments(
    added: list[str], subtracted: list[str], fields: dict[str, FieldFinding]
) -> set[Decimal]:
    """What any choice of these terms may come to."""
    signed = [(name, 1) for name in added] + [(name, -1) for name in subtracted]
    slots = [
        [Decimal(), *(sign * abs(Decimal(text)) for text in fields[name].choices)]
        for name, sign in signed
        if name in fields
    ]
    return {sum(picks, Decimal()) for picks in product(*slots)}


def _sums(
    nets: list[_Priced], charges: list[_Priced], totals: list[_Priced], others: set[Decimal]
) -> Iterator[tuple[_Priced, _Priced, _Priced]]:
    by_value = dict(totals)
    for net, charge, other in product(nets, charges, others):
        total = net[0] + charge[0] + other
        if (
            total in by_value
            and 0 < abs(charge[0]) < abs(net[0])
            and total not in (net[0], charge[0])
        ):
            yield net, charge, (total, by_value[total])
