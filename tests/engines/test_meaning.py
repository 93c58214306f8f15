"""Scans on which a mark changes the meaning, through the whole pipeline."""

from random import Random

import numpy as np
import pytest

from appliance.imaging.ruling_lines import RulingLines
from appliance.ocr.mending.ruled_text import cut_at_rulings
from appliance.options import Options
from appliance.pipeline import finish_document
from appliance.preprocess.page_image import PageImage
from benchmarks.meaning.kinds import KINDS, among_prose
from benchmarks.meaning.pages import find_faults, make_page
from benchmarks.meaning.typesetter import Typesetter, installed_typefaces

TYPEFACES = installed_typefaces()


@pytest.mark.parametrize("kind", KINDS)
def test_a_generated_page_of_each_kind_comes_out_as_printed(read, kind):
    pixels, expected = make_page(kind, 0, TYPEFACES, [32])

    assert find_faults(read(pixels), expected) == []


def set_receipt(total):
    page = Typesetter(Random(0), TYPEFACES[1], 32)
    for text in ("Harbour Stores Limited", "Date 21 March 2025", f"Total {total}"):
        page.line(text)
    return page


@pytest.mark.parametrize(
    ("printed", "value"), [("{s:48.00} 41.50", "41.50"), ("$19{^:99}", "19.99")]
)
def test_a_field_has_the_amount_that_is_meant(read, printed, value):
    summary = finish_document([read(set_receipt(printed).image)], Options(fields="receipt"))

    assert summary.fields["total"].value == value


def test_an_amount_printed_on_a_forms_line_is_not_struck(read):
    page = set_receipt("41.50")
    level = page.baseline - page.pitch - 0.3 * page.size
    page.pen.line([0, level, page.image.width, level], 0, 2)

    blocks = read(page.image).blocks

    assert not any(block.struck for block in blocks)
    assert any("41.50" in block.text for block in blocks)


@pytest.mark.parametrize(("baseline", "is_watermark"), [(110, False), (260, True)])
def test_large_light_writing_is_a_watermark_only_across_print(read, baseline, is_watermark):
    page = Typesetter(Random(0), TYPEFACES[1], 24)
    page.pen.text((page.left, baseline), "INVOICE", 150, page.font(5), "ls")
    page.baseline = 140
    page.prose(6)
    page.pen.ellipse([20, 175, 100, 215], outline=150, width=4)  # a drawing that meets the print

    kinds = [block.type for block in read(page.image).blocks if "INVOICE" in block.text]

    assert [kind == "comment" for kind in kinds] == [is_watermark]


def test_a_white_lane_between_words_is_no_border(read, models):
    page = Typesetter(Random(0), TYPEFACES[2], 32)
    for _ in range(3):
        page.line("filed 08/13/2015")
    lines = [line for block in read(page.image).blocks for line in block.lines]
    image = PageImage.of(np.asarray(page.image))
    x = page.left + 5.5 * page.font().getlength(" ")
    lane = RulingLines(np.zeros((0, 4)), np.array([[x - 1, 20, x + 1, 220]]), image.ink.mask)

    assert cut_at_rulings(models.reader, image, lines, lane, 32) == lines


def test_a_raised_digit_in_the_place_of_a_second_decimal_is_doubtful(read):
    blocks = read(set_receipt("984.0{^:4}").image).blocks

    words = [word for block in blocks for line in block.lines for word in line.words]
    assert [word.doubtful for word in words if word.text.startswith("984")] == [True]


def test_accents_that_the_reader_knows_are_not_given_up(read):
    page = Typesetter(Random(0), TYPEFACES[4], 32)
    for text in ("Schüler and Rösner wrote it", "for Ivo Dabelič, qui s’était levé"):
        page.line(text)

    result = read(page.image)

    assert "Dabelič" in result.blocks[-1].text
    assert "unread_ink" not in result.review


@pytest.mark.parametrize("words", ["parcel for", "before period", "label repair"])
def test_struck_words_keep_their_c_their_e_and_their_space(read, words):
    page = Typesetter(Random(1), TYPEFACES[0], 32)
    expected = among_prose(page, f"{{s:{words}}}", f"~~{words}~~")

    assert find_faults(read(page.image), expected) == []


@pytest.mark.parametrize(
    ("kind", "seed"),
    [("currency_sign", 3002), ("watermark", 4039), ("watermark", 4015), ("grey_stamp", 3007)],
    ids=["wide sign", "level scrap", "tiles that no line crosses", "edge that strikes a word"],
)
def test_a_hard_page_is_right_or_flagged(read, kind, seed):
    pixels, expected = make_page(kind, seed, TYPEFACES, [24, 28, 32, 40])

    assert find_faults(read(pixels), expected) == []
