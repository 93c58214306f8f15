"""Formulas read by the model of the `formula` role."""

import re
from dataclasses import replace

from appliance.intake.scan import Pixels
from appliance.recognize.crops import UNKNOWN, CropModel
from appliance.recognize.doctags import Content
from appliance.recognize.formula import FormulaReading, InkedFormula, _budget
from appliance.recognize.vocabulary import Reading

# One unsure digit hardly moves the mean of a long formula.
SURE_DIGIT = 0.7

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
        readings = iter(self.model.read([f.pixels for f in inked], [_budget(f) for f in inked]))
        return [
            _checked(formula, next(readings))
            if formula
            else FormulaReading("", 0.0, "invalid_latex")
            for formula in found
        ]


def bare_latex(answer: str) -> str:
    """Displays become rows."""
    rows = _NEXT_DISPLAY.sub(r" \\\\ ", _NUMBERED.sub(r" \\quad \1", answer))
    return re.sub(_DELIMITER, " ", rows).strip()


def _checked(formula: InkedFormula, reading: Reading) -> FormulaReading:
    content = Content(reading.text, reading.sureness.tolist())
    confidence = content.confidence if content.text else 0.0
    checked = formula.check(bare_latex(reading.text), confidence, reading.stop == "end")
    if not checked.problem and (content.weakest_digit < SURE_DIGIT or UNKNOWN in reading.text):
        return replace(checked, problem="low_confidence")
    return checked
