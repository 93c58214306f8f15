import numpy as np
import pytest
from PIL import Image, ImageDraw

from appliance.document import Line, Word
from appliance.geometry.boxes import share_inside, union
from appliance.marks.checkboxes import find_checkboxes
from export.synthetic import degrade, generate
from export.synthetic.canvas import Canvas
from export.synthetic.fonts import Font
from export.synthetic.pages.form import form
from export.synthetic.tables import table_crop


def row(*words, squares, ticked=()):
    """Squares at the given x, and the line that a reader made of them: (text, x0, x1) a word."""
    image = Image.new("L", (700, 80), 255)
    draw = ImageDraw.Draw(image)
    for x in squares:
        draw.rectangle((x, 30, x + 21, 51), outline=0, width=2)
    for x in ticked:
        draw.line((x + 4, 40, x + 10, 47, x + 28, 20), 0, 3)  # overshoots, as a hand does
    placed = [Word(text, (x0, 28, x1, 54), 0.95) for text, x0, x1 in words]
    line = Line(" ".join(w.text for w in placed), union(w.bbox for w in placed), 0.95, placed)
    checkboxes, (line,) = find_checkboxes(np.asarray(image), [line])
    return [(box.label, box.checked) for box in checkboxes], line.text


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize(
    ("dpi", "effects"), [(100, []), (150, ["blur", "noise", "jpeg"]), (300, [])]
)
def test_a_forms_boxes_have_their_state_and_label(language, dpi, effects):
    sample = form(1, language, dpi, filling=2)
    sample = degrade(sample, 0.5, effects=effects) if effects else sample
    truth = [box for block in sample.blocks for box in block.checkboxes]
    found, lines = find_checkboxes(sample.pixels, sample.lines)
    assert [(b.label, b.checked) for b in found] == [(b.label, b.checked) for b in truth]
    assert all(share_inside(a.bbox, b.bbox) > 0.7 for a, b in zip(found, truth, strict=True))
    assert len(lines) == len(sample.lines)
    assert sum(line.text.count("☑") for line in lines) == sum(box.checked for box in truth) > 0


def test_hairline_boxes_are_found_wherever_they_lie_on_a_page_of_odd_size():
    image, lines = Image.new("L", (1201, 1201), 255), []
    for at in range(50, 1100, 61):
        ImageDraw.Draw(image).rectangle((at, at, at + 20, at + 20), outline=0)
        word = Word("Yes", (at + 30, at - 4, at + 80, at + 24), 1)
        lines.append(Line("Yes", word.bbox, 1, [word]))
    assert len(find_checkboxes(np.asarray(image), lines)[0]) == len(lines)


@pytest.mark.parametrize("guess", ["口", "□", "X", "[]", "区"])
def test_the_readers_guess_gives_way_to_the_symbol(guess):
    words = (guess, 50, 72), ("Yes", 82, 130), (guess, 200, 222), ("No", 232, 270)
    boxes, text = row(*words, squares=[50, 200], ticked=[200])
    assert (boxes, text) == ([("Yes", False), ("No", True)], "☐ Yes ☑ No")


@pytest.mark.parametrize("word", ["□Cash", "DCash"])
def test_a_guess_run_into_the_label_is_cut_off(word):
    assert row((word, 50, 140), squares=[50]) == ([("Cash", False)], "☐ Cash")


def test_labels_may_stand_before_their_boxes():
    boxes, text = row(("Yes", 20, 70), ("No", 160, 200), squares=[80, 210], ticked=[80])
    assert (boxes, text) == ([("Yes", True), ("No", False)], "Yes ☑ No ☐")


def test_a_comb_a_framed_letter_a_lone_square_and_the_end_of_a_proof_are_no_checkboxes():
    assert row(("Code", 10, 70), squares=[80, 106, 132, 158]) == ([], "Code")
    assert drawn([("B", 23.5, 30), ("About you", 40, 30)], [(22, 30, None)]) == []
    assert row(("far", 10, 70), squares=[500]) == ([], "far")
    assert row(("holds.", 10, 90), squares=[100]) == ([], "holds.")


@pytest.mark.parametrize("family", ["times", "helvetica", "humanist"])
@pytest.mark.parametrize("dpi", [100, 200, 300])
def test_square_characters_are_no_checkboxes(family, dpi):
    sheet, font = Canvas((400, 140), dpi), Font(family, 12)
    texts = [
        "口头通知进出口公司，人口回国",
        "日期 田园 目录 团体 因为 图表 品口吕",
        "DOOR ODD 100 D O",
    ]
    lines = [sheet.line(text, 20, 20 + 30 * n, font) for n, text in enumerate(texts)]
    assert find_checkboxes(sheet.pixels(), lines) == ([], lines)


def test_an_enclosed_character_is_no_checkbox_though_the_reader_misplaced_it():
    assert row(("国", 85, 108), ("资", 113, 134), squares=[100], ticked=[100])[0] == []


def test_table_cells_and_prose_are_no_checkboxes():
    for sample in table_crop(0, "zh", rules="grid"), generate("vat_invoice", 0, "zh"):
        assert find_checkboxes(sample.pixels, sample.lines)[0] == []
    image = Image.new("L", (400, 200), 255)
    for step in range(0, 100, 24):
        ImageDraw.Draw(image).line((20 + step, 20, 20 + step, 116), 0, 2)
        ImageDraw.Draw(image).line((20, 20 + step, 116, 20 + step), 0, 2)
    line = Line("Grid", (125, 20, 190, 44), 1, [Word("Grid", (125, 20, 190, 44), 1)])
    assert find_checkboxes(np.asarray(image), [line])[0] == []


def drawn(texts, boxes, rounds=False):
    """Texts as (text, x, y) and boxes as (x, y, mark), in points."""
    sheet = Canvas((420, 160), 144)
    lines = [sheet.line(text, x, y, Font("helvetica", 10)) for text, x, y in texts]
    for x, y, mark in boxes:
        shape = sheet.draw.ellipse if rounds else sheet.draw.rectangle
        shape(sheet.box(x, y, x + 10, y + 10), "black" if mark == "fill" else None, "black", 2)
        if mark == "dot":
            shape(sheet.box(x + 3, y + 3, x + 7, y + 7), "black")
        for x0, y0, x1, y1 in STROKES.get(mark, ()):
            sheet.draw.line(sheet.box(x + x0, y + y0, x + x1, y + y1), "black", 2)
    return [(box.label, box.checked) for box in find_checkboxes(sheet.pixels(), lines)[0]]


STROKES = {"cross": [(-2, -2, 12, 12), (-2, 12, 12, -2)], "stroke": [(-3, 13, 17, -8)]}


@pytest.mark.parametrize("rounds", [False, True])
@pytest.mark.parametrize("mark", ["dot", "fill", "cross", "stroke"])
def test_every_mark_counts_in_a_box_and_in_a_round_button(mark, rounds):
    texts = [("Tenant", 40, 30), ("Owner", 40, 55), ("Guest", 40, 80)]
    found = drawn(texts, [(22, 30, None), (22, 55, mark), (22, 80, None)], rounds)
    assert found == [("Tenant", False), ("Owner", True), ("Guest", False)]


@pytest.mark.parametrize("rounds", [False, True])
def test_solid_bullets_are_no_checkboxes(rounds):
    texts = [("First point", 40, 30), ("Second point", 40, 55)]
    assert drawn(texts, [(22, 30, "fill"), (22, 55, "fill")], rounds) == []


def test_boxes_in_columns_take_their_headings():
    texts = [("Yes", 247, 20), ("No", 299, 20), ("Fever", 20, 40), ("Cough", 20, 60)]
    boxes = [(250, 40, "cross"), (300, 40, None), (250, 60, None), (300, 60, "cross")]
    assert drawn(texts, boxes) == [("Yes", True), ("No", False), ("Yes", False), ("No", True)]


def test_a_label_may_wrap_and_may_be_a_sentence_that_ends_in_its_box():
    texts = [("I have read the terms", 40, 20), ("and accept them", 40, 31)]
    texts += [("If you moved house this year, tick here", 20, 90)]
    assert drawn(texts, [(22, 20, "cross"), (380, 90, None)]) == [
        ("I have read the terms and accept them", True),
        ("If you moved house this year, tick here", False),
    ]
