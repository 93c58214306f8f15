"""Where no label fits, the words round a value still hint at whose it is."""

import re
from collections.abc import Iterable

from appliance.fields.candidates import Candidate
from appliance.fields.matching.pairing import Pairing
from appliance.fields.profile import Rule
from appliance.fields.rows import stacked

_BEFORE, _AFTER = 90, 40  # characters
_ROWS_ABOVE = 2
# What lies beyond another value, or the end of a sentence, is about something else.
_BREAK = re.compile(r"\d[\d.,/-]{3,}|[a-z)]{3}(?<!incl|excl)\.\s(?=[A-Z])|[。;]")
_END_OF_CLAUSE = re.compile(r"\t|(?<!incl|excl)\.\s|[。;,]")


class Cues:
    def __init__(self, pairing: Pairing, rules: dict[str, Rule]) -> None:
        self._rows, self._row_of, self._rules = pairing.rows, pairing.row_of, rules
        self._for = {name: any_of(rule.cues) for name, rule in rules.items()}
        self._against = {name: any_of(rule.other_cues) for name, rule in rules.items()}
        self._doubting = {name: any_of(rule.doubting_cues) for name, rule in rules.items()}

    def weight(self, name: str, candidate: Candidate) -> int:
        """The cues for this field, less those against it and those for its strongest rival."""
        context, kind = self._context(candidate), self._rules[name].type
        counts = {
            other: len(set(self._for[other].findall(context)))
            for other, rule in self._rules.items()
            if rule.type == kind
        }
        own = counts.pop(name) - len(set(self._against[name].findall(context)))
        return own - max(counts.values(), default=0)

    def doubt(self, name: str, candidate: Candidate) -> bool:
        return bool(self._doubting[name].search(" ".join(self._clause(candidate)).lower()))

    def _context(self, candidate: Candidate) -> str:
        """The value's clause, and its caption: the phrase on its left, or else those above it."""
        caption, before, after = self._clause(candidate)
        number = self._row_of.get(candidate.passage.tokens[0])
        if number is not None and not caption.strip() and len(before) < _AFTER / 4:
            above = stacked(self._rows, number, candidate.passage.area, "above")
            texts = [phrase.text[-_BEFORE:] for _, phrase in above][:_ROWS_ABOVE]
            caption = next((text for text in texts if not _BREAK.search(text)), "")
        return f"{caption} {before} {after}".lower()

    def _clause(self, candidate: Candidate) -> tuple[str, str, str]:
        """The caption on the value's left, and the words before and after it."""
        number = self._row_of.get(candidate.passage.tokens[0])
        if number is None:
            return "", "", ""
        row, start = self._rows[number], self._rows[number].starts[candidate.passage.tokens[0]]
        start = max(start, row.raw.find(candidate.passage.raw, start))
        end = start + len(candidate.passage.raw)
        *left, phrase = row.text[max(0, start - _BEFORE) : start].split("\t")
        caption = left[-1] if left and not (phrase or _BREAK.search(left[-1])) else ""
        after = _END_OF_CLAUSE.split(row.text[end : end + _AFTER], maxsplit=1)[0]
        return caption, _BREAK.split(phrase)[-1], after


def any_of(cues: Iterable[str]) -> re.Pattern[str]:
    """A cue in letters matches the start of a word, so that "sign" finds "signed"."""
    starts = (r"\b" * cue[0].encode().isalnum() + re.escape(cue.lower()) for cue in cues)
    return re.compile("|".join(starts) or "$^")
