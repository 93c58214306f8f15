"""What speaks for and against each word of a page, as named numbers for the confidence model."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from appliance.models.ctc import RISKS
from appliance.ocr.lines import EVIDENCE
from appliance.text.doubt import Doubt, ReadWord
from appliance.text.numbers import NUMBER, has_digit
from appliance.text.script import is_wide

Column = NDArray[np.float64]

# Labelled pages have enough of these doubts to tell what each is worth.
MEASURED = Doubt.PASSES_DISAGREE | Doubt.LOOKALIKE | Doubt.UNSURE_GAP | Doubt.RESTORED_POINT
# A risk counts by its logarithm, from each of these upwards, so that its weight can bend.
RISK_KNEES = (0.0003, 0.02)
SMALL_HEIGHTS = (12, 20)  # pixels; in print this low, a point is one pixel or two
FULL_CONTRAST = 160  # grey levels
EVEN_GAP = 1.4  # pitches; a wider gap within a word may hide a character
CLEAN_PAGE = 0.01  # the mean risk of its words. Below it, short numbers are seldom misread.
LONGEST_TWIN = 20  # characters
# The shapes that a word may have. A misread word seldom keeps a regular one.
SHAPES = {
    "amount": r"\D{0,4}(?:\d{1,3}(?:[.,]\d{3})+|\d+)[.,]\d\d\D{0,3}",
    "date or time": r".*(?:\d\d?([-/.])\d\d?\1\d\d|\d\d?:\d\d(?::\d\d)?(?![\d.,:])).*",
    "digits": r"\W*\d+\W*",
    "code": r".*\d{6}.*",
    "leading zero": r"\W*0\d+(?:[.,].*)?",
    "letters among digits": r".*\d[^\W\d]{1,2}\d.*",
    "lookalike beside digits": r".*(?:\d[OoIlSBZ]|[OoIlSBZ]\d).*",
    "mixed marks": r".*(?:\d[.,]\d\d:\d|\d:\d\d[.,]\d|\d[.,]{2}).*",
    "one case": r"\W*(?:[A-Z]?[a-z]+|[A-Z]+)\W*",
    "no vowel": r"\W*[b-df-hj-np-tv-xzB-DF-HJ-NP-TV-XZ]{3,}\W*",
    "punctuation": r"\W+",
}
_SHAPES = {name: re.compile(shape).fullmatch for name, shape in SHAPES.items()}


def describe_words(words: Sequence[ReadWord]) -> dict[str, Column]:
    """A value of each feature for each word. The words are all that were read on one page."""
    seen = dict(zip(EVIDENCE, np.array([word.evidence for word in words]).T, strict=True))
    texts, doubts = [word.text for word in words], np.array([word.doubts for word in words])
    risks = {name: seen[name] for name in (*RISKS, "summed_risk")}
    risks["line"] = 1 - seen["line_confidence"]
    risks["page"] = np.full(len(words), seen["any"].mean())
    numbers = np.array(list(map(has_digit, texts)), float)
    clean = numbers * _excess(CLEAN_PAGE / risks["page"].clip(CLEAN_PAGE / 4), 1)
    return {
        "constant": np.ones(len(words)),
        **{
            f"{name} over {knee}": _excess(risk, knee)
            for name, risk in risks.items()
            for knee in RISK_KNEES
        },
        **{
            f"doubt {doubt.name}": 1.0 * (doubts & doubt > 0)
            for doubt in Doubt
            if doubt in MEASURED
        },
        **{f"lower than {low}": _excess(low / seen["height"], 1) for low in SMALL_HEIGHTS},
        **{name: np.array([bool(fits(x)) for x in texts], float) for name, fits in _SHAPES.items()},
        **{name: seen[name] for name in ("starts_line", "ends_line")},
        "faint": _excess(FULL_CONTRAST / seen["contrast"].clip(1), 1),
        "uneven": _excess(seen["widest_gap"], EVEN_GAP),
        "pitch": seen["pitch"].clip(0, 1),
        "length": np.log([len(text) for text in texts]),
        "alone": seen["starts_line"] * seen["ends_line"] * [len(text) == 1 for text in texts],
        "Chinese": np.array([is_wide(text[0]) for text in texts], float),
        "number": numbers,
        "clean number": clean,
        "risk of a clean number": clean * _excess(seen["any"], RISK_KNEES[0]) / 4,
        **_compare_with_others(texts, seen["any"]),
    }


def _excess(values: Column, knee: float) -> Column:
    return np.log(np.maximum(values / knee, 1))


def _compare_with_others(texts: list[str], risks: Column) -> dict[str, Column]:
    """A page repeats itself. A word gains by a surer copy, and loses by a surer twin: the same
    word but for one character."""
    keys = [
        found[0] if (found := NUMBER.search(text)) and len(found[0]) > 2 else text.casefold()
        for text in texts
    ]
    copies: defaultdict[str, list[float]] = defaultdict(list)
    for key, risk in sorted(zip(keys, risks.tolist(), strict=True)):
        copies[key].append(risk)
    surest: dict[str, float] = {}
    blanked = {
        key: [f"{key[:n]}\0{key[n + 1 :]}" for n in range(len(key))]
        for key in copies
        if 2 < len(key) <= LONGEST_TWIN
    }
    for key, patterns in blanked.items():
        for pattern in patterns:
            surest[pattern] = min(surest.get(pattern, 1), copies[key][0])
    twins = {key: min(map(surest.__getitem__, patterns)) for key, patterns in blanked.items()}
    own = np.array([copies[key][0] for key in keys]).clip(RISK_KNEES[0])
    twin = np.array([twins.get(key, 1) for key in keys]).clip(RISK_KNEES[0])
    return {
        "copies": np.log([min(4, len(copies[key])) for key in keys]),
        "surer copy": _excess(risks / own, 1),
        "surer twin": _excess(own / twin, 1),
    }
