"""Checkboxes typed as [ ] and [X]."""

import re

import pymupdf
import pytest
from PIL import ImageFont

from appliance.document import Word
from appliance.imaging.ink import Ink
from appliance.marks.typed_checkboxes import find_typed_checkboxes
from appliance.options import Options
from appliance.pipeline import read_page
from appliance.text.spacing import make_line
from tests.support.drawing import Canvas

FONT = ImageFont.load_default(26)


def find(*texts, canvas=None):
    canvas, lines = canvas or Canvas(900, 300), []
    for row, text in enumerate(texts):
        y, words = 40 + 50 * row, []
        canvas.write(50, y, text)
        for word in re.finditer(r"\S+", text):
            x0, x1 = (50 + round(FONT.getlength(text[:at])) for at in word.span())
            words.append((Word(word[0], (x0, y, x1, y + 32), 0.99), " "))
        lines.append(make_line(words, 0.99))
    return find_typed_checkboxes(Ink(canvas.pixels), lines)


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("[X] Yes [ ] No", "☑ Yes ☐ No"),
        ("[x]Yes []No", "☑ Yes ☐ No"),
        ("Yes [ X ] No [__]", "Yes ☑ No ☐"),
        ("Married? [X] yes [ ] no", "Married? ☑ yes ☐ no"),
    ],
)
def test_typed_boxes_have_their_state_and_label(typed, text):
    boxes, (line,) = find(typed)
    assert [(box.label.lower(), box.checked) for box in boxes] == [("yes", True), ("no", False)]
    assert line.text == text and not any(box.doubtful for box in boxes)


def test_a_box_under_a_plain_one_is_one_too():
    boxes, _ = find("[ ] Cash", "[X] by cheque")
    assert [(box.label, box.checked) for box in boxes] == [("Cash", False), ("by cheque", True)]


@pytest.mark.parametrize(
    "text",
    [
        "The rent is due within [X] days of [ ] each month",
        "It is payable to [X] Limited on demand",
        "[X] days after the goods have been delivered",
        "names = [ ]",
        "[]",
        "The mean is E[X]",
    ],
)
def test_blanks_in_sentences_and_code_stay_text(text):
    boxes, (line,) = find(text)
    assert not boxes and line.text == text


def test_a_tick_that_the_reader_passed_over_is_a_doubt():
    canvas = Canvas(900, 300)
    canvas.pen.line([54, 55, 60, 64, 78, 36], 0, 3)
    boxes, _ = find("[ ] Cash", "[ ] Card", canvas=canvas)
    assert [box.doubtful for box in boxes] == [True, False]


def test_a_scanned_question_gives_its_ticked_answer(read):
    page = read(Canvas(700, 300).lines(["Name: Ann Lee", "Smoker: [ ] Yes   [X] No"]).image)
    boxes = [(box.label, box.checked) for block in page.blocks for box in block.checkboxes]
    assert boxes == [("Yes", False), ("No", True)]


def test_a_born_digital_page_of_nothing_but_text_has_its_boxes(models, tmp_path):
    with pymupdf.open() as pdf:
        lines = ["Application for a parking permit", "Resident: [X] Yes  [ ] No"]
        pdf.new_page().insert_text((72, 72), lines, lineheight=2)
        pdf.save(tmp_path / "a.pdf")
    page = read_page(models, tmp_path / "a.pdf", 0, Options(formulas="off"))
    boxes = [box for block in page.blocks for box in block.checkboxes]
    assert page.source == "pdf_text" and not page.review
    assert [(x.label, x.checked, x.doubtful) for x in boxes] == [("Yes", 1, 0), ("No", 0, 0)]
