"""Values that have no label the profile knows, and the likeliest of them for a field."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from appliance.engines.script import WORD
from appliance.fields.candidates import Basis, Candidate, Finding
from appliance.fields.pairing import candidate_in
from appliance.fields.passage import Passage
from appliance.fields.profile import NUMERIC, Rule
from appliance.fields.values import Values

_TOP_ROWS = 8  # the letterhead
_LONGEST_VALUE = 9  # words; a longer phrase that ends in "Ltd" is a sentence
_MOST_WORDS_BEFORE = 2  # such as a town or a weekday; more, and the sentence may say anything
_AFTER_A_CAPTION = re.compile(r"(?::[^\t]*|(?:^|\t)[^\d\t]{2,30}\t)$")
_LOOK_BACK = 120  # characters


def unlabelled(
    rule: Rule, rows: list[Passage], values: Values, taken: list[Candidate]
) -> Iterator[Candidate]:
    """One that seems to have a label of its own, or stands in a sentence, is loose."""
    tokens = {token for candidate in taken for token in candidate.passage.tokens}
    names = {candidate.mention.readings for candidate in taken if rule.type == "name"}
    for row in rows[: _TOP_ROWS if rule.unlabelled == "top" else None]:
        for piece in re.finditer("[^\t:]+" if rule.type == "name" else "[^\t]+", row.text):
            for mention in values.find(rule.type, piece[0]):
                start = piece.start() + mention.start
                before = row.text[max(0, start - _LOOK_BACK) : start]
                in_sentence = len(WORD.findall(before.rpartition("\t")[2])) > _MOST_WORDS_BEFORE
                introduced = in_sentence or bool(_AFTER_A_CAPTION.search(before))
                loose = introduced or mention.bare or rule.type in NUMERIC
                found = candidate_in(row[piece.start() : piece.end()], mention, loose)
                is_free = tokens.isdisjoint(found.passage.tokens) and mention.readings not in names
                if is_free and len(found.passage.text.split()) <= _LONGEST_VALUE:
                    yield replace(found, basis=Basis.NO_LABEL)


def likeliest(rule: Rule, free: list[Candidate], rivals: list[Finding]) -> list[Candidate]:
    """`rivals` are the other fields of the same type."""
    telling = [candidate for candidate in free if not candidate.mention.bare]
    if rule.unlabelled == "largest":
        return sorted(telling, key=lambda c: Decimal(c.mention.readings[0]))[-1:]
    if rule.type != "name":
        return [candidate for candidate in telling if not candidate.loose] or telling[:1]
    # A company in the letterhead is surely the sender only if every other party is accounted for.
    alone = len({candidate.mention.readings for candidate in telling}) == 1
    sure = alone and rule.unlabelled == "top" and all(rival.candidates for rival in rivals)
    guesses = telling or (free if rule.unlabelled == "top" else [])
    return [guess if sure else replace(guess, loose=True) for guess in guesses[:1]]
