"""Cut a table's lines where they run from one cell into the next."""

import numpy as np

from appliance.boxes import height_of, width_of
from appliance.document import Line
from appliance.engines.lines import read_lines, split_line
from appliance.engines.rules import Rules
from appliance.engines.upright import Sheet
from appliance.recognize.reader import Reader
from appliance.recognize.strip import Strip

# In line heights: a gap between words that no ordinary space reaches.
CELL_GAP = 0.9


def phrases_of(
    reader: Reader, sheet: Sheet, lines: list[Line], rules: Rules, height: float
) -> list[Line]:
    whole, pieces = [], []
    for line in lines:
        x0, y0, x1, y1 = line.bbox
        crossing = rules.down[(rules.down[:, 1] < y0 + 1) & (rules.down[:, 3] > y1 - 1)]
        borders = [
            x
            for x in sorted(crossing[:, ::2].mean(axis=1))
            if x0 + height / 2 < x < x1 - height / 2
        ]
        if borders:  # the reader may have taken the rule for a letter, or run two numbers together
            starts = [x0 - 0.2 * height, *(x + 0.12 * height for x in borders)]
            ends = [*(x - 0.12 * height for x in borders), x1 + 0.2 * height]
            spans = [(a, b) for a, b in zip(starts, ends, strict=True) if b - a > 0.3 * height]
            pieces += [Strip.level(np.array([a, y0, b, y1])) for a, b in spans]
        elif _is_column_of_figures(line, height):
            pieces += _rows_of_column(sheet, line, height)
        else:
            whole.append(line)
    found = whole + read_lines(reader, sheet, pieces)
    return [phrase for line in found for phrase in split_line(line, _wide_gaps(line, height))]


def _wide_gaps(line: Line, height: float) -> list[int]:
    pairs = enumerate(zip(line.words, line.words[1:], strict=False), 1)
    return [number for number, (a, b) in pairs if b.bbox[0] - a.bbox[2] > CELL_GAP * height]


def _is_column_of_figures(line: Line, height: float) -> bool:
    tall = height_of(line.bbox) > max(1.8 * height, 1.5 * width_of(line.bbox))
    return tall and not any(map(str.isalpha, line.text))


def _rows_of_column(sheet: Sheet, line: Line, height: float) -> list[Strip]:
    """The detector joins single digits that stand under each other into one upright line."""
    x0, y0, x1, _ = line.bbox
    inked = sheet.ink.mask[sheet.ink.within(line.bbox)].any(axis=1)
    runs = np.flatnonzero(np.diff(inked, prepend=False, append=False)).reshape(-1, 2)
    middles = (
        y0
        + runs[np.diff(runs)[:, 0] > 0.35 * height * sheet.ink.scale].mean(axis=1) / sheet.ink.scale
    )
    return [Strip.level(np.array([x0, y - height / 2, x1, y + height / 2])) for y in middles]
