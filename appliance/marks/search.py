"""Search a page's pixels for marks: all of a scan, and of a PDF only where it has artwork."""

import numpy as np

from appliance.document import BBox, Block
from appliance.geometry.boxes import Boxes, rounded, window
from appliance.imaging.morphology import dilated
from appliance.imaging.ruling_lines import piece_boxes
from appliance.marks.barcodes import find_barcodes
from appliance.marks.checkbox_shapes import propose_boxes
from appliance.marks.seals import find_seals
from appliance.pixels import to_grey
from appliance.preprocess.page_image import PageImage

LEAST_SEAL = 60  # pixels: most of a seal of 12 mm, at the 200 dpi or more that a PDF is drawn at
REACH = 5  # line heights: a box's sides are closer, and paper round it is needed too


def search_barcodes(image: PageImage) -> list[Block]:
    return find_barcodes(image.pixels) if image.artwork is None or len(image.artwork) else []


def search_seals(image: PageImage) -> list[BBox]:
    art = image.artwork
    may_hold = art is None or (art[:, 2:] - art[:, :2] > LEAST_SEAL).all(axis=1).any()
    return find_seals(image.pixels) if may_hold else []


def search_boxes(image: PageImage, line_height: float) -> Boxes:
    """What may be a checkbox. Vertical text has none."""
    proposals = [
        propose_boxes(to_grey(crop), line_height) + area[:2] * 2
        for area in _find_areas(image, max(1, round(line_height)))
        if (crop := image.pixels[window(area)]).size and not image.orientation.vertical
    ]
    return np.vstack([np.empty((0, 4)), *proposals])


def _find_areas(image: PageImage, cell: int) -> list[BBox]:
    width, height = image.frame.size
    if image.artwork is None:
        return [(0, 0, width, height)]
    cells = np.zeros((height // cell + 1, width // cell + 1), np.uint8)
    for x0, y0, x1, y1 in np.unique(image.artwork.clip(0) // cell, axis=0).astype(int).tolist():
        cells[y0 : y1 + 1, x0 : x1 + 1] = 1
    return list(map(rounded, piece_boxes(dilated(cells, REACH)) * cell))
