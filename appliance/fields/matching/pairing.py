"""The values that stand beside a label: to its right, below it, or where the profile says."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from appliance.fields.candidates import Candidate
from appliance.fields.matching.labels import Hit
from appliance.fields.matching.qualifiers import changes_the_meaning, is_suspect
from appliance.fields.passage import Passage, Token
from appliance.fields.profile import NUMERIC, Position, ValueType
from appliance.fields.rows import stacked
from appliance.fields.values.amounts import starts_with_scale
from appliance.fields.values.currencies import MARK
from appliance.fields.values.mention import Mention
from appliance.fields.values.names import has_legal_form
from appliance.fields.values.reader import Values

WORDY = ("name", "text")

_SIGHT = 200  # characters after a label in which its value is sought
_LONGEST_GAP = 45  # characters of other words between a label and a value that may still be its
_LINKS = """is are be shall will of on at as the this a an sum amount total equal equals to in
    fixed agreed amounts payable no only say words figures"""
_FILLER = re.compile(
    rf"""(?:[\W_ⓧ]|{MARK}|\d[\d.,]*\ ?%|[大小]写|[为是即共计整于]|含税
    |(?i:\b(?:{"|".join(_LINKS.split())}|(?:mon|tue|wed|thu|fri|sat|sun)(?:[a-z]{{0,3}}day)?)\b))*+""",
    re.VERBOSE,
)
_END_OF_SENTENCE = re.compile(r"[a-z\d)]{3}\.\s[A-Z]|[。;]")
_IN_WORDS = re.compile(r"(?i)\(?(?:金额|人民币)?\(?大写|\(?(?:amount )?in words|\(?say\b")
_STARTS_A_PERIOD = re.compile(r" ?(?:[-–~至到]|to |until |through )\s?\d++(?!:)")
_DASH_AFTER_LABEL = re.compile(":?[-–]")  # with no space before it, it may only join the two
_ARTICLE = re.compile(r"(?i)(?:^|\t)(?:the )?$")
_ENDS_A_PHRASE = re.compile(r"[ :.#]*(?:\t|$)")
_ENDS_A_LABEL = re.compile(r" ?[:\t]|$")


@dataclass(frozen=True)
class Pairing:
    rows: list[Passage]
    hits: list[list[Hit]]  # of each row
    values: Values

    @cached_property
    def row_of(self) -> dict[Token, int]:
        return {token: number for number, row in enumerate(self.rows) for token in row.tokens}

    def beside(self, row: int, hit: Hit, kind: ValueType, sides: list[Position]) -> list[Candidate]:
        if kind in WORDY and not self.is_caption(row, hit):
            return []
        if self.rows[row][hit.start : hit.end].is_vertical:
            return []  # it names a whole panel, and what is level with it is chance
        found = [c for side in sides for c in self._at(side, row, hit, kind)]
        if kind == "name" and not self._runs_on(row, hit):
            companies = [candidate for candidate in found if not candidate.mention.bare]
            found = companies or found
        elif found and not found[0].loose:
            found = list(self._at(sides[0], row, hit, kind)) or found
        if kind == "amount" and found:
            found = [self._in_place(c, row, hit) for c in found] + self._in_words_below(row)
        qualified = hit.qualified or (kind == "amount" and changes_the_meaning(hit.remark))
        return [replace(c, loose=True) if qualified else c for c in found]

    def is_caption(self, row: int, hit: Hit) -> bool:
        """Whether the label stands apart or has a colon, unlike the same word in a sentence."""
        text = self.rows[row].text
        apart = bool(_ARTICLE.search(text, max(0, hit.start - len("\tthe ")), hit.start))
        return bool(_ENDS_A_LABEL.match(text, hit.end)) and (
            apart or ":" in text[hit.end : hit.end + 2]
        )

    def _hits_within(self, row: int, start: int, end: int) -> list[Hit]:
        hits = self.hits[row]
        first, last = (bisect_left(hits, at, key=lambda hit: hit.start) for at in (start, end))
        return hits[first:last]

    def _in_place(self, amount: Candidate, row: int, hit: Hit) -> Candidate:
        """What touches an amount, and lies outside the stretch in which it was read."""
        mention, rows = amount.mention, self.rows
        if _DASH_AFTER_LABEL.match(rows[row].raw, hit.end) and amount.passage.text[0] in "-–":
            unsigned = (reading.lstrip("-") for reading in mention.readings)
            mention = replace(
                mention, readings=tuple(dict.fromkeys([*unsigned, *mention.readings]))
            )
        last = self.row_of[amount.passage.tokens[-1]]
        wraps = rows[last].text.endswith(amount.passage.text)
        if wraps and any(starts_with_scale(below.text) for below in rows[last + 1 : last + 2]):
            mention = replace(mention, doubt="its scale seems to be on the next line")
        return replace(amount, mention=mention)

    def _in_words_below(self, row: int) -> list[Candidate]:
        """The next row may spell the amount out, and then the two must agree."""
        return [
            candidate_in(below, mention)
            for below in self.rows[row + 1 : row + 2]
            if _IN_WORDS.match(below.text) and not any(map(str.isdigit, below.text))
            for mention in self.values.find("amount", below.text)
        ]

    def _runs_on(self, row: int, hit: Hit) -> bool:
        return not _ENDS_A_PHRASE.match(self.rows[row].text, hit.end)

    def _at(self, side: Position, row: int, hit: Hit, kind: ValueType) -> Iterator[Candidate]:
        if side == "right":
            yield from self._after(row, hit, kind)
        elif side == "left":
            phrases = self.rows[row][max(0, hit.start - _SIGHT) : hit.start].phrases
            for phrase in phrases[-1:]:
                for mention in self.values.find(kind, phrase.text)[-1:]:
                    yield candidate_in(phrase, mention, not _is_filler(phrase.text[mention.end :]))
        elif not self._runs_on(row, hit):
            label = self.rows[row][hit.start : hit.end]
            column = list(islice(stacked(self.rows, row, label.area, side), 2))
            if column and not self._starts_with_label(*column[0]):
                # Among other labels, a word that ends as no business does is likely one more.
                crowded = kind == "name" and len(self.hits[column[0][0]]) > 1
                for found in self._atop([phrase for _, phrase in column], kind):
                    yield replace(found, loose=True) if crowded and found.mention.bare else found

    def _after(self, row: int, hit: Hit, kind: ValueType) -> Iterator[Candidate]:
        """The first value, and any that follow at once, as figures do after words."""
        stretch = self.rows[row][hit.end : hit.end + _SIGHT]
        others = self._hits_within(row, hit.end, hit.end + _SIGHT)
        stops = [other.start - hit.end for other in others if not other.qualified]
        if kind in WORDY:
            captions = (other.start - hit.end for other in others if self.is_caption(row, other))
            stretch = stretch[: next(captions, _SIGHT)]
        mentions = self.values.find(kind, stretch.text)
        if kind == "amount" and not all(mention.bare for mention in mentions):
            mentions = [mention for mention in mentions if not mention.bare]
        position, loose = 0, False
        for mention in mentions if kind in NUMERIC else mentions[:1]:
            gap = stretch.text[position : mention.start]
            if not _is_filler(gap):
                interrupted = any(position <= stop < mention.start for stop in stops)
                if (
                    position
                    or interrupted
                    or len(gap) > _LONGEST_GAP
                    or _END_OF_SENTENCE.search(gap)
                ):
                    return
                loose = True
            if (
                kind == "code"
                and "\t" in gap
                and re.match(" [A-Za-z]", stretch.text[mention.end :])
            ):
                return  # the house number of an address in the next column
            if not (loose and mention.bare):
                unclear = mention.bare and (
                    kind in ("amount", "code") or self._goes_on(row, stretch, mention)
                )
                unclear |= kind == "amount" and is_suspect(mention, stretch.text)
                unclear |= kind == "date" and bool(
                    _STARTS_A_PERIOD.match(stretch.text, mention.end)
                )
                loose |= unclear  # and so is what follows, which may be the rest of it
                yield candidate_in(stretch, mention, loose)
            position = mention.end

    def _goes_on(self, row: int, stretch: Passage, mention: Mention) -> bool:
        """Whether a name's legal form may have wrapped onto the next line."""
        area = stretch[mention.start : mention.end].area
        below = next(stacked(self.rows, row, area, "below"), None)
        return bool(below and has_legal_form(" " + below[1].text) and ":" not in below[1].text)

    def _atop(self, column: list[Passage], kind: ValueType) -> Iterator[Candidate]:
        first, *further = column
        for mention in self.values.find(kind, first.text[:_SIGHT])[:1]:
            if not _is_filler(first.text[: mention.start]):
                return
            if kind in WORDY:
                wrapped = mention.bare and any(has_legal_form(" " + p.text) for p in further)
                company = self.values.find(kind, further[0].text) if wrapped else []
                if company and not company[0].bare:  # under a department or a person
                    yield candidate_in(further[0], company[0], loose=True)
                else:
                    yield candidate_in(first, mention, wrapped)
            elif _is_filler(first.text[mention.end :]) or kind == "date":
                # More of the same beneath it make the label a column's heading.
                more = [(p, m) for p in further for m in self.values.find(kind, p.text)]
                listed = kind in NUMERIC and bool(more)
                if listed and any(m.end - m.start == len(p.text) and not m.bare for p, m in more):
                    return
                suspect = kind == "amount" and is_suspect(mention, first.text)
                yield candidate_in(first, mention, listed or suspect or mention.bare)

    def _starts_with_label(self, row: int, phrase: Passage) -> bool:
        start = self.rows[row].starts[phrase.tokens[0]]
        end = start + phrase.owners.count(phrase.tokens[0])
        return any(self.is_caption(row, hit) for hit in self._hits_within(row, start, end))


def candidate_in(passage: Passage, mention: Mention, loose: bool = False) -> Candidate:
    return Candidate(mention, passage[mention.start : mention.end], loose=loose)


def _is_filler(text: str) -> bool:
    return _FILLER.fullmatch(text) is not None
