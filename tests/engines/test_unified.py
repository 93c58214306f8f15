"""The engine round a scripted model, which can be made to fail, and then round the real one."""

from collections import Counter

import cv2
import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from appliance.document import Block, Line, Word
from appliance.engines.unified.blocks import check_against_lines
from appliance.engines.unified.engine import read_blocks
from appliance.geometry.boxes import share_inside
from appliance.options import Options
from appliance.preprocess.orientation_by_ink import find_turn
from export.synthetic import generate
from tests.support.models.scripted_model import ScriptedModel, reading

LINE = "The quick brown fox jumps over"
WHOLE = (0, 0, 1000, 1000)
TOP, MIDDLE, BOTTOM = ((90, y - 30, 700, y + 14) for y in (200, 500, 800))
TABLE = (90, 160, 900, 330)


def page(*lines, size=(1000, 1000)):
    pixels = np.full(size, 255, np.uint8)
    for text, x, y in lines:
        cv2.putText(pixels, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 1, 0, 1)
    return pixels


THREE_LINES = page(*((LINE, 100, y) for y in (200, 500, 800)))
THREE_COLUMNS = page(*(("1234", x, y) for x in (100, 400, 700) for y in (200, 250, 300)))


def tagged(tag, box, content=LINE):
    return f"<{tag}>{''.join(f'<loc_{side // 2}>' for side in box)}{content}</{tag}>\n"


def table(box, columns):
    return tagged("otsl", box, ("<fcel>1234" * columns + "<nl>") * 3)


def read(pixels, *answers, **options):
    model = ScriptedModel(*answers)
    return read_blocks(model, pixels, Options(**options)), model.requests


def test_a_table_that_lacks_one_of_many_rows_is_read_again():
    pixels = page(*(("1234", x, 100 + 40 * row) for x in (100, 400, 700) for row in range(20)))
    row = "<fcel>1234" * 3 + "<nl>"
    short = tagged("otsl", (90, 60, 900, 880), row * 19)

    (mended,), _ = read(pixels, short, tagged("otsl", WHOLE, row * 20))
    (flagged,), _ = read(pixels, short, tagged("otsl", WHOLE, row * 19))

    assert (len(mended.cells), mended.review) == (60, [])
    assert "irregular_table" in flagged.review


@pytest.mark.parametrize(
    ("said", "reasons"),
    [
        ([*range(12)], []),
        ([*range(5), *range(6, 12)], ["unread_ink", "doubtful_number"]),
        ([*range(11), 17], ["doubtful_number"]),
    ],
)
def test_an_answer_is_held_against_the_readers_lines(said, reasons):
    def text(number):
        return f"Paid {number + 10}.50"

    lines = []
    for number in range(12):
        box = (100, 100 + 40 * number, 400, 130 + 40 * number)
        lines.append(Line(text(number), box, 1, [Word(x, box, 1) for x in text(number).split()]))
    block = Block("text", (90, 90, 410, 600), " ".join(map(text, said)), 1)

    assert set(check_against_lines(block, lines).review) == set(reasons)


def test_a_complete_answer_is_read_once():
    answer = (
        tagged("section_header_level_1", TOP)
        + tagged("picture", (90, 300, 700, 400), tagged("caption", MIDDLE))
        + tagged("checkbox_selected", BOTTOM)
    )
    pixels = cv2.rectangle(THREE_LINES.copy(), (100, 310), (690, 390), 0)

    blocks, requests = read(pixels, answer)

    assert [b.type for b in blocks] == ["heading", "figure", "caption", "text"]
    assert (blocks[0].bbox, blocks[0].text, blocks[0].level) == (TOP, LINE, 2)
    assert blocks[2].caption_of == 1
    assert blocks[3].checkboxes[0].checked
    assert not any(block.review for block in blocks)
    assert len(requests) == 1


def test_skipped_ink_is_read_alone_and_put_in_its_place():
    first = tagged("text", TOP) + tagged("text", BOTTOM)

    blocks, requests = read(THREE_LINES, first, tagged("page_header", WHOLE, LINE.upper()))

    assert [(b.type, b.text, b.review) for b in blocks] == [
        ("text", text, []) for text in (LINE, LINE.upper(), LINE)
    ]
    assert share_inside((100, 480, 500, 500), blocks[1].bbox) == 1
    assert len(requests[1].pixels) < 300


def test_a_lone_skipped_line_is_read_as_text_and_not_put_after_a_late_header():
    first = tagged("text", BOTTOM) + tagged("page_header", TOP)

    blocks, requests = read(THREE_LINES, first, tagged("text", WHOLE, LINE.upper()))

    assert requests[1].task == "text"
    assert [block.text for block in blocks] == [LINE.upper(), LINE, LINE]
    assert share_inside(blocks[0].bbox, MIDDLE) > 0.9


def test_ink_that_is_skipped_again_is_flagged_where_it_lies():
    blocks, _ = read(THREE_LINES, tagged("text", TOP) + tagged("text", BOTTOM))

    assert [(b.text, b.review) for b in blocks] == [(LINE, []), ("", ["unread_ink"]), (LINE, [])]
    assert share_inside(blocks[1].bbox, MIDDLE) == 1


def test_writing_that_was_called_a_picture_is_not_lost():
    blocks, _ = read(THREE_LINES, tagged("picture", WHOLE, ""))

    assert [(b.type, b.review) for b in blocks] == [("figure", ["unread_ink"])]


def test_a_short_word_beside_a_pictures_label_is_shown_with_it():
    pixels = page(("Fig   Needles", 100, 200))

    _, requests = read(pixels, tagged("picture", TOP, ""))

    assert (requests[1].pixels < 128).sum() == (pixels < 128).sum()


def test_a_paragraph_with_lines_left_out_is_read_again_or_flagged():
    short, full = tagged("footnote", WHOLE), tagged("text", WHOLE, LINE * 3)

    assert [b.review for b in read(THREE_LINES, short, short)[0]] == [["unread_ink"]]
    assert [(b.type, b.text, b.review) for b in read(THREE_LINES, short, full)[0]] == [
        ("footnote", LINE * 3, [])
    ]


def test_a_retry_that_says_everything_twice_is_not_taken():
    blocks, _ = read(THREE_LINES, tagged("text", WHOLE), tagged("text", WHOLE, LINE * 6))

    assert [(b.text, b.review) for b in blocks] == [(LINE, ["unread_ink"])]


def test_a_block_that_is_said_again_in_the_same_place_appears_once():
    again = tagged("text", TOP, LINE[:20]).removesuffix("</text>\n")

    blocks, _ = read(page((LINE, 100, 200)), reading(tagged("text", TOP) + again, stop="loop"))

    assert [(b.text, b.review) for b in blocks] == [(LINE, [])]


def test_an_answer_that_is_cut_short_says_so():
    looped = reading(tagged("text", WHOLE, LINE * 3).removesuffix("</text>\n"), stop="loop")

    assert read(THREE_LINES, looped, looped)[0][0].review == ["generation_cut_short"]


def test_text_over_dust_is_flagged_and_its_repeats_are_dropped():
    answer = tagged("text", TOP) + tagged("text", MIDDLE) + tagged("text", BOTTOM, "Paid")

    dusty = page((LINE, 100, 200), (". ,", 300, 495))

    blocks, _ = read(dusty, answer)

    assert [(b.text, b.review) for b in blocks] == [(LINE, []), ("Paid", ["low_confidence"])]


@pytest.mark.parametrize("subject", ["page", "table"])
def test_a_table_that_lacks_a_column_is_read_again_or_flagged(subject):
    (mended,), requests = read(THREE_COLUMNS, table(TABLE, 2), table(WHOLE, 3), subject=subject)
    (failed,), _ = read(THREE_COLUMNS, table(TABLE, 2), table(WHOLE, 2), subject=subject)

    assert requests[1].task == "table"
    assert (len(mended.cells), mended.review) == (9, [])
    assert share_inside((400, 230, 470, 250), mended.cells[4].bbox) == 1
    assert (len(failed.cells), failed.review) == (6, ["irregular_table"])


def test_a_table_with_text_in_a_blank_cell_is_read_again_or_flagged():
    pixels = THREE_COLUMNS.copy()
    pixels[160:215, 90:300] = 255
    right = table(WHOLE, 3).replace("<fcel>1234", "<ecel>", 1)

    (mended,), _ = read(pixels, table(TABLE, 3), right.replace("1234", "1,234"))
    (failed,), _ = read(pixels, table(TABLE, 3), table(WHOLE, 3))

    assert (mended.cells[0].text, mended.review) == ("", [])
    assert failed.review == ["irregular_table"]


@pytest.mark.parametrize(("last_tag", "cells"), [("<lcel>", 9), ("<ecel>", 12)])
def test_an_empty_column_goes_only_where_a_span_made_it(last_tag, cells):
    rows = "".join("<fcel>1234" * 3 + f"{tag}<nl>" for tag in (last_tag, "<ecel>", "<ecel>"))

    (block,), _ = read(THREE_COLUMNS, tagged("otsl", TABLE, rows))

    assert [cell.column_span for cell in block.cells] == [1] * cells


def test_a_formula_over_white_paper_says_why_it_has_no_latex():
    answer = tagged("text", TOP) + tagged("formula", BOTTOM, r"\alpha + \beta")

    (_, formula), _ = read(page((LINE, 100, 200)), answer)

    assert (formula.latex, formula.review) == (None, ["invalid_latex"])


def test_chinese_and_unsure_digits_are_flagged():
    pixels = page(("Total 12", 100, 200))

    (chinese,), _ = read(pixels, tagged("text", TOP, "合计 12"))
    (unsure,), _ = read(pixels, reading(tagged("text", TOP, "Total 12"), sureness=0.5))

    assert chinese.review == ["unverified_chinese"]
    assert unsure.review == ["low_confidence", "doubtful_number"]


def test_a_formula_is_tidied_and_a_broken_one_is_read_from_its_crop():
    pixels = page(("a + b   (3)", 100, 200), ("c + d", 100, 500))
    first = tagged("formula", TOP, r"a + b \quad ( 3 )") + tagged("formula", MIDDLE, "c + { d")

    blocks, _ = read(pixels, first, tagged("formula", WHOLE, "c + d"))

    assert [(b.latex, b.equation_number, b.review) for b in blocks] == [
        ("a+b", "(3)", []),
        ("c+d", None, []),
    ]


def test_a_long_receipt_is_cut_between_its_lines_and_not_shrunk():
    pixels = page(*((LINE, 20, y) for y in range(50, 9000, 50)), size=(9000, 600))

    _, requests = read(pixels)

    parts = [request.pixels for request in requests if request.grid is None]
    assert len(parts) > 1
    assert sum(map(len, parts)) == 9000
    assert all(part[[0, -1]].min() == 255 for part in parts)


@pytest.mark.parametrize("subject", ["page", "table"])
def test_an_empty_page_never_reaches_the_model(subject):
    assert read(page(), subject=subject) == ([], [])


@pytest.mark.parametrize(
    ("kind", "language"), [("paper", "en"), ("receipt", "en"), ("contract", "zh"), ("form", "zh")]
)
def test_ink_alone_finds_each_turn(kind, language):
    pixels, model = generate(kind, 1, language).pixels, ScriptedModel()

    turns = [find_turn(model, np.ascontiguousarray(np.rot90(pixels, k))) for k in range(4)]

    assert turns == [(0, True), (90, True), (180, True), (270, True)]
    assert not model.requests


@pytest.mark.parametrize(
    "pixels", [page(), page(("H H", 100, 100)), generate("vertical", 1, "zh").pixels]
)
def test_a_page_that_gives_no_clear_sign_is_left_as_it_is(pixels):
    assert find_turn(ScriptedModel(), pixels) == (0, False)


def test_a_few_words_without_stops_are_not_taken_for_columns_of_chinese():
    pixels = page(*(("the little table holds all its labels", 100, y) for y in (200, 300)))

    assert find_turn(ScriptedModel(), pixels)[0] == 0
    assert find_turn(ScriptedModel(), np.ascontiguousarray(np.rot90(pixels)))[0] == 90


def test_the_real_model_reads_a_table(models):
    sample = generate("table", 1)

    (block,) = read_blocks(models.unified, sample.pixels, Options(subject="table"))

    assert Levenshtein.normalized_similarity(block.text, sample.blocks[0].text) > 0.9


@pytest.mark.release
def test_the_real_model_reads_a_page(models):
    sample = generate("contract", 1)

    blocks = read_blocks(models.unified, sample.pixels, Options())

    # By words, since the model may class the first line as a header.
    printed, found = (Counter(" ".join(b.text for b in x).split()) for x in (sample.blocks, blocks))
    assert (printed - found).total() < 0.05 * printed.total(), printed - found
    assert (found - printed).total() < 0.05 * printed.total(), found - printed
