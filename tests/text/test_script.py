"""Joining lines, in each script."""

import pytest

from appliance.text.script import join_lines, spellings_in


@pytest.mark.parametrize(
    ("lines", "joined"),
    [
        (["a ware-", "house"], "a warehouse"),
        (["a self-", "test"], "a self-test"),
        (["the long-", "term plan, a long-term one"], "the long-term plan, a long-term one"),
        (["Anglo-", "Saxon"], "Anglo-Saxon"),
        (["at www.example.org/north-", "quay"], "at www.example.org/north-quay"),
        (["pages 12-", "15"], "pages 12-15"),
        (["less -", "12.50"], "less - 12.50"),
        (["甲方同意", "支付 100 元"], "甲方同意支付 100 元"),
    ],
)
def test_lines_are_joined(lines, joined):
    assert join_lines(lines, spellings_in(lines)) == joined
