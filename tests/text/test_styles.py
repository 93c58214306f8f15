"""Styles go from words to blocks and cells, and raised characters keep apart."""

import pytest

from appliance.document import Block, Cell, Line, TextRun, Word
from appliance.text.raised import spell_fraction, spell_lowered, spell_raised
from appliance.text.styles import apply_styles

BOX = (0, 0, 9, 9)


def line(marked):
    """A word that starts with ~ is struck, and one with * is bold."""
    words = [
        Word(word.lstrip("~*"), BOX, 1, bold=word[0] == "*", struck=word[0] == "~")
        for word in marked.split()
    ]
    return Line(" ".join(word.text for word in words), BOX, 1, words)


def test_struck_words_leave_every_text_and_stay_in_the_runs():
    lines = [line("It shall ~not ~ever be *lia-"), line("*ble and not more")]
    block = Block("text", BOX, "It shall not ever be liable and not more", 1, lines=lines)
    apply_styles([block])
    assert block.text == "It shall be liable and not more"
    assert [x.text for x in block.lines] == ["It shall be lia-", "ble and not more"]
    assert [word.text for word in block.struck] == ["not", "ever"]
    assert block.runs == [
        TextRun("It shall "),
        TextRun("not ever", struck=True),
        TextRun(" be "),
        TextRun("liable", bold=True),
        TextRun(" and not more"),
    ]


def test_each_cell_has_its_own_runs():
    printed = ["4.80", "~4.80", "~4.80 4.15"]
    cells = [Cell(0, n, text.replace("~", ""), BOX, 1) for n, text in enumerate(printed)]
    table = Block("table", BOX, "", 1, lines=list(map(line, printed)), cells=cells)
    apply_styles([table])
    assert table.text == "4.80\t\t4.15"
    assert table.html.count("4.80") == 1
    assert [len(cell.runs) for cell in cells] == [0, 1, 2]
    assert [x.text for x in table.lines] == ["4.80", "4.15"]


@pytest.mark.parametrize(
    ("spelt", "expected"),
    [
        (spell_raised("−4"), "⁻⁴"),
        (spell_raised("1,2*"), "¹,²*"),
        (spell_raised("2.5"), "^(2.5)"),
        (spell_raised("th"), "th"),
        (spell_lowered("2"), "₂"),
        (spell_lowered("CC"), "_(CC)"),
        (spell_fraction("3", "4"), "¾"),
        (spell_fraction("5", "16"), "⁵⁄₁₆"),
    ],
)
def test_spelling_of_raised_and_lowered_characters(spelt, expected):
    assert spelt == expected
