"""A quick look at every strip, and a second one, differently framed, at those in doubt."""

import re

import numpy as np

from appliance.engines.upright import Sheet
from appliance.recognize.reader import Reader, Reading
from appliance.recognize.strip import Strip

# The reader's time goes with a line's width, and clean print reads the same when narrowed to this.
SQUEEZE = 0.65
# Print under this many pixels high has no detail to spare.
COARSE_HEIGHT, COARSE_SQUEEZE = 15, 0.8
# A line with a character less sure than this is read again at its full width.
READ_AGAIN = 0.8
# The second look has more margin, so that it errs otherwise, and it wins a near tie.
SECOND_LOOK_MARGIN, SECOND_LOOK_LEAD = 0.08, 0.02
DISPUTED = 0.9
# In strip heights. Equal digits need one of the reader's steps between them, a sixth of its height.
LEAST_PITCH, ROOMY_PITCH = 0.3, 0.46
_REPEATING_DIGITS = re.compile(r"\d*(\d)\1\d*")
_FIGURES = re.compile(r"-?\d(?:[\d.,]*\d)?")


def best_readings(
    reader: Reader, sheet: Sheet, strips: list[Strip]
) -> tuple[list[Strip], list[Reading]]:
    """Each strip, running the way in which it reads best, and that reading."""
    strips = [strip.reversed() if abs(strip.direction) > 135 else strip for strip in strips]
    readings = reader.read(sheet.scan, sheet.on_scan(strips), list(map(_squeeze, strips)))
    retries = [
        (number, way)
        for number, (strip, reading) in enumerate(zip(strips, readings, strict=True))
        for way in _other_ways(strip, reading)
    ]
    stretches = [_stretch(way, readings[number]) for number, way in retries]
    seconds = reader.read(sheet.scan, sheet.on_scan([way for _, way in retries]), stretches)
    for (number, way), second in zip(retries, seconds, strict=True):
        first, same_way = readings[number], abs(way.direction - strips[number].direction) < 1
        if not same_way:
            if _merit(second) > _merit(first):
                readings[number], strips[number] = second, way
        elif _merit(second) > _merit(first) - SECOND_LOOK_LEAD:
            readings[number] = _checked_by(second, first)
        else:
            readings[number] = _checked_by(first, second)
    return strips, readings


def _squeeze(strip: Strip) -> float:
    return SQUEEZE if strip.height >= COARSE_HEIGHT else COARSE_SQUEEZE


def _other_ways(strip: Strip, reading: Reading) -> list[Strip]:
    if abs(strip.direction) > 45:  # read downwards so far; it may run upwards, or be one glyph
        short = strip.length < 2.5 * strip.height
        return [strip.reversed(), Strip.level(strip.box)] if short else [strip, strip.reversed()]
    unsure = not reading.text or reading.probabilities.min() < READ_AGAIN
    if _digit_pitch(strip, reading) * _squeeze(strip) < LEAST_PITCH:
        return [strip]
    return [strip.widened(SECOND_LOOK_MARGIN)] if unsure else []


def _digit_pitch(strip: Strip, reading: Reading) -> float:
    """In strip heights, where digits repeat. Crowded, 5555 reads quite surely as 555."""
    runs = (found.span() for found in _REPEATING_DIGITS.finditer(reading.text))
    pitches = [(reading.centres[b - 1] - reading.centres[a]) / (b - a - 1) for a, b in runs]
    return float(min(pitches)) * strip.length / strip.height if pitches else np.inf


def _stretch(strip: Strip, reading: Reading) -> float:
    pitch = _digit_pitch(strip, reading)
    least = 1 + 2 * SECOND_LOOK_MARGIN  # the wider margin must not make the digits narrower
    return 1.0 if pitch == np.inf else float(np.clip(ROOMY_PITCH / pitch, least, 2))


def _checked_by(reading: Reading, other: Reading) -> Reading:
    """A number on which two looks disagree is doubtful, however sure the better one is."""
    probabilities = reading.probabilities.copy()
    for number in _FIGURES.finditer(reading.text):
        if number[0] not in _FIGURES.findall(other.text):
            place = slice(*number.span())
            probabilities[place] = np.minimum(probabilities[place], DISPUTED)
    return Reading(reading.text, reading.centres, probabilities)


def _merit(reading: Reading) -> float:
    """Confidence, with a little for length: leaving characters out is an easy way to be sure."""
    return reading.confidence * (1 - 0.3 / (1 + len(reading.text)))
