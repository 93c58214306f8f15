"""The quality gate: a page's confidence, and the reasons why a person should look at it."""

import re

import numpy as np

from appliance.document import Block, Line, Reason, Word
from appliance.geometry.boxes import boxes_of, height_of
from appliance.preprocess.page_image import PageImage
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
NEARBY_NUMBERS = 80  # five rows of a wide table
_AMOUNT = re.compile(r"[$€£¥￥%]|\d[.,]\d\d|\d{5}")
_FIGURES = re.compile(r"\W?\d[\d.,]*")
_DECIMALS = re.compile(r"[.,]\d\d?$")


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
    doubt_lost_points(lines)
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
        block.type == "table" or len(line.words) < SENTENCE_WORDS or bool(_AMOUNT.search(word.text))
    )


def doubt_lost_points(lines: list[Line]) -> None:
    """A point is the easiest mark to lose, and the reader is then quite sure of 100 for 1.00.

    So bare digits are doubted where half the amounts above and below them have decimals.
    """
    numbers = [word for line in lines for word in line.words if _FIGURES.fullmatch(word.text)]
    numbers.sort(key=lambda word: word.bbox[1])
    boxes = boxes_of(numbers)
    for place, word in enumerate(numbers):
        if not word.text.isdigit() or (len(word.text) < 3 and word.text != "00"):
            continue
        height, first = height_of(word.bbox), max(0, place - NEARBY_NUMBERS)
        offsets = np.abs(boxes[first : place + NEARBY_NUMBERS] - word.bbox)
        in_column = (
            (offsets[:, 2] < 0.6 * height)
            & (offsets[:, 1] > 0.5 * height)
            & (offsets[:, 1] < 5 * height)
        )
        column = [numbers[first + other].text for other in np.flatnonzero(in_column)]
        word.doubtful |= sum(map(bool, map(_DECIMALS.search, column))) >= max(1, len(column) / 2)
