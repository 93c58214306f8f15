"""Every candidate for each of a profile's fields: by label, by pattern, or for want of either."""

import re
from collections.abc import Iterator
from dataclasses import replace

from appliance.fields.candidates import Basis, Candidate, Finding
from appliance.fields.labels import Hit, keys_of
from appliance.fields.pairing import Pairing, candidate_in
from appliance.fields.passage import Token
from appliance.fields.profile import Profile, Rule

_TOP_ROWS = 8  # of the first page: the letterhead
_LONGEST_LETTERHEAD_WORDS = 9  # a longer phrase that ends in "Ltd" is a sentence


def labels_of(rule: Rule) -> list[str]:
    return [*rule.labels, *rule.weak_labels, *rule.shared_labels, *rule.other_labels]


class Search:
    def __init__(self, profile: Profile, pairing: Pairing, item_rows: set[int]) -> None:
        self._rules = list(profile.fields.values())
        self._pairing = pairing
        # "Total" at the head of a column, or "Tax advice" as an item, labels no field.
        self._rows = [row for row in range(len(pairing.rows)) if row not in item_rows]

    def find(self, rule: Rule) -> Finding:
        found = [
            *self._labelled(rule, rule.labels, Basis.LABEL),
            *self._labelled(rule, rule.weak_labels, Basis.WEAK_LABEL),
            *self._by_occurrence(rule),
            *self._by_pattern(rule),
            *self._unlabelled(rule),
        ]
        fitting = [
            candidate
            for candidate in found
            if all(re.fullmatch(rule.format or ".*", text) for text in candidate.mention.readings)
        ]
        return Finding(rule.type, fitting)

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
        sharers = (other for other in self._rules if other.shared_labels == rule.shared_labels)
        # If one of them was not read, the count may be out.
        too_few = len(hits) < max(other.occurrence for other in sharers)
        for row, hit in hits[rule.occurrence - 1 : rule.occurrence]:
            for found in self._pairing.beside(
                row, replace(hit, qualified=too_few), rule.type, rule.position
            ):
                yield replace(found, basis=Basis.WEAK_LABEL)

    def _by_pattern(self, rule: Rule) -> Iterator[Candidate]:
        for passage in (self._pairing.rows[row] for row in self._rows):
            for match in (m for p in rule.patterns for m in re.finditer(p, passage.text)):
                stretch = passage[match.start("value") : match.end("value")]
                for mention in self._pairing.values.find(rule.type, stretch.text)[:1]:
                    yield candidate_in(stretch, mention, mention.bare and rule.type == "name")

    def _unlabelled(self, rule: Rule) -> list[Candidate]:
        if rule.unlabelled is None:
            return []
        taken = self._spoken_for(rule)
        rows = self._rows[:_TOP_ROWS] if rule.unlabelled == "top" else self._rows
        found = [
            replace(candidate_in(phrase, mention, mention.bare), basis=Basis.NO_LABEL)
            for row in rows
            for phrase in self._pairing.rows[row].split()
            for mention in self._pairing.values.find(rule.type, phrase.text)
            if len(phrase.text[mention.start : mention.end].split()) <= _LONGEST_LETTERHEAD_WORDS
        ]
        free = [candidate for candidate in found if taken.isdisjoint(candidate.passage.tokens)]
        firm = [candidate for candidate in free if not candidate.loose]
        return firm or free[:1]

    def _spoken_for(self, rule: Rule) -> set[Token]:
        """The values of this type that have a label, whichever field's it is."""
        return {
            token
            for other in self._rules
            if other.type == rule.type
            for candidate in self._labelled(other, labels_of(other), Basis.LABEL)
            for token in candidate.passage.tokens
        }
