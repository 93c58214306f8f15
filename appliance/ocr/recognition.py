"""Text recognition: a first pass at every polygon, and further ones at the words in doubt."""

import re
from collections import defaultdict
from itertools import chain, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from appliance.geometry.line_polygon import LinePolygon
from appliance.models.ctc import DOUBLED_POINT, Reading, reads_better
from appliance.models.reader import SQUEEZE, Reader
from appliance.ocr.consensus import vote, weigh_agreement
from appliance.ocr.context_crop import ContextCrop
from appliance.ocr.retry_span import RetrySpan, find_retry_spans, splice_retries
from appliance.preprocess.page_image import PageImage
from appliance.text.numbers import NUMBER

# Print under this many pixels high has no detail to spare.
COARSE_HEIGHT, COARSE_SQUEEZE = 15, 0.8
# A word, or a number, with a character less sure than this is read again in full.
WORD_AGAIN, NUMBER_AGAIN = 0.8, 0.98
SURE_IN_CONTEXT = 0.65  # and then it beats a first pass at the character alone, however sure
# In polygon heights. Equal digits need one step of the reader between them, a sixth of a height.
LEAST_PITCH, ROOMY_PITCH = 0.3, 0.46
_REPEATING_DIGITS = re.compile(r"\d*(\d)\1\d*")
# A first pass can be sure of this and have run two numbers together, such as a date and a time.
_LONG_FIGURES = re.compile(r"(?:\d[-/.:]?){11,}")


class Rendition(NamedTuple):
    """A way to show words to the reader. Each errs otherwise than the first pass."""

    margin: float  # in polygon heights, like the blur
    stretch: float = 1.0
    blur: float = 0.0


RETRY = Rendition(margin=0.08)
# Closer, for points and thin strokes; wider, for crowded print; blurred, to join a matrix's dots.
FURTHER_VIEWS = (
    Rendition(margin=-0.06),
    Rendition(0, stretch=1.4),
    Rendition(0.03, stretch=1.1, blur=0.027),
)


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
    seconds = _read_views(reader, image, [(polygons[n], span, RETRY) for n, span in retries])
    along: list[tuple[int, RetrySpan, Reading]] = []
    turned: dict[int, tuple[LinePolygon, Reading]] = {}
    for (number, span), second in zip(retries, seconds, strict=True):
        if abs(span.polygon.direction - polygons[number].direction) < 30:
            along.append((number, span, span.own_part(second)))
        elif number not in turned or reads_better(second, turned[number][1], lead=0):
            turned[number] = span.polygon, second
    bests = _settle(reader, image, [(polygons[n], span, second) for n, span, second in along])
    settled: defaultdict[int, list[tuple[RetrySpan, Reading]]] = defaultdict(list)
    for (number, span, _), best in zip(along, bests, strict=True):
        settled[number].append((span, best))
    for number, changes in settled.items():
        readings[number] = splice_retries(readings[number], changes)
    for number, (way, second) in turned.items():
        if reads_better(second, readings[number], lead=0):
            polygons[number], readings[number] = way, second
    return polygons, readings


def _settle(
    reader: Reader, image: PageImage, retried: list[tuple[LinePolygon, RetrySpan, Reading]]
) -> list[Reading]:
    """The reading that stands for each span. What two passes leave open is put to a vote."""
    passes = [[span.reading, retry] for _, span, retry in retried]
    unsettled = (number for number, both in enumerate(passes) if not _is_settled(*both))
    wanted = list(product(unsettled, FURTHER_VIEWS))
    further = _read_views(reader, image, [(*retried[n][:2], view) for n, view in wanted])
    for (number, _), reading in zip(wanted, further, strict=True):
        passes[number].append(retried[number][1].own_part(reading))
    bests = []
    for (_, span, retry), readings in zip(retried, passes, strict=True):
        best = _choose(span, retry)
        others = [other for other in readings if other is not best]
        if len(others) > 1 and best.text:
            best, others = vote(best, others), readings
        bests.append(weigh_agreement(best, others))
    return bests


def _read_views(
    reader: Reader, image: PageImage, views: list[tuple[LinePolygon, RetrySpan, Rendition]]
) -> list[Reading]:
    """Each span comes with its whole line. All are one batch, which fills the canvases."""

    def framed(polygon: LinePolygon, view: Rendition) -> LinePolygon:
        return image.on_scan([polygon.widened(view.margin)])[0]

    return reader.read(
        image.scan,
        [framed(span.polygon, view) for _, span, view in views],
        [max(view.stretch, _stretch(line, span.reading)) for line, span, view in views],
        context={n: framed(x.context, view) for n, (_, x, view) in enumerate(views) if x.context},
        blur=[view.blur for _, _, view in views],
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
    least = 1 + 2 * RETRY.margin  # the wider margin must not make the digits narrower
    return 1.0 if pitch == np.inf else min(max(ROOMY_PITCH / pitch, least), 2)


def _choose(span: RetrySpan, retry: Reading) -> Reading:
    if span.context and len(retry.text) == 1:
        if retry.confidence > SURE_IN_CONTEXT:
            return retry
        if retry.text == span.reading.text:  # after letters, 0 may be O or o, yet it is no smudge
            return max(retry, span.reading, key=lambda reading: reading.confidence)
    return retry if reads_better(retry, span.reading) else span.reading


def _is_settled(first: Reading, retry: Reading) -> bool:
    """Two passes settle a number if they agree and the retry is sure. A vote helps no other word,
    nor a lone character, of which only its context tells more."""
    numbers = list(NUMBER.finditer(retry.text))
    return len(first.text) <= 1 or (
        NUMBER.findall(first.text) == [found[0] for found in numbers]
        and all(retry[slice(*x.span())].probabilities.min() >= NUMBER_AGAIN for x in numbers)
    )
