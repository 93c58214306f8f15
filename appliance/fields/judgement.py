"""From each field's ranked values to the result: a value, its confidence and its status."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal

from appliance.document import CONFIRMED_CONFIDENCE, DOUBTED_CONFIDENCE, Field
from appliance.fields.checks.objections import (
    find_rivals,
    object_to_file,
    object_to_total,
    object_to_value,
)
from appliance.fields.confidence import (
    Calibration,
    Evidence,
    check_sums,
    weigh_choice,
    weigh_reading,
)
from appliance.fields.contests import Contests
from appliance.fields.hints import Hint
from appliance.fields.line_items.cells import UNMARKED
from appliance.fields.passage import locate_field
from appliance.fields.profile import ITEMS, NUMERIC, blank_field
from appliance.fields.ranking import Choice
from appliance.scoring import Network

# Shares of the network's belief below which a field counts as not found.
_LEAST_SHARE, _LEAST_OPTIONAL_SHARE = 0.02, 0.25
_LEAST_RIVAL_SHARE = 0.5  # and below which the print does not contradict another source
_UNTRIED = 0.98  # the most for a kind of value on which the confidence was never measured
_LEAST_DOUBT = 0.5  # the part of the network's own doubt that no calibration takes away
_REASONS_SHOWN = 6


class Judgement:
    """The best value of each field, with the checks that decide whether it is `ok`."""

    def __init__(
        self, contests: Contests, rankings: dict[str, list[Choice]], items: list[dict[str, Field]]
    ) -> None:
        self._contests, self.rankings, self.items = contests, rankings, items
        self.chosen = {name: rankings[name][0] for name in rankings if self._is_found(name)}
        columns: dict[str, list[Decimal]] = defaultdict(list)
        for name, cell in (pair for item in items for pair in item.items()):
            if cell.type in NUMERIC and cell.value and cell.reason != UNMARKED:
                columns[ITEMS + name].append(Decimal(cell.value))
        self._support = check_sums(contests, self.chosen, columns)
        sums = {sum(column) for column in columns.values()}
        added_up = any(choice.key in sums for choice in self.chosen.values())
        bound = {cell.page or 0 for item in items for cell in item.values() if added_up}
        self._objection = object_to_file(contests, self.chosen, bound)

    def weigh(self, name: str) -> tuple[Evidence, Evidence]:
        """The evidence that the right words were chosen, and that they were read right."""
        contests, choice, support = self._contests, self.chosen[name], self._support[name]
        contest = contests.fields[name]
        group = f"{contests.profile.kind if contests.learnt else 'other'} {contest.rule.type}"
        # The other terms of a sum that holds are accounted for, and no rivals.
        terms = {other.key for other in self.chosen.values() if support.terms > 1}
        ranking = [choice, *(other for other in self.rankings[name][1:] if other.key not in terms)]
        choosing = weigh_choice(group, ranking, support, contest.marks(choice.sources))
        return choosing, weigh_reading(choice, support)

    def judge(self, name: str, calibration: Calibration, threshold: float) -> Field:
        field = blank_field(self._contests.fields[name].rule.type)
        given = [h for h in self._contests.hints if h.field == name and h.value and not h.passage]
        stated = [str(hint.value) for hint in given]
        if given and (name not in self.chosen or self.chosen[name].share < _LEAST_RIVAL_SHARE):
            field.value = field.raw = stated[0]
            field.status, field.reason = "doubtful", "the print does not show it"
            if (barcode := given[0].barcode) and len(set(stated)) == 1:
                locate_field(field, barcode)
                field.confirm(stated[0])
        elif name in self.chosen:
            source = self.chosen[name].sources[0]
            field.value, field.currency = source.value, source.mention.currency
            locate_field(field, source.passage)
            field.status, field.reason = "doubtful", next(self._object_to(name), None)
            settled = self._support[name].terms > 1 or self._is_stated(name)
            if rivals := find_rivals(
                self._contests, self._contests.fields[name], self.chosen[name], stated, settled
            ):
                field.mark_ambiguous(*rivals)
            self._rate(field, name, calibration, threshold)
        return field

    def explain(self, name: str, network: Network) -> list[str]:
        """The features that count most for the value, then the checks and the runners-up."""
        contest, (best, *others) = self._contests.fields[name], self.rankings[name]
        source, terms = best.sources[0], self._support[name].terms
        own = dict(zip(contest.candidates, contest.features, strict=False)).get(source, [])
        weights = network.weigh(source.features + own)
        ranked = sorted(weights, key=lambda feature: -weights[feature])[:_REASONS_SHOWN]
        return [
            f"{best.share:.1%} of the belief, among {len(contest.candidates)} candidates",
            *(hint.reason for hint in self._find_hints(name)),
            *(f"{feature} ({weights[feature]:+.1f})" for feature in ranked),
            *["a check holds"] * bool(terms),
            *(f"passed over: {other.sources[0].value} ({other.share:.1%})" for other in others[:2]),
        ]

    def _rate(self, field: Field, name: str, calibration: Calibration, threshold: float) -> None:
        choosing, reading = self.weigh(name)
        share = self.chosen[name].share
        chosen_right = min(calibration.choosing.probability(choosing), share**_LEAST_DOUBT)
        read_right = (
            CONFIRMED_CONFIDENCE
            if self._is_stated(name)
            else calibration.reading.probability(reading)
        )
        if self._find_hints(name):  # the calibration knows only the network's own belief
            chosen_right = max(chosen_right, share)
        confidence = min(
            chosen_right * read_right, DOUBTED_CONFIDENCE if field.reason else CONFIRMED_CONFIDENCE
        )
        if not (choosing.keys().isdisjoint(calibration.untried) or self._is_stated(name)):
            confidence = min(confidence, _UNTRIED)
        field.confidence = round(confidence, 3)
        if not field.reason and confidence >= threshold:
            field.status = "ok"
        elif not field.reason:
            unclear = "nothing marks it clearly as this field"
            field.reason = "it was hard to read" if read_right < chosen_right else unclear

    def _object_to(self, name: str) -> Iterator[str]:
        contests, choice, support = self._contests, self.chosen[name], self._support[name]
        yield from filter(None, [self._objection])
        # A bill may have a charge that its profile lacks, so other evidence outweighs a failure.
        if support.failure and not (contests.learnt and (choice.is_summed or choice.is_repeated)):
            yield support.failure
        confirmed = support.terms > 0 or bool(self._find_hints(name))
        yield from object_to_value(contests, contests.fields[name], choice, confirmed)
        if not self._find_hints(name):
            yield from object_to_total(contests, contests.fields[name], choice, support.terms)
        for other, rival in self.chosen.items() if choice.sources[0].kind == "name" else ():
            if other != name and rival.key == choice.key and rival.share >= choice.share / 2:
                yield "another party has the same name"

    def _is_found(self, name: str) -> bool:
        contest, ranking = self._contests.fields[name], self.rankings[name]
        if not ranking or contest.marks(ranking[0].sources):
            return bool(ranking)
        if contest.rule.unlabelled and not self._contests.learnt:
            return True
        return ranking[0].share >= (
            _LEAST_OPTIONAL_SHARE if contest.rule.optional else _LEAST_SHARE
        )

    def _find_hints(self, name: str) -> list[Hint]:
        hints = self._contests.fields[name].hints
        return list(
            dict.fromkeys(h for source in self.chosen[name].sources for h in hints.get(source, ()))
        )

    def _is_stated(self, name: str) -> bool:
        return any(hint.value for hint in self._find_hints(name))
