"""What tells a party's name from other words, and the whole of it from a part."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from appliance.fields.candidates import TOP_ROWS, Candidate
from appliance.fields.features.words import COUNTS, shape, stems
from appliance.fields.text import DocumentText
from appliance.fields.values.names import LEGAL_FORM
from appliance.scoring import grade

_DOMAIN = re.compile(r"(?:www\.|@|//)(?:www\.)?([\w-]{3,})")
_WORDY = re.compile(r"[^\W\d]{4}")
_DEFINED = re.compile(r"(?:,? an? [^(]{5,60}?|,)?\s?\((?:[a-z, \n]*[“\"]|hereinafter|以下)")
_BLOCK = 4  # rows of an address or a signature
_MOST_COMPARED = 25  # domains, or companies at each end of a document
_SEARCHED = 30_000  # characters in which repeats are counted


class Naming:
    def __init__(self, text: DocumentText, names: list[Candidate]) -> None:
        self._text = text
        self._words = Counter(stems(text.whole[:_SEARCHED]))
        self._letters = re.sub(r"[\W_]", "", text.whole[:_SEARCHED].casefold())
        domains = _DOMAIN.findall(text.whole.lower())[:_MOST_COMPARED]
        self._domains = {domain.replace("-", "") for domain in domains}
        self._companies = [name for name in names if not name.mention.bare]
        del self._companies[_MOST_COMPARED:-_MOST_COMPARED]
        self._firsts: dict[str, Candidate] = {}
        for company in self._companies:
            self._firsts.setdefault(_identify(company), company)
        self._defined = {_identify(n) for n in names if n.row < TOP_ROWS and _is_defined(n)}
        self._opening = set(stems("\n".join(row.text for row in text.rows[:TOP_ROWS])))
        wordy = (bool(_WORDY.search(r.text)) and r.tokens[0].confidence > 0.8 for r in text.rows)
        self._wordy_above = [0, *accumulate(wordy)]

    def describe(self, name: Candidate) -> Iterator[str]:
        printed, words, key = name.passage.text, stems(name.value) or [""], str(name.key)
        yield from (f"starts: {words[0]}", f"ends: {words[-1]}", f"shape: {shape(printed)[:8]}")
        yield from (f"has: {word}" for word in words[:8])
        yield (
            "in capitals"
            if printed.isupper()
            else "titled"
            if printed.istitle()
            else "lower case"
            if printed[0].islower()
            else "mixed case"
        )
        yield from (f"has a {m!r}" for m in "0,(\t&-" if m in shape(printed))
        yield grade("words", len(words), (1, 2, 3, 5, 7))
        yield grade("letters", len(key), (2, 4, 8))
        yield grade("lines", printed.count("\n") + 1, (1, 2))
        yield grade("rows of words above", self._wordy_above[name.row], COUNTS)
        yield f"follows {_classify(name.before.rpartition(chr(9))[2])}"
        yield f"precedes {_classify(name.after.partition(chr(9))[0])}"
        yield from ["alone in its row"] * (not (name.before + name.after).strip(" .,*-"))
        yield grade("rarest word printed", min(self._words[word] for word in words), (1, 2, 4))
        yield grade("first word printed", self._words[words[0]], (1, 2, 4, 12))
        yield grade("repeats", self._letters.count(key), (0, 1, 2, 4))
        yield from ["given a short name"] * _is_defined(name)
        yield grade("others given one at the top", len(self._defined - {_identify(name)}), (0, 1))
        if name.row >= TOP_ROWS:
            yield "named at the top too" if {words[0], words[-1]} <= self._opening else "new"
        yield from ["in quotes"] * name.before.endswith(('"', "“"))
        yield grade("phrases in its row", len(self._text.rows[name.row].phrases), (1, 2, 3))
        yield from ["under a company"] * self._is_under_a_company(name)
        yield from ["in a domain"] * any(key[:5] in d or d in key for d in self._domains)
        for hit in self._text.hits[name.row]:
            if name.mention.start <= hit.start < name.mention.end:
                yield "is a label" if hit.end - hit.start > len(printed) - 3 else "holds a label"
        yield from sorted(set(self._compare(name)))

    def _is_under_a_company(self, name: Candidate) -> bool:
        """As its address is, or the person who signs for it."""
        area = name.passage.area
        above = (c for c in self._companies if 0 < name.row - c.row <= _BLOCK)
        return any(company.passage.area.overlap(area) > 0 for company in above)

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
    return re.sub(r"[\W_]", "", LEGAL_FORM.split("_ " + name.value)[0].casefold())[-5:]


def _is_defined(name: Candidate) -> bool:
    return bool(_DEFINED.match(name.after)) and not name.before.endswith(('"', "“"))


def _classify(text: str) -> str:
    if re.search(r"[^\W\d]{2}", text[:8]):
        return "words"
    return "figures" if re.search(r"\d", text) else "marks" if text.strip() else "nothing"
