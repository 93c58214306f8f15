"""A document's rows as those of a table: their figures, and the columns that a heading gives."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import islice, permutations, product
from typing import NamedTuple

from appliance.fields.matching.labels import Hit, compile_labels, key_of
from appliance.fields.passage import Area, Passage
from appliance.fields.profile import NUMERIC, Items
from appliance.fields.text import DocumentText
from appliance.fields.values.mention import Mention

_LONGEST_UNIT = 7  # characters, as in "pcs", "EUR" or "Stunden"
_MOST_FACTORS = 6  # figures before an amount, among which its quantity and price are sought
_HALF_CENT = Decimal("0.005")
_WORD = r"(?:\S|(?<=\d[.,]) (?=\d))+"  # the reader may put a space after a decimal point
_FIGURES = re.compile(r"\W{0,2}[A-Z]{0,3}\W?\d[\d.,'’ ]*\W{0,2}\w{0,3}|[$€£¥]")
_NO_HEADING = re.compile(r"\d[.,]\d\d|: ?\d|(?:^|\s)\d+(?:\s(?!%)|$)|\n")  # a value, or prose
MISREAD = re.compile(r"\d\S*[.,]\w\w$")  # figures with a letter among them


class Place(NamedTuple):
    """A column's heading. One that the profile does not know has no name."""

    name: str | None
    area: Area
    negative: bool = False


class Figure(NamedTuple):
    passage: Passage
    mention: Mention  # in the text that it was found in

    def negate(self) -> "Figure":
        readings = dict.fromkeys(f"{-abs(Decimal(one)):f}" for one in self.mention.readings)
        return Figure(self.passage, replace(self.mention, readings=tuple(readings)))


@dataclass(eq=False)
class Row:
    passage: Passage
    hits: list[Hit]
    heading: list[Place]  # the last one above it
    figures: list[Figure] = field(default_factory=list)
    words: dict[str, list[Passage]] = field(default_factory=lambda: defaultdict(list))  # by column
    is_heading: bool = False

    def find_column(self, word: Passage) -> Place:
        """Figures are set to the right, so one between two headings belongs to the first."""
        area = word.area
        begun = [place for place in self.heading if place.area.left < area.right]
        places = begun if begun and _FIGURES.fullmatch(word.text) else self.heading
        return max(places, key=lambda place: place.area.overlap(area))

    def find_factors(self, amount: Figure) -> tuple[Figure, ...]:
        """The quantity and the price, if two figures before `amount` give it."""
        before = [one for one in self.figures if one.passage.area.right <= amount.passage.area.left]
        for pair in permutations(before[-_MOST_FACTORS:], 2):
            counted = pair[0].mention.bare or not (pair[1].mention.bare or pair[0] is before[-1])
            products = find_products(*(one.mention for one in (*pair, amount)))
            if counted and any(Decimal(result) for *_, result in products):
                return pair
        return ()


def find_products(*factors: Mention) -> Iterator[tuple[str, ...]]:
    """The readings of a quantity, a price and an amount that go together."""
    return (one for one in product(*(f.readings for f in factors)) if multiplies(*one))


def multiplies(*figures: str | Decimal, exactly: bool = False) -> bool:
    """Whether a quantity times a price gives an amount.

    The result may have been rounded for printing and, unless `exactly`, the price too.
    """
    count, each, result = (abs(Decimal(figure)) for figure in figures)
    return abs(count * each - result) <= min(
        (1 if exactly else count + 1) * _HALF_CENT, result / 10
    )


def read_rows(text: DocumentText, items: Items) -> Iterator[Row]:
    heading: list[Place] = []
    begun = False
    for passage, hits in zip(text.rows, text.hits, strict=True):
        # A table goes on under the same heading; under fewer columns come its sums.
        if (found := _find_heading(passage, items)) and len(found) >= len(heading) - 1:
            heading, begun = found, False
            yield Row(passage, hits, heading, is_heading=True)
            continue
        if begun and len(passage.phrases) > 3 and not re.search(r"\d", passage.text):
            heading = []  # this row heads some other table
        mentions = text.values.find("amount", passage.text)
        row = Row(passage, hits, heading, [Figure(passage[m.start : m.end], m) for m in mentions])
        for phrase in (phrase for phrase in passage.phrases if not phrase.is_vertical):
            # Words, not whole lines, go into columns: a line may run across several.
            words = phrase.split(_WORD)
            for word in words:
                if name := _name_column(row, word, words, items):
                    row.words[name].append(word)
        begun |= any(not mention.bare for mention in mentions)
        yield row


def _find_heading(row: Passage, items: Items) -> list[Place]:
    if _NO_HEADING.search(row.text):
        return []
    labels = [(n, one) for n, c in items.columns.items() for one in c.labels + c.negative_labels]
    found = compile_labels(frozenset(label for _, label in labels)).find(row)
    known: dict[tuple[str, bool], tuple[int, Area]] = {}
    for hit in found:
        # Of two headings for a column, the label listed first wins; for the key, the last.
        for rank, (name, label) in islice(
            (p for p in enumerate(labels) if key_of(p[1][1]) in hit.keys), 1
        ):
            column = name, label in items.columns[name].negative_labels
            if name == items.key or rank <= known.get(column, (rank,))[0]:
                known[column] = rank, row[hit.start : hit.end].area
    places = [Place(name, area, negative) for (name, negative), (_, area) in known.items()]
    telling = {items.description, *(items.product or ())[:1]} - {None}
    alone = any(phrase.area == place.area for phrase in row.phrases for place in places)
    titled = len(places) + len(row.phrases) > 3 and (alone or len(places) > 1)
    if not titled or (telling and telling.isdisjoint(place.name for place in places)):
        return []
    areas = (phrase.area for phrase in row.phrases)
    unknown = [Place(None, a) for a in areas if all(a.overlap(p.area) <= 0 for p in places)]
    if all(place.name != items.key for place in places):
        # However it is headed, the last column of a table of items is their amount.
        if not unknown or unknown[-1].area.right < row.area.right:
            return []
        unknown[-1] = unknown[-1]._replace(name=items.key)
    return places + unknown


def _name_column(row: Row, word: Passage, phrase: list[Passage], items: Items) -> str | None:
    if not row.heading:
        return items.description
    numeric = {name for name, column in items.columns.items() if column.type in NUMERIC}
    start, (name, area, _) = row.find_column(phrase[0]).name, row.find_column(word)
    if area.overlap(word.area) <= 0 and start not in numeric:
        name = start
    if _FIGURES.fullmatch(word.text) or (name == start and MISREAD.search(word.text)):
        return name
    unit = len(word.text) <= _LONGEST_UNIT and len(phrase) <= 2
    if start in numeric and name != items.description and unit:
        return start
    return items.description if name in numeric or start == items.description else name
