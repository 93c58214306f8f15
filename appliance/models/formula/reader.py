"""Crops of formulas to checked LaTeX."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import cv2
import numpy as np
from msgspec import structs

from appliance.document import Block, Reason
from appliance.imaging.ink import Ink
from appliance.models.generation.vocabulary import DecodedText
from appliance.models.unified.doctags import parse_doctags
from appliance.models.unified.model import UnifiedModel, UnifiedRequest
from appliance.pixels import Pixels, to_grey
from appliance.text import latex
from appliance.text.doubt import flag_block

MARGIN = 0.15  # of the ink's height; the model reads worse with none and with much
# Tiles are most of a formula's cost. With more marks in each than this, symbols get lost.
MARKS_IN_A_LONE_TILE, MARKS_IN_EACH_TILE = 28, 55
MOST_TILES_ALONG = 4  # the model has no names for tiles beyond
# Letters may touch or break, and `=` is two marks, but the count is not out by more than this.
COUNT_FACTOR, COUNT_SLACK = 3, 6
TOKENS_FOR_A_SYMBOL = 4  # with its braces and scripts, at the most
SPARE_TOKENS = 32  # for the tag and its box
# Mean probabilities. Print is nearly always above both, so handwriting pays for the retry.
WORTH_A_RETRY, SURE_ENOUGH = 0.95, 0.85


@dataclass(frozen=True)
class FormulaReading:
    latex: str
    confidence: float
    problem: Reason | None

    def fill(self, block: Block) -> Block:
        """The block with this reading. LaTeX that failed its checks is never given as LaTeX."""
        if self.problem in (None, "low_confidence"):
            block = structs.replace(block, latex=self.latex, confidence=round(self.confidence, 3))
        return flag_block(block, self.problem) if self.problem else block


class FormulaReader(Protocol):
    def read(self, crops: list[Pixels]) -> list[FormulaReading]: ...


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
        if not len(ink.components):
            return None
        box = np.concatenate([ink.components[:, :2].min(axis=0), ink.components[:, 2:].max(axis=0)])
        black = 255 - cv2.convertScaleAbs(ink.strength[ink.within(box)], alpha=255 / ink.contrast)
        margin = max(4, round(MARGIN * len(black)))
        return cls(np.pad(black, margin, constant_values=255), len(ink.components))

    @property
    def most_symbols(self) -> int:
        # Joined handwriting is one mark, so the crop's length counts too.
        height, width = self.pixels.shape
        return COUNT_FACTOR * max(self.marks, width // height) + COUNT_SLACK

    @property
    def most_tokens(self) -> int:
        return SPARE_TOKENS + TOKENS_FOR_A_SYMBOL * self.most_symbols

    def check(self, text: str, confidence: float, finished: bool) -> FormulaReading:
        mended = latex.mend(text)
        tidied = latex.tidy(mended)
        fewest_symbols = (self.marks - COUNT_SLACK) / COUNT_FACTOR
        fits = fewest_symbols <= latex.count_symbols(tidied) <= self.most_symbols
        problem: Reason | None = None
        if not finished:
            problem = "generation_cut_short"
        elif not (fits and latex.is_valid(tidied)):
            problem = "invalid_latex"
        elif confidence < SURE_ENOUGH or mended != text:
            problem = "low_confidence"
        return FormulaReading(tidied, confidence, problem)


class UnifiedFormulaReader:
    def __init__(self, unified: Callable[[], UnifiedModel]) -> None:
        """`unified` is only called once there is ink to read."""
        self._unified = unified

    def read(self, crops: list[Pixels]) -> list[FormulaReading]:
        """Read with as few tiles as will do, and what is then in doubt with more."""
        inked = {i: found for i, crop in enumerate(crops) if (found := InkedFormula.find(crop))}
        readings = self._read(inked, quick_request)
        doubted = {
            i: inked[i] for i, r in readings.items() if r.problem or r.confidence < WORTH_A_RETRY
        }
        for i, second in self._read(doubted, careful_request).items():
            readings[i] = _better(readings[i], second)
        return [
            readings.get(i, FormulaReading("", 0.0, "invalid_latex")) for i in range(len(crops))
        ]

    def _read(
        self, formulas: dict[int, InkedFormula], request: Callable[[InkedFormula], UnifiedRequest]
    ) -> dict[int, FormulaReading]:
        if not formulas:
            return {}
        readings = self._unified().read([request(formula) for formula in formulas.values()])
        pairs = zip(formulas.items(), readings, strict=True)
        return {i: _check(formula, reading) for (i, formula), reading in pairs}


def _better(first: FormulaReading, second: FormulaReading) -> FormulaReading:
    best = max(first, second, key=lambda reading: (not reading.problem, reading.confidence))
    if not best.problem and first.latex != second.latex and best.confidence < WORTH_A_RETRY:
        return replace(best, problem="low_confidence")
    return best


def _check(formula: InkedFormula, reading: DecodedText) -> FormulaReading:
    elements = parse_doctags(reading.text, reading.sureness)
    text = " ".join(element.content.text for element in elements)
    confidence = min((element.content.confidence for element in elements), default=0.0)
    return formula.check(text, confidence, reading.stop == "end")


def quick_request(formula: InkedFormula) -> UnifiedRequest:
    if formula.marks <= MARKS_IN_A_LONE_TILE:
        # The model needs a second tile and an overview, but white ones will do and cost nothing.
        pixels = _widen(formula.pixels, 3)
        doubled = np.hstack([pixels, np.full_like(pixels, 255)])
        return UnifiedRequest(doubled, "formula", (1, 2), formula.most_tokens, overview=False)
    return replace(careful_request(formula), overview=False)


def careful_request(formula: InkedFormula) -> UnifiedRequest:
    pixels = _widen(formula.pixels, 2)
    tiles = max(2, math.ceil(formula.marks / MARKS_IN_EACH_TILE))
    square = math.sqrt(tiles * pixels.shape[1] / pixels.shape[0])  # columns that stretch nothing
    columns = min(max(2, round(square)), tiles, MOST_TILES_ALONG)
    rows = min(math.ceil(tiles / columns), MOST_TILES_ALONG)
    return UnifiedRequest(pixels, "formula", (rows, columns), formula.most_tokens)


def _widen(pixels: Pixels, aspect: int) -> Pixels:
    """A symbol or two stretched over whole tiles would be too large to recognise."""
    height, width = pixels.shape
    side = max(0, aspect * height - width) // 2
    return np.pad(pixels, ((0, 0), (side, side)), constant_values=255)
