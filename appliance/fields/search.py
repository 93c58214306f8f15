"""Every candidate for each of a profile's fields: by label, by pattern, or for want of either."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from appliance.fields.candidates import Basis, Candidate, Finding
from appliance.fields.labels import Hit, keys_of
from appliance.fields.pairing import Pairing, candidate_in
from appliance.fields.profile import Profile, Rule, ValueType
from appliance.fields.unlabelled import likeliest, unlabelled


def labels_of(rule: Rule) -> list[str]:
    return [*rule.labels, *rule.weak_labels, *rule.shared_labels, *rule.other_labels]


class Search:
    def __init__(self, profile: Profile, pairing: Pairing, item_rows: set[int]) -> None:
        self._rules = profile.fields
        self._pairing = pairing
        # "Total" at the head of a column, or "Tax advice" as an item, labels no field.
        self._rows = [row for row in range(len(pairing.rows)) if row not in item_rows]

    def findings(self) -> dict[str, Finding]:
        findings = {
            name: Finding(rule.type, self._marked(rule)) for name, rule in self._rules.items()
        }
        for name, rule in self._rules.items():
            if rule.unlabelled:
                rows = [self._pairing.rows[row] for row in self._rows]
                taken = self._taken(rule.type, findings)
                free = _fitting(rule, unlabelled(rule, rows, self._pairing.values, taken))
                rivals = [
                    f for f in findings.values() if f.type == rule.type and f is not findings[name]
                ]
                if rule.unlabelled == "sum":
                    findings[name].spares = free
                else:
                    findings[name].candidates += likeliest(rule, free, rivals)
        return findings

    def _marked(self, rule: Rule) -> list[Candidate]:
        found = [
            *self._labelled(rule, rule.labels, Basis.LABEL),
            *self._labelled(rule, rule.weak_labels, Basis.WEAK_LABEL),
            *self._by_occurrence(rule),
            *self._by_pattern(rule),
        ]
        return _fitting(rule, found)

    def _hits(self, labels: list[str]) -> list[tuple[int, Hit]]:
        keys = keys_of(labels)
        return [
            (row, hit) for row in self._rows for hit in self._pairing.hits[row] if hit.keys & keys
        ]

    def _labelled(self, rule: Rule, labels: list[str], basis: Basis) -> Iterator[Candidate]:
        for row, hit in self._hits(labels):
            for candidate in self._pairing.beside(row, hit, rule.type, rule.position):
                yield replace(candidate, basis=basis)

    def _by_occurrence(self, rule: Rule) -> Iterator[Candidate]:
        hits = [pair for pair in self._hits(rule.shared_labels) if self._pairing.is_caption(*pair)]
        sharers = [r for r in self._rules.values() if r.shared_labels == rule.shared_labels]
        # If one of the labels was not read, the count may be out.
        too_few = len(hits) < max(sharer.occurrence for sharer in sharers)
        if len(hits) >= rule.occurrence and not (too_few and rule.unlabelled):
            row, hit = hits[rule.occurrence - 1]
            hit = replace(hit, qualified=too_few)
            for found in self._pairing.beside(row, hit, rule.type, rule.position):
                yield replace(found, basis=Basis.WEAK_LABEL)

    def _by_pattern(self, rule: Rule) -> Iterator[Candidate]:
        for passage in (self._pairing.rows[row] for row in self._rows):
            for match in (m for p in rule.patterns for m in re.finditer(p, passage.text)):
                stretch = passage[match.start("value") : match.end("value")]
                for mention in self._pairing.values.find(rule.type, stretch.text)[:1]:
                    yield candidate_in(stretch, mention, mention.bare and rule.type == "name")

    def _taken(self, kind: ValueType, findings: dict[str, Finding]) -> list[Candidate]:
        """The values of that type that some field, or some look-alike label, has."""
        taken: list[Candidate] = []
        for name, rule in self._rules.items():
            if rule.type == kind:
                taken += [c for c in findings[name].contenders if kind == "name" or not c.loose]
                taken += self._labelled(rule, rule.other_labels, Basis.LABEL)
        return taken


def _fitting(rule: Rule, candidates: Iterable[Candidate]) -> list[Candidate]:
    form = re.compile(rule.format or ".*")
    return [c for c in candidates if all(map(form.fullmatch, c.mention.readings))]
