"""Word confidence: the one place that decides which words are `doubtful`."""

import numpy as np
from msgspec.structs import replace

from appliance.document import Block, Word
from appliance.geometry.boxes import boxes_of, height_of
from appliance.text.doubt import (
    Doubt,
    ReadWord,
    doubts_of,
    map_words,
    plain_word,
    raise_doubt,
    words_in,
)
from appliance.text.numbers import DECIMALS, NUMBER, has_digit

# A number with a character less sure than this is marked for a person to check.
DOUBTFUL_DIGIT = 0.95
NEARBY_NUMBERS = 80  # five rows of a wide table


def settle_doubts(blocks: list[Block]) -> list[Block]:
    words = [word for block in blocks for word in words_in(block) if isinstance(word, ReadWord)]
    pointless = set(map(id, find_lost_points(words)))

    def settle(word: Word) -> Word:
        return settle_word(raise_doubt(word, Doubt.LOST_POINT) if id(word) in pointless else word)

    return [map_words(block, settle) for block in blocks]


def settle_word(word: Word) -> Word:
    doubtful = bool(doubts_of(word)) or (word.confidence < DOUBTFUL_DIGIT and has_digit(word.text))
    return replace(plain_word(word, word.confidence), doubtful=doubtful)


def find_lost_points(words: list[ReadWord]) -> list[ReadWord]:
    """A point is the easiest mark to lose, and the reader is then quite sure of 100 for 1.00.

    So bare digits are suspect where half the amounts above and below them have decimals.
    """
    numbers = [word for word in words if NUMBER.fullmatch(word.text.strip("$€£¥￥(.,"))]
    numbers.sort(key=lambda word: word.bbox[1])
    boxes, suspects = boxes_of(numbers), []
    for place, word in enumerate(numbers):
        if not word.text.isdigit() or (len(word.text) < 3 and word.text != "00"):
            continue
        first, height = max(0, place - NEARBY_NUMBERS), max(1, height_of(word.bbox))
        offsets = np.abs(boxes[first : place + NEARBY_NUMBERS] - word.bbox) / height
        in_column = (offsets[:, 2] < 0.6) & (offsets[:, 1] > 0.5) & (offsets[:, 1] < 5)
        column = [numbers[first + other].text for other in np.flatnonzero(in_column)]
        if sum(map(bool, map(DECIMALS.search, column))) >= max(1, len(column) / 2):
            suspects.append(word)
    return suspects
