"""Tell mathematics from words, and gather display formulas into regions."""

import re

from appliance.document import Line
from appliance.geometry.boxes import (
    area_of,
    grown,
    share_inside,
    shared_height,
    shared_width,
    union,
    width_of,
)
from appliance.layout.region import Region
from appliance.text.machine_zone import spell_zone_line
from appliance.text.numbers import AMOUNT
from appliance.text.rows import Row, row_box, row_text
from appliance.text.script import HAN, chinese_share
from appliance.text.spacing import split_line

EQUATION_NUMBER = re.compile(r"[(（]\s?[A-Z]?[.-]?\d{1,3}([.-]\d{1,3}){0,2}[a-z]?\s?[)）]")
RELATION = re.compile(r"[=≡≈≃≅∼≠≤≥⩽⩾<>∝∈⊂⊆→⇒⇔↦]")
SYMBOL = re.compile(r"[α-ωΑ-Ωϵϕ∂∇∑∏∫√∞⊗⊕∀∃∪∩^_²³¹⁰-₟]")
_FUNCTIONS = r"(?:arc)?(?:sin|cos|tan|cot)h?|diag|sign|where|with"
_WORD = re.compile(rf"\b(?!(?:{_FUNCTIONS})\b)(?:[A-Z]?[a-z]{{4,}}|[A-Z]{{4,}})\b|[{HAN}]{{2,}}")
_VARIABLE = re.compile(r"(?<![A-Za-z])[A-Za-z]{1,2}(?![A-Za-z])")
_CARRIED_ON = re.compile(r"[+−×].*[A-Za-zα-ω]")  # a long formula's second row
# The share of a formula's characters that may lie in ordinary words, as in "loss" or "total".
MOST_WORDS = 0.3
CANDIDATES = ("text", "heading", "list_item", "caption", "formula")


def word_share(text: str) -> float:
    return sum(len(found[0]) for found in _WORD.finditer(text)) / max(1, len(text.replace(" ", "")))


def looks_like_maths(text: str) -> bool:
    """A relation among variables. "2 x 3.50 = 7.00" on a receipt is not."""
    symbols = len(SYMBOL.findall(text))
    variables = len(_VARIABLE.findall(text)) + 2 * symbols
    if AMOUNT.search(text) and symbols < 2:
        return False
    return bool(RELATION.search(text)) and variables >= 2 and word_share(text) < MOST_WORDS


def detect_formulas(regions: list[Region]) -> list[Region]:
    """A formula's region holds its equation number as a line, but its box leaves that out."""
    if not any(r.kind == "formula" or RELATION.search(r.text) for r in regions):
        return regions
    parts = [part for region in regions for part in _set_apart(region)]
    numbers = [part for part in parts if EQUATION_NUMBER.fullmatch(part.text)]
    others = [part for part in parts if part not in numbers]
    formulas, rest = _gather(others, numbers)
    for number in numbers:
        beside = [formula for formula in formulas if _is_numbered_by(formula, number, rest)]
        if not beside:
            rest.append(Region.of("text", number.lines) if number.kind == "formula" else number)
            continue
        formula = min(beside, key=lambda one: -shared_width(one.bbox, number.bbox))
        formulas[formulas.index(formula)] = Region(
            "formula", formula.lines + number.lines, formula.bbox
        )
    return rest + formulas


def number_of(formula: Region) -> str | None:
    outside = [line.text for line in formula.lines if share_inside(line.bbox, formula.bbox) < 0.5]
    return " ".join(outside) or None


def _set_apart(region: Region) -> list[Region]:
    """Split a region into runs of text, formulas and equation numbers."""
    if region.kind not in CANDIDATES:
        return [region]
    labelled = region.kind == "formula" and word_share(region.text) < 0.5
    labelled &= bool(
        RELATION.search(region.text) or SYMBOL.search(region.text) or len(region.text) < 6
    )
    labelled &= len(AMOUNT.findall(region.text)) < 2 or bool(SYMBOL.search(region.text))
    runs: list[tuple[bool, list[Row]]] = []
    numbers = []
    for whole in region.rows:
        row, number = _split_off_number(whole)
        text = row_text(row) if row else ""
        inset = not region.is_prose or (
            bool(row) and row_box(row)[0] - region.bbox[0] > 1.5 * region.line_height
        )
        alone = len(region.rows) == 1 or word_share(region.text) < MOST_WORDS
        operates = bool(RELATION.search(text) or _CARRIED_ON.match(text))
        numbered = bool(number) and word_share(text) < MOST_WORDS and operates
        displayed = (
            (labelled and word_share(text) < 0.5)
            or numbered
            or (looks_like_maths(text) and (alone or inset) and _is_whole(text))
        )
        displayed &= not spell_zone_line(text)
        continued = bool(runs and runs[-1][0] and alone and word_share(text) < MOST_WORDS)
        if (displayed or continued or not row) and number:
            numbers.append(Region.of("text", [number]))
        elif number:
            row = whole
        if row and runs and runs[-1][0] == (displayed or continued):
            runs[-1][1].append(row)
        elif row:
            runs.append((displayed, [row]))
    plain = "text" if region.kind == "formula" else region.kind
    return [Region.of_rows("formula" if maths else plain, rows) for maths, rows in runs] + numbers


def _is_whole(text: str) -> bool:
    """A line that opens with a word or an item's number is a sentence about a formula."""
    return not re.match(
        r"([A-Za-z][a-z]+ (?![=(+])|\(?\w{1,3}[.)] |[A-J] \d)", text
    ) and not chinese_share(text)


def _split_off_number(row: Row) -> tuple[Row, Line | None]:
    last = row[-1]
    if EQUATION_NUMBER.fullmatch(last.text):
        return row[:-1], last
    if len(last.words) > 1 and EQUATION_NUMBER.fullmatch(last.words[-1].text):
        before, number = split_line(last, [len(last.words) - 1])
        if -shared_width(before.bbox, number.bbox) > 0.6 * (last.bbox[3] - last.bbox[1]):
            return [*row[:-1], before], number
    return row, None


def _gather(parts: list[Region], numbers: list[Region]) -> tuple[list[Region], list[Region]]:
    """Join the pieces of one formula: fractions, limits and the halves that a wide gap parts."""
    formulas: list[Region] = []
    rest = [part for part in parts if part.kind != "formula"]
    for formula in sorted(
        (p for p in parts if p.kind == "formula"), key=lambda p: -area_of(p.bbox)
    ):
        while pieces := [other for other in formulas + rest if _is_piece_of(other, formula)]:
            formulas = [other for other in formulas if other not in pieces]
            rest = [other for other in rest if other not in pieces]
            lines = [line for piece in (formula, *pieces) for line in piece.lines]
            formula = Region("formula", lines, union(line.bbox for line in lines))
        formulas.append(formula)
    whole = [
        f for f in formulas if len(f.text) > 3 or any(_is_numbered_by(f, n, rest) for n in numbers)
    ]
    return whole, rest + [Region.of("text", f.lines) for f in formulas if f not in whole]


def _is_piece_of(piece: Region, formula: Region) -> bool:
    if piece.kind not in CANDIDATES or (piece.is_prose and piece.kind != "formula"):
        return False
    height = formula.line_height
    side_by_side = shared_height(piece.bbox, formula.bbox) > 0.4 * piece.line_height
    if side_by_side and shared_width(piece.bbox, formula.bbox) > -1.2 * height:
        return piece.kind == "formula" or word_share(piece.text) < MOST_WORDS
    fragment = (
        len(piece.text) < 10 and not word_share(piece.text) and piece.text not in ("and", "or")
    )
    return fragment and share_inside(piece.bbox, grown(formula.bbox, 0.6 * height)) > 0.3


def _is_numbered_by(formula: Region, number: Region, others: list[Region]) -> bool:
    level = shared_height(formula.bbox, number.bbox) > -0.3 * number.line_height
    if not level or number.bbox[0] < formula.bbox[2] - width_of(number.bbox):
        return False
    between = (formula.bbox[2], number.bbox[1], number.bbox[0], number.bbox[3])
    return not any(share_inside(between, other.bbox) > 0.1 for other in others)
