"""For each field, the eligible candidates and all that the model is told about them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal

from appliance.fields.candidates import Candidate, Key, key_of_value, propose
from appliance.fields.checks.sums import complete_check
from appliance.fields.features.arithmetic import describe_sums
from appliance.fields.features.context import Context
from appliance.fields.features.labelling import LEARNT_KINDS, OWN, ROLE, Labelling
from appliance.fields.hints import Hint
from appliance.fields.profile import NUMERIC, Profile, Rule, ValueType
from appliance.fields.text import DocumentText

# The model knows where the shipped kinds keep their fields. For others, `unlabelled` says.
_SOUGHT_AS = {
    "top": r", row up to \d$|^cued$",
    "anywhere": "",
    "cued": "^cued$",
    "largest": "larger ones up to 0",
    "earliest": "smaller ones up to 0",
    "sum": "sum of|terms",
}
_MOST_TERMS = 3  # values of one field in a check; with more, sums come out by chance


@dataclass
class Contest:
    """One field's candidates. The last list of `features` is that of none of them being right."""

    name: str
    rule: Rule
    candidates: list[Candidate]
    features: list[list[str]]
    labels: dict[Candidate, str]  # for those that one of the field's labels fits closely
    hints: dict[Candidate, list[Hint]]
    captured: set[Candidate]  # by one of its patterns

    def marks(self, candidates: list[Candidate]) -> bool:
        return any(c in self.labels or c in self.captured for c in candidates)


class Contests:
    """The `Contest` of each field of a profile, on one document."""

    def __init__(self, text: DocumentText, profile: Profile, hints: list[Hint]) -> None:
        self.text, self.profile, self.hints = text, profile, hints
        self.learnt = profile.kind in LEARNT_KINDS
        self.labelling = Labelling(text, profile)
        rules = {name: rule for name, rule in profile.fields.items() if not rule.is_derived}
        self.printed: dict[ValueType, list[Candidate]] = {}
        for kind in dict.fromkeys(rule.type for rule in rules.values()):
            own = {name: rule for name, rule in rules.items() if rule.type == kind}
            places = [hint.passage for hint in hints if hint.passage and hint.field in own]
            rows = self.labelling.find_rows(own.keys())
            self.printed[kind] = list(propose(text, [*own.values()], rows, places))
        self._contexts = {kind: Context(text, own) for kind, own in self.printed.items()}
        self._sums = describe_sums(self.printed.get("amount", []), text.whole)
        self._labels = {
            name: {
                c: u
                for c in self.printed[rule.type]
                if (u := self.labelling.find_best_label(name, c))
            }
            for name, rule in rules.items()
        }
        self.fields = {name: self._build_contest(name, rule) for name, rule in rules.items()}

    def _build_contest(self, name: str, rule: Rule) -> Contest:
        labels, captured = self._labels[name], self.labelling.find_captured(rule)
        role = [f"{ROLE}{name}", f"{ROLE}{self.profile.kind}.{name}"]
        common = [f"type {rule.type}", f"sought {rule.unlabelled}"]
        common += role * self.learnt
        by_value: dict[Key, set[str]] = defaultdict(set)
        for candidate, use in labels.items():
            by_value[candidate.key].add(use)
        counts = {use: sum(use in uses for uses in by_value.values()) for use in OWN}
        checks = list(self._complete_checks(name))
        contest = Contest(name, rule, [], [], labels, {}, set())
        given = [hint for hint in self.hints if hint.field == name]
        for candidate in self.printed[rule.type]:
            if not (candidate.ties or rule.unlabelled or captured or given):
                continue
            caught = (candidate.row, candidate.mention.start, candidate.mention.end) in captured
            hints = [hint for hint in given if _agrees(hint, candidate)]
            if not (hints or self._is_eligible(name, rule, candidate, caught)):
                continue
            features = [
                *self.labelling.describe(name, candidate),
                *["found by its pattern"] * caught,
            ]
            uses = by_value.get(candidate.key, set())
            features += [f"somewhere at its {use}" for use in OWN if use in uses]
            features += [f"another is at its {u}" for u in OWN if counts[u] > (u in uses)]
            features += ["the last at a label"] * (candidate is next(reversed(labels), None))
            for first, completing in checks:
                terms = completing.get(Decimal(candidate.value))
                result = "fails" if terms is None else f"completes with {min(terms, 3)} terms"
                features += [f"a check {result}", f"the check of {first} {result}"]
            for hint in hints:
                if hint.value and hint.passage:
                    self.describe(candidate)  # as it is printed
                    candidate = replace(candidate, value=hint.value)
            if caught:
                contest.captured.add(candidate)
            contest.candidates.append(candidate)
            contest.features.append(common + features)
            contest.hints[candidate] = hints
        contest.features.append([*common, "none", *(f"none at its {u}" for u in OWN if counts[u])])
        return contest

    def _is_eligible(self, name: str, rule: Rule, candidate: Candidate, caught: bool) -> bool:
        """Whether it may be the field's value. The cheap tests come before it is described."""
        uses = [self.labelling.find_use(name, tie) for tie in candidate.ties]
        marked = caught or any(use in OWN for use in uses)
        if not rule.admits(candidate.value):
            return False
        if uses[:1] == ["other label"] and candidate.ties[0].firm and not marked:
            return False
        if not (marked or (rule.unlabelled and candidate.outer)):
            return False
        if not marked and candidate.mention.bare and rule.type in (*NUMERIC, "code"):
            return False
        self.describe(candidate)
        if marked or self.learnt:
            return True
        sought = re.compile(_SOUGHT_AS[rule.unlabelled or "anywhere"])
        return any(
            map(sought.search, [*candidate.features, *self.labelling.describe(name, candidate)])
        )

    def describe(self, candidate: Candidate) -> list[str]:
        candidate.features = candidate.features or [
            *self._contexts[candidate.kind].describe(candidate),
            *self.labelling.describe_labels(candidate),
            *self._sums.get(candidate, ()),
        ]
        return candidate.features

    def _complete_checks(self, name: str) -> Iterator[tuple[str, dict[Decimal, int]]]:
        """For each check, the values of `name` that complete it with the labelled other terms."""
        for check in (check for check in self.profile.checks if name in check.names):
            terms = {
                term: list(dict.fromkeys(Decimal(c.value) for c in labels))[-_MOST_TERMS:]
                for term in check.names
                if (labels := self._labels.get(term))
            }
            if completing := complete_check(check, terms, name):
                yield check.sum[0], completing


def _agrees(hint: Hint, candidate: Candidate) -> bool:
    if hint.passage:
        own, meant = candidate.passage.tokens, hint.passage.tokens
        # Of the many spans of a name, only the very one is meant.
        return own == meant if candidate.kind == "name" else not set(own).isdisjoint(meant)
    return hint.value is not None and key_of_value(candidate.kind, hint.value) == candidate.key
