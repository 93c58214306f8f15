"""Every candidate for each of a profile's fields: by label, by pattern, or for want of either."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from functools import partial

from appliance.fields.candidates import Basis, Candidate, FieldFinding
from appliance.fields.matching.cues import Cues, any_of
from appliance.fields.matching.labels import Hit, keys_of
from appliance.fields.matching.pairing import WORDY, Pairing, candidate_in
from appliance.fields.matching.unlabelled import likeliest, unlabelled
from appliance.fields.passage import Passage
from appliance.fields.profile import NUMERIC, Aside, Profile, Rule, ValueType


def labels_of(rule: Rule) -> list[str]:
    return [
        *rule.labels,
        *rule.weak_labels,
        *rule.shared_labels,
        *rule.other_labels,
        *rule.doubted_by,
    ]


class Search:
    def __init__(
        self, profile: Profile, pairing: Pairing, item_rows: set[int], barcodes: list[Passage]
    ) -> None:
        self._barcodes, self._cues = barcodes, Cues(pairing, profile.fields)
        self._rules = profile.fields
        self._spares: dict[ValueType, list[Candidate]] = {}
        self._pairing = pairing
        # "Total" at the head of a column, or "Tax advice" as an item, labels no field.
        self._rows = [row for row in range(len(pairing.rows)) if row not in item_rows]
        self._asides = [(_rows_in(a, pairing.rows), any_of(a.words)) for a in profile.asides]

    def findings(self) -> dict[str, FieldFinding]:
        findings = {
            name: FieldFinding(rule.type, self._marked(rule)) for name, rule in self._rules.items()
        }
        _leave_to_better_labels([f for f in findings.values() if f.type in NUMERIC])
        for name, finding in findings.items():
            self._drop_miscued(name, finding)
        for name, rule in self._rules.items():
            if rule.unlabelled:
                self._guess(name, rule, findings)
        return findings

    def _drop_miscued(self, name: str, finding: FieldFinding) -> None:
        """The "date" in "final date for payment" is a label, but the words round it say whose."""
        kept = (c for c in finding.candidates if not c.loose or self._cues.weight(name, c) >= 0)
        doubt = partial(self._cues.doubt, name)
        finding.candidates = [replace(c, loose=True) if doubt(c) else c for c in kept]

    def _guess(self, name: str, rule: Rule, findings: dict[str, FieldFinding]) -> None:
        finding, weight = findings[name], partial(self._cues.weight, name)
        if rule.unlabelled == "sum":
            if rule.type not in self._spares:
                self._spares[rule.type] = self._free(rule, findings, weight)
            finding.spares = _fitting(rule, self._spares[rule.type])
            return
        if finding.firm:
            return
        free = _fitting(rule, self._free(rule, findings, weight))
        rivals = [f for f in findings.values() if f.type == rule.type and f is not finding]
        guesses = likeliest(rule, free, rivals, weight)
        # A guess in full form beats a scrap that merely stands near the label.
        if any(not guess.mention.bare for guess in guesses):
            finding.candidates = [c for c in finding.candidates if not (c.loose and c.mention.bare)]
        finding.candidates += guesses

    def _free(
        self, rule: Rule, findings: dict[str, FieldFinding], weight: Callable[[Candidate], int]
    ) -> list[Candidate]:
        rows = [self._pairing.rows[row] for row in self._rows]
        taken = self._taken(rule.type, findings)
        return list(unlabelled(rule, rows, self._pairing.values, taken, weight))

    def _marked(self, rule: Rule) -> list[Candidate]:
        found = [
            *self._labelled(rule, rule.labels, Basis.LABEL),
            *self._weakly_labelled(rule),
            *self._by_occurrence(rule),
            *self._matching(rule, rule.patterns, [self._pairing.rows[row] for row in self._rows]),
        ]
        found = _fitting(rule, found)
        # A barcode ranks with the print, so that a difference between the two is shown.
        basis = min((candidate.basis for candidate in found), default=Basis.LABEL)
        encoded = _fitting(rule, self._matching(rule, rule.barcodes, self._barcodes))
        return found + [replace(candidate, basis=basis, encoded=True) for candidate in encoded]

    def _weakly_labelled(self, rule: Rule) -> list[Candidate]:
        others = self._labelled(rule, rule.doubted_by, Basis.LABEL)
        doubted = any(Decimal(other.mention.readings[0]) for other in others)
        found = self._labelled(rule, rule.weak_labels, Basis.WEAK_LABEL)
        return [replace(c, loose=True) if doubted or _is_year(rule, c) else c for c in found]

    def _hits(self, labels: list[str]) -> list[tuple[int, Hit]]:
        keys = keys_of(labels)
        return [
            (row, hit) for row in self._rows for hit in self._pairing.hits[row] if hit.keys & keys
        ]

    def _labelled(self, rule: Rule, labels: list[str], basis: Basis) -> Iterator[Candidate]:
        for row, hit in self._hits(labels):
            label = self._pairing.rows[row].text[hit.start : hit.end].lower()
            aside = any(row in rows and words.search(label) for rows, words in self._asides)
            hit = replace(hit, qualified=True) if aside and rule.type not in WORDY else hit
            for candidate in self._pairing.beside(row, hit, rule.type, rule.position):
                yield candidate if basis == candidate.basis else replace(candidate, basis=basis)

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

    def _matching(
        self, rule: Rule, patterns: list[str], passages: list[Passage]
    ) -> Iterator[Candidate]:
        for passage in passages:
            for match in (m for p in patterns for m in re.finditer(p, passage.text)):
                stretch = passage[match.start("value") : match.end("value")]
                for mention in self._pairing.values.find(rule.type, stretch.text)[:1]:
                    yield candidate_in(stretch, mention, mention.bare and rule.type == "name")

    def _taken(self, kind: ValueType, findings: dict[str, FieldFinding]) -> list[Candidate]:
        """The values of that type that some field, or some look-alike label, has."""
        taken: list[Candidate] = []
        for name, rule in self._rules.items():
            if rule.type == kind:
                taken += [c for c in findings[name].contenders if kind == "name" or not c.loose]
                taken += self._labelled(rule, rule.other_labels, Basis.LABEL)
                doubters = self._labelled(rule, rule.doubted_by, Basis.LABEL)
                taken += [candidate for candidate in doubters if not candidate.loose]
        return taken


def _rows_in(aside: Aside, rows: list[Passage]) -> set[int]:
    opening, begun, inside = any_of(aside.after), set(), set()
    for number, row in enumerate(rows):
        if opening.search(row.text.lower()):
            begun.add(row.tokens[0].page)
        if row.tokens[0].page in begun:
            inside.add(number)
    return inside


def _is_year(rule: Rule, candidate: Candidate) -> bool:
    """The heading "Invoice 2025" is as likely to give a year as a number."""
    return rule.type == "code" and re.fullmatch(r"20[0-4]\d", candidate.passage.text) is not None


def _leave_to_better_labels(findings: list[FieldFinding]) -> None:
    """One printed amount cannot be both a subtotal, by its label, and a total, by a weak one."""
    firm = [{c.place for c in finding.firm if c.basis == Basis.LABEL} for finding in findings]
    for finding, own in zip(findings, firm, strict=True):
        others = set().union(*firm) - own
        finding.candidates = [c for c in finding.candidates if c.place not in others]


def _fitting(rule: Rule, candidates: Iterable[Candidate]) -> list[Candidate]:
    form = re.compile(rule.format or ".*")
    return [c for c in candidates if all(map(form.fullmatch, c.mention.readings))]
