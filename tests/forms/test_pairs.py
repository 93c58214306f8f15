"""Labels and their values, on pages typed out as text."""

import re

import numpy as np
import pytest
from msgspec.structs import replace

from appliance.document import Checkbox
from appliance.forms.fragments import cut_fragments
from appliance.forms.pairs import _spell_row, find_pairs
from tests.support.typed_pages import typed

NO_RULINGS = np.zeros((0, 4))


def lines_of(text):
    return [line for block in typed(text).blocks for line in block.lines]


def pairs_of(text, across=(), down=(), checkboxes=()):
    rulings = (np.array(some, float).reshape(-1, 4) for some in (across, down))
    pairs = find_pairs(lines_of(text), list(checkboxes), *rulings)
    return {pair.key.text: pair.value.text for pair in pairs}


def grid(xs, ys):
    across = [(xs[0], y, xs[-1], y + 1) for y in ys]
    return across, [(x, ys[0], x + 1, ys[-1]) for x in xs]


def test_values_beside_their_labels_with_a_blank_left_empty():
    page = """
              Membership Application

Name:  Ines Halloran                 Date of birth:  04/11/1979
Address:  18 Quarry Road             Telephone:
City: Dunmore Postcode: 48211
"""
    assert pairs_of(page) == {
        "Name:": "Ines Halloran",
        "Date of birth:": "04/11/1979",
        "Address:": "18 Quarry Road",
        "City:": "Dunmore",
        "Postcode:": "48211",
    }


def test_values_under_their_labels_in_cells():
    page = """
 Last name           First name          Policy number
 Okafor              Miriam              PX-20417
 Employer            Start date          Salary
 Birch Haulage Ltd   03/02/2019          $48,200
"""
    found = pairs_of(page, *grid([0, 200, 400, 620], [-6, 53, 113]))
    assert list(found.items()) == [
        ("Last name", "Okafor"),
        ("First name", "Miriam"),
        ("Policy number", "PX-20417"),
        ("Employer", "Birch Haulage Ltd"),
        ("Start date", "03/02/2019"),
        ("Salary", "$48,200"),
    ]


def test_chinese_cells_side_by_side():
    page = """
  姓名      陈晓岚        性别      女
  籍贯      湖南长沙       联系电话    13800001234
"""
    found = pairs_of(page, *grid([0, 80, 200, 285, 440], [-6, 23, 53]))
    assert found == {"姓名": "陈晓岚", "性别": "女", "籍贯": "湖南长沙", "联系电话": "13800001234"}


def test_the_characters_in_a_comb_are_one_value():
    page = "Name:      Ines Halloran\nPostcode:  4 8 2 1 1 7"
    assert pairs_of(page, *grid(range(105, 245, 20), [26, 52]))["Postcode:"] == "482117"


def test_a_question_gives_its_ticked_option_and_nothing_if_none_is():
    page = "Name:    Ines Halloran\nFever:   ☑ Yes   ☐ No\nCough:   ☐ Yes   ☐ No"
    boxes = [
        Checkbox(line.words[0].bbox, line.text[0] == "☑", line.words[1].text)
        for line in lines_of(page)
        if line.text[0] in "☑☐"
    ]
    assert pairs_of(page, checkboxes=boxes) == {"Name:": "Ines Halloran", "Fever:": "Yes"}


def test_prose_and_nearly_empty_pages_have_no_pairs():
    prose = """
The committee met twice in the spring and came to one conclusion: the
bridge would have to be closed until the piers had been inspected. Work
began in June and was expected to last for about 14 weeks in all.
"""
    assert pairs_of(prose) == pairs_of("Name:") == pairs_of("____") == pairs_of("") == {}


def test_a_value_that_was_hard_to_read_has_a_low_confidence():
    lines = lines_of("Name:  Ines Halloran\nAmount:  $310.00")
    lines[-1].words[:] = [replace(word, confidence=0.4) for word in lines[-1].words]
    name, amount = find_pairs(lines, [], NO_RULINGS, NO_RULINGS)
    assert amount.confidence <= 0.4 < 0.8 < name.confidence


@pytest.mark.parametrize(
    ("line", "fragments"),
    [
        ("Date:5/1/85", "Date:|5/1/85"),
        ("Name_____Ines", "Name|Ines"),
        ("Total......9.00", "Total|9.00"),
        ("10:30", "10:30"),
        ("https://example.com", "https://example.com"),
    ],
)
def test_a_label_and_a_value_that_were_read_as_one_word_are_cut(line, fragments):
    cut = cut_fragments(lines_of(line), NO_RULINGS, NO_RULINGS, 17)
    assert [fragment.text for fragment in cut] == re.split(r"\|", fragments)


@pytest.mark.parametrize(
    ("printed", "value"),
    [
        ("Reference: INV_2024_001", "INV_2024_001"),
        ("Amount: 1 2 . 5 0 ____", "12.50"),
        ("Amount:|1|2|.|5|0|", "12.50"),
        ("Amount: . . . . 1250", "1250"),
    ],
)
def test_a_value_keeps_the_marks_that_blanks_are_also_drawn_with(printed, value):
    _, *rest = cut_fragments(lines_of(printed), NO_RULINGS, NO_RULINGS, 20)
    assert _spell_row(rest) == value
