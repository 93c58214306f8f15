"""Carry the styles of words up to their blocks and cells, and set struck words aside.

Struck words stay in their lines while the page is laid out. After `apply_styles` no text and no
line holds them, so nothing that reads a result can take one for live text.
"""

from collections.abc import Iterator
from itertools import groupby

from rapidfuzz.distance import Levenshtein

from appliance.document import Block, Cell, Line, TextRun, Word
from appliance.text.doubt import words_in
from appliance.text.spacing import spaced_words
from appliance.text.table_markup import table_html, table_text

Style = tuple[bool, bool, bool]  # bold, italic, struck
_PLAIN: Style = (False, False, False)


def apply_styles(blocks: list[Block]) -> None:
    for block in blocks:
        words = words_in(block)
        if block.latex or all(_style_of(word) == _PLAIN for word in words):
            continue
        holders: list[Block | Cell] = [*block.cells] or [block]
        styles = _align_styles("".join(holder.text for holder in holders), words)
        for holder in holders:
            _restyle(holder, [next(styles) for _ in holder.text])
        if struck := [word for word in words if word.struck]:
            block.struck = struck
            block.lines = [live for line in block.lines if (live := _drop_struck(line)).words]
            if block.cells:
                block.text, block.html = table_text(block.cells), table_html(block.cells)


def _style_of(word: Word) -> Style:
    return word.bold, word.italic, word.struck


def _align_styles(text: str, words: list[Word]) -> Iterator[Style]:
    """The text is the words in order, but for spaces and mended hyphens."""
    printed = [(one, _style_of(word)) for word in words for one in word.text if not one.isspace()]
    places = [place for place, one in enumerate(text) if not one.isspace()]
    styles = [_PLAIN] * len(text)
    edits = Levenshtein.opcodes("".join(one for one, _ in printed), "".join(text.split()))
    for source, target, size in edits.as_matching_blocks():
        for step in range(size):
            styles[places[target + step]] = printed[source + step][1]
    return iter(styles)


def _restyle(holder: Block | Cell, styles: list[Style]) -> None:
    if all(style == _PLAIN for style in styles):
        return
    text = holder.text
    for place in range(1, len(text) - 1):
        if text[place] == " " and styles[place - 1] == styles[place + 1]:
            styles[place] = styles[place - 1]
    holder.runs = [
        TextRun("".join(one for one, _ in group), *style)
        for style, group in groupby(zip(text, styles, strict=True), key=lambda pair: pair[1])
    ]
    if any(run.struck for run in holder.runs):
        rows = "".join(run.text for run in holder.runs if not run.struck).splitlines()
        holder.text = "\n".join(" ".join(row.split()) for row in rows if row.strip())


def _drop_struck(line: Line) -> Line:
    spaced = (space if word.struck else word.text + space for word, space in spaced_words(line))
    live = [word for word in line.words if not word.struck]
    return Line(" ".join("".join(spaced).split()), line.bbox, line.confidence, live)
