"""Group a PDF's glyphs into words and lines, whatever order they were drawn in."""

import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby

from appliance.document import BBox, Line, Word
from appliance.geometry.boxes import grown, union
from appliance.options import Turn
from appliance.text.script import is_wide

Rect = tuple[float, float, float, float]

# Distances are in font sizes.
_WIDE_GAP = 1.0  # wider than a justified space, and narrower than most gutters
_SPACE = 0.15
_SAME_ROW = 0.3
_OVERPRINT = 0.1  # bold is faked by drawing a glyph again this close
_SMALLER, _RAISED = 0.85, 0.2  # a superscript's size at most, and how far up it stands at least
_SUPERSCRIPTS = str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻")

_NEIGHBOURS_INK = 1  # pixels by which a glyph may reach into the next one's box


@dataclass(slots=True)
class Glyph:
    text: str
    rect: Rect  # in points; turned upright while lines are formed
    size: float
    colour: int
    doubtful: bool
    box: BBox = (0, 0, 0, 0)  # in pixels
    after_space: bool = False


def lines_of(runs: list[list[Glyph]], turn: Turn, shows: Callable[[BBox], bool]) -> list[Line]:
    """Words that do not show are dropped, and so is every line with a doubtful glyph."""
    pieces = [piece for run in runs for piece in _split_at_gaps(run, turn)]
    lines = []
    for glyphs in _join_neighbours(pieces):
        if not any(glyph.doubtful for glyph in glyphs) and (line := _line(glyphs, shows)):
            lines.append(line)
    return lines


def _upright(rect: Rect, turn: Turn) -> Rect:
    for _ in range(turn // 90):
        x0, y0, x1, y1 = rect
        rect = -y1, x0, -y0, x1
    return rect


def _split_at_gaps(run: list[Glyph], turn: Turn) -> Iterator[list[Glyph]]:
    piece: list[Glyph] = []
    spaced = False
    for glyph in run:
        if glyph.text.isspace():
            spaced = True
            continue
        glyph.rect = _upright(glyph.rect, turn)
        if piece and glyph.rect[0] - piece[-1].rect[2] > _WIDE_GAP * glyph.size:
            yield piece
            piece = []
        glyph.after_space, spaced = spaced, False
        piece.append(glyph)
    if piece:
        yield piece


def _join_neighbours(pieces: list[list[Glyph]]) -> Iterator[list[Glyph]]:
    """Pieces on one baseline with no wide gap between them are one line."""
    for row in _rows(pieces):
        line, *others = sorted(row, key=lambda piece: piece[0].rect[0])
        for piece in others:
            size = min(line[-1].size, piece[0].size)
            gap = piece[0].rect[0] - line[-1].rect[2]
            if gap > _WIDE_GAP * size:
                yield line
                line = piece
            elif gap > -_SPACE * size:
                piece[0].after_space |= gap > _SPACE * size
                line += piece
            else:
                line = _interleave(line, piece)
        yield line


def _rows(pieces: list[list[Glyph]]) -> list[list[list[Glyph]]]:
    rows: list[list[list[Glyph]]] = []
    bottom = float("-inf")
    by_largest = [(max(piece, key=lambda glyph: glyph.size), piece) for piece in pieces]
    for largest, piece in sorted(by_largest, key=lambda pair: pair[0].rect[3]):
        if largest.rect[3] - bottom > _SAME_ROW * largest.size:
            rows.append([])
            bottom = largest.rect[3]
        rows[-1].append(piece)
    return rows


def _interleave(line: list[Glyph], piece: list[Glyph]) -> list[Glyph]:
    """Merge pieces that overlap: a value typed into a gap, or the same text drawn twice."""
    merged: list[Glyph] = []
    for glyph in sorted(line + piece, key=lambda glyph: glyph.rect[0]):
        if merged:
            last = merged[-1]
            if last.text == glyph.text and glyph.rect[0] - last.rect[0] < _OVERPRINT * last.size:
                continue
            gap = glyph.rect[0] - last.rect[2]
            glyph.after_space = gap > _SPACE * glyph.size
            glyph.doubtful |= gap < -_SPACE * glyph.size  # one text on top of another
        merged.append(glyph)
    return merged


def _line(glyphs: list[Glyph], shows: Callable[[BBox], bool]) -> Line | None:
    text = ""
    words: list[Word] = []
    for letters in _word_groups(glyphs):
        if group := _visible(letters, shows):
            word = _spelling(group)
            text += " " + word if words and group[0].after_space else word
            words.append(Word(word, union(glyph.box for glyph in group), 1.0))
    return Line(text, union([word.bbox for word in words]), 1.0, words) if words else None


def _visible(word: list[Glyph], shows: Callable[[BBox], bool]) -> list[Glyph]:
    """Each colour is judged apart, clear of its neighbours: white digits may pad an amount."""
    parts = [list(part) for _, part in groupby(word, key=lambda glyph: glyph.colour)]
    inset = _NEIGHBOURS_INK if len(parts) > 1 else 0
    return [
        glyph
        for part in parts
        if shows(grown(union(glyph.box for glyph in part), -inset))
        for glyph in part
    ]


def _word_groups(glyphs: list[Glyph]) -> Iterator[list[Glyph]]:
    number, numbers, after_wide = 0, [], False
    for glyph in glyphs:
        wide = is_wide(glyph.text)
        number += glyph.after_space or wide or after_wide
        numbers.append(number)
        after_wide = wide
    for _, pairs in groupby(zip(numbers, glyphs, strict=True), key=lambda pair: pair[0]):
        yield [glyph for _, glyph in pairs]


def _spelling(glyphs: list[Glyph]) -> str:
    """Small print raised after a figure (cents, a power, a footnote) is not more of the figure.

    Some fonts map an ideograph to the radical that looks the same.
    """
    text, figure = "", None
    for glyph in glyphs:
        if figure and _is_raised(glyph, figure):
            text += glyph.text.translate(_SUPERSCRIPTS)
        else:
            text, figure = text + glyph.text, glyph if glyph.text.isdigit() else None
    text = text.replace("\xad", "-")
    return unicodedata.normalize("NFKC" if "\u2f00" <= text[0] <= "\u2fdf" else "NFC", text)


def _is_raised(glyph: Glyph, figure: Glyph) -> bool:
    rise = figure.rect[3] - glyph.rect[3]
    return glyph.size < _SMALLER * figure.size and rise > _RAISED * figure.size
