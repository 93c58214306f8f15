"""Formulas within a line take the place of their own words, and of no others."""

from types import SimpleNamespace

import numpy as np
import pytest

from appliance.document import Block, Line, Word
from appliance.engines.formulas import read_formulas
from appliance.models.formula.reader import FormulaReading

BOX = (0, 0, 9, 9)


@pytest.mark.parametrize("unread", ["x=10", "x=1.5", "2x=1"])
def test_a_formula_is_not_set_into_a_longer_one_that_was_not_read(unread):
    text = f"Either {unread} holds, or else x=1, always"
    line = Line(text, BOX, 1.0, words=[Word(word, BOX, 1.0) for word in text.split()])
    block = Block("text", BOX, text, 1.0, lines=[line])
    readings = [FormulaReading("", 0.0, "invalid_latex"), FormulaReading("x = 1", 1.0, None)]
    reader = SimpleNamespace(read=lambda crops: readings)
    image = SimpleNamespace(pixels=np.zeros((9, 9)))

    (block,) = read_formulas(lambda: reader, image, [block], "all")

    assert block.text == block.lines[0].text == f"Either {unread} holds, or else $x = 1$, always"
