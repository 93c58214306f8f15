"""Tell mathematics from words, and a display formula from its number."""

import re

from appliance.geometry.boxes import share_inside, union
from appliance.layout.region import Region
from appliance.layout.text_shape import EQUATION_NUMBER
from appliance.text.machine_zone import spell_zone_line
from appliance.text.numbers import AMOUNT
from appliance.text.script import HAN
from appliance.text.spacing import split_line

RELATION = re.compile(r"[=≡≈≃≅∼≠≤≥⩽⩾<>∝∈⊂⊆→⇒⇔↦]")
SYMBOL = re.compile(r"[α-ωΑ-Ωϵϕ∂∇∑∏∫√∞⊗⊕∀∃∪∩^_²³¹⁰-₟]")
_FUNCTIONS = r"(?:arc)?(?:sin|cos|tan|cot)h?|diag|sign|where|with"
_WORD = re.compile(rf"\b(?!(?:{_FUNCTIONS})\b)(?:[A-Z]?[a-z]{{4,}}|[A-Z]{{4,}})\b|[{HAN}]{{2,}}")
# The share of a formula's characters that may lie in ordinary words, as in "loss" or "total".
MOST_WORDS = 0.5


def word_share(text: str) -> float:
    return sum(len(found[0]) for found in _WORD.finditer(text)) / max(1, len(text.replace(" ", "")))


def looks_like_maths(text: str) -> bool:
    """A relation among variables. "2 x 3.50 = 7.00" on a receipt is not."""
    if SYMBOL.search(text):
        return word_share(text) < MOST_WORDS
    has_terms = RELATION.search(text) and re.search(r"[^\W\d]", text)
    return bool(has_terms) and not AMOUNT.search(text) and word_share(text) < MOST_WORDS


def check_formula(region: Region) -> Region:
    """A formula's region holds its equation number as a line, but its box leaves that out."""
    last = max(region.lines, key=lambda line: line.bbox[2])
    lines = [line for line in region.lines if line is not last]
    *start, end = last.words
    apart = not start or end.bbox[0] - start[-1].bbox[2] > region.line_height / 2
    if apart and (start or lines) and EQUATION_NUMBER.fullmatch(end.text):
        *terms, number = lines + split_line(last, [len(start)] if start else [])
        return Region("formula", [*terms, number], union(line.bbox for line in terms))
    is_zone = any(spell_zone_line(line.text) for line in region.lines)
    return (
        region if looks_like_maths(region.text) and not is_zone else Region.of("text", region.lines)
    )


def number_of(formula: Region) -> str | None:
    outside = [line.text for line in formula.lines if share_inside(line.bbox, formula.bbox) < 0.5]
    return " ".join(outside) or None
