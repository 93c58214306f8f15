"""Seals that colour cannot separate from the print, so that the text under them is flagged."""

import cv2
import numpy as np

from appliance.document import BBox, Line
from appliance.geometry.boxes import share_inside, window
from appliance.imaging.morphology import closed, padded, reduced
from appliance.marks.rings import find_rings
from appliance.pixels import Pixels, to_grey

_WORKING_AREA = 600_000
_PAPER_WINDOW = 9  # wider than any stroke of a seal
_FAINTEST = 0.86  # of the paper's shade; a red seal scanned in grey is pale
_DARKEST_PAPER = 0.6  # of the lightest; anything darker is a photo
_PALER = 30  # grey levels by which a seal's lettering must be paler than the print
_STROKE_PERCENTILE = 3
_SAMPLED_LINES = 12


def find_seals(pixels: Pixels) -> list[BBox]:
    small, scale = reduced(pixels, _WORKING_AREA)
    grey = to_grey(small)
    paper = closed(grey, _PAPER_WINDOW)
    ink = (grey < cv2.convertScaleAbs(paper, alpha=_FAINTEST)).view(np.uint8)
    ink &= paper > _DARKEST_PAPER * np.percentile(paper[::16, ::16], 90)
    return [padded(ring.box(scale), 0, pixels) for ring in find_rings(ink)]


def seal_lettering(pixels: Pixels, seal: BBox, lines: list[Line]) -> list[Line]:
    """The lines that are the seal's own: those within it that are plainly paler than the print."""

    def shade(line: Line) -> float:
        crop = pixels[window(line.bbox)]
        return float(np.percentile(to_grey(crop), _STROKE_PERCENTILE)) if crop.size else 255.0

    within = [line for line in lines if share_inside(line.bbox, seal) > 0.9]
    clear = [line for line in lines if not share_inside(line.bbox, seal)]
    if not (within and clear):
        return []
    print_shade = np.median([shade(line) for line in clear[:: 1 + len(clear) // _SAMPLED_LINES]])
    return [line for line in within if shade(line) > print_shade + _PALER]
