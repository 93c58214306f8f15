"""Word confidence, and the errors that it makes a page expect."""

import numpy as np
import pytest
from msgspec.structs import replace

from appliance.document import Block, Line, Word
from appliance.engines.quality import judge
from appliance.ocr.confidence.rating import settle_doubts
from appliance.preprocess.page_image import PageImage
from appliance.text.doubt import Doubt, raise_doubt, words_in
from tests.support.read_words import read_word


def block_of(words):
    lines = [Line(word.text, word.bbox, word.confidence, [word]) for word in words]
    return Block("text", (0, 0, 200, 200), " ".join(word.text for word in words), 1.0, lines=lines)


def settled(*words):
    return words_in(settle_doubts([block_of(words)])[0])


def quality_of(*entries):
    words = [Word(text, (0, 0, 50, 20), chance, chance < 0.8) for text, chance in entries]
    return judge(PageImage.of(np.full((9, 9), 255, np.uint8)), [block_of(words)], [])


def test_confidence_falls_as_a_rival_digit_rises():
    words = [settled(read_word("Total"), read_word("12.50", 1, x))[1] for x in (0, 0.05, 0.45)]
    assert 1 > words[0].confidence > 0.99
    assert words[0].confidence > words[1].confidence > words[2].confidence
    assert (words[0].doubtful, words[2].doubtful) == (False, True)


def test_a_sure_copy_speaks_for_a_number_and_a_sure_twin_against_it():
    def beside(other):
        return settled(read_word("24.06", 0, 0.2), read_word(other, 9))[0].confidence

    assert beside("24.06") > beside("71.35") > beside("24.00")


def test_bare_digits_among_amounts_are_doubtful_however_sure_the_reader_is():
    words = settled(*(read_word(text, row) for row, text in enumerate(["4.50", "600", "7.80"])))
    assert [word.doubtful for word in words] == [False, True, False]


def test_a_covered_word_is_doubtful_and_a_word_that_was_not_read_keeps_its_confidence():
    own = Word("12.50", (0, 0, 50, 20), 1.0, bold=True)
    kept, covered = settled(own, raise_doubt(read_word("Paid", 1), Doubt.COVERED))
    assert kept == own
    assert covered.doubtful
    assert covered.confidence < 0.9


def test_a_character_that_was_given_up_keeps_its_word_low():
    assert settled(replace(read_word("Total"), confidence=0.0))[0].confidence == 0


@pytest.mark.parametrize(
    ("entries", "errors", "review"),
    [
        ([("9.00", 0.999)] * 300, 0.3, []),
        ([("sure", 1.0)] * 50 + [("9.00", 0.88)], 0.12, []),
        ([("sure", 1.0)] * 50 + [("9.00", 0.88)] * 2, 0.24, ["doubtful_number"]),
        ([("sure", 1.0)] * 50 + [("9.00", 0.6)], 0.4, ["doubtful_number"]),
        ([("fair", 0.92)] * 50, 4, ["low_confidence"]),
    ],
)
def test_a_page_is_held_by_the_errors_to_be_expected(entries, errors, review):
    quality = quality_of(*entries)
    assert (quality.expected_errors, quality.review) == (errors, review)


@pytest.mark.parametrize(("text", "review"), [("14", []), ("14.50", ["doubtful_number"])])
def test_a_doubtful_page_number_does_not_hold_its_page_but_an_amount_beside_it_does(text, review):
    footer = replace(block_of([Word(text, (0, 0, 50, 20), 0.7, True)]), type="footer")
    body = block_of([Word("rent", (0, 0, 50, 20), 1.0)] * 20)
    image = PageImage.of(np.full((9, 9), 255, np.uint8))
    assert judge(image, [body, footer], []).review == review
