"""Cut a table's lines where they run from one cell into the next."""

from appliance.document import Line
from appliance.imaging.ruling_lines import RulingLines
from appliance.models.reader import Reader
from appliance.ocr.mending.ruled_text import cut_at_rulings
from appliance.preprocess.page_image import PageImage
from appliance.text.spacing import split_line

# In line heights: a gap between words that no ordinary space reaches.
CELL_GAP = 0.9


def phrases_of(
    reader: Reader, image: PageImage, lines: list[Line], rulings: RulingLines, height: float
) -> list[Line]:
    found = cut_at_rulings(reader, image, lines, rulings, height)
    return [phrase for line in found for phrase in split_line(line, _wide_gaps(line, height))]


def _wide_gaps(line: Line, height: float) -> list[int]:
    pairs = enumerate(zip(line.words, line.words[1:], strict=False), 1)
    return [number for number, (a, b) in pairs if b.bbox[0] - a.bbox[2] > CELL_GAP * height]
