"""Where a page paints what may be a seal, a barcode or a box to tick."""

import re

import numpy as np

from appliance.geometry.boxes import Boxes
from appliance.intake.pdf.contents import PageContents

_SYMBOL_FONT = re.compile(r"(?i)dings|dingbat|sorts|awesome|code|bar|MSAM|wasy")
_SYMBOLS = re.compile("[\u2200-\u2211\u2213-\u2bff\ue000-\uf8ff\ufffd口]")
_LINE_SHAPE = 5  # times as wide as high
_FEW_LINES = 12  # fewer than a barcode has bars
# In points.
_LONGEST_BAR = 150
_LARGEST_BOX = 45  # a filled rectangle that is wider and higher is a background


def find_artwork(contents: PageContents) -> Boxes:
    """In points: the images, the symbols, and the shapes but for level lines and backgrounds."""
    if contents.shaded:  # a gradient does not say where it lies
        return np.array([[0, 0, np.inf, np.inf]])
    widths, heights = (contents.shape_rects[:, 2:] - contents.shape_rects[:, :2]).T
    level = widths >= _LINE_SHAPE * heights
    bars = level & (widths < _LONGEST_BAR)
    filled = np.array([shape.solid and shape.rectangle for shape in contents.shapes], bool)
    backgrounds = filled & (np.minimum(widths, heights) > _LARGEST_BOX)
    shapes = ~(level | backgrounds) | (bars & (bars.sum() > _FEW_LINES))
    fonts = np.array([bool(_SYMBOL_FONT.search(span.font)) for span in contents.spans], bool)
    symbols = fonts[contents.span_numbers]
    symbols[[found.start() for found in _SYMBOLS.finditer(contents.text)]] = True
    pictures = np.reshape([picture.rect for picture in contents.pictures], (-1, 4))
    return np.vstack([pictures, contents.shape_rects[shapes], contents.rects[symbols]])
