"""Telling mathematics from words."""

import pytest

from appliance.layout.display_formulas import looks_like_maths


@pytest.mark.parametrize("text", ["E = mc²", "f(x) ≤ a + b", "∑ αi = 1"])
def test_relations_among_variables_are_maths(text):
    assert looks_like_maths(text)


@pytest.mark.parametrize(
    "text", ["2 x 3.50 = 7.00", "Total = 12", "where x = y holds always", "A B"]
)
def test_sums_and_sentences_are_not(text):
    assert not looks_like_maths(text)
