"""Whether a PDF's glyphs are the characters that they claim to be. Each is read once.

A glyph is known by its font, its claim and its exact measurements, so a false claim about a known
font is still a new glyph. Digits are often alike in size, and are known by their number too.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from weakref import WeakKeyDictionary

import cv2
import numpy as np
from rapidfuzz.distance import Levenshtein

from appliance.geometry.boxes import window
from appliance.geometry.line_polygon import LinePolygon
from appliance.intake.scan import Specimen
from appliance.models.ctc import Reading
from appliance.models.reader import SQUEEZE, Reader
from appliance.pixels import Pixels, resized, to_grey
from appliance.text.script import is_wide

SURE = 0.95
MOST_SLIPS = 2  # glyphs of a font that are surely read as others; no digit may be as another digit
LEAST_RIGHT, FEW = 0.5, 6  # the share of a font's glyphs that must be read right, of this many
FOREIGN_SHARE = 0.8  # of glyphs that claim another script, and surely read as plain letters
ROW = 12  # glyphs in a line for the reader; as many letters speak for a font
LETTER_HEIGHT = 400  # thousandths of the font size; letters may claim to be punctuation
MOST_KNOWN = 200_000
# Of the line's height: the font size, and where the baseline is. Both as in a detected line.
TYPE_SIZE, BASELINE = 0.8, 0.75
# A font's figures have these heights and one width, whatever they claim to be.
DIGIT_HEADS, DIGIT_FEET, LEAST_FIGURES = range(550, 800), range(-30, 5), 4
# Out of their words, the reader cannot tell these apart.
_ALIKE = ("0oθ", "1il|!/ıj", "1ft", "5s", "9gq", "2z", "8b", "6b", "uv", "7t")

_known: WeakKeyDictionary[Reader, set[Hashable]] = WeakKeyDictionary()


def find_false_fonts(reader: Reader, pixels: Pixels, specimens: list[Specimen]) -> set[str]:
    """A font is read quickly, and in full before it is called false."""
    known = _known.setdefault(reader, set())
    if len(known) > MOST_KNOWN:
        known.clear()
    fonts: defaultdict[str, list[Specimen]] = defaultdict(list)
    for one in specimens:
        fonts[one.font].append(one)
    rows = [row for glyphs in fonts.values() for row in _rows_to_read(glyphs, known)]
    false = _false_among(reader, pixels, rows, first_pass=True)
    false = _false_among(reader, pixels, [x for x in rows if x[0].font in false], first_pass=False)
    known.update(_identity(one) for one in specimens if one.font not in false)
    return false


def _identity(one: Specimen) -> Hashable:
    """A subset numbers its glyphs anew, so letters are known without their number."""
    return one.font, one.text, one.advance, one.head, one.foot, one.text.isdigit() and one.glyph_id


def _rows_to_read(glyphs: list[Specimen], known: set[Hashable]) -> Iterator[list[Specimen]]:
    """Every new figure, and the commonest letters of a font whose letters are mostly new."""
    new = [one for one in glyphs if _identity(one) not in known]
    figures = [one for one in new if one.text.isdigit()]
    if not any(one.text.isdigit() for one in glyphs):
        tall = [one for one in new if one.head in DIGIT_HEADS and one.foot in DIGIT_FEET]
        for advance, count in Counter(one.advance for one in tall).most_common(1):
            figures = [one for one in tall if one.advance == advance and count >= LEAST_FIGURES]
    yield from (figures[start : start + ROW] for start in range(0, len(figures), ROW))
    letters = [one for one in new if not one.text.isdigit()]
    if 2 * len(letters) > sum(not one.text.isdigit() for one in glyphs):
        sample = [x for x in letters if x.text.isalpha() or x.head - x.foot > LETTER_HEIGHT][:ROW]
        if len(sample) > MOST_SLIPS:
            yield sorted(sample, key=lambda one: not one.text.isupper())


def _false_among(
    reader: Reader, pixels: Pixels, rows: list[list[Specimen]], first_pass: bool
) -> set[str]:
    if not rows:
        return set()
    lines = [_draw(pixels, row, reader.height) for row in rows]
    width = max(line.shape[1] for line in lines)
    sheet = np.vstack([np.pad(x, ((0, 0), (0, width - x.shape[1])), "edge") for x in lines])
    polygons = [
        LinePolygon.level((0, number * reader.height, line.shape[1], (number + 1) * reader.height))
        for number, line in enumerate(lines)
    ]
    readings = reader.read(sheet, polygons, SQUEEZE if first_pass else 1.0, first_pass)
    outcomes: defaultdict[str, list[tuple[str, str, bool]]] = defaultdict(list)
    for row, reading in zip(rows, readings, strict=True):
        outcomes[row[0].font] += _align(row, reading)
    return {font for font, seen in outcomes.items() if _is_false(seen)}


def _draw(pixels: Pixels, row: list[Specimen], height: int) -> Pixels:
    """The glyphs side by side, black on white and of one size, wherever they stood on the page."""
    unit, gap = TYPE_SIZE * height / 1000, np.full((height, 1), 255, np.uint8)
    parts: list[Pixels] = []
    for one in row:
        x0, y0, x1, y1 = one.box
        upright = not one.turn % 180
        crop = pixels[window((x0, y0 - 1, x1, y1 + 1) if upright else (x0 - 1, y0, x1 + 1, y1))]
        top, bottom = (round(BASELINE * height - unit * level) for level in (one.head, one.foot))
        top, bottom = max(0, top - 1), min(height, bottom + 1)
        if crop.size and top < bottom:
            glyph = np.rot90(to_grey(crop), -one.turn // 90).copy()
            cv2.normalize(glyph, glyph, 0, 255, cv2.NORM_MINMAX)
            glyph = 255 - glyph if glyph[[0, -1]].mean() < 128 else glyph
            cell = np.full((height, int(np.clip(unit * one.advance, 1, 2 * height))), 255, np.uint8)
            cell[top:bottom] = resized(glyph, cell.shape[1], bottom - top)
            parts += cell, gap
    margin = gap.repeat(height // 6, axis=1)
    return np.hstack([margin, *parts, margin])


def _align(row: list[Specimen], reading: Reading) -> list[tuple[str, str, bool]]:
    """For each glyph: its claim, what was read in its place, and whether that was sure."""
    claims = [_plain(one.text) for one in row]
    seen = [
        (_plain(char), bool(chance > SURE))
        for char, chance in zip(reading.text, reading.probabilities, strict=True)
        if not char.isspace()
    ]
    found = [("", False)] * len(row)
    for edit in Levenshtein.opcodes(claims, [char for char, _ in seen]):
        if edit.tag in ("equal", "replace"):
            found[edit.src_start : edit.src_end] = seen[edit.dest_start : edit.dest_end]
    return [(claim, *read) for claim, read in zip(claims, found, strict=True)]


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKD", text).casefold()[:1]


def _is_false(outcomes: list[tuple[str, str, bool]]) -> bool:
    """The reader lacks many scripts, so of those it is only asked whether they are Latin."""
    spelt = [one for one in outcomes if one[0].isascii() or is_wide(one[0])]
    wrong = [
        (claim, read, sure)
        for claim, read, sure in spelt
        if claim != read and not any(read and {claim, read} <= set(alike) for alike in _ALIKE)
    ]
    slips = [claim + read for claim, read, sure in wrong if sure]
    foreign = len(outcomes) - len(spelt)
    latin = sum(sure and read.isascii() for claim, read, sure in set(outcomes) - set(spelt))
    return (
        any(pair.isdigit() for pair in slips)
        or len(slips) > MOST_SLIPS
        or (len(spelt) >= FEW and len(wrong) > (1 - LEAST_RIGHT) * len(spelt))
        or (foreign >= FEW and latin > FOREIGN_SHARE * foreign)
    )
