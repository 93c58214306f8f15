"""What tells a party's name from other words, and the whole of it from a part."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, islice

from appliance.fields.candidates import TOP_ROWS, Candidate
from appliance.fields.features.words import COUNTS, classify, classify_words, shape, stems
from appliance.fields.matching.spans import PROSE
from appliance.fields.passage import Passage
from appliance.fields.text import DocumentText
from appliance.fields.values.names import LEGAL_FORM, strip_legal_form
from appliance.scoring import grade
from appliance.text.comparison import strip_marks

ALONE, SOLE_NAME = "alone in its row", "the only words in the head"
_DOMAIN = re.compile(r"(?:www\.|@|//)(?:www\.)?([\w-]{3,})")
_DEFINED = re.compile(r"(?:,?\s[a-z][^(]{5,160}?|,)?\s?\((?:[a-z, \n]*[“\"]|hereinafter|以下)")
_AGREED_BETWEEN = re.compile(r"(?i)\b(?:between|among|employment (?:by|with))\b")
_PARTICULARS = ("a registration", "a contact", "a time or a price", "an address")
_SIZES, _WIDTHS = (0.6, 0.85, 1.18, 1.6), (0.3, 0.5, 0.7, 0.85)
_BLOCK = 4  # rows of an address or a signature
_MOST_COMPARED = 25  # domains, or companies at each end of a document
_LEGIBLE = 0.7  # below this, words over a name are handwriting or a logo
_SEARCHED = 30_000  # characters in which repeats are counted


class Naming:
    def __init__(self, text: DocumentText, names: list[Candidate]) -> None:
        self._text = text
        self._words = Counter(stems(text.whole[:_SEARCHED]))
        self._letters = strip_marks(text.whole[:_SEARCHED])
        domains = _DOMAIN.findall(text.whole.lower())[:_MOST_COMPARED]
        self._domains = {domain.replace("-", "") for domain in domains}
        self._companies = [name for name in names if not name.mention.bare]
        del self._companies[_MOST_COMPARED:-_MOST_COMPARED]
        self._firsts: dict[str, Candidate] = {}
        for company in self._companies:
            self._firsts.setdefault(_identify(company), company)
        early = (name for name in names if name.row < TOP_ROWS)
        self._defined = {_identify(name) for name in early if self._is_defined(name)}
        self._opening = set(stems("\n".join(row.text for row in text.rows[:TOP_ROWS])))
        head = text.rows[:TOP_ROWS]
        self._width = max(row.area.right - row.area.left for row in text.rows[: 3 * TOP_ROWS])
        self._parts = [classify(row.text.partition("\n")[0][:80]) for row in head]
        self._worded = [
            number
            for number, row in enumerate(head)
            if self._parts[number] in ("words", "a company")
            and max(token.confidence for token in row.tokens) > _LEGIBLE
        ]
        # Over the first words, such a row is a reference that somebody has written there.
        later = range(min(self._worded, default=0) + 1, len(head))
        self._particulars = next((n for n in later if self._parts[n] in _PARTICULARS), TOP_ROWS)

    def describe(self, name: Candidate) -> Iterator[str]:
        printed, words, key = name.passage.text, stems(name.value) or [""], str(name.key)
        yield from (f"starts: {words[0]}", f"ends: {words[-1]}", f"shape: {shape(printed)[:8]}")
        yield from (f"has: {word}" for word in words[:8])
        yield "in capitals" if printed.isupper() else f"starts like {shape(printed[0])!r}"
        yield from (f"has a {m!r}" for m in "0,(\t&-" if m in shape(printed))
        yield grade("words", len(words), (1, 2, 3, 5, 7))
        yield grade("letters", len(key), (2, 4, 8))
        yield grade("lines", printed.count("\n") + 1, (1, 2))
        before, after = name.before.rpartition("\n")[2], name.after.partition("\n")[0]
        yield f"follows {classify(before.rpartition(chr(9))[2][-24:])}"
        yield f"precedes {classify(after.partition(chr(9))[0][:24])}"
        yield from [ALONE] * (not (before + after).strip(" .,*-"))
        yield from (f"{_classify_name(line)} in its line" for line in printed.split("\n")[:1])
        yield from (f"{_classify_name(line)} goes on" for line in printed.split("\n")[1:2])
        kinds = classify_words(strip_legal_form(name.value)) or ["no"]
        yield from (f"has a {kind} word" for kind in sorted({*kinds}))
        yield from (f"starts with a {kinds[0]} word", f"ends with a {kinds[-1]} word")
        yield from ["no word of its own"] * ("name" not in kinds)
        yield from (f"follows a {kind} word" for kind in classify_words(before[-24:])[-1:])
        yield from (f"precedes a {kind} word" for kind in classify_words(after[:24])[:1])
        yield f"in a line that is {classify(before[-40:] + printed + after[:40])}"
        yield from ["an odd bracket"] * (printed.count("(") != printed.count(")"))
        yield from self._place_in_head(name) if name.row < TOP_ROWS else ()
        yield grade("rarest word printed", min(self._words[word] for word in words), (1, 2, 4))
        yield grade("first word printed", self._words[words[0]], (1, 2, 4, 12))
        yield grade("repeats", self._letters.count(key), (0, 1, 2, 4))
        yield from ["given a short name"] * self._is_defined(name)
        if between := _AGREED_BETWEEN.search(self._text.rows[name.row].text, 0, name.mention.start):
            yield grade("letters past `between`", name.mention.start - between.end(), (3, 300))
        yield grade("others given one at the top", len(self._defined - {_identify(name)}), (0, 1))
        if name.row >= TOP_ROWS:
            yield "named at the top too" if {words[0], words[-1]} <= self._opening else "new"
        yield from ["in quotes"] * name.before.endswith(('"', "“"))
        yield grade("phrases in its row", len(self._text.rows[name.row].phrases), (1, 2, 3))
        yield from islice(self._find_heads(name), 1)
        yield from ["in a domain"] * any(key[:5] in d or d in key for d in self._domains)
        for hit in self._text.hits[name.row]:
            if name.mention.start <= hit.start < name.mention.end:
                yield "is a label" if hit.end - hit.start > len(printed) - 3 else "holds a label"
        yield from sorted(set(self._compare(name)))

    def _place_in_head(self, name: Candidate) -> Iterator[str]:
        """A letterhead has names first, then the particulars of the last of them."""
        rows, own = self._text.rows, set(name.passage.tokens)
        others = [n for n in self._worded if n != name.row and own.isdisjoint(rows[n].tokens)]
        above, below = [n for n in others if n < name.row], [n for n in others if n > name.row]
        yield grade("rows of words above", len(above), COUNTS)
        if name.row >= self._particulars:
            yield "past the particulars" + " of another" * bool(above)
            return
        below = [n for n in below if n < self._particulars]
        yield f"in the head, {min(2, len(above))} over it and {min(2, len(below))} under"
        yield from ["the first words"] * (not above) + [SOLE_NAME] * (not (above or below))
        height = name.passage.tokens[0].area.height
        for side, near in (("over", above[::-1]), ("under", below)):
            yield from [f"a company {side} it"] * any(self._parts[n] == "a company" for n in near)
            for row in (rows[n] for n in near[:1]):
                yield grade(f"type {side} it", row.tokens[0].area.height / height, _SIZES)
                yield grade(f"width {side} it", self._measure_width(row), _WIDTHS)
                yield f"{_classify_name(row.text)} {side} it"
        if "\n" in name.passage.text:
            yield grade("its last line", name.passage.tokens[-1].area.height / height, _SIZES)
            yield grade("its first line", self._measure_width(rows[name.row]), _WIDTHS)

    def _measure_width(self, row: Passage) -> float:
        return (row.area.right - row.area.left) / self._width

    def _is_defined(self, name: Candidate) -> bool:
        defined = _DEFINED.match(self._text.rows[name.row].text, name.mention.end)
        return bool(defined) and not name.before.endswith(('"', "“"))

    def _find_heads(self, name: Candidate) -> Iterator[str]:
        """A company stands over its address and its signer, and a role over one who signs alone."""
        area = name.passage.area
        for row in self._text.rows[max(0, name.row - _BLOCK) : name.row][::-1]:
            for phrase in (one for one in row.phrases if one.area.overlap(area) > 0):
                if len(phrase.raw) <= PROSE and (head := self._classify_head(phrase.text)):
                    yield f"under {head}"

    def _classify_head(self, line: str) -> str | None:
        key = strip_marks(line)
        short = len(key) > 2 and any(str(one.key).startswith(key) for one in self._firsts.values())
        if short or classify(line) == "a company":
            return "a company"
        if classify(line) == "a caption" and "role" in classify_words(line):
            return "a role"
        return "a witness" if key == "witness" else None

    def _compare(self, name: Candidate) -> Iterator[str]:
        """With the names that end in a legal form."""
        key, own, tokens = str(name.key), _identify(name), set(name.passage.tokens)
        others = [(c.row, c.mention.end) for tag, c in self._firsts.items() if tag != own]
        earlier = sum(place <= (name.row, name.mention.start) for place in others)
        yield grade("companies named earlier", earlier, (0, 1, 2))
        yield grade("other companies", len(others), (0, 1, 2))
        yield from ["only a legal form"] * (len(own) < 2)
        for company in (company for company in self._companies if company.key != key):
            where = "elsewhere" if tokens.isdisjoint(company.passage.tokens) else "here"
            if key in str(company.key):
                wrapped = " on more lines" * ("\n" in company.passage.text)
                yield f"{'bare ' * name.mention.bare}part of a company {where}{wrapped}"
            elif str(company.key) in key and len(_identify(company)) > 1:
                yield f"{'bare ' * name.mention.bare}more than a company {where}"


def _identify(name: Candidate) -> str:
    """The letters just before the legal form, which a name's longer and shorter forms share."""
    return strip_marks(LEGAL_FORM.split("_ " + name.value)[0])[-5:]


@lru_cache(maxsize=4096)
def _classify_name(line: str) -> str:
    """`Blue Moon Cafe & Bar Ltd` is `name trade`: whole in itself, unlike `trade` or `name`."""
    kinds = classify_words(strip_legal_form("- " + line[:80]))
    return " ".join([kind for kind, _ in groupby(kinds)][:3]) or "no name"
