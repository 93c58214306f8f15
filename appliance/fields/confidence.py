"""The probability that a chosen value is right, and the threshold for a site's error rate."""

import re
from dataclasses import dataclass
from decimal import Decimal
from math import log, prod
from typing import NamedTuple, Self

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from appliance.fields.candidates import Candidate
from appliance.fields.checks.sums import complete_check, fails_check
from appliance.fields.contests import Contests
from appliance.fields.features.naming import ALONE, SOLE_NAME
from appliance.fields.features.words import TRADES
from appliance.fields.profile import ITEMS
from appliance.fields.ranking import Choice
from appliance.fields.values.names import strip_legal_form
from appliance.scoring import Logistic, Weights, log_odds

Evidence = dict[str, float]

LIKELY_SHARE = 0.4  # the share of belief from which a value takes part in the checks
_SURE = 4  # log-odds beyond which the network's belief, or the reader's, means less
_TRACE = 0.003  # of the belief; a rival with less is as good as none
_SCATTERED = 0.1  # what belief in no value, or in many, weighs against belief in one rival
_KNOWN = 0.2  # the share of its doubt that a known word keeps
_ODD_SPELLING = re.compile(
    r"[a-z][A-Z]{2}|[A-Z]{2}[a-z]|[A-Za-z]\.?\d+\.?[A-Za-z]|[^\w\s.,&'’()/@+-]"
)


class Support(NamedTuple):
    """What the checks make of a value."""

    terms: int = 0  # the most other terms of a sum that it completes
    failure: str | None = None  # a sum that does not come out, where none does


@dataclass(frozen=True)
class Calibration:
    """A value is right if the right words were chosen, and were read right."""

    choosing: Logistic
    reading: Logistic
    # The error rate among the values above each threshold, on the pages it was fitted to.
    thresholds: list[float]
    error_rates: list[float]
    untried: list[str]  # the kinds of document and types of value that those pages lacked

    @classmethod
    def unpack(cls, weights: Weights) -> Self:
        choosing, reading = (Logistic.unpack(weights, part) for part in ("choosing", "reading"))
        curve = weights["thresholds"].tolist(), weights["error_rates"].tolist()
        return cls(choosing, reading, *curve, weights["untried"].tolist())

    def find_threshold(self, error_rate: float) -> float:
        """The lowest that keeps to the rate. If none does, nothing is `ok`."""
        pairs = zip(self.thresholds, self.error_rates, strict=True)
        return min((threshold for threshold, rate in pairs if rate <= error_rate), default=1)


def check_sums(
    contests: Contests, chosen: dict[str, Choice], columns: dict[str, list[Decimal]]
) -> dict[str, Support]:
    """What the profile's sums say for or against each chosen value.

    `columns` has the line items' figures, under their names in the checks.
    """
    terms = {name: [sum(values, Decimal())] for name, values in columns.items()}
    for name, choice in chosen.items():
        if isinstance(choice.key, Decimal) and choice.share > LIKELY_SHARE:
            terms[name] = [choice.key]
    counts, failures = dict.fromkeys(chosen, 0), dict[str, str]()
    for check in contests.profile.checks:
        failed, first = fails_check(check, terms), check.sum[0]
        # A bill's items are more often misread than its sums.
        counts_against = failed and not (contests.learnt and first.startswith(ITEMS))
        for name in chosen.keys() & check.names & terms.keys():
            count = complete_check(check, terms, name).get(terms[name][0], 0)
            if count == 1 and first in chosen and not chosen[name].is_repeated:
                count = 0  # two fields have one printing
            # Terms that were picked because they add up are no check of the sum.
            others = (other for other in check.names if other in terms and other != name)
            count *= any(
                o in columns or contests.fields[o].marks(chosen[o].sources) for o in others
            )
            counts[name] = max(counts[name], count)
            if counts_against:
                failures.setdefault(
                    name, f"{' + '.join(check.sum)} does not come to {check.equals}"
                )
    return {name: Support(n, None if n else failures.get(name)) for name, n in counts.items()}


def weigh_choice(group: str, ranking: list[Choice], support: Support, labelled: bool) -> Evidence:
    """The evidence that the best value is the field's. `group` names the kind and type."""
    best = ranking[0]
    belief = log_odds(best.share)
    # Belief that goes to one other value counts against it more than what is scattered.
    rival = max([_SCATTERED * (1 - best.share), *(other.share for other in ranking[1:])])
    return {
        "bias": 1.0,
        group: 1.0,
        "belief": belief,
        "belief beyond sure": max(0, belief - _SURE),
        "lead": log((best.share + _TRACE) / (rival + _TRACE)),
        "labelled": labelled,
        **{trait: f"name, {trait}" in best.sources[0].features for trait in (ALONE, SOLE_NAME)},
        "sum fails": support.failure is not None,  # the network has seen those that hold
    }


def weigh_reading(choice: Choice, support: Support) -> Evidence:
    clearest = max(choice.sources, key=_measure_legibility)
    kind, legibility = clearest.kind, log_odds(_measure_legibility(clearest))
    return {
        "bias": 1.0,
        kind: 1.0,
        "legibility": legibility,
        "legibility beyond sure": max(0, legibility - _SURE),
        "odd spelling": kind == "name" and _is_odd(clearest.value),
        "check digits": clearest.mention.checked,
        "printed twice": choice.is_repeated,
        "sum holds": support.terms > 1 or choice.is_summed,
    }


def _measure_legibility(source: Candidate) -> float:
    """The reader's confidence in it. A legal form or a word of trade is known however faint."""
    if source.kind != "name" or not (length := len(strip_legal_form(source.value))):
        return source.legibility
    words = source.passage[:length].split(r"\S+")
    return prod(word.legibility ** (_KNOWN if word.text.lower() in TRADES else 1) for word in words)


def _is_odd(name: str) -> bool:
    """With marks or capitals out of place, or one letter away from a word of trade."""
    words = set(re.findall(r"[a-z]{5,}", name.lower())) - TRADES
    near = (
        process.extractOne(w, TRADES, scorer=Levenshtein.distance, score_cutoff=1) for w in words
    )
    return bool(_ODD_SPELLING.search(name)) or any(near)
