"""Whether an amount that is labelled as a total is the document's last word."""

import re
from decimal import Decimal
from itertools import takewhile

from appliance.fields.candidates import Basis, FieldFinding
from appliance.fields.checks.inference import Rates, adjustments
from appliance.fields.matching.labels import keys_of
from appliance.fields.matching.pairing import Pairing
from appliance.fields.profile import Profile, SumCheck
from appliance.fields.rows import stacked

_MOST_ROUNDING = 1  # a till may round down to a whole unit
_ROWS_BELOW = 4  # in which up to three adjustments and their result are sought
_INCLUSIVE = re.compile(r"(?i)\binc(?:l\w*)?\b|含")


class Total:
    """What a check with charges comes to, once all checks have run."""

    def __init__(
        self, check: SumCheck, profile: Profile, fields: dict[str, FieldFinding], pairing: Pairing
    ) -> None:
        self._check, self._fields, self._pairing = check, fields, pairing
        self._total = fields[check.equals]
        self._charges = [fields[name] for name in check.may_add if name in fields]
        self._deductions = [fields[name] for name in check.may_subtract if name in fields]
        rules = profile.fields.items()
        self._payments = keys_of(
            profile.fields[check.equals].doubted_by,
            *(r.labels for n, r in rules if r.type == "amount" and n not in check.names),
        )
        parts = {*check.sum, *check.may_add}
        self._parts = keys_of(*(r.labels + r.weak_labels for n, r in rules if n in parts))

    def examine(self, rates: Rates) -> None:
        total = self._total
        for charge in self._charges:
            if len(charge.readings(c for c in charge.candidates if not c.mention.bare)) > 1:
                charge.objections.append("it may be one of several such charges")
        if len(total.remaining) != 1 or self._give_way_to_sum() or total.source.encoded:
            return
        objection = None
        if not any(charge.confirmed for charge in self._charges):
            objection = self._is_net(rates) or self._goes_on(rates) or self._is_rivalled()
        if not total.confirmed:
            objection = objection or self._is_reduced() or self._is_part()
        if objection:
            total.overrule(objection)

    @property
    def _value(self) -> Decimal:
        return Decimal(self._total.best)

    @property
    def _row(self) -> int:
        return self._pairing.row_of[self._total.source.passage.tokens[0]]

    def _give_way_to_sum(self) -> bool:
        """It is only a subtotal if it and a charge left out of it make up another on the page."""
        total, value = self._total, self._value
        charges = _unexplained(self._charges) | set(map(Decimal, total.readings(total.spares)))
        for larger in (*total.spares, *total.candidates):
            added = {Decimal(text) - value for text in larger.mention.readings}
            if any(charge < 0 if value < 0 else charge > 0 for charge in added & charges):
                total.candidates, total.confirmed = [larger], None
                total.objections.insert(
                    0, "a further charge seems to be added to the labelled total"
                )
                return True
        return False

    def _is_net(self, rates: Rates) -> str | None:
        """Items alone come to the total before tax too, and the tax may have gone unread."""
        total, value = self._total, self._value
        if any(rates.give(value, charge) for charge in _unexplained(self._charges)):
            return "a charge seems to be reckoned on it, and not to be part of it"
        labelled = map(Decimal, total.readings(c for c in total.contenders if not c.loose))
        if max(labelled, default=0) - _MOST_ROUNDING >= value > 0:
            return "a larger amount has a label as good"
        return None

    def _goes_on(self, rates: Rates) -> str | None:
        """Sums are worked downwards, so the rows under a plain "Total" may change it."""
        if self._total.source.basis == Basis.LABEL:
            return None
        value, below = self._value, self._amounts_below()
        steps = list(takewhile(lambda step: not self._has_label(step[0], self._payments), below))
        results = {value}
        for (_, step), (_, printed) in zip(steps, below[1:], strict=False):
            # A small amount may be taken off, though it is printed with no sign.
            changes = [step, -step] if 0 < step < value / 2 else [step]
            results = {result + change for result in results for change in changes}
            if printed and printed in results and abs(printed - value) >= _MOST_ROUNDING:
                return "the rows below it work out another total"
        if not steps or any(abs(amount) == abs(value) for _, amount in below):
            return None
        row, amount = steps[0]
        words = f"{self._pairing.rows[self._row].text} {self._pairing.rows[row].text}"
        included = _INCLUSIVE.search(words) or rates.give(value - amount, amount)
        counts = not self._total.confirmed or self._has_label(row, self._parts)
        if counts and not included and abs(amount) >= _MOST_ROUNDING:
            return "another amount follows it, and may change it"
        return None

    def _is_reduced(self) -> str | None:
        left = {self._value - abs(amount) for amount in _unexplained(self._deductions) if amount}
        if left.isdisjoint(map(Decimal, self._total.readings(self._total.spares))):
            return None
        return "a discount seems to be taken off the labelled total"

    def _is_rivalled(self) -> str | None:
        """A "Grand total" outranks a "Total" only if the document shows how the two differ."""
        gaps = adjustments(self._check.may_add, self._check.may_subtract, self._fields)
        value, rivals = self._value, self._total.firm
        if self._total.confirmed:
            # On its own row stand other columns' sums, and sections' totals add up to it.
            row = set(self._pairing.rows[self._row].tokens)
            rivals = [rival for rival in rivals if rival.passage.tokens[0] not in row]
            if sum(Decimal(rival.mention.readings[0]) for rival in rivals) == value:
                return None
        for rival in rivals:
            differences = (value - Decimal(text) for text in rival.mention.readings)
            if not any(gap in gaps or abs(gap) < _MOST_ROUNDING for gap in differences):
                return "another total differs from it, and nothing shows why"
        return None

    def _is_part(self) -> str | None:
        rows, area = self._pairing.rows, self._total.source.passage.area
        for row, phrase in stacked(rows, self._row, area, "above"):
            if self._has_label(row, self._parts) and not re.search(r"\d", rows[row].text):
                *others, _ = rows[row].phrases
                if others and (phrase in others or keys_of([phrase.text]) <= self._parts):
                    return "it stands in the column of a part of the total"
        return None

    def _amounts_below(self) -> list[tuple[int, Decimal]]:
        """The last amount of each following row, as far as every row has one."""
        below = []
        first = self._row + 1
        for number, row in enumerate(self._pairing.rows[first : first + _ROWS_BELOW], first):
            amounts = [m for m in self._pairing.values.find("amount", row.text) if not m.bare]
            if not amounts:
                break
            below.append((number, Decimal(amounts[-1].readings[0])))
        return below

    def _has_label(self, row: int, keys: frozenset[str]) -> bool:
        return any(hit.keys & keys for hit in self._pairing.hits[row])


def _unexplained(findings: list[FieldFinding]) -> set[Decimal]:
    return {Decimal(text) for f in findings if not f.confirmed for text in f.choices}
