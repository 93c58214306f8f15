"""Line items: the rows under a heading of known columns, ruled or not, over any number of pages."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial

from appliance.fields.candidates import FieldFinding
from appliance.fields.matching.labels import Hit, keys_of, labels_for
from appliance.fields.matching.pairing import WORDY, Pairing, candidate_in
from appliance.fields.matching.qualifiers import is_suspect
from appliance.fields.passage import Area, Passage
from appliance.fields.profile import NUMERIC, Items, Profile
from appliance.fields.values.mention import Mention
from appliance.fields.values.names import tidy

Item = dict[str, FieldFinding]
Heading = list[tuple[str | None, Area]]

_WRAPPED = 0.9  # line heights; a description that goes on has less space than this above it
_LONGEST_UNIT = 3  # characters, as in "pcs" or "EUR"
_WORD = r"(?:\S|(?<=\d[.,]) (?=\d))+"  # the reader may put a space after a decimal point
_FIGURES = re.compile(r"\W{0,2}[A-Z]{0,3}\W?\d[\d.,'’ ]*\W{0,2}\w{0,3}|[$€£¥]")
_MISREAD = re.compile(r"\d\S*[.,]\w\w$")  # figures with a letter among them


@dataclass
class _Draft:
    area: Area
    page: int
    cells: dict[str, list[Passage]] = field(default_factory=lambda: defaultdict(list))


class ItemTable:
    def __init__(self, profile: Profile, items: Items, pairing: Pairing) -> None:
        self._spec, self._pairing = items, pairing
        columns = items.columns
        self._labels = labels_for(frozenset().union(*(c.labels for c in columns.values())))
        self._keys = {name: keys_of(column.labels) for name, column in columns.items()}
        self._description = next((n for n, c in columns.items() if c.type in WORDY), None)
        sums = [rule for rule in profile.fields.values() if rule.type in NUMERIC]
        self._closing = keys_of(*(rule.labels + rule.weak_labels for rule in sums))
        self._passing = keys_of(*(rule.other_labels + rule.doubted_by for rule in sums))
        self.rows: set[int] = set()  # those that the table takes up
        self.items = [self._finished(draft) for draft in self._drafts()]

    def _drafts(self) -> list[_Draft]:
        drafts: list[_Draft] = []
        heading: Heading = []
        columns, so_far, counted = 0, Decimal(), 0
        for number, row in enumerate(self._pairing.rows):
            found = self._heading(row)
            # A table goes on under the same heading; under fewer columns come its sums.
            if found and len(found) >= columns:
                heading, columns = found, len(found)
                self.rows.add(number)
            elif heading:
                draft = self._sorted_into(heading, row)
                hits = self._pairing.hits[number]
                priced = self._is_priced(draft, heading)
                passed = any(hit.keys & self._passing for hit in hits)
                amount = self._amount(draft)
                # Whatever its label, a row that repeats the sum so far is the first of the sums.
                sums_up = not passed and counted > 1 and amount == so_far
                if not priced and (sums_up or self._ends_table(draft, heading, hits)):
                    heading = []
                elif priced or not passed:
                    drafts.append(draft)
                    if self._has_key(draft):
                        self.rows.add(number)
                        so_far, counted = so_far + (amount or 0), counted + 1
        return self._merged(drafts)

    def _heading(self, row: Passage) -> Heading:
        """Each column's name and place, if this row heads the table. Unknown columns have none."""
        if re.search(r"\d[.,]\d\d|: ?\d", row.text):  # a heading has no values
            return []
        heading: dict[str, Area] = {}
        for hit in self._labels.find(row):
            names = [name for name, keys in self._keys.items() if hit.keys & keys]
            if names and (names[0] == self._spec.key or names[0] not in heading):
                heading[names[0]] = row[hit.start : hit.end].area
        if (
            len(heading) < 2
            or not {self._description, *(self._spec.product or ())} & heading.keys()
        ):
            return []
        unknown = [
            phrase.area
            for phrase in row.phrases
            if all(phrase.area.overlap(area) <= 0 for area in heading.values())
        ]
        if self._spec.key not in heading:
            # However it is headed, the last column of a table of items is their amount.
            if not unknown or unknown[-1].right < row.area.right:
                return []
            heading[self._spec.key] = unknown.pop()
        return [*heading.items(), *((None, area) for area in unknown)]

    def _sorted_into(self, heading: Heading, row: Passage) -> _Draft:
        """Words, not whole lines, go into columns: a line may run across several."""
        draft = _Draft(row.area, row.tokens[0].page)
        for phrase in (phrase for phrase in row.phrases if not phrase.is_vertical):
            words = phrase.split(_WORD)
            start = _nearest(heading, words[0])[0]
            for word in words:
                if name := self._column_of(word, heading, start):
                    draft.cells[name].append(word)
        return draft

    def _column_of(self, word: Passage, heading: Heading, start: str | None) -> str | None:
        """`start` is the column in which the word's phrase begins."""
        name, area = _nearest(heading, word)
        if area.overlap(word.area) <= 0 and not self._is_numeric(start):
            name = start
        if _FIGURES.fullmatch(word.text) or (name == start and _MISREAD.search(word.text)):
            return name
        if self._is_numeric(start) and len(word.text) <= _LONGEST_UNIT:
            return start
        overruns = self._is_numeric(name) or start == self._description
        return self._description if overruns else name

    def _is_numeric(self, name: str | None) -> bool:
        return name is not None and self._spec.columns[name].type in NUMERIC

    def _finding(self, name: str, words: list[Passage]) -> FieldFinding:
        kind, passage = self._spec.columns[name].type, Passage.join(" ", words)
        if kind == "text":
            whole = Mention(0, len(passage.raw), (tidy(passage.text),))
            return FieldFinding(kind, [candidate_in(passage, whole)])
        mentions = self._pairing.values.find(kind, passage.text)
        odd = [kind == "amount" and (m.bare or is_suspect(m, passage.text)) for m in mentions]
        return FieldFinding(kind, list(map(partial(candidate_in, passage), mentions, odd)))

    def _filled(self, draft: _Draft, name: str) -> bool:
        return bool(draft.cells.get(name) and self._finding(name, draft.cells[name]).candidates)

    def _amount(self, draft: _Draft) -> Decimal | None:
        key = self._spec.key
        if not (self._is_numeric(key) and self._has_key(draft)):
            return None
        return Decimal(self._finding(key, draft.cells[key]).choices[0])

    def _has_key(self, draft: _Draft) -> bool:
        return self._filled(draft, self._spec.key)

    def _is_misread(self, draft: _Draft) -> bool:
        """An item whose key cannot be read is still an item."""
        return any(_MISREAD.search(word.text) for word in draft.cells.get(self._spec.key, ()))

    def _is_priced(self, draft: _Draft, heading: Heading) -> bool:
        if self._spec.product is None:
            return False
        quantity, price = self._spec.product
        counted = self._filled(draft, quantity) or quantity not in dict(heading)
        return counted and self._filled(draft, price)

    def _ends_table(self, draft: _Draft, heading: Heading, hits: list[Hit]) -> bool:
        """Sums follow the items: known by a label, or by standing clear of the descriptions."""
        labels = sum(bool(hit.keys & self._closing) for hit in hits)
        if not self._has_key(draft):
            return labels > 1
        descriptions = (area for name, area in heading if name and name == self._description)
        indented = any(draft.area.left > area.right for area in descriptions)
        counted = any(self._filled(draft, name) for name in self._spec.product or ())
        carried = any(hit.keys & self._passing for hit in hits)
        return labels > 0 or (indented and not counted and not carried)

    def _merged(self, drafts: list[_Draft]) -> list[_Draft]:
        """Give each row of words alone to the item that it describes."""
        items: list[_Draft] = []
        waiting: _Draft | None = None
        name = self._description or ""
        # Tills print an item's words on a row of their own, always before its figures or after.
        after = drafts and self._has_key(drafts[0]) and not _has_words(drafts[0].cells[name])
        for draft in drafts:
            if self._has_key(draft) or self._is_misread(draft):
                nameless = not after and not _has_words(draft.cells[name])
                if waiting and nameless and _adjoin(waiting, draft):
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
        return {
            name: finding
            for name, finding in findings.items()
            if finding.candidates or name == self._spec.key
        }


def _nearest(heading: Heading, word: Passage) -> tuple[str | None, Area]:
    return max(heading, key=lambda column: column[1].overlap(word.area))


def _continue(items: list[_Draft], more: _Draft | None, name: str) -> None:
    if items and more and _adjoin(items[-1], more):
        items[-1].cells[name] += more.cells[name]
        items[-1].area = more.area


def _adjoin(upper: _Draft, lower: _Draft) -> bool:
    gap = lower.area.top - upper.area.bottom
    return upper.page == lower.page and gap < _WRAPPED * min(upper.area.height, lower.area.height)


def _has_words(words: list[Passage]) -> bool:
    return any(re.search(r"[^\W\d]{2}", word.text) for word in words)
