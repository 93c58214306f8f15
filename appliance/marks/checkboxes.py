"""Checkboxes and round buttons: which shapes are such, and ☐ or ☑ for each in the text."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from appliance.document import BBox, Block, Checkbox, Line, Word
from appliance.geometry.boxes import (
    Boxes,
    boxes_of,
    centred_in,
    grown,
    height_of,
    overlapping,
    rounded,
    share_inside,
    shared_height,
    shared_width,
    width_of,
)
from appliance.marks import checkbox_shapes as shapes
from appliance.marks.checkbox_labels import Labeller
from appliance.marks.checkbox_shapes import State
from appliance.pixels import Pixels, to_grey
from appliance.scoring import load_weights
from appliance.text.doubt import words_in
from appliance.text.rows import line_height
from appliance.text.script import is_wide
from appliance.text.spacing import SpacedWord, make_line, spaced_words

EMPTY, TICKED = "☐", "☑"

# What a reader makes of a box: characters that it could hardly be, and those that it could.
_SHAPES = "□☐☑☒■▢◻◼✓✔✗✘√☓⊠⊡○◯●◉◎⊙⊗❑❏"
_LOOKALIKES = "口囗区凶冈図回由〇DOoXxVv0QØ@©®[]"
_PARTS = re.compile(f"[{_SHAPES}]|[^{_SHAPES}]+")
_MAY_HIDE_BOX = re.compile(
    f"[{_SHAPES}口囗区凶冈図回由]|^[A-Z0oxv][A-Z][a-z]|(^|\\W)[A-Z0oxvØ@©®〇]$|^\\[.?]?$"
)
_WORDS_WITH_MOUTH = re.compile("[人出进入户港接窗门路伤开缺端借]口|口[头服号径岸语感味腔袋碑令罩]")
_NUMBER = re.compile(r"\d[.,/-]?\d")  # never loses a digit to a shape
_SURE = 0.9  # a character read with this confidence is that character, square or not
# The probability that a shape needs: in general, and against the reader or with no like near it.
_LIKELY, _CERTAIN = 0.5, 0.98
_ALIKE = 0.25  # of a side: the boxes of one form differ by less
_SMALL_LETTER = 0.55  # of a line's height
_MOST_RISK = 0.1
_COMB_GAP = 0.3  # of a side
_BATCH = 256  # crops; bounds the memory on a page of noise


class _Shape(NamedTuple):
    bbox: BBox
    state: State
    certain: bool  # that it is a box
    risk: float  # that a marked box is taken for an empty one, or the reverse


def find_checkboxes(
    pixels: Pixels,
    lines: list[Line],
    borders: Boxes | None = None,
    set_aside: Sequence[BBox] = (),
    proposals: Boxes | None = None,
) -> tuple[list[Checkbox], list[Line]]:
    """The boxes, and the same lines with ☐ or ☑ in place of the reader's guess at each.

    No label runs across one of the upright ruling lines in `borders`. What is `set_aside`, such as
    a barcode or a stamp, holds no checkbox. Without `proposals`, the whole page is searched.
    """
    if not lines:
        return [], lines
    height = line_height(lines)
    if proposals is None:
        proposals = shapes.propose_boxes(to_grey(pixels), height)
    found = _find_shapes(pixels, proposals, lines, height)
    for place in set_aside:
        found = {box: one for box, one in found.items() if share_inside(box, place) < 0.5}
    if not found:
        return [], lines
    extents = boxes_of(lines)
    labeller = Labeller(_drop_guesses(lines, extents, list(found)), list(found), borders, height)
    labels = {box: label for box, label in labeller.label_boxes().items() if label}
    spaced = _drop_guesses(lines, extents, list(labels))
    changed = {
        int(n) for box in labels for n in np.flatnonzero(overlapping(extents, grown(box, 2)))
    }
    loose = []
    for box, label in labels.items():
        symbol = Word(TICKED if found[box].checked else EMPTY, box, 1.0)
        holders = np.flatnonzero(overlapping(extents, box)).tolist()
        holders = [n for n in holders if share_inside(box, lines[n].bbox) > 1 / 3 and spaced[n]]
        if (host := holders[0] if holders else label.line) is None:
            loose.append(make_line([(symbol, "")], 1.0))
        else:
            spaced[host] = _insert_symbol(spaced[host], symbol)
            changed.add(host)
    rewritten = [
        make_line(spaced[number], line.confidence) if number in changed else line
        for number, line in enumerate(lines)
        if spaced[number]
    ]
    checkboxes = [replace(found[box], label=label.text) for box, label in labels.items()]
    return checkboxes, rewritten + loose


def attach_checkboxes(blocks: list[Block], checkboxes: list[Checkbox]) -> list[Block]:
    """Give each checkbox to the block that has its symbol, in the order of the symbols."""
    blocks = blocks.copy()
    places = {
        word.bbox: (number, position)
        for number, block in enumerate(blocks if checkboxes else ())
        for position, word in enumerate(words_in(block))
        if word.text in (EMPTY, TICKED)
    }
    for box in sorted(checkboxes, key=lambda box: places.get(box.bbox, (len(blocks), 0))):
        nearest = max(range(len(blocks)), key=lambda n: share_inside(box.bbox, blocks[n].bbox))
        home = places.get(box.bbox, (nearest,))[0]
        blocks[home] = replace(blocks[home], checkboxes=[*blocks[home].checkboxes, box])
    return blocks


def _find_shapes(
    pixels: Pixels, boxes: Boxes, lines: list[Line], height: float
) -> dict[BBox, Checkbox]:
    """Each box, as yet with no label."""
    if len(boxes):
        boxes = boxes[~_find_letters(boxes, lines, pixels.shape, height)]
    if not len(boxes):
        return {}
    weights, grey = load_weights(shapes.WEIGHTS), to_grey(pixels)
    chances = np.vstack(
        [
            shapes.classify(weights, shapes.cut_crops(grey, x), shapes.measure_sizes(x, height))
            for x in np.split(boxes, range(_BATCH, len(boxes), _BATCH))
        ]
    )
    likely = chances[:, State.NO_BOX] < 1 - _LIKELY
    boxes, chances = boxes[likely], chances[likely]
    extents, found = boxes_of(lines), []
    # The surest of several proposals for one shape gives its place, and all of them its state.
    taken = np.zeros(len(boxes), bool)
    for number in np.argsort(chances[:, State.NO_BOX]):
        if taken[number]:
            continue
        box = rounded(boxes[number])
        same = centred_in(boxes, box)
        taken |= same | (overlapping(boxes, box) & (boxes[:, :2] <= box[:2]).all(axis=1))
        certain = chances[number, State.NO_BOX] < 1 - _CERTAIN
        near = [lines[n] for n in np.flatnonzero(overlapping(extents, box))]
        if not any(_reads_as_letter(box, line, certain) for line in near):
            votes = chances[same, 1:].sum(axis=0)
            empty = float(votes[0] / votes.sum())
            found.append(_Shape(box, State(1 + votes.argmax()), certain, min(empty, 1 - empty)))
    return {
        box: Checkbox(box, state != State.EMPTY, "", doubtful=not certain or risk > _MOST_RISK)
        for box, state, certain, risk in _keep_plausible(found, height)
    }


def _find_letters(
    boxes: Boxes, lines: list[Line], size: tuple[int, ...], height: float
) -> NDArray[np.bool_]:
    """Most proposals lie within words that were plainly read, and need no network."""
    words = [
        (*word.bbox, is_wide(word.text[0]), number == 0, word is line.words[-1])
        for line in lines
        for number, word in enumerate(line.words)
        if word.confidence >= _SURE and not _MAY_HIDE_BOX.search(word.text)
    ]
    x0, y0, x1, y1, wide, first, last = np.reshape(words, (-1, 7)).T
    # A box that the reader passed over may lie in a line's end, or make a character too wide.
    swollen = wide * (x1 - x0 > y1 - y0)
    before, after = ((swollen + end / 2) * (y1 - y0) for end in (first, last))
    inner = np.column_stack([x0 + before, y0, x1 - after, y1])
    step = max(1, int(height / 8))
    lettered = np.zeros((size[0] // step + 1, size[1] // step + 1), bool)
    for left, top, right, bottom in (inner.clip(0) // step).astype(int).tolist():
        lettered[top : bottom + 1, left:right] = True
    x, y = ((boxes[:, :2] + boxes[:, 2:]) // (2 * step)).astype(int).T
    return np.asarray(lettered[y, x])


def _reads_as_letter(box: BBox, line: Line, certain: bool) -> bool:
    side = width_of(box)
    level = [(n, w) for n, w in enumerate(line.words) if 2 * shared_height(w.bbox, box) > side]
    touching = [(n, word) for n, word in level if shared_width(word.bbox, box) > 0]
    if any(character in _SHAPES for _, word in touching for character in word.text):
        return False
    for number, word in touching:
        if _is_part_of(box, word):
            return True
        if 2 * shared_width(word.bbox, box) < min(side, width_of(word.bbox)):
            continue
        around = "".join(word.text for word in line.words[max(0, number - 1) : number + 2])
        if word.text == "口":
            return bool(_WORDS_WITH_MOUTH.search(around))
        guess = word.text[0] if word.bbox[0] > box[0] - side / 2 else word.text[-1]
        if word.confidence >= _SURE and guess.isalnum():
            if len(word.text) == 1:
                return guess not in _LOOKALIKES or not certain
            return not (certain or _starts_with_guess(word.text))
    return False


def _is_part_of(box: BBox, word: Word) -> bool:
    """A digit of a number, or a small letter of a word that was surely read."""
    inside, sure = share_inside(box, word.bbox), word.confidence >= _SURE
    if _NUMBER.search(word.text):
        amid = min(box[0] - word.bbox[0], word.bbox[2] - box[2]) > 2 * width_of(box)
        return inside > 0.5 and (sure or (amid and not _MAY_HIDE_BOX.search(word.text)))
    small = height_of(box) < _SMALL_LETTER * height_of(word.bbox)
    return sure and small and inside > 0.9 and len(word.text) > 2 and word.text.islower()


def _keep_plausible(found: list[_Shape], height: float) -> Iterator[_Shape]:
    """A blot or an unsure shape counts only in a row or column with a plain box of its size."""
    boxes = boxes_of(found)
    sides, centres = boxes[:, 2:] - boxes[:, :2], (boxes[:, 2:] + boxes[:, :2]) / 2
    plain = np.array([shape.certain and shape.state != State.SOLID for shape in found], bool)
    for shape, own, centre in zip(found, sides, centres, strict=True):
        spread = _ALIKE * (1 + (shape.state == State.MARKED))  # a tick may add to the size
        alike = (abs(sides - own) <= spread * sides).all(axis=1)
        across, down = abs(centres - centre).T
        # Boxes close side by side hold the characters of one answer.
        in_comb = (alike & (down < height / 2) & (across < (1 + _COMB_GAP) * own[0])).sum() > 1
        if (alike & plain & (np.minimum(across, down) < height / 2)).any() and not in_comb:
            yield shape


def _starts_with_guess(text: str) -> bool:
    """Whether a word's first character is a box that the reader ran into its label."""
    return len(text) > 2 and text[1:].istitle() and (text[0] in _LOOKALIKES or text[0].isupper())


def _drop_guesses(lines: list[Line], extents: Boxes, boxes: list[BBox]) -> list[list[SpacedWord]]:
    spaced = [list(spaced_words(line)) for line in lines]
    for box in boxes:
        for number in np.flatnonzero(overlapping(extents, box)):
            parts = (part for word in spaced[number] for part in _set_shapes_apart(*word))
            spaced[number] = [kept for part in parts for kept in _drop_guess(*part, box)]
    return spaced


def _set_shapes_apart(word: Word, space: str) -> Iterator[SpacedWord]:
    """A guess such as the □ in "Yes□No" becomes a word of its own."""
    x0, y0, x1, y1 = word.bbox
    step = (x1 - x0) / max(1, len(word.text))
    for part in _PARTS.finditer(word.text):
        box = rounded((x0 + step * part.start(), y0, x0 + step * part.end(), y1))
        yield replace(word, text=part[0], bbox=box), space if part.end() == len(word.text) else ""


def _drop_guess(word: Word, space: str, box: BBox) -> Iterator[SpacedWord]:
    side, shared = width_of(box), shared_width(word.bbox, box)
    x0, y0, x1, y1 = word.bbox
    if 3 * shared_height(word.bbox, box) > min(side, y1 - y0):
        beneath = 2 * shared > x1 - x0 and len(word.text) <= 3
        if beneath or (word.text in _SHAPES + "口" and 2 * shared > -side):
            return
        if 3 * shared > side and x1 > box[2] + side / 2:
            text = word.text[_starts_with_guess(word.text) :]
            word = replace(word, text=text, bbox=(box[2], y0, x1, y1))
    yield word, space


def _insert_symbol(line: list[SpacedWord], symbol: Word) -> list[SpacedWord]:
    at = sum(word.bbox[0] + word.bbox[2] < symbol.bbox[0] + symbol.bbox[2] for word, _ in line)
    before = [*line[: at - 1], (line[at - 1][0], " ")] if at else []
    return [*before, (symbol, " "), *line[at:]]
