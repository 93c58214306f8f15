"""Approved pages teach where a supplier prints each field. Values always come from the print."""

import re
from collections.abc import Iterator
from datetime import date
from statistics import median
from typing import NamedTuple

from msgspec.structs import replace
from rapidfuzz.distance import Levenshtein

from appliance.documents.suppliers.layout_store import (
    Approval,
    LayoutStore,
    LearntPlace,
    SupplierLayout,
    ValuePosition,
    digest_text,
)
from appliance.documents.suppliers.matching import cut_to_row, find_name_field, find_whole_names
from appliance.fields.candidates import key_of_value
from appliance.fields.catalogue import find_locale, find_profile
from appliance.fields.hints import Hint
from appliance.fields.matching.labels import key_of
from appliance.fields.passage import Area, Passage
from appliance.fields.profile import Profile, ValueType
from appliance.fields.rows import find_aligned_phrases
from appliance.fields.text import DocumentText

_REASON = "approved pages of this supplier have it here"
# A correction must overrule the model. A mere approval must not: the next page may have a row
# that this one lacked, such as a rounded total.
_CORRECTED_ODDS, _APPROVED_ODDS = 1e5, 20.0
_SIDEWAYS, _UP_OR_DOWN = 0.12, 3.5  # how far a value may move, in a `ValuePosition`'s units
_SAME_NAME = 0.75  # the likeness of a misread name to the right one
_LEGIBLE = 0.98
_MOST_SPELLINGS, _MOST_POSITIONS = 5, 6
_LONGEST_LABEL = 60  # characters
_LAST_WORDS = re.compile(r"(?:[^\W\d]++[^\w\t]*+){1,4}(?=\W*$)")
_NO_LABEL = digest_text("")


class _Spot(NamedTuple):
    passage: Passage
    readings: tuple[str, ...]
    position: ValuePosition


def learn_layout(store: LayoutStore, approval: Approval) -> None:
    name, fields, profile = approval.profile, approval.fields, find_profile(approval.profile)
    locale = find_locale(approval.locale or profile.locale)
    locator = _Locator(DocumentText.read([approval.page], profile, locale))
    supplier = fields.get(party := find_name_field(profile) or "")
    if not (supplier and supplier.value and supplier.status == "ok"):
        return
    key, printed = key_of(supplier.value), key_of(supplier.raw)
    known = (one for one in store.list_all() if (one.profile, key_of(one.supplier)) == (name, key))
    layout = replace(next(known, SupplierLayout(1, name, supplier.value)))
    alike = Levenshtein.normalized_similarity(key, printed) >= _SAME_NAME
    spellings = dict.fromkeys([key, *[printed] * alike, *layout.spellings])
    layout.spellings, layout.lessons = list(spellings)[:_MOST_SPELLINGS], dict(layout.lessons)
    spans = (s for s in find_whole_names(locator.text) if key_of(s.text) in layout.spellings)
    if span := next(spans, None):
        layout.lessons[party] = LearntPlace([locator.measure(span, "")], corrected=True)
    for taught in {*approval.approved, *approval.corrected} & profile.fields.keys() - {party}:
        earlier = layout.lessons.pop(taught, None)
        if value := fields[taught].value:
            kind, corrected = profile.fields[taught].type, taught in approval.corrected
            if lesson := _revise(earlier, locator.find_value(kind, value), kind, value, corrected):
                layout.lessons[taught] = lesson
    layout.approvals += 1
    store.save(layout)


def _revise(
    earlier: LearntPlace | None, spots: list[_Spot], kind: ValueType, value: str, corrected: bool
) -> LearntPlace | None:
    """A value may be printed in several places. Those stay in which it has been every time."""
    if not spots:  # it was misread, which says nothing of its place
        return earlier
    lesson = LearntPlace([spot.position for spot in spots[-_MOST_POSITIONS:]], corrected)
    if kind == "date":
        orders = (_is_day_first(spot, value) for spot in spots)
        known = earlier.day_first if earlier else None
        lesson.day_first = next((order for order in orders if order is not None), known)
    if earlier:
        again = [p for p in lesson.positions if any(_is_at(p, old) for old in earlier.positions)]
        # If none is left, the supplier has changed its layout or has two: be less sure.
        lesson.positions = again or lesson.positions
        lesson.corrected = bool(again) and (corrected or earlier.corrected)
    return lesson


def recall_layout(
    layouts: list[SupplierLayout], profile: Profile, text: DocumentText
) -> Iterator[Hint]:
    """Hints from the layout of the document's supplier.

    A layout is known by its supplier's name, in the place where that stood.
    """
    by_name = {spelling: layout for layout in layouts for spelling in layout.spellings}
    party, locator = find_name_field(profile) or "", _Locator(text)
    for span in find_whole_names(text) if by_name else ():
        if not (layout := by_name.get(key_of(span.text))):
            continue
        if lesson := layout.lessons.get(party):
            if not _is_at(locator.measure(span, ""), lesson.positions[0]):
                continue
            if key_of(span.text) == key_of(layout.supplier):
                printed, place = " ".join(span.text.split()), cut_to_row(text, span)
                yield Hint(party, _REASON, printed, place, odds=_CORRECTED_ODDS)
        for name in layout.lessons.keys() & profile.fields.keys() - {party}:
            yield from _apply(
                layout.lessons[name], name, locator.list_spots(profile.fields[name].type)
            )
        return


def _apply(lesson: LearntPlace, name: str, printed: list[_Spot]) -> Iterator[Hint]:
    """Only if each of its places has a value, and all have the same."""
    found = [[spot for spot in printed if _is_at(spot.position, at)] for at in lesson.positions]
    spots = [spot for alike in found for spot in alike]
    if all(found) and len({spot.readings for spot in spots}) == 1:
        odds = _CORRECTED_ODDS if lesson.corrected else _APPROVED_ODDS
        yield from (
            Hint(name, _REASON, _order_date(s, lesson), s.passage, odds=odds) for s in spots
        )


class _Locator:
    def __init__(self, text: DocumentText) -> None:
        self.text = text
        self._line = median([row.tokens[0].area.height for row in text.rows] or [1])
        self._extents: dict[int, Area] = {}
        for row in text.rows:
            page = row.page
            self._extents[page] = Area.around([row.area, self._extents.get(page, row.area)])

    def measure(self, passage: Passage, label: str) -> ValuePosition:
        extent, area = self._extents[passage.page], passage.area
        width = max(1, extent.right - extent.left)
        left, right = (round((edge - extent.left) / width, 2) for edge in (area.left, area.right))
        top = round((area.top - extent.top) / max(1, self._line), 1)
        return ValuePosition(digest_text(key_of(label)), left, right, top)

    def find_value(self, kind: ValueType, value: str) -> list[_Spot]:
        """Items move from page to page, so places with a label are preferred."""
        key = key_of_value(kind, value)
        spots = [
            s
            for s in self.list_spots(kind)
            if any(key_of_value(kind, r) == key for r in s.readings)
        ]
        return [spot for spot in spots if spot.position.label != _NO_LABEL] or spots

    def list_spots(self, kind: ValueType) -> list[_Spot]:
        spots, rows = [], self.text.rows
        for number, row in enumerate(rows):
            worded = kind in ("name", "text")
            for start in [0, *(mark.end() for mark in re.finditer("[\t:]", row.text) if worded)]:
                for mention in self.text.values.find(kind, row.text[start:]):
                    first = start + mention.start
                    passage = row[first : start + mention.end]
                    label = _LAST_WORDS.search(row.text, max(0, first - _LONGEST_LABEL), first)
                    above = (
                        one.text
                        for _, one in find_aligned_phrases(rows, number, passage.area, "above")
                    )
                    words = label[0] if label else re.sub(r"\S*\d\S*", "", next(above, ""))
                    spots.append(_Spot(passage, mention.readings, self.measure(passage, words)))
        return spots


def _is_at(one: ValuePosition, other: ValuePosition) -> bool:
    """A label may move down with the items. Without one, only the place tells."""
    aligned = min(abs(one.left - other.left), abs(one.right - other.right)) < _SIDEWAYS
    level = one.label != _NO_LABEL or abs(one.top - other.top) < _UP_OR_DOWN
    return one.label == other.label and aligned and level


def _is_day_first(spot: _Spot, value: str) -> bool | None:
    day, numbers = date.fromisoformat(value), re.findall(r"\d+", spot.passage.text)
    telling = len(numbers) == 3 and day.day != day.month and int(numbers[0]) in (day.day, day.month)
    return int(numbers[0]) == day.day if telling else None


def _order_date(spot: _Spot, lesson: LearntPlace) -> str | None:
    """Of 03/04/2025, the reading that this supplier means."""
    legible = all(token.confidence >= _LEGIBLE for token in spot.passage.tokens)
    if lesson.day_first is None or len(spot.readings) < 2 or not legible:
        return None
    return next((r for r in spot.readings if _is_day_first(spot, r) == lesson.day_first), None)
