"""Points that have faded from amounts."""

import pytest
from msgspec.structs import replace

from appliance.ocr.lost_points import restore_points
from appliance.text.spacing import make_line
from tests.support.read_words import read_word


def line_of(row, text):
    """Set right, 12 pixels to a character."""
    words, end = [], 200
    for part in reversed(text.split(" ")):
        box = (end - 12 * len(part), 30 * row, end, 30 * row + 24)
        words += [(replace(read_word(part), bbox=box), " ")] if part else []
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
