"""Give a page's formulas their LaTeX, all decoded as one batch."""

import re
from typing import TYPE_CHECKING

import numpy as np

from appliance.document import BBox, Block, Line, Word
from appliance.geometry.boxes import area_of, centred_in, grown, rounded, union, window
from appliance.layout.display_formulas import RELATION, SYMBOL, word_share
from appliance.models.loader import Models
from appliance.preprocess.page_image import PageImage
from appliance.text.rows import line_height
from appliance.text.script import WIDE, is_wide

if TYPE_CHECKING:
    from appliance.models.formula.reader import FormulaReading

_FUNCTION_OF = re.compile(r"(?<![A-Za-z])[A-Za-z][(\[][^)\]]{1,8}[)\]]")
_SHORT_WORD = re.compile(r"\W*(?:[A-Z]?[a-z]{2,3}|a|A|I)\W*")
_PUNCTUATION = ",.;:"
_IN_A_WORD = rf"[^\s{WIDE}]"


def read_formulas(models: Models, image: PageImage, blocks: list[Block], inline: bool) -> None:
    """A formula that fails keeps its plain text, and its block is flagged."""
    displays = [block for block in blocks if block.type == "formula"]
    for block in displays:
        block.bbox = _include_touching_ink(image, block.bbox, line_height(block.lines))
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
    readings = models.formula.read([image.pixels[window(box)] for box in boxes])
    for block, reading in zip(displays, readings, strict=False):
        reading.fill(block)
    for (block, line, run), reading in zip(runs, readings[len(displays) :], strict=True):
        if not reading.problem:
            _set_inline(block, line, run, reading)


def _set_inline(block: Block, line: Line, run: list[Word], reading: "FormulaReading") -> None:
    """The run of words becomes one word, `$...$`, in its line and in its block's text."""
    last = run[-1].text.rstrip(_PUNCTUATION)
    plain = r"\s*".join(map(re.escape, [*(word.text for word in run[:-1]), last]))
    latex = f"${reading.latex.rstrip(_PUNCTUATION + ' ')}$"
    whole_words = rf"(?<!{_IN_A_WORD}){plain}(?=[{_PUNCTUATION}]*(?!{_IN_A_WORD}))"
    outside_maths = re.compile(rf"{whole_words}(?=(?:[^$]*\$[^$]*\$)*[^$]*$)")
    text, found = outside_maths.subn(lambda _: latex, block.text, count=1)
    if not found:
        return
    block.text, line.text = text, outside_maths.sub(lambda _: latex, line.text, count=1)
    words = [Word(latex, union(word.bbox for word in run), round(reading.confidence, 3))]
    if stop := run[-1].text[len(last) :]:
        words.append(Word(stop, run[-1].bbox, run[-1].confidence))
    start = next(number for number, word in enumerate(line.words) if word is run[0])
    line.words[start : start + len(run)] = words


def _include_touching_ink(image: PageImage, box: BBox, height: float) -> BBox:
    """The detector leaves out big brackets, bars and limits."""
    components = image.ink.components
    near = components[
        centred_in(components, np.array(box) + height * np.array([-0.8, -0.15, 0.8, 0.15]))
    ]
    own = [component for component in map(rounded, near) if area_of(component) < 2 * area_of(box)]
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
