"""Lines that a ruling line runs down through. The reader takes it for |, [ or 1, or for nothing."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from msgspec.structs import replace

from appliance.document import Line
from appliance.geometry.boxes import (
    Boxes,
    boxes_of,
    centred_in,
    grown,
    height_of,
    runs_in,
    share_inside,
)
from appliance.geometry.line_polygon import LinePolygon
from appliance.imaging.ink import grey_percentile
from appliance.imaging.ruling_lines import RulingLines
from appliance.models.reader import Reader
from appliance.ocr.lines import read_pieces
from appliance.preprocess.page_image import PageImage
from appliance.text.spacing import make_line, spaced_words

# In line heights: the strokes of letters in two close rows can add up to a shorter border.
LEAST_BORDER = 2.5
# In line heights, with the border in it. Type that runs over a border leaves less.
LEAST_GAP, CLEAR_GAP = 0.17, 0.45
STEADY = 0.55  # of a border's usual darkness, nearly all along it
_PLAIN_WORD = re.compile(r"[A-Z]?[a-z]{4,}\W*")
BARS = "|[]Il1丨"


class _Crossing(NamedTuple):
    ruling: tuple[float, float]  # its box's left and right, by which it is known
    edges: tuple[float, float]  # at the line's level
    gap: float  # between the letters on its two sides, in line heights


def cut_at_rulings(
    reader: Reader,
    image: PageImage,
    lines: list[Line],
    rulings: RulingLines,
    height: float,
    uncut: Sequence[Line] = (),
) -> list[Line]:
    """Each line, or else what stands between the borders that cross it, read again."""
    down = rulings.down[rulings.down[:, 3] - rulings.down[:, 1] > LEAST_BORDER * height]
    down = down[[_is_steady(image, box) for box in down]]
    borders = _choose_borders(lines, [_find_crossings(image, x, down, height) for x in lines])
    cuts = [_cut_between(line, own, height) for line, own in zip(lines, borders, strict=True)]
    read = read_pieces(reader, image, cuts)
    found = list(uncut)
    for line, own, pieces in zip(lines, borders, read, strict=True):
        # A cut may lose the borders that were taken for letters, and nothing more.
        kept = sum(len(piece.text.replace(" ", "")) for piece in pieces)
        whole = kept >= len(line.text.replace(" ", "")) - len(own)
        kept_lines = pieces if pieces and whole else [line]
        found += (_strip_bars(one, rulings.down) for one in kept_lines)
    return _drop_repeats(found, [pieces[end] for pieces in read if pieces for end in (0, -1)])


def drop_ruling_bars(
    reader: Reader, image: PageImage, lines: list[Line], rulings: RulingLines, height: float
) -> list[Line]:
    """Outside tables too, a frame or a column rule must not come out as a character."""
    barred = [line for line in lines if "|" in line.text]
    plain = [line for line in lines if "|" not in line.text]
    return cut_at_rulings(reader, image, barred, rulings, height, plain) if barred else lines


def _drop_repeats(lines: list[Line], ends: list[Line]) -> list[Line]:
    """Where two polygons overlapped, the end of an entry has been read twice."""
    boxes, repeats = boxes_of(lines), set()
    for end in ends:
        for near in np.flatnonzero(centred_in(boxes, grown(end.bbox, 5 * height_of(end.bbox)))):
            piece, entry = sorted((end, lines[near]), key=lambda line: len(line.text))
            if _repeats(piece, entry):
                repeats.add((piece.text, piece.bbox))
    return [line for line in lines if (line.text, line.bbox) not in repeats]


def _repeats(piece: Line, entry: Line) -> bool:
    is_an_end = entry.text.startswith(piece.text) or entry.text.endswith(piece.text)
    shared = share_inside(piece.bbox, entry.bbox)
    return len(entry.text) > len(piece.text) and shared > (0.3 if is_an_end else 0.6)


def _strip_bars(line: Line, down: Boxes) -> Line:
    """A piece that stands close to a border may still show a sliver of it."""
    if "|" not in line.text[0] + line.text[-1]:
        return line
    x0, y0, x1, y1 = grown(line.bbox, height_of(line.bbox) / 2)
    if not ((down[:, :2] < (x1, y1)) & (down[:, 2:] > (x0, y0))).all(axis=1).any():
        return line
    words = [
        (replace(word, text=word.text.strip("|")), space) for word, space in spaced_words(line)
    ]
    kept = [pair for pair in words if pair[0].text]
    return make_line(kept, line.confidence) if kept else line


def _is_steady(image: PageImage, ruling: Boxes) -> bool:
    """In close print, ones under each other pass for a ruling line, and so does a white lane."""
    place = image.ink.within(ruling)
    if not image.ink.grey[place].size:  # it lies at the page's edge
        return False
    rows = np.asarray(cv2.subtract(image.ink.paper[place], image.ink.grey[place])).max(axis=1)
    return grey_percentile(rows, 8) > STEADY * grey_percentile(rows, 60)


def _choose_borders(
    lines: list[Line], crossings: list[list[_Crossing]]
) -> list[list[tuple[float, float]]]:
    """A narrow gap is a border only in a tight grid, where no entry runs over that ruling line."""
    every = [(line, one) for line, own in zip(lines, crossings, strict=True) for one in own]
    overrun = {one.ruling for line, one in every if one.gap < LEAST_GAP or _is_in_word(line, one)}
    rows = Counter(one.ruling for _, one in every)

    def is_border(line: Line, one: _Crossing) -> bool:
        in_grid = one.ruling not in overrun and rows[one.ruling] > 1
        return one.gap >= CLEAR_GAP or (one.gap >= LEAST_GAP and (in_grid or "|" in line.text))

    return [
        sorted(one.edges for one in own if is_border(line, one))
        for line, own in zip(lines, crossings, strict=True)
    ]


def _is_in_word(line: Line, crossing: _Crossing) -> bool:
    """A typewriter leaves room between the letters of a word for a ruling line to pass."""
    left, right = crossing.edges
    margin = height_of(line.bbox)
    inside = (x for x in line.words if x.bbox[0] + margin < left and right < x.bbox[2] - margin)
    return any(_PLAIN_WORD.fullmatch(word.text) for word in inside)


def _find_crossings(image: PageImage, line: Line, down: Boxes, height: float) -> list[_Crossing]:
    x0, y0, x1, y1 = line.bbox
    crossing = (down[:, 1] < y0 + 0.2 * height) & (down[:, 3] > y1 - 0.2 * height)
    first, last = (
        x + way * height * (-0.4 if one in BARS else 0.4)
        for x, way, one in ((x0, 1, line.text[0]), (x1, -1, line.text[-1]))
    )
    found = []
    for left, right in down[crossing & (down[:, 2] > first) & (down[:, 0] < last), ::2].tolist():
        rows, columns = image.ink.within(
            np.array([left - height, y0 + 0.15 * height, right + height, y1 - 0.15 * height])
        )
        patch = image.ink.strength[rows, columns]
        if not patch.size:
            continue
        # A border is as dark in every row, and so is paper.
        letters = np.ptp(patch, axis=0) > 0.55 * patch.max()
        ruled = (np.array([left, right]) * image.ink.scale).round().astype(int) - columns.start
        middle = ruled[0] + int(patch[:, ruled[0] : ruled[1] + 1].min(axis=0).argmax())
        gaps = runs_in(~letters)
        own = gaps[(gaps[:, 0] <= middle) & (gaps[:, 1] > middle)].tolist()
        start, end = own[0] if own else (middle, middle)
        x0, x1 = (
            np.add((max(start, middle - 2), min(end, middle + 3)), columns.start) / image.ink.scale
        )
        found.append(_Crossing((left, right), (x0, x1), (end - start) / height / image.ink.scale))
    return found


def _cut_between(
    line: Line, borders: list[tuple[float, float]], height: float
) -> list[LinePolygon]:
    x0, y0, x1, y1 = line.bbox
    starts = [x0 - 0.2 * height, *(right for _, right in borders)]
    ends = [*(left for left, _ in borders), x1 + 0.2 * height]
    spans = [
        (a, b) for a, b in zip(starts, ends, strict=True) if min(b, x1) - max(a, x0) > 0.3 * height
    ]
    return [LinePolygon.level(np.array([a, y0, b, y1])) for a, b in spans] if borders else []
