"""A reading held against tags that are given, so with no model."""

import numpy as np
import pytest

from appliance.geometry.line_polygon import LinePolygon
from appliance.models.ctc import Reading
from appliance.models.line_tagger import LineTags, Tag
from appliance.ocr.tags.respelling import respell
from appliance.preprocess.page_image import PageImage


@pytest.fixture(autouse=True)
def without_a_second_reading(monkeypatch):
    monkeypatch.setattr("appliance.ocr.tags.struck_words.reread_struck", lambda *given: given[-1])


def respelt(text, marked, *tags, confidence=0.8):
    """Each character is half a line high and three steps wide. ¤ is one that the reader skipped."""
    chances = np.zeros((3 * len(text), len(Tag)), np.float32)
    chances[np.ix_(np.repeat([one == "^" for one in marked.ljust(len(text))], 3), tags)] = 1
    reading = Reading.join(
        [Reading.of(x, (n + 0.5) / len(text), confidence) for n, x in enumerate(text) if x != "¤"]
    )
    polygon = LinePolygon.level((0, 0, 20 * len(text), 40))
    return respell(
        None, PageImage.of(np.full((40, 400), 255, np.uint8)), polygon, reading, LineTags(chances)
    ).text


@pytest.mark.parametrize(
    ("text", "marked", "tags", "expected"),
    [
        ("$1999 each", "   ^^", [Tag.RAISED], "$19⁹⁹ each"),
        ("10-4", "  ^^", [Tag.RAISED], "10⁻⁴"),
        ("costs.19 The", "     ^^^", [Tag.RAISED], "costs.¹⁹ The"),
        ("the 47th day", "       ^", [Tag.RAISED], "the 47th day"),
        ("10-4", "   ^", [Tag.RAISED], "10⁻⁴"),
        ("carbon-14C", "       ^^", [Tag.RAISED], "carbon-¹⁴C"),
        ("B₁2 daily", " ^", [Tag.LOWERED], "B₁₂ daily"),
        ("PM1o", "  ^^", [Tag.LOWERED], "PM₁₀"),
        ("duty W18,000", "     ^", [Tag.BARRED], "duty ₩18,000"),
        ("duty ¤4,250", "     ^", [Tag.BARRED], "duty \ufffd4,250"),
        ("duty ₹4,250", "     ^", [Tag.BARRED], "duty ₹4,250"),
        ("a Wide road", "  ^", [Tag.BARRED], "a Wide road"),
        ("7.1 t mg", "    ^", [Tag.UP_ARROW], "7.1 ↑ mg"),
        ("Nguy¤n An", "    ^", [Tag.ACCENT, Tag.VIETNAMESE], "Nguy\ufffdn An"),
        ("Nguyên An", "    ^", [Tag.ACCENT, Tag.VIETNAMESE], "Nguy\ufffdn An"),
        ("René Roy", "   ^", [Tag.ACCENT], "René Roy"),
        ("to ¤¤¤¤ us", "   ^^^^", [Tag.FOREIGN], "to \ufffd\ufffd us"),
        ("is nøt due", "   ^^^", [Tag.STRUCK], "is not due"),
    ],
)
def test_a_reading_is_respelt_by_its_tags(text, marked, tags, expected):
    assert respelt(text, marked, *tags) == expected


def test_what_a_sites_own_reader_spells_surely_is_left_alone():
    assert respelt("был отменён", "^" * 11, Tag.FOREIGN, confidence=0.99) == "был отменён"
    assert respelt("Nguyễn", "    ^", Tag.ACCENT, Tag.VIETNAMESE, confidence=0.99) == "Nguyễn"


def test_a_line_through_an_amount_takes_neither_its_sign_nor_a_dates_hyphens():
    assert respelt("-45.00 2025-03", "^" * 14, Tag.STRUCK) == "-45.00 2025-03"
    assert respelt("shall-not", "^" * 9, Tag.STRUCK, confidence=0.99) == "shall not"


def test_a_digit_before_a_decimal_point_is_no_fraction(monkeypatch):
    quarter = Reading.of("¼", 0.5, 1.0)
    monkeypatch.setattr("appliance.ocr.tags.respelling.read_fraction", lambda *_: quarter)

    assert respelt("784.16", "  ^", Tag.FRACTION) == "784.16"
    assert respelt("78% in.", "  ^", Tag.FRACTION) == "78¼ in."


@pytest.mark.parametrize(
    ("text", "marked", "expected"),
    [("7½/4 in", "^^^^", "7¼ in"), ("71/4 in", "^^^^", "7¼ in"), ("1/4 in", "^^^", "¼ in")],
)
def test_a_fraction_leaves_its_whole_number(monkeypatch, text, marked, expected):
    quarter = Reading.of("¼", 0.5, 1)
    monkeypatch.setattr("appliance.ocr.tags.respelling.read_fraction", lambda *_: quarter)

    assert respelt(text, marked, Tag.FRACTION) == expected
