"""Line items: the rows under a heading of known columns, ruled or not, over any number of pages."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from appliance.fields.candidates import Finding
from appliance.fields.labels import Labels, keys_of
from appliance.fields.mention import Mention
from appliance.fields.names import tidy
from appliance.fields.pairing import WORDY, Pairing, candidate_in
from appliance.fields.passage import Area, Passage
from appliance.fields.profile import NUMERIC, Items, Profile

Item = dict[str, Finding]
Cells = dict[str, list[Passage]]

_WRAPPED = 0.9  # line heights; a description that goes on has less space than this above it
_FIGURES = re.compile(r"\W{0,2}[A-Z]{0,3}\W?\d[\d.,'’]*\W{0,2}\w{0,3}|[$€£¥]")


@dataclass
class _Draft:
    area: Area
    page: int
    cells: Cells = field(default_factory=lambda: defaultdict(list))


class ItemTable:
    def __init__(self, profile: Profile, items: Items, pairing: Pairing) -> None:
        self._spec, self._pairing = items, pairing
        columns = items.columns
        self._labels = Labels(label for column in columns.values() for label in column.labels)
        self._keys = {name: keys_of(column.labels) for name, column in columns.items()}
        self._description = next((n for n, c in columns.items() if c.type in WORDY), None)
        sums = [rule for rule in profile.fields.values() if rule.type in NUMERIC]
        self._closing = keys_of(*(rule.labels + rule.weak_labels for rule in sums))
        self._passing = keys_of(*(rule.other_labels for rule in sums))
        self.rows: set[int] = set()  # those that the table takes up
        self.items = [self._finished(draft) for draft in self._drafts()]

    def _drafts(self) -> list[_Draft]:
        drafts: list[_Draft] = []
        heading: list[tuple[str | None, Area]] = []
        for number, row in enumerate(self._pairing.rows):
            if found := self._heading(row):
                heading = found
                self.rows.add(number)
            elif heading:
                draft = self._sorted_into(heading, row)
                labels = {
                    key
                    for hit in self._pairing.hits[number]
                    if not hit.qualified
                    for key in hit.keys
                }
                priced = self._is_priced(draft)
                if (
                    not priced
                    and self._has_key(draft)
                    and (labels & self._closing or self._is_bare_sum(draft))
                ):
                    heading = []
                elif priced or not labels & self._passing:
                    drafts.append(draft)
                    if self._has_key(draft):
                        self.rows.add(number)
        return self._merged(drafts)

    def _heading(self, row: Passage) -> list[tuple[str | None, Area]]:
        """Each column's name and place, if this row heads the table. Unknown columns have none."""
        if re.search(r"\d[.,]\d\d", row.text):
            return []
        heading: dict[str, Area] = {}
        for hit in self._labels.find(row.text):
            names = [name for name, keys in self._keys.items() if hit.keys & keys]
            if names and (names[0] == self._spec.key or names[0] not in heading):
                heading[names[0]] = row[hit.start : hit.end].area
        if self._spec.key not in heading or len(heading) < 2:
            return []
        if not {self._description, *(self._spec.product or ())} & heading.keys():
            return []
        unknown = [
            (None, phrase.area)
            for phrase in row.split()
            if all(phrase.area.overlap(area) <= 0 for area in heading.values())
        ]
        return [*heading.items(), *unknown]

    def _sorted_into(self, heading: list[tuple[str | None, Area]], row: Passage) -> _Draft:
        """Words, not whole lines, go into columns: a line may run across several."""
        draft = _Draft(row.area, row.tokens[0].page)
        for phrase in row.split():
            words = phrase.split(r"\S+")
            first = max(heading, key=lambda column: column[1].overlap(words[0].area))[0]
            for word in words:
                name, area = max(heading, key=lambda column: column[1].overlap(word.area))
                if area.overlap(word.area) <= 0 and not self._is_numeric(first):
                    name = first
                if not _FIGURES.fullmatch(word.text) and (
                    self._is_numeric(name) or first == self._description
                ):
                    name = (
                        first
                        if self._is_numeric(first) and len(word.text) < 4
                        else self._description
                    )
                if name:
                    draft.cells[name].append(word)
        return draft

    def _is_numeric(self, name: str | None) -> bool:
        return name is not None and self._spec.columns[name].type in NUMERIC

    def _finding(self, name: str, words: list[Passage]) -> Finding:
        kind, passage = self._spec.columns[name].type, Passage.join(" ", words)
        if kind == "text":
            whole = Mention(0, len(passage.raw), (tidy(passage.text),))
            return Finding(kind, [candidate_in(passage, whole)])
        mentions = self._pairing.values.find(kind, passage.text)
        return Finding(kind, [candidate_in(passage, mention) for mention in mentions])

    def _filled(self, draft: _Draft, name: str) -> bool:
        return bool(draft.cells.get(name) and self._finding(name, draft.cells[name]).candidates)

    def _has_key(self, draft: _Draft) -> bool:
        return self._filled(draft, self._spec.key)

    def _is_priced(self, draft: _Draft) -> bool:
        factors = self._spec.product
        return factors is not None and all(self._filled(draft, name) for name in factors)

    def _is_bare_sum(self, draft: _Draft) -> bool:
        named = self._description is None or self._description in draft.cells
        return not named and not any(name in draft.cells for name in self._spec.product or ())

    def _merged(self, drafts: list[_Draft]) -> list[_Draft]:
        """Give each row of words alone to the item that it describes."""
        items: list[_Draft] = []
        waiting: _Draft | None = None
        name = self._description or ""
        for draft in drafts:
            if self._has_key(draft):
                if waiting and _adjoin(waiting, draft) and not _has_words(draft.cells[name]):
                    draft.cells[name] = waiting.cells[name]
                    waiting = None
                _continue(items, waiting, name)
                items.append(draft)
                waiting = None
            else:
                _continue(items, waiting, name)
                waiting = draft
        _continue(items, waiting, name)
        return items

    def _finished(self, draft: _Draft) -> Item:
        cells = [(name, draft.cells.get(name)) for name in self._spec.columns]
        findings = {name: self._finding(name, words) for name, words in cells if words}
        return {name: finding for name, finding in findings.items() if finding.candidates}


def _continue(items: list[_Draft], more: _Draft | None, name: str) -> None:
    if items and more and _adjoin(items[-1], more):
        items[-1].cells[name] += more.cells[name]
        items[-1].area = more.area


def _adjoin(upper: _Draft, lower: _Draft) -> bool:
    gap = lower.area.top - upper.area.bottom
    return upper.page == lower.page and gap < _WRAPPED * min(upper.area.height, lower.area.height)


def _has_words(words: list[Passage]) -> bool:
    return any(re.search(r"[^\W\d]{2}", word.text) for word in words)
