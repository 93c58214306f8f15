"""Lines to typed blocks: how the layout networks' proposals are corrected."""

from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from tests.support.drawing import grid_of, words_of
from tests.support.sketches import Sketch

PROSE = """
    The harbour office received fourteen crates on Monday and
    weighed each of them twice before the figures were copied
    into the ledger by the clerk.
"""
ITEMS = """
    Article        Count     Price
    Oak shelf      4         12.50
    Steel hook     80        0.35
    Wood glue      1         6.00
"""


def types_and_texts(page, **proposed):
    return [(block.type, block.text) for block in Sketch(page).blocks(**proposed)]


def test_a_paragraphs_lines_are_joined_and_a_broken_word_is_mended():
    page = """
        Nobody could say where the pallet had gone from the ware-
        house, although the carrier had promised to look for it.
    """
    ((kind, text),) = types_and_texts(page)
    assert (kind, text.count("\n")) == ("text", 0)
    assert "the warehouse, although" in text


def test_an_indent_opens_a_paragraph():
    page = """
        The harbour office received fourteen crates on Monday and
        weighed each of them twice.
          The carrier promised to look into the matter before the
        end of March, and to write as soon as anything was known.
    """
    assert [text[:11] for _, text in types_and_texts(page)] == ["The harbour", "The carrier"]


def test_a_paragraph_that_the_networks_cut_in_two_is_one_block():
    assert types_and_texts(PROSE, list_item="weighed") == types_and_texts(PROSE)


def test_each_marker_opens_a_list_item():
    page = """
        1. Weigh each crate twice.
        2. Copy the figures into the ledger, and have
           them signed.
        3. Send the docket back.
    """
    blocks = types_and_texts(page)
    assert [(kind, text[:2]) for kind, text in blocks] == [("list_item", f"{n}.") for n in "123"]
    assert blocks[1][1].endswith("signed.")


def test_a_heading_gets_its_level_from_its_number():
    page = f"    2 Deliveries\n{PROSE}\n    2.1 Late crates\n{PROSE}"
    headings = [block for block in Sketch(page).blocks(heading="2") if block.type == "heading"]
    assert [block.text for block in headings] == ["2 Deliveries", "2.1 Late crates"]
    assert headings[1].level == headings[0].level + 1


def test_a_sentence_is_no_heading():
    page = f"{PROSE}\n    Nobody had ordered them.\n{PROSE}"
    assert {kind for kind, _ in types_and_texts(page, heading="Nobody")} == {"text"}


def test_text_in_the_middle_of_the_page_is_no_running_head():
    page = f"{PROSE}\n    Harbour office\n{PROSE}"
    assert types_and_texts(page, header="Harbour")[1] == ("text", "Harbour office")


def test_options_stay_with_their_question():
    page = """
        Which crate was weighed twice?

        A. the first       B. the last
    """
    ((_, text),) = types_and_texts(page)
    assert text.split()[-6:] == ["A.", "the", "first", "B.", "the", "last"]


def test_aligned_rows_of_figures_are_a_table_that_the_networks_missed():
    before, table, after = Sketch(PROSE + ITEMS + PROSE).blocks()
    assert (before.type, table.type, after.type) == ("text", "table", "text")
    assert grid_of(table.cells)[2] == ["Steel hook", "80", "0.35"]


def test_a_ruled_lattice_is_a_table_even_without_figures():
    page = """
        +-----------+-----------+
        | Crate     | State     |
        +-----------+-----------+
        | Apples    | bruised   |
        +-----------+-----------+
    """
    (table,) = Sketch(page).blocks()
    assert grid_of(table.cells) == [["Crate", "State"], ["Apples", "bruised"]]


def test_prose_that_was_taken_for_a_table_is_text():
    assert types_and_texts(PROSE, table="") == types_and_texts(PROSE)


def test_a_caption_points_at_its_table():
    blocks = Sketch(f"{PROSE}\n    Table 1: Prices in March\n{ITEMS}").blocks()
    assert [(block.type, block.caption_of) for block in blocks] == [
        ("text", None),
        ("caption", 2),
        ("table", None),
    ]


PHRASES = ["Total:", "12.50", "1. Weigh it", "A", "x = y", "Table 1", PROSE.split("\n")[1].strip()]
rows = st.lists(st.sampled_from([*PHRASES, " " * 12]), max_size=4).map("   ".join)
kinds = st.sampled_from(["heading", "table", "figure", "header", "footer", "formula", "caption"])


@given(st.lists(rows, max_size=8), st.dictionaries(kinds, st.sampled_from(PHRASES), max_size=3))
def test_whatever_is_proposed_every_word_is_in_exactly_one_block(rows, proposed):
    sketch = Sketch("\n".join(["Harbour office", *rows]))
    written = Counter(word.bbox for line in sketch.lines for word in line.words)
    assert Counter(word.bbox for word in words_of(sketch.blocks(**proposed))) == written
