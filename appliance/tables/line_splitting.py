"""Cut a table's lines where they run from one cell into the next."""

import numpy as np

from appliance.document import Line
from appliance.geometry.boxes import Boxes
from appliance.geometry.line_polygon import LinePolygon
from appliance.imaging.ruling_lines import RulingLines
from appliance.models.reader import Reader
from appliance.ocr.lines import read_pieces
from appliance.preprocess.page_image import PageImage
from appliance.text.spacing import split_line

# In line heights: a gap between words that no ordinary space reaches.
CELL_GAP = 0.9
# In line heights: the strokes of letters in two close rows can add up to a shorter one.
LEAST_BORDER = 2.5


def phrases_of(
    reader: Reader, image: PageImage, lines: list[Line], rulings: RulingLines, height: float
) -> list[Line]:
    down = rulings.down[rulings.down[:, 3] - rulings.down[:, 1] > LEAST_BORDER * height]
    cuts = [_between_rulings(image, line, down, height) for line in lines]
    found = []
    for line, polygons, pieces in zip(lines, cuts, read_pieces(reader, image, cuts), strict=True):
        # A cut may lose the ruling line that was taken for a letter, and nothing more.
        kept = sum(len(piece.text.replace(" ", "")) for piece in pieces)
        found += (
            pieces if pieces and kept > len(line.text.replace(" ", "")) - len(polygons) else [line]
        )
    return [phrase for line in found for phrase in split_line(line, _wide_gaps(line, height))]


def _between_rulings(image: PageImage, line: Line, down: Boxes, height: float) -> list[LinePolygon]:
    """The reader may take a ruling line for a letter, or run the numbers beside it together."""
    x0, y0, x1, y1 = line.bbox
    crossing = down[(down[:, 1] < y0 - 0.1 * height) & (down[:, 3] > y1 + 0.1 * height)]
    inner = crossing[(crossing[:, 0] > x0 + height / 2) & (crossing[:, 2] < x1 - height / 2)]

    def is_clear(left: float, right: float) -> bool:
        beside = image.ink.within(np.array([left, y0 + 0.2 * height, right, y1 - 0.2 * height]))
        return not image.ink.mask[beside].any()

    # Type that runs over a ruling line is one entry.
    borders = sorted(
        (left, right)
        for left, right in inner[:, ::2].tolist()
        if is_clear(left - 0.3 * height, left - 1) or is_clear(right + 1, right + 0.3 * height)
    )
    starts = [x0 - 0.2 * height, *(right + 1 for _, right in borders)]
    ends = [*(left - 1 for left, _ in borders), x1 + 0.2 * height]
    spans = [(a, b) for a, b in zip(starts, ends, strict=True) if b - a > 0.3 * height]
    return [LinePolygon.level(np.array([a, y0, b, y1])) for a, b in spans] if borders else []


def _wide_gaps(line: Line, height: float) -> list[int]:
    pairs = enumerate(zip(line.words, line.words[1:], strict=False), 1)
    return [number for number, (a, b) in pairs if b.bbox[0] - a.bbox[2] > CELL_GAP * height]
