"""Lines that a ruling line runs down through. The reader takes it for |, [ or 1, or for nothing."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace as replace_fields
from itertools import chain, pairwise
from typing import NamedTuple

import cv2
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from appliance.document import BBox, Line
from appliance.geometry.boxes import (
    Boxes,
    boxes_of,
    centred_in,
    grown,
    height_of,
    rounded,
    runs_in,
    share_inside,
)
from appliance.geometry.line_polygon import LinePolygon
from appliance.imaging.ink import grey_percentile
from appliance.imaging.ruling_lines import RulingLines
from appliance.models.reader import Reader
from appliance.ocr.lines import read_each
from appliance.preprocess.page_image import PageImage
from appliance.text.spacing import make_line, spaced_words

# In line heights: the strokes of letters in two close rows can add up to a shorter border.
LEAST_BORDER = 2.5
# In line heights, with the border in it. Type that runs over a border leaves less.
LEAST_GAP, CLEAR_GAP = 0.17, 0.45
MARGIN = 0.2  # line heights, at each end of a piece
STEADY = 0.55  # of a border's usual darkness, nearly all along it
_PLAIN_WORD = re.compile(r"[A-Z]?[a-z]{4,}\W*")
BARS = "|[]Il1丨"


class _Crossing(NamedTuple):
    ruling: tuple[float, float]  # its box's left and right, by which it is known
    edges: tuple[float, float]  # of its ink, at the line's level
    room: tuple[float, float]  # where the letters on its two sides end and start
    gap: float  # between those, in line heights
    within: bool  # the line, and not just beyond an end of it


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
    crossings = [_find_crossings(image, line, down, height) for line in lines]
    borders = _choose_borders(lines, crossings, boxes_of([*lines, *uncut]), height)
    spans = [_cut_between(line, own, height) for line, own in zip(lines, borders, strict=True)]
    cuts = [[polygon for polygon, _ in own] for own in spans]
    read = iter(read_each(reader, _erase_borders(image, lines, borders), [*chain(*cuts)]))
    found, ends = list(uncut), []
    for line, own, cells in zip(lines, borders, spans, strict=True):
        pieces = [_clip(one, *between) for _, between in cells if (one := next(read))]
        ends += pieces[:1] + pieces[-1:]
        # A cut may lose the borders that were taken for letters, and nothing more.
        kept = sum(len(piece.text.replace(" ", "")) for piece in pieces)
        seen = sum(x.edges[1] > line.bbox[0] and x.edges[0] < line.bbox[2] for x in own)
        whole = kept >= len(line.text.replace(" ", "")) - seen
        found += (
            _strip_bars(one, rulings.down) for one in (pieces if pieces and whole else [line])
        )
    return _drop_repeats(found, ends)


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
    lines: list[Line], crossings: list[list[_Crossing]], boxes: Boxes, height: float
) -> list[list[_Crossing]]:
    """A narrow gap is a border only in a tight grid, where no entry runs over that ruling line."""
    every = [(line, one) for line, own in zip(lines, crossings, strict=True) for one in own]
    every = [(line, one) for line, one in every if one.within]
    overrun = {one.ruling for line, one in every if one.gap < LEAST_GAP or _is_in_word(line, one)}
    rows = Counter(one.ruling for _, one in every)

    def is_border(line: Line, one: _Crossing) -> bool:
        # Other rows cross it too, or have been parted there.
        sides = abs(boxes[:, [2, 0]] - one.ruling) < CLEAR_GAP * height
        parted = bool(sides.any(axis=0).all())
        in_grid = one.ruling not in overrun and (rows[one.ruling] > 1 or parted)
        return one.gap >= CLEAR_GAP or (one.gap >= LEAST_GAP and (in_grid or "|" in line.text))

    def choose(line: Line, own: list[_Crossing]) -> list[_Crossing]:
        """Those beyond a line's ends only bound its pieces."""
        cutting = [one for one in own if one.within and is_border(line, one)]
        return sorted(cutting + [one for one in own if cutting and not one.within])

    return list(map(choose, lines, crossings))


def _erase_borders(
    image: PageImage, lines: list[Line], borders: list[list[_Crossing]]
) -> PageImage:
    """The reader needs a margin, and in a tight grid the border stands in it."""
    if not any(borders):
        return image
    scan = image.scan.copy()
    for line, own in zip(lines, borders, strict=True):
        _, top, _, bottom = grown(line.bbox, 0.15 * height_of(line.bbox))
        paper = cv2.mean(image.ink.paper[image.ink.within(line.bbox)])[0] if own else 0
        for one in image.on_scan(
            [LinePolygon.level(np.array([x.edges[0], top, x.edges[1], bottom])) for x in own]
        ):
            cv2.fillPoly(scan, [(one.outline - 0.5).round().astype(np.int32)], (paper,) * 3)
    return replace_fields(image, scan=scan)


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
    near = down[crossing & (down[:, 2] > x0 - height / 2) & (down[:, 0] < x1 + height / 2), ::2]
    within = (near[:, 1] > first) & (near[:, 0] < last)
    for left, right in near.tolist() if within.any() else ():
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
        room = _run_round(~letters, middle)
        floor = patch.min(axis=0)
        inked = _run_round(~letters & (floor > 0.1 * floor[middle]), middle)
        a, b, start, end = (np.array([*inked, *room]) + columns.start) / image.ink.scale
        gap, inside = (end - start) / height, right > first and left < last
        found.append(_Crossing((left, right), (a, b), (start, end), gap, inside))
    return found


def _run_round(flags: NDArray[np.bool_], place: int) -> tuple[int, int]:
    return next(((a, b) for a, b in runs_in(flags).tolist() if a <= place < b), (place, place))


def _cut_between(
    line: Line, borders: list[_Crossing], height: float
) -> list[tuple[LinePolygon, tuple[float, float]]]:
    """The polygon of each piece, with a margin that stops short of the letters beyond its
    borders, and where those borders stand."""
    x0, y0, x1, y1 = line.bbox
    margin, pieces = MARGIN * height, []
    for before, after in pairwise([None, *borders, None]) if borders else ():
        left, right = before.edges[1] if before else -np.inf, after.edges[0] if after else np.inf
        if min(right, x1) - max(left, x0) > 0.3 * height:
            start = max(max(left, x0) - margin, before.room[0] + 1 if before else 0)
            end = min(min(right, x1) + margin, after.room[1] - 1 if after else np.inf)
            pieces.append((LinePolygon.level(np.array([start, y0, end, y1])), (left, right)))
    return pieces


def _clip(line: Line, left: float, right: float) -> Line:
    def clip(box: BBox) -> BBox:
        x0, x1 = np.clip(box[::2], left, right)
        return rounded((min(x0, x1 - 1), box[1], x1, box[3]))

    words = [replace(word, bbox=clip(word.bbox)) for word in line.words]
    return replace(line, bbox=clip(line.bbox), words=words)
