"""Two readings of the same words, made one. A number is only trusted where they agree."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice

from msgspec.structs import replace
from rapidfuzz.distance import Indel

from appliance.document import Line, Word
from appliance.models.unified.doctags import TaggedText
from appliance.text.doubt import Doubt, doubts_of, plain_word, raise_doubt
from appliance.text.numbers import has_digit
from appliance.text.script import WORD
from appliance.text.spacing import rewrite_line

# A second reading less like the first than this is of something else, or made up.
LEAST_LIKENESS = 0.6
SURE_WORD, SURE_NUMBER = 0.9, 0.95  # a generative model gives its guesses less
UNSURE_WORD = 0.7  # below this, the reader is wrong about as often as right
_PLAIN_FORMS = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}


@dataclass(frozen=True)
class Said:
    """A word of the second reading, which has no box."""

    text: str
    confidence: float


def words_of(content: TaggedText) -> list[Said]:
    return [
        Said(found[0], round(min(content.sureness[slice(*found.span())]), 3))
        for found in WORD.finditer(content.characters)
    ]


def is_unsure(word: Word) -> bool:
    least = SURE_NUMBER if has_digit(word.text) else UNSURE_WORD
    return bool(doubts_of(word)) or word.confidence < least


def are_alike(lines: list[Line], second: list[Said]) -> bool:
    first = "".join(_fold(word) for line in lines for word in line.words)
    return Indel.normalized_similarity(first, "".join(map(_fold, second))) >= LEAST_LIKENESS


def reconcile(lines: list[Line], second: list[Said]) -> tuple[list[Line], list[Word | None]]:
    """The amended lines, and the word of theirs that each of `second` is a reading of."""
    words = [word for line in lines for word in line.words]
    places: list[int | None] = [None] * len(second)
    disputed: set[int] = set()
    matcher = SequenceMatcher(None, [*map(_fold, words)], [*map(_fold, second)], False)
    for _, start, end, other_start, other_end in matcher.get_opcodes():
        own, others = words[start:end], second[other_start:other_end]
        if len(own) == len(others):
            places[other_start:other_end] = range(start, end)
            words[start:end] = map(_weigh, own, others)
        else:
            # A sign or a group of digits that only one reading has may belong to its neighbours.
            texts = [word.text for word in own] + [word.text for word in others]
            reach = not all(text.isalpha() and not has_digit(text) for text in texts)
            disputed.update(range(start - reach, end + reach))
    words = [
        raise_doubt(word, Doubt.MODELS_DISAGREE) if n in disputed and has_digit(word.text) else word
        for n, word in enumerate(words)
    ]
    in_turn = iter(words)
    amended = [rewrite_line(line, list(islice(in_turn, len(line.words)))) for line in lines]
    return amended, [None if place is None else words[place] for place in places]


def _weigh(word: Word, other: Said) -> Word:
    numeric = bool(doubts_of(word)) or has_digit(word.text + other.text)
    if _fold(word) == _fold(other):
        confirmed = other.confidence >= (SURE_NUMBER if numeric else SURE_WORD)
        return plain_word(word, max(word.confidence, other.confidence)) if confirmed else word
    if is_unsure(word) and other.confidence >= SURE_WORD:
        word = plain_word(replace(word, text=other.text), max(word.confidence, UNSURE_WORD))
    return raise_doubt(word, Doubt.MODELS_DISAGREE) if numeric else word


def _fold(word: Word | Said) -> str:
    """Full-width forms are the plain ones, but 10² is not 102."""
    return word.text.translate(_PLAIN_FORMS)
