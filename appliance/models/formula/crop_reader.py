"""Formulas read by the model of the `formula` role."""

import re
from dataclasses import replace

import numpy as np

from appliance.models.formula.crop_model import CropModel
from appliance.models.formula.reader import FormulaReading, InkedFormula
from appliance.models.generation.vocabulary import DecodedText
from appliance.pixels import Pixels

# One unsure symbol hardly moves the mean. Braces and spacing are often a matter of taste.
SURE_SYMBOL = 0.7
_TASTE = frozenset("{} \n\\,;!~")

# UniRec puts each display between delimiters, and its number after them.
_DELIMITER = r"(?<!\\)(?:\\[\[\]()]|\$+)"
_NUMBERED = re.compile(rf"{_DELIMITER}\s*(\([\w.-]+\))\s*(?=\\\[|\Z)")
_NEXT_DISPLAY = re.compile(r"(?<=\S)\s*(?<!\\)\\\[")


class CropFormulaReader:
    def __init__(self, model: CropModel) -> None:
        self.model = model

    def read(self, crops: list[Pixels]) -> list[FormulaReading]:
        found = [InkedFormula.find(crop) for crop in crops]
        inked = [formula for formula in found if formula]
        readings = iter(self.model.read([f.pixels for f in inked], [f.most_tokens for f in inked]))
        return [
            _check(formula, next(readings)) if formula else FormulaReading("", 0.0, "invalid_latex")
            for formula in found
        ]


def bare_latex(answer: str) -> str:
    """Displays become rows."""
    rows = _NEXT_DISPLAY.sub(r" \\\\ ", _NUMBERED.sub(r" \\quad \1", answer))
    return re.sub(_DELIMITER, " ", rows).strip()


def _check(formula: InkedFormula, reading: DecodedText) -> FormulaReading:
    confidence = float(reading.sureness.mean()) if reading.text else 0.0
    checked = formula.check(bare_latex(reading.text), confidence, reading.stop == "end")
    unsure = {reading.text[place] for place in np.flatnonzero(reading.sureness < SURE_SYMBOL)}
    if not checked.problem and unsure - _TASTE:
        return replace(checked, problem="low_confidence")
    return checked
