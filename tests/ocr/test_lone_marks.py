"""Marks that stand alone, told by their shape."""

from random import Random

import numpy as np
import pytest

from appliance.geometry.line_polygon import LinePolygon
from appliance.models.ctc import Reading
from appliance.ocr.lone_marks import read_by_shape
from appliance.preprocess.page_image import PageImage
from benchmarks.meaning.typesetter import Typesetter, installed_typefaces

TYPEFACES = installed_typefaces()


def read_as_one(mark, typeface, size):
    page = Typesetter(Random(0), typeface, size)
    page.line(mark)
    polygon = LinePolygon.level((2 * size, size // 2, 5 * size, 3 * size))
    image = PageImage.of(np.asarray(page.image))
    return read_by_shape(image, polygon, Reading.of("1", 0.5, 0.99)).text


@pytest.mark.parametrize("size", [24, 40])
@pytest.mark.parametrize("arrow", "↑↓")
def test_an_arrow_that_was_read_as_a_digit_is_an_arrow(arrow, size):
    assert read_as_one(arrow, TYPEFACES[3], size) == arrow


@pytest.mark.parametrize("mark", "1IlT")
def test_a_digit_or_a_letter_is_no_arrow(mark):
    assert {read_as_one(mark, one, size) for one in TYPEFACES for size in (24, 40)} == {"1"}


def test_a_rule_between_columns_is_no_arrow():
    pixels = np.full((1500, 200), 255, np.uint8)
    pixels[50:1450, 100:102] = 0
    polygon, reading = LinePolygon.level((85, 100, 115, 130)), Reading.of("1", 0.5, 0.6)
    assert read_by_shape(PageImage.of(pixels), polygon, reading) is reading
