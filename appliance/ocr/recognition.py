"""A glance at every strip, and a second look, differently framed, at the words in doubt."""

import re
from collections import defaultdict
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from appliance.geometry.line_polygon import LinePolygon
from appliance.models.ctc import Reading
from appliance.models.reader import SQUEEZE, Reader
from appliance.ocr.context_crop import ContextCrop
from appliance.ocr.retry_span import RetrySpan, excerpts_of, with_excerpts
from appliance.preprocess.page_image import PageImage

# Print under this many pixels high has no detail to spare.
COARSE_HEIGHT, COARSE_SQUEEZE = 15, 0.8
# A word, or a number, with a character less sure than this is read again in full.
WORD_AGAIN, NUMBER_AGAIN = 0.8, 0.98
# The second look has more margin, so that it errs otherwise, and it wins a near tie.
SECOND_LOOK_MARGIN, SECOND_LOOK_LEAD = 0.08, 0.05
DISPUTED = 0.9
SURE_IN_COMPANY = 0.65  # and then it beats a glance at the character alone, however sure
# In strip heights. Equal digits need one of the reader's steps between them, a sixth of its height.
LEAST_PITCH, ROOMY_PITCH = 0.3, 0.46
_REPEATING_DIGITS = re.compile(r"\d*(\d)\1\d*")
_FIGURES = re.compile(r"(?:(?<!\d)-)?\d(?:[\d.,]*\d)?")
# A glance can be sure of this and have run two numbers together, such as a date and a time.
_LONG_FIGURES = re.compile(r"(?:\d[-/.:]?){11,}")
_DOUBLED_POINT = re.compile(r"\d[.,]{2}\d")  # one point that two of the reader's steps both saw


def best_readings(
    reader: Reader, sheet: PageImage, strips: list[LinePolygon]
) -> tuple[list[LinePolygon], list[Reading]]:
    """Each strip, running the way in which it reads best, and that reading."""
    strips, company = [strip.forwards() for strip in strips], ContextCrop(sheet.strips)
    readings = reader.read(sheet.scan, sheet.on_scan(strips), list(map(_squeeze, strips)), True)
    retries = [
        (number, excerpt)
        for number, (strip, reading) in enumerate(zip(strips, readings, strict=True))
        for excerpt in _in_doubt(strip, reading, company)
    ]
    seconds = _second_looks(reader, sheet, [(strips[n], excerpt) for n, excerpt in retries])
    settled: defaultdict[int, list[tuple[RetrySpan, Reading]]] = defaultdict(list)
    turned: dict[int, tuple[LinePolygon, Reading]] = {}
    for (number, excerpt), second in zip(retries, seconds, strict=True):
        if abs(excerpt.strip.direction - strips[number].direction) < 30:
            best = _settled(excerpt.reading, excerpt.own_part(second), bool(excerpt.company))
            settled[number].append((excerpt, best))
        elif number not in turned or _merit(second) > _merit(turned[number][1]):
            turned[number] = excerpt.strip, second
    for number, changes in settled.items():
        readings[number] = with_excerpts(readings[number], changes)
    for number, (way, second) in turned.items():
        if _merit(second) > _merit(readings[number]):
            strips[number], readings[number] = way, second
    return strips, readings


def _second_looks(
    reader: Reader, sheet: PageImage, excerpts: list[tuple[LinePolygon, RetrySpan]]
) -> list[Reading]:
    """Each excerpt comes with its whole line."""

    def framed(strip: LinePolygon) -> LinePolygon:
        return sheet.on_scan([strip.widened(SECOND_LOOK_MARGIN)])[0]

    return reader.read(
        sheet.scan,
        [framed(excerpt.strip) for _, excerpt in excerpts],
        [_stretch(line, excerpt.reading) for line, excerpt in excerpts],
        company={n: framed(one.company) for n, (_, one) in enumerate(excerpts) if one.company},
    )


def _squeeze(strip: LinePolygon) -> float:
    return SQUEEZE if strip.height >= COARSE_HEIGHT else COARSE_SQUEEZE


def _in_doubt(strip: LinePolygon, reading: Reading, company: ContextCrop) -> list[RetrySpan]:
    if abs(strip.direction) > 45:  # read downwards so far; it may run upwards, or be one glyph
        short = strip.length < 2.5 * strip.height
        ways = strip.reversed(), LinePolygon.level(strip.box) if short else strip
        return [RetrySpan.whole(way, reading) for way in ways]
    if len(reading.text) <= 1:
        lone, before = company.of(strip)
        return [RetrySpan.whole(lone, reading, before)]
    return excerpts_of(strip, reading, _unsure_characters(strip, reading))


def _unsure_characters(strip: LinePolygon, reading: Reading) -> NDArray[np.bool_]:
    unsure = reading.probabilities < WORD_AGAIN
    for found in _FIGURES.finditer(reading.text):
        number = reading[found.start() : found.end()]
        crowded = _digit_pitch(strip, number) * _squeeze(strip) < LEAST_PITCH
        if crowded or number.probabilities.min() < NUMBER_AGAIN:
            unsure[found.start() : found.end()] = True
    for found in chain(_LONG_FIGURES.finditer(reading.text), _DOUBLED_POINT.finditer(reading.text)):
        unsure[found.start() : found.end()] = True
    return unsure


def _digit_pitch(strip: LinePolygon, reading: Reading) -> float:
    """In strip heights, where digits repeat. Crowded, 5555 reads quite surely as 555."""
    runs = (found.span() for found in _REPEATING_DIGITS.finditer(reading.text))
    pitches = [(reading.centres[b - 1] - reading.centres[a]) / (b - a - 1) for a, b in runs]
    return float(min(pitches)) * strip.length / strip.height if pitches else np.inf


def _stretch(strip: LinePolygon, reading: Reading) -> float:
    pitch = _digit_pitch(strip, reading)
    least = 1 + 2 * SECOND_LOOK_MARGIN  # the wider margin must not make the digits narrower
    return 1.0 if pitch == np.inf else min(max(ROOMY_PITCH / pitch, least), 2)


def _settled(first: Reading, second: Reading, in_company: bool = False) -> Reading:
    """A number on which two looks disagree is doubtful, however sure the better one is."""
    sure = in_company and len(second.text) == 1 and second.confidence > SURE_IN_COMPANY
    better, other = (second, first) if sure or _second_wins(first, second) else (first, second)
    probabilities = better.probabilities.copy()
    for number in _FIGURES.finditer(better.text):
        if number[0] not in _FIGURES.findall(other.text):
            place = slice(*number.span())
            probabilities[place] = np.minimum(probabilities[place], DISPUTED)
    return Reading(better.text, better.centres, probabilities)


def _second_wins(first: Reading, second: Reading) -> bool:
    if first.text.replace(" ", "") == second.text.replace(" ", ""):
        return len(second.text) >= len(first.text)  # the model drops spaces, and adds few
    doubled = [len(_DOUBLED_POINT.findall(reading.text)) for reading in (first, second)]
    if second.text and doubled[0] != doubled[1]:
        return doubled[1] < doubled[0]
    return _merit(second) > _merit(first) - SECOND_LOOK_LEAD


def _merit(reading: Reading) -> float:
    """Confidence, with a little for length: leaving characters out is an easy way to be sure."""
    return reading.confidence * (1 - 0.3 / (1 + len(reading.text)))
