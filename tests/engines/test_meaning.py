"""Scans on which a mark changes the meaning, through the whole pipeline."""

from random import Random

import pytest

from appliance.options import Options
from appliance.pipeline import finish_document
from benchmarks.meaning.kinds import KINDS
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
