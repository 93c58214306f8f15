"""Seals that colour cannot separate from the print, so that the text under them is flagged."""

import cv2
import numpy as np

from appliance.document import Box
from appliance.engines.marks.masks import closed, padded, reduced
from appliance.engines.marks.rings import find_rings
from appliance.intake.ink import to_grey
from appliance.intake.scan import Pixels

_WORKING_AREA = 600_000
_PAPER_WINDOW = 9  # wider than any stroke of a seal
_FAINTEST = 0.86  # of the paper's shade; a red seal scanned in grey is pale
_DARKEST_PAPER = 0.6  # of the lightest; anything darker is a photo


def find_seals(pixels: Pixels) -> list[Box]:
    small, scale = reduced(pixels, _WORKING_AREA)
    grey = to_grey(small)
    paper = closed(grey, _PAPER_WINDOW)
    ink = (grey < cv2.convertScaleAbs(paper, alpha=_FAINTEST)).view(np.uint8)
    ink &= paper > _DARKEST_PAPER * np.percentile(paper[::16, ::16], 90)
    return [padded(ring.box(scale), 0, pixels) for ring in find_rings(ink)]
