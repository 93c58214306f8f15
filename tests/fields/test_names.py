"""Which stretches of a line may be a name, and what tells one from the lines round it."""

import pytest

from appliance.fields.features.words import classify
from appliance.fields.matching.spans import find_name_spans
from tests.support.typed_pages import fields_of, values


def spans(line):
    return {line[start:end] for start, end in find_name_spans(line, [])}


@pytest.mark.parametrize(
    ("line", "name", "miscut"),
    [
        ("Kalumo Foods Ltd 448812-U", "Kalumo Foods Ltd", "Kalumo Foods Ltd 448812-U"),
        ("Kalumo GmbH - Am Markt", "Kalumo GmbH", "Kalumo GmbH - Am Markt"),
        ("Kalumo (Ipoh) Sdn Bhd", "Kalumo (Ipoh) Sdn Bhd", "Ipoh) Sdn Bhd"),
        ("Kalumo, Inc., a Nevada Corporation", "Kalumo, Inc.", "Nevada Corporation"),
    ],
)
def test_a_name_is_not_cut_in_its_middle_nor_run_on_past_its_legal_form(line, name, miscut):
    assert spans(line) & {name, miscut} == {name}


def test_a_branch_may_follow_the_legal_form():
    assert {"Kalumo d.d.", "Kalumo d.d. Split"} <= spans("Kalumo d.d. Split")


@pytest.mark.parametrize(
    ("line", "part"),
    [
        ("CUSTOMER COPY", "a caption"),
        ("Thank you, please come again", "a caption"),
        ("Ferndale Airport", "a place"),
        ("Ferndale Road 12 West", "an address"),
        ("Welcome to Kalumo", "words"),
        ("Park Lane Grill", "words"),
    ],
)
def test_the_parts_of_a_letterhead(line, part):
    assert classify(line) == part


@pytest.mark.parametrize("below", ["We love what you cook", "Ferndale Mall", "CUSTOMER COPY"])
def test_a_shop_is_told_from_its_slogan_its_place_and_a_caption(below):
    receipt = f"Kalumo\n{below}\n12 Mill Lane, Leeds LS1 5AB\n\nTea     2.50\nTOTAL   2.50"
    assert values(fields_of(receipt, "receipt"))["merchant"] == "Kalumo"
