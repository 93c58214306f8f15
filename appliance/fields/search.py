"""Every candidate for each of a profile's fields: by label, by pattern, or for want of either."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import Decimal

from appliance.engines.script import WORD
from appliance.fields.candidates import Basis, Candidate, Finding
from appliance.fields.labels import Hit, keys_of
from appliance.fields.pairing import Pairing, candidate_in
from appliance.fields.passage import Passage
from appliance.fields.profile import NUMERIC, Profile, Rule

_TOP_ROWS = 8  # of the first page: the letterhead
_LONGEST_VALUE = 9  # words; a longer phrase that ends in "Ltd" is a sentence
_MOST_WORDS_BEFORE = 2  # such as a town or a weekday; more, and the sentence may say anything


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
                free = _fitting(rule, self._unlabelled(rule, findings))
                if rule.unlabelled == "sum":
                    findings[name].spares = free
                else:
                    findings[name].candidates += _likeliest(rule, free)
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
        sharers = (
            other for other in self._rules.values() if other.shared_labels == rule.shared_labels
        )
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

    def _unlabelled(self, rule: Rule, findings: dict[str, Finding]) -> Iterator[Candidate]:
        """The values of the rule's type that no other field, and no look-alike label, has taken."""
        rivals = {name: other for name, other in self._rules.items() if other.type == rule.type}
        taken = [
            c
            for name in rivals
            for c in findings[name].contenders
            if rule.type == "name" or not c.loose
        ]
        for other in rivals.values():
            taken += self._labelled(other, other.other_labels, Basis.LABEL)
        tokens = {token for candidate in taken for token in candidate.passage.tokens}
        names = {c.mention.readings for c in taken if rule.type == "name"}
        for row in self._rows[: _TOP_ROWS if rule.unlabelled == "top" else None]:
            for phrase in self._pairing.rows[row].split():
                for candidate in self._within(phrase, rule):
                    if (
                        tokens.isdisjoint(candidate.passage.tokens)
                        and candidate.mention.readings not in names
                    ):
                        yield replace(candidate, basis=Basis.NO_LABEL)

    def _within(self, phrase: Passage, rule: Rule) -> Iterator[Candidate]:
        for part in phrase.split("[^:]+") if rule.type == "name" else [phrase]:
            for mention in self._pairing.values.find(rule.type, part.text):
                if len(part.text[mention.start : mention.end].split()) <= _LONGEST_VALUE:
                    before = phrase.text[: phrase.text.find(part.text) + mention.start]
                    introduced = ":" in before or len(WORD.findall(before)) > _MOST_WORDS_BEFORE
                    unclear = introduced or mention.bare or rule.type in NUMERIC
                    yield candidate_in(part, mention, unclear)


def _fitting(rule: Rule, candidates: Iterable[Candidate]) -> list[Candidate]:
    form = re.compile(rule.format or ".*")
    return [c for c in candidates if all(map(form.fullmatch, c.mention.readings))]


def _likeliest(rule: Rule, free: list[Candidate]) -> list[Candidate]:
    telling = [candidate for candidate in free if not candidate.mention.bare]
    if rule.unlabelled == "largest":
        return sorted(telling, key=lambda c: Decimal(c.mention.readings[0]))[-1:]
    if rule.type != "name":
        return telling
    # Only a company that is alone in the letterhead is surely the sender.
    alone = rule.unlabelled == "top" and len({c.mention.readings for c in telling}) == 1
    guesses = telling or (free if rule.unlabelled == "top" else [])
    return [guess if alone else replace(guess, loose=True) for guess in guesses[:1]]
