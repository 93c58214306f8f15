"""Two readings of the same words, made one. A number is only trusted where they agree."""

from dataclasses import dataclass
from difflib import SequenceMatcher

from rapidfuzz.distance import Indel

from appliance.document import Line, Word
from appliance.engines.quality import UNSURE_WORD
from appliance.models.unified.doctags import TaggedText
from appliance.ocr.lines import DOUBTFUL_DIGIT
from appliance.text.script import WORD
from appliance.text.spacing import spaced_words

# A second reading less like the first than this is of something else, or made up.
LEAST_LIKENESS = 0.6
SURE_WORD = 0.9  # a generative model gives its guesses less
DISPUTED = 0.5  # one of two readings is wrong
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


def is_number(word: Word | Said) -> bool:
    """Chinese numerals count."""
    return any(map(str.isnumeric, word.text))


def is_unsure(word: Word) -> bool:
    return word.doubtful or word.confidence < UNSURE_WORD


def are_alike(lines: list[Line], second: list[Said]) -> bool:
    first = "".join(_fold(word) for line in lines for word in line.words)
    return Indel.normalized_similarity(first, "".join(map(_fold, second))) >= LEAST_LIKENESS


def reconcile(lines: list[Line], second: list[Said]) -> list[Word | None]:
    """Amend the lines in place, and give the word that each of `second` is a reading of."""
    spaced = [list(spaced_words(line)) for line in lines]
    first = [word for line in lines for word in line.words]
    partners: list[Word | None] = [None] * len(second)
    disputed: list[Word] = []
    matcher = SequenceMatcher(None, [*map(_fold, first)], [*map(_fold, second)], False)
    for _, start, end, other_start, other_end in matcher.get_opcodes():
        own, others = first[start:end], second[other_start:other_end]
        if len(own) == len(others):
            partners[other_start:other_end] = own
            for word, other in zip(own, others, strict=True):
                _weigh(word, other)
        else:
            # A sign or a group of digits that only one reading has may belong to its neighbours.
            reach = not all(map(_is_letters, own)) or not all(map(_is_letters, others))
            disputed += filter(is_number, first[max(0, start - reach) : end + reach])
    for word in disputed:
        _dispute(word)
    for line, words in zip(lines, spaced, strict=True):
        line.text = "".join(word.text + space for word, space in words).strip()
    return partners


def _weigh(word: Word, other: Said) -> None:
    numeric = word.doubtful or is_number(word) or is_number(other)
    if _fold(word) == _fold(other):
        if other.confidence >= (DOUBTFUL_DIGIT if numeric else SURE_WORD):
            word.confidence, word.doubtful = max(word.confidence, other.confidence), False
        return
    if is_unsure(word) and other.confidence >= SURE_WORD:
        word.text, word.confidence = other.text, max(word.confidence, UNSURE_WORD)
    if numeric:
        _dispute(word)


def _dispute(word: Word) -> None:
    word.confidence, word.doubtful = min(word.confidence, DISPUTED), True


def _is_letters(word: Word | Said) -> bool:
    return word.text.isalpha() and not is_number(word)


def _fold(word: Word | Said) -> str:
    """Full-width forms are the plain ones, but 10² is not 102."""
    return word.text.translate(_PLAIN_FORMS)
