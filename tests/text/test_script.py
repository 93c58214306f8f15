"""Rules that need no model."""

import pytest

from appliance.layout.display_formulas import looks_like_maths
from appliance.text.script import join_lines, spellings_in


@pytest.mark.parametrize(
    ("lines", "joined"),
    [
        (["a ware-", "house"], "a warehouse"),
        (["a self-", "test"], "a self-test"),
        (["the long-", "term plan, a long-term one"], "the long-term plan, a long-term one"),
        (["Anglo-", "Saxon"], "Anglo-Saxon"),
        (["pages 12-", "15"], "pages 12-15"),
        (["less -", "12.50"], "less - 12.50"),
        (["甲方同意", "支付 100 元"], "甲方同意支付 100 元"),
    ],
)
def test_lines_are_joined(lines, joined):
    assert join_lines(lines, spellings_in(lines)) == joined


@pytest.mark.parametrize("text", ["E = mc²", "f(x) ≤ a + b", "∑ αi = 1"])
def test_relations_among_variables_are_maths(text):
    assert looks_like_maths(text)


@pytest.mark.parametrize(
    "text", ["2 x 3.50 = 7.00", "Total = 12", "where x = y holds always", "A B"]
)
def test_sums_and_sentences_are_not(text):
    assert not looks_like_maths(text)
