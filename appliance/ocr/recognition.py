"""Text recognition: a first pass at every polygon, and a retry of the words in doubt."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from appliance.geometry.line_polygon import LinePolygon
from appliance.models.ctc import DOUBLED_POINT, Reading, reads_better
from appliance.models.reader import SQUEEZE, Reader
from appliance.ocr.context_crop import ContextCrop
from appliance.ocr.retry_span import RetrySpan, find_retry_spans, splice_retries
from appliance.preprocess.page_image import PageImage
from appliance.text.doubt import Doubt
from appliance.text.numbers import NUMBER

# Print under this many pixels high has no detail to spare.
COARSE_HEIGHT, COARSE_SQUEEZE = 15, 0.8
# A word, or a number, with a character less sure than this is read again in full.
WORD_AGAIN, NUMBER_AGAIN = 0.8, 0.98
# The retry has more margin, so that it errs otherwise.
RETRY_MARGIN = 0.08
SURE_IN_CONTEXT = 0.65  # and then it beats a first pass at the character alone, however sure
# In polygon heights. Equal digits need one step of the reader between them, a sixth of a height.
LEAST_PITCH, ROOMY_PITCH = 0.3, 0.46
_REPEATING_DIGITS = re.compile(r"\d*(\d)\1\d*")
# A first pass can be sure of this and have run two numbers together, such as a date and a time.
_LONG_FIGURES = re.compile(r"(?:\d[-/.:]?){11,}")


def recognise(
    reader: Reader, image: PageImage, polygons: list[LinePolygon]
) -> tuple[list[LinePolygon], list[Reading]]:
    """Each polygon, running the way in which it reads best, and that reading."""
    polygons, context = [polygon.forwards() for polygon in polygons], ContextCrop(image.polygons)
    readings = reader.read(image.scan, image.on_scan(polygons), list(map(_squeeze, polygons)), True)
    retries = [
        (number, span)
        for number, (polygon, reading) in enumerate(zip(polygons, readings, strict=True))
        for span in _in_doubt(polygon, reading, context)
    ]
    seconds = _read_retries(reader, image, [(polygons[n], span) for n, span in retries])
    settled: defaultdict[int, list[tuple[RetrySpan, Reading]]] = defaultdict(list)
    turned: dict[int, tuple[LinePolygon, Reading]] = {}
    for (number, span), second in zip(retries, seconds, strict=True):
        if abs(span.polygon.direction - polygons[number].direction) < 30:
            best = _settle(span.reading, span.own_part(second), bool(span.context))
            settled[number].append((span, best))
        elif number not in turned or reads_better(second, turned[number][1], lead=0):
            turned[number] = span.polygon, second
    for number, changes in settled.items():
        readings[number] = splice_retries(readings[number], changes)
    for number, (way, second) in turned.items():
        if reads_better(second, readings[number], lead=0):
            polygons[number], readings[number] = way, second
    return polygons, readings


def _read_retries(
    reader: Reader, image: PageImage, spans: list[tuple[LinePolygon, RetrySpan]]
) -> list[Reading]:
    """Each span comes with its whole line."""

    def framed(polygon: LinePolygon) -> LinePolygon:
        return image.on_scan([polygon.widened(RETRY_MARGIN)])[0]

    return reader.read(
        image.scan,
        [framed(span.polygon) for _, span in spans],
        [_stretch(line, span.reading) for line, span in spans],
        context={n: framed(one.context) for n, (_, one) in enumerate(spans) if one.context},
    )


def _squeeze(polygon: LinePolygon) -> float:
    return SQUEEZE if polygon.height >= COARSE_HEIGHT else COARSE_SQUEEZE


def _in_doubt(polygon: LinePolygon, reading: Reading, context: ContextCrop) -> list[RetrySpan]:
    if abs(polygon.direction) > 45:  # read downwards so far; it may run upwards, or be one glyph
        short = polygon.length < 2.5 * polygon.height
        ways = polygon.reversed(), LinePolygon.level(polygon.box) if short else polygon
        return [RetrySpan.whole(way, reading) for way in ways]
    if len(reading.text) <= 1:
        lone, before = context.of(polygon)
        return [RetrySpan.whole(lone, reading, before)]
    return find_retry_spans(polygon, reading, _unsure_characters(polygon, reading))


def _unsure_characters(polygon: LinePolygon, reading: Reading) -> NDArray[np.bool_]:
    unsure = reading.probabilities < WORD_AGAIN
    for found in NUMBER.finditer(reading.text):
        number = reading[found.start() : found.end()]
        crowded = _digit_pitch(polygon, number) * _squeeze(polygon) < LEAST_PITCH
        if crowded or number.doubts.any() or number.probabilities.min() < NUMBER_AGAIN:
            unsure[found.start() : found.end()] = True
    for found in chain(_LONG_FIGURES.finditer(reading.text), DOUBLED_POINT.finditer(reading.text)):
        unsure[found.start() : found.end()] = True
    return unsure


def _digit_pitch(polygon: LinePolygon, reading: Reading) -> float:
    """In polygon heights, where digits repeat. Crowded, 5555 reads quite surely as 555."""
    runs = (found.span() for found in _REPEATING_DIGITS.finditer(reading.text))
    pitches = [(reading.centres[b - 1] - reading.centres[a]) / (b - a - 1) for a, b in runs]
    return float(min(pitches)) * polygon.length / polygon.height if pitches else np.inf


def _stretch(polygon: LinePolygon, reading: Reading) -> float:
    pitch = _digit_pitch(polygon, reading)
    least = 1 + 2 * RETRY_MARGIN  # the wider margin must not make the digits narrower
    return 1.0 if pitch == np.inf else min(max(ROOMY_PITCH / pitch, least), 2)


def _settle(first: Reading, retry: Reading, in_context: bool = False) -> Reading:
    """A number on which two passes disagree is in doubt, however sure the better one is."""
    sure = in_context and len(retry.text) == 1 and retry.confidence > SURE_IN_CONTEXT
    better, other = (retry, first) if sure or reads_better(retry, first) else (first, retry)
    doubts = better.doubts.copy()
    for number in NUMBER.finditer(better.text):
        if number[0] not in NUMBER.findall(other.text):
            doubts[slice(*number.span())] |= Doubt.PASSES_DISAGREE
    return replace(better, doubts=doubts)
