"""The visible text of a born-digital page, as the lines that a detector would find.

Whatever is in doubt is left out, and its ink is then reported for reading from the pixels.
"""

import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
import pymupdf
from numpy.typing import NDArray

from appliance.document import BBox
from appliance.intake.pdf.glyph_lines import Glyph, Rect, lines_of
from appliance.intake.scan import Scan
from appliance.options import Turn
from appliance.pixels import Pixels, to_grey

_FLAGS = pymupdf.TEXT_CLIP | pymupdf.TEXT_MEDIABOX_CLIP
_PAINTED = pymupdf.mupdf.FZ_STEXT_FILLED | pymupdf.mupdf.FZ_STEXT_STROKED
_TURNS: dict[tuple[float, float], Turn] = {(1, 0): 0, (0, -1): 90, (-1, 0): 180, (0, 1): 270}
_BULLETS = {"\uf0b7": "•", "\uf0a7": "▪"}  # as word processors take them from symbol fonts
_UNMAPPED = ("Co", "Cc", "Cn", "Cs")
_ASCENT, _DESCENT = 0.88, 0.22  # of the font size; fonts' own figures are often far out
_COVERS = ("fill-path", "fill-image", "fill-imgmask", "fill-shade")
_THINNEST_COVER = 3.0  # points; anything thinner is a rule or a strike-through
_SMALL_PRINT_PERCENTILE = 10
_CONTRAST = 24  # grey levels within a character's box, below which nothing is to be seen
_EDGE_CONTRAST = 48
_RULE_PIXELS = 21  # at half size: a straight edge this long is not part of a letter
_GLYPH_PIXELS = 4  # at half size: the least height of ink that could be read
_WORD_GAP = (11, 3)

Paint = list[tuple[str, Rect]]


@dataclass
class PageText:
    """Glyphs in points on the page as a viewer shows it."""

    runs: list[list[Glyph]] = field(default_factory=list)
    turn: Turn = 0
    small_size: float = 0.0
    images: list[Rect] = field(default_factory=list)


def extract(page: pymupdf.Page, drawing: pymupdf.DisplayList, paint: Paint) -> PageText:
    if not any(kind in ("fill-text", "stroke-text") for kind, _ in paint):
        return PageText()
    blocks = pymupdf.TextPage(drawing.get_textpage(_FLAGS)).extractRAWDICT()["blocks"]
    lines = [line for block in blocks for line in block.get("lines", ())]
    covered = _covered_origins(page, paint)
    runs = [(_turn(line), _glyphs(line, covered)) for line in lines]
    weights: Counter[Turn] = Counter()
    for turn, run in runs:
        if turn is not None and run:
            weights[turn] += len(run)
    if not weights:
        return PageText()
    main_turn = weights.most_common(1)[0][0]
    kept = [run for turn, run in runs if turn == main_turn and run]
    sizes = [glyph.size for run in kept for glyph in run if not glyph.doubtful]
    if not sizes:
        return PageText()
    return PageText(
        runs=kept,
        turn=main_turn,
        small_size=float(np.percentile(sizes, _SMALL_PRINT_PERCENTILE)),
        images=[
            tuple(pymupdf.Rect(rect) * page.rotation_matrix & page.rect)
            for kind, rect in paint
            if kind in ("fill-image", "fill-imgmask")
        ],
    )


def place(text: PageText, scan: Scan) -> None:
    """Fill the scan's embedded lines and picture boxes. Needs no PyMuPDF, and so no lock."""
    if not text.runs or scan.size_points is None:
        return
    grey = to_grey(scan.pixels)
    scale = np.tile(np.divide(scan.size, scan.size_points), 2)

    def on_pixels(rects: list[Rect]) -> list[BBox]:
        boxes = np.clip(np.rint(np.reshape(rects, (-1, 4)) * scale), 0, scan.size * 2)
        return [(x0, y0, x1, y1) for x0, y0, x1, y1 in boxes.astype(int).tolist()]

    glyphs = [glyph for run in text.runs for glyph in run]
    for glyph, box in zip(glyphs, on_pixels([glyph.rect for glyph in glyphs]), strict=True):
        glyph.box = box
    scan.embedded_lines = lines_of(text.runs, text.turn, lambda box: _shows(grey, box))
    if scan.embedded_lines:
        scan.embedded_turn = text.turn
        images = [box for box in on_pixels(text.images) if _shows(grey, box)]
        explained = images + [line.bbox for line in scan.embedded_lines]
        scan.picture_boxes = images + _other_ink(grey, explained)


def _turn(line: dict[str, Any]) -> Turn | None:
    x, y = line["dir"]
    return None if line["wmode"] else _TURNS.get((round(x, 2), round(y, 2)))


def _glyphs(line: dict[str, Any], covered: set[tuple[int, int]]) -> list[Glyph]:
    across, down = line["dir"]
    glyphs = []
    for span in line["spans"]:
        if not (span["char_flags"] & _PAINTED and span["alpha"]):
            continue
        size = span["size"]
        above, below = _ASCENT * size, _DESCENT * size
        for char in span["chars"]:
            (x, y), (x0, y0, x1, y1) = char["origin"], char["bbox"]
            if abs(across) > abs(down):
                y0, y1 = (y - above, y + below) if across > 0 else (y - below, y + above)
            else:
                x0, x1 = (x - above, x + below) if down < 0 else (x - below, x + above)
            text = _BULLETS.get(char["c"], char["c"])
            unmapped = text == "\ufffd" or unicodedata.category(text) in _UNMAPPED
            hidden = bool(covered) and (round(x), round(y)) in covered
            doubtful = (unmapped or hidden) and not text.isspace()
            glyphs.append(Glyph(text, (x0, y0, x1, y1), size, span["color"], doubtful))
    return glyphs


def _covered_origins(page: pymupdf.Page, paint: Paint) -> set[tuple[int, int]]:
    """The characters that something was painted over: a scan, a redaction or a correction."""
    rects = np.array([rect for _, rect in paint])
    thick = (rects[:, 2:] - rects[:, :2]).min(axis=1) > _THINNEST_COVER
    order = np.flatnonzero(thick & np.array([kind in _COVERS for kind, _ in paint]))
    first_text = next(at for at, (kind, _) in enumerate(paint) if kind.endswith("-text"))
    if not (order > first_text).any():
        return set()
    covers, covered = rects[order], set()
    for span in page.get_texttrace():
        later = _overlapping(covers[np.searchsorted(order, span["seqno"]) :], span["bbox"])
        for _, _, origin, (x0, y0, x1, y1) in span["chars"] if len(later) else ():
            if len(_overlapping(later, ((x0 + x1) / 2, (y0 + y1) / 2) * 2)):
                x, y = pymupdf.Point(origin) * page.rotation_matrix
                covered.add((round(x), round(y)))
    return covered


def _overlapping(rects: NDArray[np.float64], rect: tuple[float, ...]) -> NDArray[np.float64]:
    return rects[((rects[:, :2] < rect[2:]) & (rects[:, 2:] > rect[:2])).all(axis=1)]


def _shows(grey: Pixels, box: BBox) -> bool:
    x0, y0, x1, y1 = box
    if x0 >= x1 or y0 >= y1:
        return False
    darkest, lightest, _, _ = cv2.minMaxLoc(grey[y0:y1, x0:x1])
    return lightest - darkest >= _CONTRAST


def _other_ink(grey: Pixels, explained: list[BBox]) -> list[BBox]:
    """Ink that is neither known text nor a rule: outlined letters, charts, signatures."""
    half = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    gradient = cv2.morphologyEx(half, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    edges = (gradient > _EDGE_CONTRAST).view(np.uint8)
    level = np.ones((1, _RULE_PIXELS), np.uint8)
    rules = cv2.max(*(cv2.morphologyEx(edges, cv2.MORPH_OPEN, way) for way in (level, level.T)))
    edges[cv2.dilate(rules, np.ones((3, 3), np.uint8)) > 0] = 0
    for x0, y0, x1, y1 in explained:
        edges[max(0, y0 // 2 - 1) : y1 // 2 + 3, max(0, x0 // 2 - 1) : x1 // 2 + 3] = 0
    joined = cv2.morphologyEx(edges, cv2.MORPH_CLOSE, np.ones(_WORD_GAP[::-1], np.uint8))
    contours, _ = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    height, width = grey.shape
    return [
        (2 * x, 2 * y, min(width, 2 * (x + w)), min(height, 2 * (y + h)))
        for x, y, w, h in map(cv2.boundingRect, contours)
        if min(w, h) >= _GLYPH_PIXELS
    ]
