"""Checkboxes: which squares on the page are not letters, and which words label each."""

import re
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from appliance.document import BBox, Block, Checkbox, Line, Word
from appliance.geometry.boxes import (
    boxes_of,
    rounded,
    share_inside,
    shared_height,
    shared_width,
    union,
    width_of,
)
from appliance.marks.squares import Square, find_squares
from appliance.pixels import Pixels
from appliance.text.rows import group_by_level
from appliance.text.script import is_wide
from appliance.text.spacing import SpacedWord, make_line, spaced_words, spell

EMPTY, TICKED = "☐", "☑"

# What a reader makes of a box: characters that it could hardly be, and those that it could.
_SHAPES = "□☐☑☒■▢◻◼✓✔✗✘√☓⊠⊡"
_SYMBOLS = _SHAPES + "囗区凶冈図"
_PARTS = re.compile(f"[{_SHAPES}]|[^{_SHAPES}]+")
_LOOKALIKES = "口DOoXxV0"
_ENCLOSED = "回囚因团国图田日目四网"
_TICKS = "XxVv"
_SURE = 0.9  # a character read with this confidence is that character, square or not
_WORDS_WITH_MOUTH = re.compile("[人出进入户港接窗门路伤开缺端借]口|口[头服号径岸语感味腔袋碑令罩]")
_SAME_ROW = 0.4  # line heights
# In sides of the box.
_APART = 0.25  # the least gap that sets a box off from a letter
_LABEL_REACH = 3.0
_LABEL_GAP = 1.8


def find_checkboxes(pixels: Pixels, lines: list[Line]) -> tuple[list[Checkbox], list[Line]]:
    """The boxes, and the same lines with ☐ or ☑ in place of the reader's guess at each."""
    if not lines:
        return [], lines
    extents = boxes_of(lines)
    line_height = float(np.median((extents[:, 2:] - extents[:, :2]).min(axis=1)))
    spaced: dict[int, list[SpacedWord]] = {}
    checkboxes = []
    squares = find_squares(pixels, max(1.0, line_height))
    for level_squares in group_by_level(boxes_of(squares), _SAME_ROW * line_height):
        row = sorted((squares[n] for n in level_squares), key=lambda square: square.bbox[0])
        _, top, _, bottom = row[0].bbox
        overlap = np.minimum(extents[:, 3], bottom) - np.maximum(extents[:, 1], top)
        level = (2 * overlap > bottom - top) & (extents[:, 3] - extents[:, 1] < 3 * (bottom - top))
        beside = {
            int(number): spaced.get(int(number)) or _symbols_apart(lines[number])
            for number in np.flatnonzero(level)
        }
        if found := _read_row(row, beside):
            checkboxes += found
            spaced |= beside
    return checkboxes, [
        make_line(spaced[number], line.confidence) if number in spaced else line
        for number, line in enumerate(lines)
    ]


def attach_checkboxes(blocks: list[Block], checkboxes: list[Checkbox]) -> list[Block]:
    """Give each checkbox to the block that holds most of it."""
    blocks = blocks.copy()
    for box in checkboxes:
        home = max(range(len(blocks)), key=lambda n: share_inside(box.bbox, blocks[n].bbox))
        blocks[home] = replace(blocks[home], checkboxes=[*blocks[home].checkboxes, box])
    return blocks


def _symbols_apart(line: Line) -> list[SpacedWord]:
    """The line's words, with a guess such as the □ in "Yes□No" as a word of its own."""
    spaced = []
    for word, space in spaced_words(line):
        x0, y0, x1, y1 = word.bbox
        step = (x1 - x0) / max(1, len(word.text))
        for part in _PARTS.finditer(word.text):
            box = rounded((x0 + step * part.start(), y0, x0 + step * part.end(), y1))
            last = part.end() == len(word.text)
            spaced.append((replace(word, text=part[0], bbox=box), space if last else ""))
    return spaced


def _read_row(row: list[Square], lines: dict[int, list[SpacedWord]]) -> list[Checkbox]:
    """The checkboxes among a row of squares. Their symbols are written into `lines`."""
    # A bent or slanted line may be level with the row at one end only.
    extent = union(square.bbox for square in row)
    words = [pair for line in lines.values() for pair in line]
    words = [pair for pair in words if shared_height(pair[0].bbox, extent) > 0]
    words.sort(key=lambda pair: pair[0].bbox[0])
    squares = [s for s in row if not _in_comb(s, row) and not _is_letter(s, words, len(row) > 1)]
    for square in squares:
        words = _drop_guess(words, square.bbox)
    checkboxes = []
    for square, label in zip(squares, _labels(squares, words), strict=True):
        if not label:
            continue
        host = min(lines, key=lambda number: _distance(lines[number], square.bbox, label))
        for number, line in lines.items():
            lines[number] = _drop_guess(line, square.bbox, keep_if_alone=number != host)
        lines[host] = _insert_symbol(lines[host], square)
        checkboxes.append(Checkbox(square.bbox, square.marked, spell(label)))
    return checkboxes


def _in_comb(square: Square, row: list[Square]) -> bool:
    """Squares side by side hold the characters of one answer."""
    reach = -0.6 * width_of(square.bbox)
    return any(
        other is not square and shared_width(square.bbox, other.bbox) > reach for other in row
    )


def _is_letter(square: Square, words: list[SpacedWord], has_neighbours: bool) -> bool:
    box, side = square.bbox, width_of(square.bbox)
    touching = [word for word, _ in words if shared_width(word.bbox, box) > 0]
    if any(word.text in _SHAPES for word in touching):
        return False
    # The reader places a character only to within half its width.
    if square.marked and any(w.text in _ENCLOSED and w.confidence >= _SURE for w in touching):
        return True
    for position, (word, _) in enumerate(words):
        if 2 * shared_width(word.bbox, box) < min(side, width_of(word.bbox)):
            continue
        if word.bbox[0] < box[0] - side / 2 and word.bbox[2] > box[2] + side / 2:
            return True
        guess = word.text[0] if word.bbox[0] > box[0] - side / 2 else word.text[-1]
        around = spell(words[max(0, position - 1) : position + 2])
        if guess == "口":
            return bool(_WORDS_WITH_MOUTH.search(around)) or not (
                has_neighbours or _stands_apart(box, words, position)
            )
        if is_wide(guess) and guess not in _SYMBOLS:
            return word.confidence >= _SURE or guess not in _ENCLOSED
        if guess.isalnum() and not is_wide(guess):
            if square.marked and guess not in _TICKS:  # a letter in a frame
                return True
            return not _is_guess(word.text) if len(word.text) > 1 else guess not in _LOOKALIKES
    return False


def _stands_apart(box: BBox, words: list[SpacedWord], position: int) -> bool:
    """Not in the midst of Chinese text."""
    if not position:
        return True
    before = words[position - 1][0]
    return not before.text.isalpha() or box[0] - before.bbox[2] > 2 * _APART * width_of(box)


def _is_guess(text: str) -> bool:
    """Whether a word's first character is a box that the reader ran into its label."""
    return text[0] in _LOOKALIKES and len(text) > 2 and text[1:].istitle()


def _drop_guess(line: list[SpacedWord], box: BBox, keep_if_alone: bool = False) -> list[SpacedWord]:
    side, kept = width_of(box), []
    for word, space in line:
        _, y0, x1, y1 = word.bbox
        shared = shared_width(word.bbox, box)
        beneath = 2 * shared > width_of(word.bbox) and len(word.text) <= 3
        if beneath or (word.text in _SHAPES and 2 * shared > -side):
            continue
        if 3 * shared > side and x1 > box[2] + side / 2 and _is_guess(word.text):
            word = replace(word, text=word.text[1:], bbox=(box[2], y0, x1, y1))
        kept.append((word, space))
    return line if keep_if_alone and not kept else kept


def _labels(squares: list[Square], words: list[SpacedWord]) -> list[list[SpacedWord]]:
    """All the labels of a row are on one side: the right, unless the left fits far better."""
    if not squares:
        return []
    centres = [-np.inf, *((s.bbox[0] + s.bbox[2]) / 2 for s in squares), np.inf]
    between = [
        [pair for pair in words if start < (pair[0].bbox[0] + pair[0].bbox[2]) / 2 < end]
        for start, end in pairwise(centres)
    ]
    rights = [_run(s.bbox, after) for s, after in zip(squares, between[1:], strict=True)]
    lefts = [_run(s.bbox, before[::-1]) for s, before in zip(squares, between, strict=False)]
    left_fits = sum(gap for gap, _ in lefts) < 0.5 * sum(gap for gap, _ in rights)
    if not left_fits and any(label for _, label in rights):
        return [label for _, label in rights]
    # A square after a full stop ends a proof.
    return [[] if spell(label[:1]).endswith(".") else label[::-1] for _, label in lefts]


def _run(box: BBox, words: list[SpacedWord]) -> tuple[float, list[SpacedWord]]:
    """The gap from a box to the first of the words, and those words up to the next wide gap."""
    side = width_of(box)
    label: list[SpacedWord] = []
    for pair in words:
        gap = -shared_width(pair[0].bbox, label[-1][0].bbox if label else box)
        if gap > (_LABEL_GAP if label else _LABEL_REACH) * side:
            break
        label.append(pair)
    first_gap = -shared_width(label[0][0].bbox, box) / side if label else 2 * _LABEL_REACH
    return max(first_gap, _APART), label


def _distance(line: list[SpacedWord], box: BBox, label: list[SpacedWord]) -> tuple[int, int]:
    """A box belongs to the line that holds it, or else to the line of its label."""
    extent = union(word.bbox for word, _ in line)
    holds = 2 * shared_width(extent, box) > width_of(box)
    return not holds, -shared_width(extent, union(word.bbox for word, _ in label))


def _insert_symbol(line: list[SpacedWord], square: Square) -> list[SpacedWord]:
    symbol = Word(TICKED if square.marked else EMPTY, square.bbox, 1.0)
    at = sum(word.bbox[0] + word.bbox[2] < square.bbox[0] + square.bbox[2] for word, _ in line)
    before = [*line[: at - 1], (line[at - 1][0], " ")] if at else []
    return [*before, (symbol, " "), *line[at:]]
