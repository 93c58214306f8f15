"""Crops of formulas to checked LaTeX."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from appliance.document import Reason
from appliance.intake.ink import Ink, to_grey
from appliance.intake.scan import Pixels
from appliance.recognize import latex
from appliance.recognize.doctags import parse_doctags
from appliance.recognize.unified import Reading, Request, UnifiedModel
from backends.contract import Backend

MARGIN = 0.15  # of the ink's height; the model reads worse with none and with much
# A tile's 64 embeddings hold this many marks, and one tile more is most of a formula's cost.
MARKS_IN_ONE_TILE, MARKS_IN_TWO_TILES = 28, 110
# Letters may touch or break, and `=` is two marks, but the count is not out by more than this.
COUNT_FACTOR, COUNT_SLACK = 3, 6
TOKENS_FOR_A_SYMBOL = 4  # with its braces and scripts, at the most
SURE_ENOUGH = 0.85  # mean probability; right readings are nearly all above 0.95


@dataclass(frozen=True)
class FormulaReading:
    latex: str
    confidence: float
    problem: Reason | None


class FormulaReader(Protocol):
    def read(self, crops: list[Pixels]) -> list[FormulaReading]: ...


def open_formula_reader(backend: Backend, unified: Callable[[], UnifiedModel]) -> FormulaReader:
    """`unified` is only called once there is ink to read."""
    return UnifiedFormulaReader(unified)


@dataclass(frozen=True)
class InkedFormula:
    """A formula as black on white, cut to its ink."""

    pixels: Pixels
    marks: int  # connected pieces of ink

    @classmethod
    def find(cls, crop: Pixels) -> "InkedFormula | None":
        if not crop.size:
            return None
        grey = to_grey(crop)
        ink = Ink(grey if np.median(grey) > 127 else 255 - grey)
        if not len(ink.blots):
            return None
        box = np.concatenate([ink.blots[:, :2].min(axis=0), ink.blots[:, 2:].max(axis=0)])
        black = 255 - cv2.convertScaleAbs(ink.strength[ink.within(box)], alpha=255 / ink.contrast)
        margin = max(4, round(MARGIN * len(black)))
        return cls(np.pad(black, margin, constant_values=255), len(ink.blots))

    @property
    def most_symbols(self) -> int:
        # Joined handwriting is one mark, so the crop's length counts too.
        height, width = self.pixels.shape
        return COUNT_FACTOR * max(self.marks, width // height) + COUNT_SLACK

    def check(self, text: str, confidence: float, finished: bool) -> FormulaReading:
        tidied = latex.tidy(text)
        fewest_symbols = (self.marks - COUNT_SLACK) / COUNT_FACTOR
        fits = fewest_symbols <= latex.count_symbols(tidied) <= self.most_symbols
        problem: Reason | None = None
        if not finished:
            problem = "generation_cut_short"
        elif not (fits and latex.is_valid(tidied)):
            problem = "invalid_latex"
        elif confidence < SURE_ENOUGH:
            problem = "low_confidence"
        return FormulaReading(tidied, confidence, problem)


class UnifiedFormulaReader:
    def __init__(self, unified: Callable[[], UnifiedModel]) -> None:
        self._unified = unified

    def read(self, crops: list[Pixels]) -> list[FormulaReading]:
        """Read with as few tiles as will do, and what then has a problem with more."""
        inked = {i: found for i, crop in enumerate(crops) if (found := InkedFormula.find(crop))}
        readings = self._read(inked, _quick_request)
        doubted = {i: inked[i] for i, reading in readings.items() if reading.problem}
        for i, second in self._read(doubted, _careful_request).items():
            readings[i] = max(readings[i], second, key=lambda r: (not r.problem, r.confidence))
        return [
            readings.get(i, FormulaReading("", 0.0, "invalid_latex")) for i in range(len(crops))
        ]

    def _read(
        self, formulas: dict[int, InkedFormula], request: Callable[[InkedFormula], Request]
    ) -> dict[int, FormulaReading]:
        if not formulas:
            return {}
        readings = self._unified().read([request(formula) for formula in formulas.values()])
        pairs = zip(formulas.items(), readings, strict=True)
        return {i: _checked(formula, reading) for (i, formula), reading in pairs}


def _checked(formula: InkedFormula, reading: Reading) -> FormulaReading:
    elements = parse_doctags(reading.text, reading.sureness)
    text = " ".join(element.content.text for element in elements)
    confidence = min((element.content.confidence for element in elements), default=0.0)
    return formula.check(text, confidence, reading.stop == "end")


def _quick_request(formula: InkedFormula) -> Request:
    if formula.marks <= MARKS_IN_ONE_TILE:
        return Request.in_one_tile(formula.pixels, "formula", _budget(formula))
    if formula.marks <= MARKS_IN_TWO_TILES:
        return Request(formula.pixels, "formula", (1, 2), _budget(formula), overview=False)
    return _careful_request(formula)


def _careful_request(formula: InkedFormula) -> Request:
    return Request(formula.pixels, "formula", budget=_budget(formula))


def _budget(formula: InkedFormula) -> int:
    return 32 + TOKENS_FOR_A_SYMBOL * formula.most_symbols
