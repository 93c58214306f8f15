"""Compares what was read from a known page with what is printed on it."""

import re
from collections import Counter
from collections.abc import Iterable

from rapidfuzz.distance import Levenshtein

from appliance.document import Page
from appliance.selftest.findings import Finding, grade_score, worst
from appliance.text.table_markup import rows_of
from backends.bundle import SelfTestPage

# The scores at which a page passes, and below which it fails. The pages are clean, so a sound
# box misses next to nothing, and a broken runtime or model misses most of it.
LIMITS = {
    "words": (0.95, 0.8),
    "numbers": (0.95, 0.8),
    "cells": (0.9, 0.6),
    "LaTeX": (0.7, 0.4),  # one formula can be spelt in many ways
}
ADVICE = (
    "Set another `backend` under [worker] or install a float bundle, and send the file from "
    "`pagebox selftest --support` to your supplier."
)


def judge_page(name: str, sample: SelfTestPage, page: Page, seconds: float) -> Finding:
    if page.error:
        return Finding(name, "FAIL", f"not read ({page.error.code})", ADVICE)
    if page.rotation != sample.rotation:
        detail = f"turned by {page.rotation} degrees instead of {sample.rotation}"
        return Finding(name, "FAIL", detail, ADVICE)
    return judge_content(name, sample, page, ADVICE, f" in {seconds:.1f} s")


def judge_content(
    name: str, sample: SelfTestPage, page: Page, advice: str, more: str = ""
) -> Finding:
    scores = _score_page(sample, page)
    grade = worst(*(grade_score(score, *LIMITS[measure]) for measure, score in scores.items()))
    detail = ", ".join(f"{score:.0%} of {measure}" for measure, score in scores.items())
    return Finding(name, grade, f"{detail} right{more}", advice)


def _score_page(sample: SelfTestPage, page: Page) -> dict[str, float]:
    text = "\n".join(block.text for block in page.blocks)
    scores = {
        measure: _recall(printed, re.findall(pattern, text))
        for measure, pattern in (("words", r"[^\W\d]+"), ("numbers", r"\d(?:[\d.,]*\d)?"))
        if (printed := re.findall(pattern, sample.text))
    }
    if sample.tables:
        tables = [[[cell.text for cell in row] for row in rows_of(b.cells)] for b in page.blocks]
        scores["cells"] = _recall(_pair_neighbours(sample.tables), _pair_neighbours(tables))
    if sample.formulas:
        latex = [block.latex for block in page.blocks if block.latex]
        scores["LaTeX"] = Levenshtein.normalized_similarity(
            _normalise_latex(sample.formulas), _normalise_latex(latex)
        )
    return scores


def _recall(printed: Iterable[str], read: Iterable[str]) -> float:
    wanted = Counter(printed)
    return (wanted & Counter(read)).total() / wanted.total()


def _pair_neighbours(tables: list[list[list[str]]]) -> list[str]:
    """Each cell with the one to its left, which is right only if the grid is."""
    rows = [["".join(cell.split()) for cell in row if cell] for table in tables for row in table]
    return [f"{left}|{cell}" for row in rows for left, cell in zip(["", *row], row, strict=False)]


def _normalise_latex(formulas: list[str]) -> str:
    return re.sub(r"\\left|\\right|\\[,;! ]|[\s{}]", "", "".join(formulas))
