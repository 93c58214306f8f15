"""The quality gate: the errors to be expected on a page, and why a person should look at it."""

import re
from dataclasses import dataclass

from appliance.document import Block, Line, Reason, Word
from appliance.preprocess.page_image import PageImage
from appliance.text.numbers import AMOUNT, has_digit
from appliance.text.rows import line_height

# The share of words expected to be wrong, beyond which over 2% of the characters tend to be.
MOST_MISREAD = 0.06
FEW_WORDS = 8  # a shorter page counts as this long, so that it is held for half an error
# Of the numbers that matter and are not plainly right, this many may be expected to be wrong.
MOST_WRONG_NUMBERS, PLAINLY_RIGHT = 0.2, 0.9
# Blocks without words have only the generative model's own probabilities.
LEAST_BLOCK_CONFIDENCE = 0.85
# Pixels. In lines lower than this, points and commas are no longer there to be read.
SMALLEST_LINE = 9
# How much each reason found in the page's structure takes from its confidence.
STRUCTURE_PENALTY = 0.9
SENTENCE_WORDS, PARAGRAPH_LENGTH = 6, 150
LEAST_ORDER_CONFIDENCE = 0.3
_PAGE_NUMBER = re.compile(r"\d{1,3}")
_CODE = re.compile(r"\d{5}|\d[.,]\d{3}")


@dataclass(frozen=True)
class Quality:
    confidence: float
    expected_errors: float | None
    review: list[Reason]


def judge(image: PageImage, blocks: list[Block], known: list[Reason]) -> Quality:
    reasons = [*known, *(reason for block in blocks for reason in block.review)]
    if not image.orientation.sure:
        reasons.append("unsure_orientation")
    # Labels inside pictures and the plain text of formulas are often poor, and matter little.
    text = [block for block in blocks if block.type not in ("figure", "formula", "comment")]
    lines = [line for block in text for line in block.lines]
    if lines and line_height(lines) < SMALLEST_LINE:
        reasons.append("small_text")
    order = _measure_order(blocks)
    penalty = STRUCTURE_PENALTY ** (len(set(reasons)) + 1 - order)
    if order < LEAST_ORDER_CONFIDENCE:
        reasons.append("low_confidence")
    words = [word for line in lines for word in line.words]
    scored = [(len(word.text), word.confidence) for word in words]
    scored += [(len(block.text), block.confidence) for block in blocks if not block.lines]
    total = max(1, sum(length for length, _ in scored))
    confidence = sum(length * chance for length, chance in scored) / total if scored else 1.0
    expected = _expect_errors(words)
    if expected > MOST_MISREAD * max(len(words), FEW_WORDS) or (
        confidence < LEAST_BLOCK_CONFIDENCE and any(block.text for block in blocks)
    ):
        reasons.append("low_confidence")
    unsure = [
        word
        for block in text
        for line in block.lines
        for word in line.words
        if (word.doubtful or (word.confidence < PLAINLY_RIGHT and has_digit(word.text)))
        and _matters(word, block, line)
    ]
    if _expect_errors(unsure) > MOST_WRONG_NUMBERS:
        reasons.append("doubtful_number")
    errors = round(expected, 2) if words else None
    return Quality(round(confidence * penalty, 3), errors, list(dict.fromkeys(reasons)))


def _measure_order(blocks: list[Block]) -> float:
    """Only between paragraphs does a wrong order change what a page says."""
    prose = [n for n, b in enumerate(blocks) if b.type == "text" and len(b.text) > PARAGRAPH_LENGTH]
    between = blocks[prose[0] + 1 : prose[-1] + 1] if prose else []
    return min((block.order_confidence for block in between), default=1.0)


def _expect_errors(words: list[Word]) -> float:
    return sum(1 - word.confidence for word in words)


def _matters(word: Word, block: Block, line: Line) -> bool:
    """Every doubtful number is marked, but neither a citation in running text nor a page's own
    number holds the page up."""
    if block.type in ("header", "footer") and _PAGE_NUMBER.fullmatch(word.text):
        return False
    return (
        block.type == "table"
        or len(line.words) < SENTENCE_WORDS
        or bool(AMOUNT.search(word.text) or _CODE.search(word.text))
    )
