"""The parser of the unified model's tags."""

import numpy as np

from appliance.models.unified.doctags import parse_doctags

BOX = "<loc_10><loc_20><loc_300><loc_400>"


def parse(text):
    return parse_doctags(text, np.ones(len(text), np.float32))


def test_elements_come_in_order_with_their_boxes():
    elements = parse(
        f"<doctag><unordered_list><list_item>{BOX}a < b, <b>c</list_item>\n</unordered_list>"
        f"<picture>{BOX}<bar_chart><caption>{BOX}Sales</caption></picture>\n"
        f"<code>{BOX}<_Python_>pass</code></doctag>"
    )

    assert [(e.tag, e.content.text) for e in elements] == [
        ("list_item", "a < b, <b>c"),
        ("picture", ""),
        ("caption", "Sales"),
        ("code", "pass"),
    ]
    assert {(e.box, e.closed) for e in elements} == {((10, 20, 300, 400), True)}


def test_missing_tags_and_a_cut_off_end_lose_no_text():
    elements = parse(f"stray<text>{BOX}one<title>{BOX}two</text>{BOX}three<text><loc_1><loc_")

    assert [e.content.text for e in elements] == ["stray", "one", "two", "three", ""]
    assert [bool(e.box) for e in elements] == [False, True, True, True, False]


def test_each_character_keeps_its_probability():
    text = "<text>a 7</text>"
    sureness = np.ones(len(text), np.float32)
    sureness[text.index("7")] = 0.25

    content = parse_doctags(text, sureness)[0].content

    assert (content.confidence, content.weakest_digit) == (0.75, 0.25)
