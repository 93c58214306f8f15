"""Word confidence: the probability that a word is right, and whether it is `doubtful`."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from appliance.document import Block, Word
from appliance.ocr.confidence.features import MEASURED, Column, describe_words
from appliance.ocr.mending.lost_points import find_lost_points
from appliance.scoring import Logistic, load_weights, probability_of
from appliance.text.doubt import ReadWord, doubts_of, map_words, plain_word, words_in
from appliance.text.numbers import has_digit

WEIGHTS = "words"
# A number less likely than this to be right is marked for a person to check. On till receipts
# that marks one right number in 25.
DOUBTFUL_NUMBER = 0.82
# The most for a word with a doubt that is too rare to be fitted, such as a seal over it.
UNMEASURED = 0.75
# A character that was given up leaves its word at this or less, whatever the other evidence.
HOPELESS = 0.01


def settle_doubts(blocks: list[Block]) -> list[Block]:
    """Words that the reader did not give, such as a PDF's own, keep their confidence."""
    words = (word for block in blocks for word in words_in(block))
    read = [word for word in words if isinstance(word, ReadWord) and word.evidence]
    model = Logistic.unpack(load_weights(WEIGHTS), WEIGHTS)
    chances = dict(zip(map(id, read), rate_words(model, read).tolist(), strict=True))
    pointless = set(map(id, find_lost_points(read)))

    def settle(word: Word) -> Word:
        if type(word) is Word and word.confidence == 1 and not word.doubtful:
            return word
        chance = word.confidence
        if chance > HOPELESS:
            chance = chances.get(id(word), chance)
        doubts = doubts_of(word)
        unmeasured = bool(doubts & ~MEASURED if id(word) in chances else doubts)
        unmeasured |= id(word) in pointless
        chance = min(chance, UNMEASURED) if unmeasured else chance
        doubtful = unmeasured or (chance < DOUBTFUL_NUMBER and has_digit(word.text))
        return replace(plain_word(word, round(chance, 4)), doubtful=doubtful)

    return [map_words(block, settle) for block in blocks]


def rate_words(model: Logistic, words: Sequence[ReadWord]) -> Column:
    """The probability that each of a page's words is right."""
    if not words:
        return np.zeros(0)
    columns = describe_words(words)
    coefficients = [model.coefficients.get(name, 0.0) for name in columns]
    logits = np.dot(coefficients, list(columns.values()))
    return np.array(list(map(probability_of, logits.tolist())))
