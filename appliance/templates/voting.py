"""Read a line several times over. Framed otherwise, the reader errs otherwise."""

from typing import NamedTuple

from appliance.document import Line, Word
from appliance.geometry.line_polygon import LinePolygon
from appliance.models.reader import Reader
from appliance.ocr.lines import read_each
from appliance.preprocess.page_image import PageImage

MARGINS = (0.0, 0.1, -0.08, 0.05, 0.18)  # of each pass, in polygon heights


class Vote(NamedTuple):
    line: Line  # as most passes read it
    texts: list[str]  # of every pass


def read_by_vote(
    reader: Reader, image: PageImage, polygons: list[LinePolygon], passes: int
) -> list[Vote | None]:
    """None for a polygon that holds no text."""
    lines = read_each(reader, image, [x.widened(by) for x in polygons for by in MARGINS[:passes]])
    return [_vote(lines[at : at + passes]) for at in range(0, len(lines), passes)]


def _vote(passes: list[Line | None]) -> Vote | None:
    if not (plain := passes[0]):
        return None
    texts = [line.text for line in passes if line]
    best = max(filter(None, passes), key=lambda line: texts.count(line.text))
    if best is not plain:  # a wider margin gave it taller boxes
        parts: list[Line | Word] = [best, *best.words]
        for part in parts:
            part.bbox = part.bbox[0], plain.bbox[1], part.bbox[2], plain.bbox[3]
    for word in best.words:
        word.doubtful |= any(map(str.isdigit, word.text)) and not all(word.text in t for t in texts)
    return Vote(best, texts)
