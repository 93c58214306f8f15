"""The order of a page's blocks, from where their lines stand."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.sketches import Sketch

COLUMNS = """
    Alpha opens the left column with a      Gamma opens the right column, and
    sentence that runs over some lines      is as long as its neighbour on the
    and ends here.                          other side.

    Beta follows below it, level with       Delta is the last of the four, and
    the paragraph across the gutter and     must be read after all the others,
    as long.                                not before.
"""
TITLE = """
    Title that is set across both of the columns, so that no gutter runs by it

"""
CLOSING = """
    Omega closes the page, in a paragraph that takes the whole width of the sheet
    and so parts the columns above it from whatever may come after this last line.
"""


def first_words(blocks):
    return " ".join(block.text.split()[0] for block in blocks)


def test_columns_are_read_down_although_their_paragraphs_stand_level():
    assert first_words(Sketch(COLUMNS).blocks()) == "Alpha Beta Gamma Delta"


def test_what_spans_the_columns_comes_before_or_after_them():
    blocks = Sketch(TITLE + COLUMNS + CLOSING).blocks()
    assert first_words(blocks) == "Title Alpha Beta Gamma Delta Omega"


def test_columns_start_afresh_under_a_spanning_paragraph():
    blocks = Sketch(COLUMNS + CLOSING + COLUMNS).blocks()
    assert first_words(blocks) == "Alpha Beta Gamma Delta Omega Alpha Beta Gamma Delta"


def test_a_header_comes_first_and_a_footer_last_whichever_column_they_stand_in():
    page = f"{'Harbour Review':>78}\n\n{COLUMNS * 3}\n\n    Page 12"
    blocks = Sketch(page).blocks()
    assert [(block.type, block.text) for block in (blocks[0], blocks[-1])] == [
        ("header", "Harbour Review"),
        ("footer", "Page 12"),
    ]


def test_labels_are_read_with_their_values():
    page = """
        Name:           Ada Brown
        Department:     Joinery
        Town:           Northgate
    """
    assert [block.text.split() for block in Sketch(page).blocks()] == [
        ["Name:", "Ada", "Brown"],
        ["Department:", "Joinery"],
        ["Town:", "Northgate"],
    ]


def test_a_receipts_amounts_stay_with_their_items():
    page = """
        Oat milk               2.40
        Rye bread              3.10
        Total                  5.50
    """
    assert [block.text.split()[-1] for block in Sketch(page).blocks()] == ["2.40", "3.10", "5.50"]


def test_two_addresses_side_by_side_are_not_interleaved():
    page = """
        Northgate Timber          Harbour Joinery
        14 Sawmill Lane           7 Quay Street
        Leeds LS1 4AB             Hull HU1 2CD
    """
    assert [block.text.splitlines() for block in Sketch(page).blocks()] == [
        ["Northgate Timber", "14 Sawmill Lane", "Leeds LS1 4AB"],
        ["Harbour Joinery", "7 Quay Street", "Hull HU1 2CD"],
    ]


@settings(max_examples=10)
@given(st.randoms(use_true_random=False))
def test_the_order_in_which_lines_were_detected_does_not_matter(chance):
    sketch = Sketch(TITLE + COLUMNS + CLOSING)
    expected = sketch.blocks()
    chance.shuffle(sketch.lines)
    assert sketch.blocks() == expected
