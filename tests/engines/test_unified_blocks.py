"""The unified model's tags as cells and blocks, on good answers and on any."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from appliance.engines.unified.blocks import blocks_of
from appliance.engines.unified.table import is_regular, table_cells
from appliance.imaging.ink import Ink
from appliance.models.unified.doctags import CELL_TAGS, parse_doctags
from appliance.text.table_markup import table_html
from tests.support.models.scripted_model import reading

BOX = "<loc_10><loc_20><loc_300><loc_400>"
NO_LETTERS = np.empty((0, 4))


def rows_of(otsl):
    text = f"<otsl>{otsl}"
    return parse_doctags(text, np.ones(len(text), np.float32))[0].rows


def cells_of(otsl, letters=NO_LETTERS):
    return table_cells(rows_of(otsl), (0, 0, 300, 100), letters)


def test_joined_cells_become_spans():
    cells = cells_of("<ched>A<lcel><ched>B<nl><ucel><xcel><fcel>1<nl><rhed><x<ecel><ucel><nl>")

    assert table_html(cells) == (
        '<table><tr><th rowspan="2" colspan="2">A</th><th>B</th></tr>'
        '<tr><td rowspan="2">1</td></tr><tr><td>&lt;x</td><td></td></tr></table>'
    )


def letters_at(*columns):
    return np.array(
        [(x, y, x + 8, y + 10) for c in columns for x in (c, c + 9, c + 18) for y in (10, 70)],
        float,
    )


def test_cell_boxes_follow_the_gaps_in_the_ink():
    cells = cells_of("<fcel>a<fcel>b<nl><fcel>c<fcel>d<nl>", letters_at(10, 64))

    assert [cell.bbox for cell in (cells[0], cells[3])] == [(0, 0, 50, 45), (50, 45, 300, 100)]


def test_a_table_is_irregular_with_ragged_rows_or_fewer_columns_than_its_ink():
    even, ragged = rows_of("<fcel>a<fcel>b<nl>" * 2), rows_of("<fcel>a<fcel>b<nl><fcel>c")

    assert is_regular(even, letters_at(10, 100))
    assert not is_regular(even, letters_at(10, 100, 200))
    assert not is_regular(ragged, letters_at(10, 100))


@settings(max_examples=200)
@given(
    st.lists(st.lists(st.sampled_from(CELL_TAGS), min_size=1, max_size=4), min_size=1, max_size=4)
)
def test_any_grid_of_tags_is_tiled_exactly_once(rows):
    cells = cells_of("".join("".join(f"<{tag}>Ω" for tag in row) + "<nl>" for row in rows))

    covered = np.zeros((len(rows), max(map(len, rows))), int)
    for c in cells:
        covered[c.row : c.row + c.row_span, c.column : c.column + c.column_span] += 1
    assert (covered == 1).all()
    assert sum(c.row_span * c.column_span for c in cells) == covered.size
    assert sum(c.text.count("Ω") for c in cells) == sum(map(len, rows))


TAGS = ["text", "otsl", "picture", "caption", "formula", "section_header_level_6", "doctag"]
FRAGMENTS = [
    *(f"<{slash}{tag}>" for tag in TAGS for slash in ("", "/")),
    *("<fcel>", "<lcel>", "<ucel>", "<nl>", "<loc_0>", "<loc_9999>", "<loc_", "<", ">", "\n", BOX),
    *["Ω"] * 6,
]
PAGE = np.full((200, 200), 255, np.uint8)
PAGE[40:50, 20:100:3] = 0


@settings(max_examples=300)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=25))
def test_any_answer_gives_blocks_on_the_page_with_all_its_text(fragments):
    # Numbered, since a block that repeats another over no ink is dropped.
    pieces = [f"Ω{n}" if fragment == "Ω" else fragment for n, fragment in enumerate(fragments)]

    blocks = blocks_of(reading("".join(pieces)), (0, 0, 200, 200), PAGE, Ink(PAGE))

    assert sum(block.text.count("Ω") for block in blocks) == fragments.count("Ω")
    for x0, y0, x1, y1 in (block.bbox for block in blocks):
        assert 0 <= x0 <= x1 <= 200 and 0 <= y0 <= y1 <= 200
