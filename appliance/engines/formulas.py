"""Give a page's formulas their LaTeX, all decoded as one batch."""

import re

import numpy as np

from appliance.boxes import area_of, centred_in, grown, rounded, union, window
from appliance.document import Block, Box, Line, Word
from appliance.engines.maths import RELATION, SYMBOL, word_share
from appliance.engines.region import line_height
from appliance.engines.script import is_wide
from appliance.engines.upright import Sheet
from appliance.recognize.models import Models

_FUNCTION_OF = re.compile(r"(?<![A-Za-z])[A-Za-z][(\[][^)\]]{1,8}[)\]]")
_SHORT_WORD = re.compile(r"\W*(?:[A-Z]?[a-z]{2,3}|a|A|I)\W*")
_PUNCTUATION = ",.;:"


def read_formulas(models: Models, sheet: Sheet, blocks: list[Block], inline: bool) -> None:
    """A formula that fails keeps its plain text, and its block is flagged."""
    displays = [block for block in blocks if block.type == "formula"]
    for block in displays:
        block.bbox = _with_touching_ink(sheet, block.bbox, line_height(block.lines))
    prose = [
        block
        for block in blocks
        if inline and block.type in ("text", "list_item", "caption", "footnote")
    ]
    runs = [
        (block, line, run) for block in prose for line in block.lines for run in _maths_runs(line)
    ]
    boxes = [block.bbox for block in displays] + [
        union(word.bbox for word in run) for _, _, run in runs
    ]
    if not boxes:
        return
    readings = models.formula.read([sheet.pixels[window(box)] for box in boxes])
    for block, reading in zip(displays, readings, strict=False):
        if reading.problem:
            block.review.append(reading.problem)
        if reading.problem in (None, "low_confidence"):
            block.latex, block.confidence = reading.latex, round(reading.confidence, 3)
    done: dict[int, int] = {}  # for each block, how much of its text has been gone through
    for (block, _, run), reading in zip(runs, readings[len(displays) :], strict=True):
        plain = r"\s*".join(re.escape(word.text) for word in run)
        found = re.compile(rf"(?<![A-Za-z]){plain}").search(block.text, done.get(id(block), 0))
        if found and not reading.problem:
            stop = found[0][len(found[0].rstrip(_PUNCTUATION)) :]
            before = (
                f"{block.text[: found.start()]}${reading.latex.rstrip(_PUNCTUATION + ' ')}${stop}"
            )
            block.text, done[id(block)] = before + block.text[found.end() :], len(before)


def _with_touching_ink(sheet: Sheet, box: Box, height: float) -> Box:
    """The detector leaves out big brackets, bars and limits."""
    blots = sheet.ink.blots
    near = blots[centred_in(blots, np.array(box) + height * np.array([-0.8, -0.15, 0.8, 0.15]))]
    own = [blot for blot in map(rounded, near) if area_of(blot) < 2 * area_of(box)]
    return grown(union(own), 0.1 * height) if own else box


def _maths_runs(line: Line) -> list[list[Word]]:
    runs: list[list[Word]] = [[]]
    for word in line.words:
        plain = (
            word_share(word.text) > 0.5 or _SHORT_WORD.fullmatch(word.text) or is_wide(word.text[0])
        )
        if plain:
            runs.append([])
        else:
            runs[-1].append(word)
    texts = (" ".join(word.text for word in run) for run in runs)
    return [run for run, text in zip(runs, texts, strict=True) if _is_inline_maths(text)]


def _is_inline_maths(text: str) -> bool:
    has_letter = bool(re.search(r"[^\W\d_]", text))
    return has_letter and any(pattern.search(text) for pattern in (RELATION, SYMBOL, _FUNCTION_OF))
