"""The values that a document prints, each with its place and the labels round it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal

from appliance.fields.matching.spans import close_gaps, continue_name, find_name_spans, is_prose
from appliance.fields.matching.ties import Tie, find_ties
from appliance.fields.passage import Passage
from appliance.fields.profile import NUMERIC, Rule, ValueType
from appliance.fields.text import DocumentText
from appliance.fields.values.mention import Mention
from appliance.fields.values.names import LEGAL_FORM, read_name
from appliance.text.comparison import strip_marks

Key = Decimal | str

TOP_ROWS = 13  # the letterhead, or a contract's preamble
_HEAD_ROWS = 22  # in which a field that is sought at the `top` may have no label
_LABEL_REACH = 3  # rows
_CONTEXT = 90  # characters on each side of a value
_OUTER_PAGES = 2  # at each end of a document; on the others a value needs a label or a pattern
_INTRODUCED = re.compile(r"\s?\(|,\s(?:an?|with|whose|having|of|residing)\s")
_PRICED = re.compile(r"\d[.,]\d\d\D{0,4}$")
_POINT_LOST = re.compile(r"(?<![\d.,:/-])(?<!\d )(\d{1,4})[ :-](\d\d)(?= ?[A-Z]?(?:\t|$))")


@dataclass(eq=False, slots=True)
class Candidate:
    """One reading of one printed value."""

    kind: ValueType
    value: str
    mention: Mention  # in its row
    passage: Passage  # just the value
    row: int
    before: str
    after: str
    ties: list[Tie]
    outer: bool  # it stands where a value with no label is sought
    features: list[str] = field(default_factory=list)  # those that hold whatever the field
    key: Key = field(init=False)

    def __post_init__(self) -> None:
        self.key = key_of_value(self.kind, self.value)

    @property
    def legibility(self) -> float:
        return self.passage.legibility

    @property
    def page(self) -> int:
        return self.passage.page


def key_of_value(kind: ValueType, value: str) -> Key:
    """Equal for values that mean the same, such as 5 and 5.00."""
    return Decimal(value) if kind in NUMERIC else strip_marks(value)


def propose(
    text: DocumentText, rules: list[Rule], labelled: set[int], places: list[Passage]
) -> Iterator[Candidate]:
    """The candidates for `rules` of one type, in reading order.

    Their labels are in the rows `labelled`. What their patterns capture, and what stands at
    `places`, is among the candidates.
    """
    kind, patterns = rules[0].type, [pattern for rule in rules for pattern in rule.patterns]
    sought = {rule.unlabelled for rule in rules} - {None}
    pages = sorted({row.page for row in text.rows})
    outer_pages = {*pages[:_OUTER_PAGES], *pages[-_OUTER_PAGES:]} if sought else ()
    for number, row in enumerate(text.rows):
        near = not labelled.isdisjoint(range(number - _LABEL_REACH, number + 2))
        # A company's name may be in the foot of the page as well as in its head.
        beyond = sought == {"top"} and number > _HEAD_ROWS
        outer = row.page in outer_pages
        outer &= not beyond or (kind == "name" and bool(LEGAL_FORM.search(row.text)))
        mentions = _find_mentions(text, number, kind) if outer or near else ()
        wanted = (m for m in mentions if near or not m.bare or kind in ("name", "date"))
        given = (*capture(text, row, kind, patterns), *_read_places(text, row, kind, places))
        for (start, end), mention in sorted(
            {(m.start, m.end): m for m in (*wanted, *given)}.items()
        ):
            passage = row[start:end]
            ties = find_ties(text, number, start, passage, kind)
            before, after = (
                row.text[max(0, start - _CONTEXT) : start],
                row.text[end : end + _CONTEXT],
            )
            for value in mention.readings:
                yield Candidate(kind, value, mention, passage, number, before, after, ties, outer)
            if kind == "name":
                for longer, rest in continue_name(text, number, mention, number < TOP_ROWS):
                    whole = replace(read_name(longer.text), start=start, end=end)
                    value = whole.readings[0]
                    yield Candidate(kind, value, whole, longer, number, before, rest, ties, outer)


def capture(
    text: DocumentText, row: Passage, kind: ValueType, patterns: list[str]
) -> Iterator[Mention]:
    for match in (match for pattern in patterns for match in re.finditer(pattern, row.text)):
        for mention in text.values.find(kind, match["value"] or "")[:1]:
            yield _move(mention, match.start("value"))


def _read_places(
    text: DocumentText, row: Passage, kind: ValueType, places: list[Passage]
) -> Iterator[Mention]:
    for place in (place for place in places if place.tokens[0] in row.starts):
        start = row.starts[place.tokens[0]]
        start = max(start, row.raw.find(place.raw, start))
        written = row.text[start : start + len(place.raw)]
        found = [read_name(written)] if kind == "name" else text.values.find(kind, written)
        yield from (_move(mention, start) for mention in found[:1])


def _find_mentions(text: DocumentText, number: int, kind: ValueType) -> Iterator[Mention]:
    line = text.rows[number].text
    if kind == "name":
        yield from _find_names(text, number)
    elif kind == "text":
        phrases = (match.start() for match in re.finditer("[^\t]+", line))
        for start in {*phrases, *(hit.end for hit in text.hits[number])}:
            yield from (_move(found, start) for found in text.values.find(kind, line[start:]))
    else:
        yield from text.values.find(kind, line)
    for match in _POINT_LOST.finditer(line) if kind == "amount" and ":" not in line[-3:] else ():
        yield Mention(*match.span(), (f"{match[1]}.{match[2]}",))


def _find_names(text: DocumentText, number: int) -> Iterator[Mention]:
    line, hits, top = text.rows[number].text, text.hits[number], number < TOP_ROWS
    # Further down, capitalised words are mostly a bill's items, or a contract's defined terms.
    in_prose = is_prose(line)
    wary = not top and (in_prose or (_PRICED.search(line) and not any(h.start == 0 for h in hits)))
    if wary and not in_prose and not LEGAL_FORM.search(line):
        return
    for written in {line, close_gaps(text.rows[number]) if top else line}:
        for start, end in find_name_spans(written, hits):
            name = read_name(written[start:end])
            if not (wary and name.bare) or (in_prose and _INTRODUCED.match(line, end)):
                yield _move(name, start)


def _move(mention: Mention, offset: int) -> Mention:
    return replace(mention, start=mention.start + offset, end=mention.end + offset)
