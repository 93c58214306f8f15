"""Which way a page's text runs, from the detector's polygons and the reader's confidence."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from appliance.geometry.line_polygon import LinePolygon
from appliance.models.ctc import Reading
from appliance.models.reader import SQUEEZE, Reader
from appliance.models.vertical_glyphs import Squares
from appliance.pixels import Pixels
from appliance.text.script import chinese_share

# A polygon at least this many heights long has a direction of its own.
ELONGATED = 1.7
# A chart's slanted labels may outweigh its level ones, but a skewed page has no level lines at all.
SQUARE_FAVOUR = 6
# A sample is this many heights of a line: some twenty letters. Two then fill a full canvas.
SAMPLE_LENGTH = 5.7
FIRST_SAMPLES, MORE_SAMPLES = 3, 12
# How many lines are read, in how many ways, and whether at a first pass, until one round decides.
ROUNDS = (FIRST_SAMPLES, 2, True), (FIRST_SAMPLES + 1, 2, False), (MORE_SAMPLES, 4, False)
# Legibility is the share of a line that sure characters fill. Print the right way up is above this.
PLAINLY_LEGIBLE = 0.8
SURE_CHARACTER = 0.9
# The best way must lead the next by this much to be sure, and by a third of it to change the page.
CLEAR_LEAD = 0.24

Way = Callable[[LinePolygon], LinePolygon]
# (upside down, mirrored) to how such a polygon is read.
WAYS: dict[tuple[bool, bool], Way] = {
    (False, False): lambda polygon: polygon,
    (True, False): LinePolygon.reversed,
    (False, True): LinePolygon.mirrored,
    (True, True): lambda polygon: polygon.reversed().mirrored(),
}


@dataclass(frozen=True)
class Orientation:
    upside_down: bool = False
    mirrored: bool = False
    vertical: bool = (
        False  # Chinese set in columns: the glyphs lie on their side along the polygons
    )
    sure: bool = True
    legibility: float = 0.0


def main_direction(polygons: list[LinePolygon]) -> float | None:
    """Degrees clockwise, from -45 to 135, in which most of the text runs."""
    long = [polygon for polygon in polygons if polygon.length > ELONGATED * polygon.height]
    if not long:
        return None
    angles = np.array([polygon.direction for polygon in long])
    lengths = np.array([polygon.length / polygon.height for polygon in long])
    votes = np.bincount(np.round(angles).astype(int) % 180, lengths, 180)
    votes[[179, 0, 1, 89, 90, 91]] *= SQUARE_FAVOUR
    peak = int(np.sum([np.roll(votes, shift) for shift in range(-4, 5)], axis=0).argmax())
    offsets = (angles - peak + 90) % 180 - 90
    near = np.abs(offsets) < 6
    middle = np.quantile(offsets[near], 0.5, weights=lengths[near] ** 2, method="inverted_cdf")
    return float((peak + middle + 45) % 180 - 45)


def direction_spread(polygons: list[LinePolygon]) -> float:
    """How far, in degrees, the typical line strays from the main direction."""
    main = main_direction(polygons) or 0.0
    long = [polygon for polygon in polygons if polygon.length > 2 * ELONGATED * polygon.height]
    offsets = [min(10, abs((polygon.direction - main + 90) % 180 - 90)) for polygon in long]
    return float(np.average(offsets, weights=[polygon.length for polygon in long])) if long else 0.0


def find_orientation(
    reader: Reader, pixels: Pixels, polygons: list[LinePolygon], direction: float
) -> Orientation:
    """How the polygons that run in `direction` are to be read. Most pages need one short round."""
    along = [
        polygon if abs(polygon.direction - direction) < 90 else polygon.reversed()
        for polygon in polygons
        if abs((polygon.direction - direction + 90) % 180 - 90) < 20
    ]
    longest = sorted(
        along, key=lambda polygon: -min(polygon.length / polygon.height, 3 * SAMPLE_LENGTH)
    )
    pool = [_middle(polygon) for polygon in longest[: max(MORE_SAMPLES, len(longest) // 2)]]
    if not pool:
        return Orientation()
    for count, tried, first_pass in ROUNDS:
        ways = list(WAYS)[:tried]
        samples = pool[:: max(1, len(pool) // count)][:count]
        turned = [WAYS[way](polygon) for way in ways for polygon in samples]
        flat = reader.read(pixels, turned, SQUEEZE if first_pass else 1.0, first_pass)
        readings = {way: flat[n * len(samples) :][: len(samples)] for n, way in enumerate(ways)}
        scores = _legibility(readings)
        best, runner_up = sorted(ways, key=lambda way: -scores[way])[:2]
        sure = scores[best] - scores[runner_up] > CLEAR_LEAD
        if sure and _sureness(readings[best]) > PLAINLY_LEGIBLE:
            break
    as_found = scores[False, False]
    if scores[best] - as_found < CLEAR_LEAD / 3 or (best[1] and not sure):
        plain = [way for way in ways if not way[1]]
        best = max(plain, key=lambda way: scores[way] + (not way[0]) * CLEAR_LEAD / 3)
    chinese = chinese_share("".join(reading.text for reading in readings[best])) > 0.5
    read_as = [WAYS[best](polygon) for polygon in samples]
    vertical = chinese and _glyphs_lie_sideways(reader, pixels, read_as, readings[best])
    return Orientation(*best, vertical, sure, _sureness(readings[best]))


def _middle(polygon: LinePolygon) -> LinePolygon:
    share = min(1.0, SAMPLE_LENGTH * polygon.height / polygon.length)
    return polygon.part(0.5 - share / 2, 0.5 + share / 2)


def _sure_characters(readings: list[Reading]) -> int:
    return sum(int((reading.probabilities > SURE_CHARACTER).sum()) for reading in readings)


def _sureness(readings: list[Reading]) -> float:
    return _sure_characters(readings) / max(1, sum(len(reading.text) for reading in readings))


def _legibility(readings: dict[tuple[bool, bool], list[Reading]]) -> dict[tuple[bool, bool], float]:
    """A way that skips what it cannot read must not gain by that, so all share one divisor."""
    most = max(sum(len(reading.text) for reading in found) for found in readings.values())
    return {way: _sure_characters(found) / max(1, most) for way, found in readings.items()}


def _glyphs_lie_sideways(
    reader: Reader, pixels: Pixels, polygons: list[LinePolygon], readings: list[Reading]
) -> bool:
    """The reader knows upright glyphs and those of a column laid to the left, but no others.

    So with each glyph turned to the right in its place, only a column stays legible.
    """
    pairs = list(zip(polygons, readings, strict=True))[:FIRST_SAMPLES]
    cut = [squares for pair in pairs if (squares := Squares.of(reader, pixels, *pair)).images]
    read = reader.read_images((x.in_a_row(way) for way in (-1, 1) for x in cut), first_pass=True)
    right, left = _sure_characters(read[: len(cut)]), _sure_characters(read[len(cut) :])
    return right > 1.2 * left + 1
