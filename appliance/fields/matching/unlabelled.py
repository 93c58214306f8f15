"""Values that have no label the profile knows, and the likeliest of them for a field."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal

from appliance.fields.candidates import Basis, Candidate, FieldFinding
from appliance.fields.matching.pairing import candidate_in
from appliance.fields.passage import Passage
from appliance.fields.profile import NUMERIC, Rule
from appliance.fields.values.mention import Mention
from appliance.fields.values.names import find_companies
from appliance.fields.values.reader import Values
from appliance.text.script import WORD

_TOP_ROWS = 8  # the letterhead
_LONGEST_VALUE = 9  # words; a longer phrase that ends in "Ltd" is a sentence
_MOST_WORDS_BEFORE = 2  # such as a town or a weekday; more, and the sentence may say anything
_AFTER_A_CAPTION = re.compile(r"(?::[^\t]*|(?:^|\t)[^\d\t]{2,30}\t)$")
_ENDS_A_PERIOD = re.compile(r"(?i)(?:\b(?:to|until|through|by)\s|[-–~至到]\s?)$")
_IN_A_SENTENCE = re.compile(r"\b(?!of|and|plc|de)[a-z]{2,}\s|[与和及。]")
# Longer than a postcode, and not shaped like a telephone number.
_SERIAL = re.compile(r"(?![\d.,]*[.,]|\d{3,4}-\d{3,4}(?:-?\d{4})?$|\d{10,}$)(?=(?:.*\d){4})\S{6,}")
_LOOK_BACK = 120  # characters


def unlabelled(
    rule: Rule,
    rows: list[Passage],
    values: Values,
    taken: list[Candidate],
    weight: Callable[[Candidate], int],
) -> Iterator[Candidate]:
    """One that seems to have a label of its own, or stands in a sentence, is loose."""
    tokens = {token for candidate in taken for token in candidate.passage.tokens}
    names = {candidate.mention.readings for candidate in taken if rule.type == "name"}
    for number, row in enumerate(rows):
        is_low = rule.unlabelled == "top" and number >= _TOP_ROWS
        if is_low and not rule.cues:
            return
        for piece in re.finditer("[^\t:]+" if rule.type == "name" else "[^\t]+", row.text):
            for mention in _mentions(rule, values, piece[0]):
                start = piece.start() + mention.start
                before = row.text[max(0, start - _LOOK_BACK) : start]
                in_sentence = len(WORD.findall(before.rpartition("\t")[2])) > _MOST_WORDS_BEFORE
                in_sentence |= rule.type == "date" and bool(_ENDS_A_PERIOD.search(before))
                introduced = in_sentence or bool(_AFTER_A_CAPTION.search(before))
                loose = is_low or introduced or mention.bare or rule.type in (*NUMERIC, "code")
                found = candidate_in(row[piece.start() : piece.end()], mention, loose)
                is_free = tokens.isdisjoint(found.passage.tokens) and mention.readings not in names
                is_short = len(found.passage.text.split()) <= _LONGEST_VALUE
                if is_free and is_short and not (is_low and weight(found) <= 0):
                    yield replace(found, basis=Basis.NO_LABEL)


def _mentions(rule: Rule, values: Values, text: str) -> list[Mention]:
    mentions = values.find(rule.type, text)
    if rule.type == "code":
        return [mention for mention in mentions if _SERIAL.fullmatch(mention.readings[0])]
    if rule.type == "name" and _IN_A_SENTENCE.search(text):
        return find_companies(text) or mentions
    return mentions


def likeliest(
    rule: Rule,
    free: list[Candidate],
    rivals: list[FieldFinding],
    weight: Callable[[Candidate], int],
) -> list[Candidate]:
    """`rivals` are the other fields of the same type, and `weight` is that of a value's cues."""
    weights = {id(candidate): weight(candidate) for candidate in free}
    telling = [candidate for candidate in free if not candidate.mention.bare]
    most = max((weights[id(candidate)] for candidate in telling), default=0)
    best = [candidate for candidate in telling if weights[id(candidate)] == most]
    if rule.unlabelled == "largest":
        allowed = [candidate for candidate in telling if weights[id(candidate)] >= min(0, most)]
        return sorted(allowed, key=lambda c: Decimal(c.mention.readings[0]))[-1:]
    if rule.unlabelled == "cued" and most <= 0:
        return []
    if rule.type == "name":
        # A company in the letterhead is surely the sender only if all others are accounted for.
        alone = len({candidate.mention.readings for candidate in telling}) == 1
        sure = alone and rule.unlabelled == "top" and all(rival.candidates for rival in rivals)
        best = best or (free if rule.unlabelled == "top" else [])
    else:
        firm = [candidate for candidate in best if not candidate.loose]
        sure = len({candidate.mention.readings for candidate in firm}) == 1
        best = firm or best
    if rule.unlabelled == "earliest":
        best.sort(key=lambda candidate: candidate.mention.readings)
    return [guess if sure and most >= 0 else replace(guess, loose=True) for guess in best[:1]]
