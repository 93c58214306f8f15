"""Lines to typed blocks, by the shipped networks."""

from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from appliance.imaging.ruling_lines import ruled_grids
from appliance.layout.blocks import text_block
from appliance.layout.phrases import Phrases
from appliance.layout.region import Region
from appliance.text.spacing import make_line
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


def types_and_texts(page):
    return [(block.type, block.text) for block in Sketch(page).blocks()]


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


def test_a_nested_item_is_deeper_than_its_parent():
    page = f"""{PROSE}
    1. Weigh each crate twice.
       (a) Once on the quay.
       (b) Once in the shed.
    2. Send the docket back.
    """
    assert [block.depth for block in Sketch(page).blocks()[1:]] == [0, 1, 1, 0]


def test_a_listing_keeps_its_indents_and_empty_lines():
    listing = "def weigh(crates):\n    for crate in crates:\n        add(crate)\n\n    return total"
    assert text_block(Region.of("code", Sketch(listing).lines)).text == listing


def test_columns_that_were_read_as_one_line_are_parted():
    left = [
        "The harbour office received its",
        "fourteen crates on Monday and",
        "weighed each of them twice before",
    ]
    left += [
        "the figures were copied into the",
        "ledger by the clerk, who signed",
        "the last page of it.",
    ]
    sketch = Sketch("\n".join(f"{row:<33}  {row}" for row in left))
    rows = [sketch.lines[n : n + 2] for n in range(0, len(sketch.lines), 2)]
    sketch.lines = [make_line([(w, " ") for x in row for w in x.words], 0.99) for row in rows]
    assert [block.text for block in sketch.blocks()] == [" ".join(left)] * 2


def test_a_typewriters_spaces_are_no_gutters_although_its_lines_are_short():
    sketch = Sketch("\n".join(f"Crate {n} weighed 1{n} kg" for n in range(6)))
    assert Phrases(sketch.image, sketch.lines, sketch.rulings).lines == sketch.lines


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
    page = f"    2 Deliveries!{PROSE}\n    2.1 Late crates!{PROSE}"
    headings = [block for block in Sketch(page).blocks() if block.type == "heading"]
    assert [block.text for block in headings] == ["2 Deliveries", "2.1 Late crates"]
    assert headings[1].level == headings[0].level + 1


def test_a_sentence_is_no_heading():
    page = f"{PROSE}\n    Nobody had ordered them.\n{PROSE}"
    assert {kind for kind, _ in types_and_texts(page)} == {"text"}


def test_text_in_the_middle_of_the_page_is_no_running_head():
    page = f"{PROSE}\n    Harbour office\n{PROSE}"
    assert types_and_texts(page)[1][0] not in ("header", "footer")


def test_options_follow_their_question_in_order():
    page = """
        Which crate was weighed twice?

        A. the first       B. the last
    """
    text = " ".join(text for _, text in types_and_texts(page))
    assert text.split()[-6:] == ["A.", "the", "first", "B.", "the", "last"]


def test_aligned_rows_of_figures_are_a_table():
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


def test_a_ruled_table_that_is_yet_to_be_filled_in_is_no_figure():
    rows = """
    +-----------+---------+
    | Crate     | Weight  |
    +-----------+---------+
    |           |         |
    +-----------+---------+
    """
    _, table, _ = Sketch(PROSE + rows + PROSE).blocks()
    assert grid_of(table.cells) == [["Crate", "Weight"], ["", ""]]


RULED = """\
+---------+--------+
| Crate   | Weight |
+---------+--------+
| Apples  | 12.50  |
+---------+--------+
"""


def test_ruled_tables_one_under_the_other_are_two():
    blocks = Sketch(f"{RULED}  in kilograms\n{RULED}").blocks()
    assert [len(block.cells) for block in blocks] == [4, 0, 4]


def test_a_frame_round_a_table_is_no_part_of_it():
    rows = ["Weigh them all.", "", *RULED.splitlines(), ""]
    edge = "+" + "-" * 24 + "+"
    sketch = Sketch("\n".join([edge, *(f"|  {row:<22}|" for row in rows), edge]))
    (lattice,) = ruled_grids(sketch.rulings, sketch.image.ink.scale)
    assert lattice[1] > sketch.lines[0].bbox[3]


def test_a_caption_parts_two_tables_with_the_same_columns():
    blocks = Sketch(f"{PROSE}{ITEMS}    Table 2: Prices in May{ITEMS}").blocks()
    assert [block.type for block in blocks] == ["text", "table", "caption", "table"]


def test_a_caption_points_at_its_table():
    blocks = Sketch(f"{PROSE}\n    Table 1: Prices in March\n{ITEMS}").blocks()
    assert [(block.type, block.caption_of) for block in blocks] == [
        ("text", None),
        ("caption", 2),
        ("table", None),
    ]


PHRASES = ["Total:", "12.50", "1. Weigh it", "A", "x = y", "Table 1", PROSE.split("\n")[1].strip()]
rows = st.lists(st.sampled_from([*PHRASES, " " * 12]), max_size=4).map("   ".join)


@given(st.lists(rows, max_size=8))
def test_every_word_is_in_exactly_one_block(rows):
    sketch = Sketch("\n".join(["Harbour office", *rows]))
    written = Counter(word.bbox for line in sketch.lines for word in line.words)
    assert Counter(word.bbox for word in words_of(sketch.blocks())) == written
