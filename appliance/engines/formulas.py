"""Give a page's formulas their LaTeX, all decoded as one batch."""

import re
from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from appliance.document import BBox, Block, Line, Word
from appliance.engines.assembly import PageReading
from appliance.geometry.boxes import area_of, centred_in, grown, rounded, union, window
from appliance.intake.scan import Scan
from appliance.layout.display_formulas import RELATION, SYMBOL, word_share
from appliance.models.formula.reader import FormulaReader, FormulaReading
from appliance.options import Formulas, Turn
from appliance.preprocess.page_image import PageImage
from appliance.stages import stage
from appliance.text.rows import line_height
from appliance.text.script import WIDE, is_wide

_FUNCTION_OF = re.compile(r"(?<![A-Za-z])[A-Za-z][(\[][^)\]]{1,8}[)\]]")
_SHORT_WORD = re.compile(r"\W*(?:[A-Z]?[a-z]{2,3}|a|A|I)\W*")
_PROSE = ("text", "list_item", "caption", "footnote")
_PUNCTUATION = ",.;:"
_IN_A_WORD = rf"[^\s{WIDE}]"


@stage("formulas")
def read_formula_crop(reader: FormulaReader, scan: Scan, rotation: Turn | None) -> PageReading:
    """A crop of one formula gives too little to turn it by, so it is taken as it comes."""
    image = PageImage.of(scan.pixels).turned_by(rotation or 0)
    if not image.ink.contrast:
        return PageReading(image, [])
    (reading,) = reader.read([image.pixels])
    block = Block("formula", (0, 0, *image.frame.size), reading.latex, round(reading.confidence, 3))
    return PageReading(image, [reading.fill(block)])


@stage("formulas")
def read_formulas(
    load_reader: Callable[[], FormulaReader], image: PageImage, blocks: list[Block], which: Formulas
) -> list[Block]:
    """A formula that fails keeps its plain text, and its block is flagged."""
    displays = {
        place: _include_touching_ink(image, block.bbox, line_height(block.lines))
        for place, block in enumerate(blocks)
        if block.type == "formula" and which != "off"
    }
    runs = [
        (place, run)
        for place, block in enumerate(blocks)
        if block.type in _PROSE and which == "all"
        for line in block.lines
        for run in _maths_runs(line)
    ]
    boxes = [*displays.values(), *(union(word.bbox for word in run) for _, run in runs)]
    if not boxes:
        return blocks
    readings, blocks = load_reader().read([image.pixels[window(b)] for b in boxes]), blocks.copy()
    for (place, box), reading in zip(displays.items(), readings, strict=False):
        blocks[place] = reading.fill(replace(blocks[place], bbox=box))
    for (place, run), reading in zip(runs, readings[len(displays) :], strict=True):
        if not reading.problem:
            blocks[place] = _set_inline(blocks[place], run, reading)
    return blocks


def _set_inline(block: Block, run: list[Word], reading: FormulaReading) -> Block:
    """The run of words becomes one word, `$...$`, in its line and in its block's text."""
    last = run[-1].text.rstrip(_PUNCTUATION)
    plain = r"\s*".join(map(re.escape, [*(word.text for word in run[:-1]), last]))
    latex = f"${reading.latex.rstrip(_PUNCTUATION + ' ')}$"
    whole_words = rf"(?<!{_IN_A_WORD}){plain}(?=[{_PUNCTUATION}]*(?!{_IN_A_WORD}))"
    outside_maths = re.compile(rf"{whole_words}(?=(?:[^$]*\$[^$]*\$)*[^$]*$)")
    text, found = outside_maths.subn(lambda _: latex, block.text, count=1)
    words = [Word(latex, union(word.bbox for word in run), round(reading.confidence, 3))]
    if stop := run[-1].text[len(last) :]:
        words.append(Word(stop, run[-1].bbox, run[-1].confidence))

    def set_in(line: Line) -> Line:
        if run[0] not in line.words:
            return line
        start = line.words.index(run[0])
        own = [*line.words[:start], *words, *line.words[start + len(run) :]]
        return replace(line, text=outside_maths.sub(lambda _: latex, line.text, 1), words=own)

    return replace(block, text=text, lines=list(map(set_in, block.lines))) if found else block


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
