"""No arrangement of ink makes the engine fail, or puts a box off the page."""

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from appliance.document import Page
from tests.support.drawing import SENTENCES, Canvas, words_of

places = st.integers(0, 700)
texts = st.sampled_from(
    [*SENTENCES[:2], "1", "-", "(3)", "x = y + 1", "Total:", "12.50", "A", "Table 1"]
)
writing = st.tuples(st.just("write"), places, places, texts, st.sampled_from([9, 20, 24, 70]))
shapes = st.tuples(
    st.sampled_from(["rectangle", "ellipse", "line"]), places, places, places, places
)
grids = st.tuples(
    st.just("table"), places, st.lists(st.lists(texts, max_size=4), max_size=5), st.booleans()
)


@settings(max_examples=40)
@given(
    size=st.tuples(*[st.sampled_from([3, 40, 400, 800, 801])] * 2),
    marks=st.lists(writing | shapes | grids, min_size=1, max_size=12),
    subject=st.sampled_from(["page", "page", "table"]),
    turn=st.sampled_from([0, 0, 7, 90]),
)
def test_any_ink_gives_a_valid_page(read, size, marks, subject, turn):
    canvas = Canvas(*size)
    for kind, *values in marks:
        if kind == "write":
            canvas.write(*values)
        elif kind == "table":
            canvas.table(values[1], [20, 200, 380, 560, 740], values[0], ruled=values[2])
        else:
            x, y, width, height = values
            colour = {"fill" if kind == "line" or width % 2 else "outline": 0}
            getattr(canvas.pen, kind)([x, y, x + width, y + height], width=3, **colour)
    image = canvas.image.rotate(turn, expand=True, fillcolor=255)

    page = read(image, subject=subject)

    assert msgspec.json.decode(msgspec.json.encode(page), type=Page).status in ("ok", "blank")
    for x0, y0, x1, y1 in (part.bbox for part in [*page.blocks, *words_of(page.blocks)]):
        assert 0 <= x0 <= x1 <= image.width
        assert 0 <= y0 <= y1 <= image.height


def test_a_page_with_only_a_scrawl_is_not_blank(read):
    canvas = Canvas(800, 1100)
    canvas.pen.line([(100 + 9 * step, 500 + (step * 37) % 23) for step in range(40)], 0, 2)
    page = read(canvas.image)
    assert (page.status, len(page.blocks)) == ("ok", 1)


def test_slanted_labels_do_not_skew_a_level_page(read):
    canvas = Canvas(900, 700).write(250, 40, "Crates a week").lines(["600", "400", "200"], 40, 150)
    for number, name in enumerate(["Northern harbour", "Eastern warehouse", "Southern depot"]):
        label = Canvas(260, 40).write(4, 4, name).image.rotate(45, expand=True, fillcolor=255)
        canvas.image.paste(label, (120 + 230 * number, 420))
    assert abs(read(canvas.image).skew) < 0.5


def test_a_short_entry_that_cannot_be_read_is_flagged(read):
    canvas = Canvas().lines(SENTENCES)
    for number in range(4):  # shapes like letters, of no script that the reader knows
        x, turn = 100 + 17 * number, 5 * number
        canvas.pen.line([(x + (5 * n + turn) % 13, 500 + (11 * n) % 21) for n in range(9)], 0, 2)
    page = read(canvas.pixels)
    (entry,) = [block for block in page.blocks if block.bbox[1] > 480]
    assert (entry.text, entry.review, page.review) == ("", ["unread_ink"], ["unread_ink"])
