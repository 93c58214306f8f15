"""Checkboxes that are typed as [ ] and [X], and so are found in the text and not by their shape."""

import re
from itertools import groupby

from msgspec.structs import replace

from appliance.document import BBox, Checkbox, Line, Word
from appliance.geometry.boxes import Boxes, height_of, overlapping, rounded, union, width_of
from appliance.imaging.ink import Ink
from appliance.marks.checkbox_labels import Labeller
from appliance.marks.checkboxes import EMPTY, TICKED
from appliance.text.rows import line_height
from appliance.text.script import is_wide
from appliance.text.spacing import SpacedWord, make_line, spaced_words

# After a lone letter, as in a[x], brackets are an index.
_BOX = re.compile(r"(?<!\b[A-Za-z])[\[［【] ?(?:([xX×✓✔✗✘√])|_*) ?[\]］】]")
_CODE = re.compile(r"[={}]|\]\S?[\[;]")
_SHORT_LINE = 6  # words; at the end of a longer one, brackets may be a blank in a sentence
_ALIGNED = 0.5  # line heights
_SURE = 0.8
# In heights of a box: a bracket is thinner, and a mark is neither a speck nor a ruling line.
_BRACKET, _LEAST_MARK, _LARGEST_MARK = 0.35, 0.25, 3.0


def find_typed_checkboxes(
    ink: Ink, lines: list[Line], borders: Boxes | None = None
) -> tuple[list[Checkbox], list[Line]]:
    """The boxes, and the same lines with ☐ or ☑ in the place of each."""
    typed = {
        number: _set_symbols(line)
        for number, line in enumerate(lines)
        if _BOX.search(line.text) and not _CODE.search(line.text)
    }
    if not typed:
        return [], lines
    height = line_height(lines)
    plain = [x.bbox for line in typed.values() if _is_choice(line) for x in _list_symbols(line)]
    typed = {
        number: line
        for number, line in typed.items()
        for own in _list_symbols(line)
        if any(abs(own.bbox[0] - box[0]) < _ALIGNED * height for box in plain)
    }
    symbols = {x.bbox: x for n in typed for x in _list_symbols(typed[n]) if x not in lines[n].words}
    # Brackets all by themselves on a page are the reader's guess at an icon.
    if not symbols or sum(len(line.words) for line in typed.values()) == 1:
        return [], lines
    lines = [typed.get(number, line) for number, line in enumerate(lines)]
    words = [[pair for pair in spaced_words(x) if pair[0].bbox not in symbols] for x in lines]
    labels = Labeller(words, list(symbols), borders, height).label_boxes()
    return [_judge(symbols[box], label.text, ink) for box, label in labels.items() if label], lines


def _set_symbols(line: Line) -> Line:
    """A box may be several words, or run into its label."""
    boxes = {at: box for box in _BOX.finditer(line.text) for at in range(*box.span())}
    parts: list[tuple[re.Match[str] | None, SpacedWord]] = []
    start = 0
    for word, space in spaced_words(line):
        start = max(start, line.text.find(word.text, start))
        x0, y0, x1, y1 = word.bbox
        step, first = (x1 - x0) / len(word.text), 0
        for box, run in groupby(map(boxes.get, range(start, start + len(word.text)))):
            last = first + len(list(run))
            place = rounded((x0 + step * first, y0, x0 + step * last, y1))
            parts.append((box, (replace(word, text=word.text[first:last], bbox=place), space)))
            first = last
        start += first
    spaced: list[SpacedWord] = []
    for box, group in groupby(parts, key=lambda part: part[0]):
        own = [pair for _, pair in group]
        if box:
            place, sureness = union(w.bbox for w, _ in own), min(w.confidence for w, _ in own)
            own = [(Word(TICKED if box[1] else EMPTY, place, sureness), " ")]
        spaced += [*own[:-1], (own[-1][0], " ")]
    return make_line(spaced, line.confidence)


def _list_symbols(line: Line) -> list[Word]:
    return [word for word in line.words if word.text in (EMPTY, TICKED)]


def _is_choice(line: Line) -> bool:
    """In a sentence, such as "within [X] days", brackets stand for something left open.

    So a box needs two of these: no sentence runs into it, none goes on from it, it has company.
    """
    texts, count = [word.text for word in line.words], len(_list_symbols(line))
    for before, text, after in zip([":", *texts], texts, [*texts[1:], ""], strict=False):
        opens = before[-1] in ":：?？" or (not after and len(texts) <= _SHORT_LINE)
        closes = not after or after[0].isupper() or is_wide(after[0])
        if text in (EMPTY, TICKED) and opens + closes + (count > 1) >= 2:
            return True
    return False


def _judge(symbol: Word, label: str, ink: Ink) -> Checkbox:
    checked = symbol.text == TICKED
    doubtful = symbol.confidence < _SURE if checked else _holds_mark(symbol.bbox, ink)
    return Checkbox(symbol.bbox, checked, label, doubtful=doubtful)


def _holds_mark(box: BBox, ink: Ink) -> bool:
    """The reader may pass over a tick that a pen has put between the brackets."""
    inset, height = width_of(box) / 3, height_of(box)
    middle = rounded((box[0] + inset, box[1] + height / 3, box[2] - inset, box[3] - height / 3))
    pieces = ink.components[overlapping(ink.components, middle)]
    wide, tall = (pieces[:, 2:] - pieces[:, :2]).T / height
    return bool(((wide > _BRACKET) & (tall > _LEAST_MARK) & (tall < _LARGEST_MARK)).any())
