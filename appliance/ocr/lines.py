"""Read a page's polygons into lines and words."""

from functools import reduce
from itertools import islice
from operator import or_

import numpy as np

from appliance.document import Line, Word
from appliance.executor import aside
from appliance.geometry.boxes import union
from appliance.geometry.line_polygon import LinePolygon
from appliance.models.ctc import RISKS, Reading
from appliance.models.reader import Reader
from appliance.models.vertical_glyphs import read_columns
from appliance.ocr.confidence.fax_strokes import doubt_lost_strokes
from appliance.ocr.lone_marks import read_by_shape
from appliance.ocr.recognition import recognise
from appliance.ocr.tags.respelling import respell
from appliance.ocr.tags.tagging import style_words, tag_lines
from appliance.preprocess.page_image import PageImage
from appliance.preprocess.show_through import FAINT
from appliance.text.doubt import Doubt, ReadWord
from appliance.text.script import UNREAD, WORD, chinese_share, is_wide

# Below this mean, what the detector found is a smudge or a piece of a picture.
LEAST_CONFIDENCE, LEAST_FOR_ONE = 0.5, 0.65
# In polygon heights: the margin that the detector leaves at each end of a line.
END_MARGIN = 0.25
# In polygon heights: characters this far apart have a space between them, whatever the model says.
SURE_SPACE = 1.3
# What is kept of each word for its confidence. A pitch is in heights, and a gap in pitches.
EVIDENCE = (
    *RISKS,
    *("widest_gap", "summed_risk", "starts_line", "ends_line"),
    *("line_confidence", "height", "pitch", "contrast"),
)


def read_lines(reader: Reader, image: PageImage, polygons: list[LinePolygon]) -> list[Line]:
    """One line for each polygon that holds text, in the same order."""
    return [line for line in read_each(reader, image, polygons) if line]


def read_each(reader: Reader, image: PageImage, polygons: list[LinePolygon]) -> list[Line | None]:
    if not polygons:
        return []
    given = [polygon.forwards() for polygon in polygons]
    tagging = aside(tag_lines, image, given)  # it needs only pixels, but for a turned polygon
    polygons, readings = recognise(reader, image, given)
    turned = [
        polygon for polygon, before in zip(polygons, given, strict=True) if polygon is not before
    ]
    tags = dict(zip(given + turned, tagging.result() + tag_lines(image, turned), strict=True))
    if image.coarse_rows:
        readings = list(map(doubt_lost_strokes, readings))
    if image.orientation.vertical:
        readings = read_columns(reader, image.scan, image.on_scan(polygons), readings)
    chinese = any(chinese_share(one.text) > 0.5 for one in readings if len(one.text) > 1)
    bars = ("_", "一") if chinese else ("_",)

    def finish(polygon: LinePolygon, reading: Reading) -> Line | None:
        if len(reading.text) <= 1 and (reading.text not in bars or abs(polygon.direction) > 45):
            reading = read_by_shape(image, polygon, reading)
        respelt = respell(reader, image, polygon, reading, tags[polygon])
        # A letter that is given up lowers the mean, and must not take its line with it.
        if not any(_is_text(image, polygon, one) for one in (respelt, reading)):
            return None
        return style_words(image, polygon, _line(image, polygon, respelt), tags[polygon])

    return list(map(finish, polygons, readings))


def read_pieces(
    reader: Reader, image: PageImage, cuts: list[list[LinePolygon]]
) -> list[list[Line]]:
    """For each line that was cut into polygons, the pieces that hold text. All are one batch."""
    pieces = iter(read_each(reader, image, [polygon for cut in cuts for polygon in cut]))
    return [list(filter(None, islice(pieces, len(cut)))) for cut in cuts]


def _is_text(image: PageImage, polygon: LinePolygon, reading: Reading) -> bool:
    least = LEAST_CONFIDENCE if len(reading.text) > 1 else LEAST_FOR_ONE
    if reading.confidence < least and 2 * UNREAD not in reading.text:
        return False
    if reading.confidence > 0.95 and len(reading.text) > 2:
        return True
    strength = image.ink.strength[image.ink.within(polygon.box)]
    return bool(strength.max(initial=0) > FAINT * image.ink.contrast)


def _line(image: PageImage, polygon: LinePolygon, reading: Reading) -> Line:
    height = polygon.height / polygon.length  # like the centres, as a fraction of the length
    reading = _insert_spaces(reading, height)
    text, centres = reading.text, reading.centres.tolist()
    chances, doubts = reading.probabilities.tolist(), reading.doubts.tolist()
    pitch = (centres[-1] - centres[0]) / (len(text) - 1) if len(text) > 3 else 0.5 * height
    spans = [found.span() for found in WORD.finditer(text)]
    edges: list[float] = []
    for start, end in spans:
        reach = 0.4 * height if is_wide(text[start]) else min(0.65 * pitch, 0.4 * height)
        left = centres[start] - reach
        if edges and left < edges[-1]:
            left = edges[-1] = (left + edges[-1]) / 2
        edges += left, centres[end - 1] + reach
    edges[0] = min(edges[0], max(edges[0] - 0.3 * height, END_MARGIN * height))
    edges[-1] = max(edges[-1], min(edges[-1] + 0.3 * height, 1 - END_MARGIN * height))
    corners = polygon.points_at(np.array(edges)).reshape(-1, 4, 2).round().astype(int)
    lows, highs = corners.min(axis=1).tolist(), corners.max(axis=1).tolist()
    words: list[Word] = []
    places = zip(spans, lows, highs, _evidence(image, polygon, reading, spans), strict=True)
    for (start, end), (x0, y0), (x1, y1), evidence in places:
        least, doubt = round(min(chances[start:end]), 3), Doubt(reduce(or_, doubts[start:end]))
        box = x0, y0, x1, y1
        words.append(ReadWord(text[start:end], box, least, doubts=doubt, evidence=evidence))
    return Line(text, union(word.bbox for word in words), round(reading.confidence, 3), words)


def _evidence(
    image: PageImage, polygon: LinePolygon, reading: Reading, spans: list[tuple[int, int]]
) -> list[tuple[float, ...]]:
    """The values of `EVIDENCE` for each word. A space counts with the word before it."""
    starts = [start for start, _ in spans]
    steps = np.diff(reading.centres, append=reading.centres[-1]) * polygon.length / polygon.height
    pitch = float(np.median(steps[:-1])) if len(steps) > 1 else 0.5
    within = np.zeros(len(steps))
    for start, end in spans:
        within[start : end - 1] = steps[start : end - 1] / pitch
    contrast = image.ink.strength[image.ink.within(polygon.box)].max(initial=0)
    of_line = [reading.confidence, polygon.height, pitch, float(contrast)]
    worst = np.maximum.reduceat(np.column_stack([reading.risks, within]), starts).tolist()
    summed = np.add.reduceat(1 - reading.probabilities, starts).tolist()
    last = len(spans) - 1
    return [
        (*worst[n], summed[n], float(n == 0), float(n == last), *of_line) for n in range(len(spans))
    ]


def _insert_spaces(reading: Reading, height: float) -> Reading:
    steps = np.diff(reading.centres)
    if steps.max(initial=0) <= SURE_SPACE * height:
        return reading
    wide = np.flatnonzero(steps > max(SURE_SPACE * height, 2 * float(np.median(steps)))) + 1
    for place in wide[::-1]:
        if " " not in reading.text[place - 1 : place + 1]:
            space = Reading.of(" ", reading.centres[place] - steps[place - 1] / 2, 1.0)
            reading = Reading.join([reading[:place], space, reading[place:]])
    return reading
