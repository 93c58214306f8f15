"""Grids, spans and cells, from ruling lines and alignment."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.document import Line, Word
from tests.support.drawing import grid_of
from tests.support.sketches import Sketch

PRICES = [["Article", "Count", "Price"], ["Oak shelf", "4", "12.50"], ["Hook", "80", "0.35"]]
UNRULED = """
    Article       Count    Price
    Oak shelf         4    12.50
    Hook             80     0.35
"""
BOOKTABS = """
    ----------------------------
    Article       Count    Price
    ----------------------------
    Oak shelf         4    12.50
    Hook             80     0.35
    ----------------------------
"""
LATTICE = """
    +-----------+-------+-------+
    | Article   | Count | Price |
    +-----------+-------+-------+
    | Oak shelf |     4 | 12.50 |
    +-----------+-------+-------+
    | Hook      |    80 |  0.35 |
    +-----------+-------+-------+
"""


def spans_of(table):
    spans = {cell.text: (cell.row_span, cell.column_span) for cell in table.cells}
    return {text: span for text, span in spans.items() if span != (1, 1)}


@pytest.mark.parametrize("page", [UNRULED, BOOKTABS, LATTICE], ids=["none", "booktabs", "grid"])
def test_any_ruling_gives_the_same_grid_and_header(page):
    table = Sketch(page).table()
    assert (grid_of(table.cells), table.review) == (PRICES, [])
    assert [cell.text for cell in table.cells if cell.header] == PRICES[0]


def test_an_empty_cell_keeps_its_neighbours_in_their_columns():
    table = Sketch(UNRULED + "    Delivery               15.00").table()
    assert grid_of(table.cells) == [*PRICES, ["Delivery", "", "15.00"]]


def test_text_that_wraps_between_ruling_lines_is_one_cell():
    wrapped = LATTICE.replace("12.50 |\n", "12.50 |\n    | and screws|       |       |\n")
    assert grid_of(Sketch(wrapped).table().cells)[1] == ["Oak shelf and screws", "4", "12.50"]


def test_a_currency_sign_set_apart_is_no_column():
    page = """
        Article        Price
        Oak shelf      $    12.50
        Hook           $     0.35
        Wood glue      $     6.00
    """
    assert grid_of(Sketch(page).table().cells)[1] == ["Oak shelf", "$ 12.50"]


def test_missing_ruling_lines_merge_cells():
    page = """
        +---------+-----------------+
        |         |      Crates     |
        | Harbour +--------+--------+
        |         | Sent   | Lost   |
        +---------+--------+--------+
        | North   | 140    | 2      |
        +---------+--------+--------+
        | South   | 98     | 0      |
        +---------+--------+--------+
    """
    table = Sketch(page).table()
    assert spans_of(table) == {"Harbour": (2, 1), "Crates": (1, 2)}
    assert grid_of(table.cells)[-1] == ["South", "98", "0"]


def test_figures_level_with_the_middle_of_a_description_are_on_its_row():
    page = """
        Article              Count    Price

        Oak shelf with two
        brackets and a set       4    12.50
        of brass screws

        Hook                    80     0.35
    """
    assert grid_of(Sketch(page).table().cells)[1:] == [
        ["Oak shelf with two brackets and a set of brass screws", "4", "12.50"],
        PRICES[2],
    ]


def test_the_table_model_is_not_asked_about_a_plain_table():
    assert grid_of(Sketch(UNRULED).table(model=object()).cells) == PRICES


def test_a_short_ruling_line_gathers_the_columns_under_a_heading():
    page = """
                      Crates
                  --------------
        Harbour   Sent      Lost      Share
        North      140         2        1.4
        South       98         0        0.0
        East        12         1        8.3
    """
    assert spans_of(Sketch(page).table())["Crates"] == (1, 2)


def test_two_amounts_left_in_one_cell_flag_the_table():
    table = Sketch(LATTICE.replace("| Hook      |", "| 1.20 3.40 |")).table()
    assert table.review == ["irregular_table"]


entries = st.sampled_from(["", "7", "12.50", "Hook", "Oak shelf", "a longer entry than fits"])


@given(st.lists(st.lists(entries, min_size=1, max_size=4), max_size=6))
def test_cells_tile_the_grid_and_hold_every_word_once(rows):
    page = "\n".join("".join(f"{entry:<12} " for entry in row) for row in [PRICES[0], *rows])
    cells = Sketch(page).table().cells
    covered = np.zeros((9, 9), int)
    for c in cells:
        covered[c.row : c.row + c.row_span, c.column : c.column + c.column_span] += 1
    assert (covered[: covered.any(axis=1).sum(), : covered.any(axis=0).sum()] == 1).all()
    assert sorted(" ".join(cell.text for cell in cells).split()) == sorted(page.split())


@pytest.mark.filterwarnings("error")
def test_a_line_with_no_height_gets_its_cell():
    sketch, box = Sketch(UNRULED), (40, 40, 95, 40)
    sketch.lines = [Line("12.50", box, 0.99, [Word("12.50", box, 0.99)])]
    assert grid_of(sketch.table().cells) == [["12.50"]]


def test_the_stems_of_letters_are_no_walls():
    sketch = Sketch(UNRULED)
    expected = grid_of(sketch.table().cells)
    x0, y0, x1, y1 = sketch.lines[0].bbox
    stems = [(x, y0 - 8, x + 1, y1 + 16) for x in range(x0 + 12, x1 - 12, 4)]
    sketch.rulings = replace(sketch.rulings, down=np.array(stems, float))
    assert grid_of(sketch.table().cells) == expected


def test_the_paragraphs_of_a_ruled_cell_are_no_rows():
    page = """
        +--------+------------------------------+
        | Crate  | Remarks                      |
        +--------+------------------------------+
        | Apples | They came late on Monday.    |
        |        |                              |
        |        | Nobody had ordered them.     |
        +--------+------------------------------+
        | Pears  | They were sound.             |
        +--------+------------------------------+
    """
    table = Sketch(page).table()
    assert grid_of(table.cells)[1] == [
        "Apples",
        "They came late on Monday. Nobody had ordered them.",
    ]
    assert (len(table.cells), table.review) == (6, [])


def test_words_that_run_through_a_lattices_missing_walls_are_one_cell():
    note = """\
    | Weighed on Monday   Quay  |
    | Signed: the harbour clerk |
    +---------------------------+
    """
    table = Sketch(
        LATTICE + "    | Rope      |     2 |  4.00 |\n" + LATTICE.splitlines(True)[1] + note
    ).table()
    assert spans_of(table) == {"Weighed on Monday Quay Signed: the harbour clerk": (1, 3)}
