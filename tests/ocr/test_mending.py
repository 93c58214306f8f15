"""Points that have faded from amounts, and characters that were read twice."""

import pytest
from msgspec.structs import replace

from appliance.ocr.mending.lost_points import restore_points
from appliance.ocr.mending.overlaps import drop_doubled_characters
from appliance.text.spacing import make_line
from tests.support.read_words import read_word


def line_of(row, text, end=200, risk=0.0):
    """Set right, 12 pixels to a character."""
    words = []
    for part in reversed(text.split(" ")):
        box = (end - 12 * len(part), 30 * row, end, 30 * row + 24)
        words += [(replace(read_word(part, risk=risk), bbox=box), " ")] if part else []
        end = box[0] - 12
    return make_line(words[::-1], 1.0)


@pytest.mark.parametrize(
    ("neighbour", "read", "restored"),
    [
        ("4.50", "Total 31 00", "Total 31.00"),
        ("4,50", "1.250 00", "1.250,00"),
        ("4.50", "RM12. 19", "RM12.19"),
        ("4.50", "-60 .00", "-60.00"),
        ("450", "31 00", "31 00"),
        ("4.5", "31 00", "31 00"),
        ("4.50", "3   10", "3 10"),
        ("4.50", "31 000", "31 000"),
        ("4.50", "4.24 80", "4.24 80"),
        ("4.50", "31 00 pieces", "31 00 pieces"),
    ],
)
def test_a_gap_is_a_point_only_where_its_column_has_one(neighbour, read, restored):
    lines = restore_points([line_of(0, neighbour), line_of(1, read), line_of(2, neighbour)])
    assert [line.text for line in lines] == [neighbour, restored, neighbour]
    assert [word.text for word in lines[1].words] == restored.split()


@pytest.mark.parametrize(
    ("left", "risk", "overlap", "right", "texts"),
    [
        ("POPULAR", 0, 10, "R BOOK", ["POPULAR", "BOOK"]),
        ("D 1", 0, 10, "18.00", ["D", "18.00"]),
        ("SDN E", 0.4, 10, "BHD", ["SDN", "BHD"]),
        ("7", 0.1, 10, "7", ["7"]),
        ("D 1", 0, 2, "18.00", ["D 1", "18.00"]),
        ("Qty 2", 0, 10, "18.00", ["Qty 2", "18.00"]),
        ("-", 0.4, 10, "18.00", ["-", "18.00"]),
    ],
)
def test_a_character_in_two_polygons_is_kept_once(left, risk, overlap, right, texts):
    lines = [line_of(0, left, 200, risk), line_of(0, right, 200 - overlap + 12 * len(right))]
    assert [line.text for line in drop_doubled_characters(lines)] == texts
