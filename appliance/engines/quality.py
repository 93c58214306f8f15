"""The quality gate: a page's confidence, and the reasons why a person should look at it."""

import re

from appliance.document import Block, Line, Reason, Word
from appliance.preprocess.page_image import PageImage
from appliance.text.numbers import AMOUNT
from appliance.text.rows import line_height

# A word below this is wrong about as often as right.
UNSURE_WORD = 0.7
# Pages with more of their characters in such words tend to have over 5% of them wrong.
MOST_UNSURE = 0.05
# For blocks without words, from the generative model's own probabilities.
LEAST_BLOCK_CONFIDENCE = 0.85
# Pixels. In lines lower than this, points and commas are no longer there to be read.
SMALLEST_LINE = 9
# How much each reason found in the page's structure takes from its confidence.
STRUCTURE_PENALTY = 0.9
SENTENCE_WORDS = 6
_CODE = re.compile(r"\d{5}|\d[.,]\d{3}")


def judge(image: PageImage, blocks: list[Block], known: list[Reason]) -> tuple[float, list[Reason]]:
    reasons = [*known, *(reason for block in blocks for reason in block.review)]
    if not image.orientation.sure:
        reasons.append("unsure_orientation")
    # Labels inside pictures and the plain text of formulas are often poor, and matter little.
    text = [block for block in blocks if block.type not in ("figure", "formula", "comment")]
    lines = [line for block in text for line in block.lines]
    if lines and line_height(lines) < SMALLEST_LINE:
        reasons.append("small_text")
    penalty = STRUCTURE_PENALTY ** len(set(reasons))
    words = [word for line in lines for word in line.words]
    scored = [(len(word.text), word.confidence) for word in words]
    scored += [(len(block.text), block.confidence) for block in blocks if not block.lines]
    total = max(1, sum(length for length, _ in scored))
    confidence = sum(length * chance for length, chance in scored) / total if scored else 1.0
    unsure = sum(length for length, chance in scored if chance < UNSURE_WORD) / total
    if unsure > MOST_UNSURE or (
        confidence < LEAST_BLOCK_CONFIDENCE and any(b.text for b in blocks)
    ):
        reasons.append("low_confidence")
    if any(
        word.doubtful and _matters(word, block, line)
        for block in text
        for line in block.lines
        for word in line.words
    ):
        reasons.append("doubtful_number")
    return round(confidence * penalty, 3), list(dict.fromkeys(reasons))


def _matters(word: Word, block: Block, line: Line) -> bool:
    """Every doubtful number is marked, but a citation in running text does not hold a page up."""
    return (
        block.type == "table"
        or len(line.words) < SENTENCE_WORDS
        or bool(AMOUNT.search(word.text) or _CODE.search(word.text))
    )
