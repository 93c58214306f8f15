"""The typographic features that the layout network takes, which MuPDF measures on a PDF page.

So the lines are set on a scratch page. Only their shapes matter, and one Latin font serves for all.
"""

import re
from operator import attrgetter

import numpy as np
import pymupdf
from numpy.typing import NDArray
from pymupdf import features as rf_features

from appliance.intake.pdf.lock import LOCK

ANALYSIS = (
    pymupdf.TEXT_PRESERVE_WHITESPACE
    | pymupdf.TEXT_ACCURATE_BBOXES
    | pymupdf.TEXT_COLLECT_STYLES
    | pymupdf.TEXT_PARAGRAPH_BREAK
    | pymupdf.TEXT_COLLECT_STRUCTURE
    | pymupdf.TEXT_TABLE_HUNT
)
# The network's first features say what a box holds: its share of digits, then that it is text.
OF_A_TEXT_BOX = (1.0, 0.0, 0.0, 0.0, 0.0)
# Measured heights wobble, and the network takes any change of font size for a meaningful one.
SAME_SIZE = 0.18
DESCENT = 0.22
_NOT_LATIN = re.compile("[^ -~•]")


class Typography:
    def __init__(self, names: list[str]) -> None:
        self._measures = attrgetter(*names[1 + len(OF_A_TEXT_BOX) :])
        with LOCK:
            font = pymupdf.Font("helv")
            self._advances = np.array([font.glyph_advance(code) or 0.35 for code in range(256)])

    def measure(
        self, boxes: NDArray[np.float32], texts: list[str], size: tuple[float, float]
    ) -> NDArray[np.float32]:
        """One row of features for each line. `boxes` and `size` are in points."""
        content = self._content(boxes, texts, size[1])
        with LOCK, pymupdf.open() as scratch:
            page = scratch.new_page(width=size[0], height=size[1])
            page.insert_text((0, 0), " ", fontname="helv")
            scratch.update_stream(page.get_contents()[0], content, compress=False)
            text_page = page.get_textpage(flags=ANALYSIS)
            regions = (pymupdf.mupdf.FzRect(*box) for box in boxes.tolist())
            measured = [
                self._measures(rf_features.fz_features_for_region(text_page, region, 0))
                for region in regions
            ]
        digits = [sum(map(str.isdigit, text)) / len(text) for text in texts]
        rows = [(share, *OF_A_TEXT_BOX, *row) for share, row in zip(digits, measured, strict=True)]
        return np.array(rows, np.float32)

    def _content(self, boxes: NDArray[np.float32], texts: list[str], height: float) -> bytes:
        heights = np.maximum(boxes[:, 3] - boxes[:, 1], 1)
        body = np.quantile(heights, 0.5, weights=list(map(len, texts)), method="inverted_cdf")
        sizes = (
            0.9 * body * np.exp(np.round(np.log(heights / body) / (2 * SAME_SIZE)) * 2 * SAME_SIZE)
        )
        operators = []
        for (x0, y0, x1, y1), text, size in zip(boxes.tolist(), texts, sizes.tolist(), strict=True):
            codes = _NOT_LATIN.sub("H", text).encode("cp1252")
            stretch = (x1 - x0) / (size * self._advances[list(codes)].sum())
            baseline = height - (y0 + y1) / 2 - (0.5 - DESCENT) * size
            # Stretching the letters would change the font size that MuPDF sees; spacing does not.
            spacing = (stretch - 1) * size * self._advances[list(codes)].mean()
            place = f"{spacing:.3f} Tc 1 0 0 1 {x0:.1f} {baseline:.1f} Tm"
            operators.append(f"/helv {size:.1f} Tf {place} <{codes.hex()}> Tj")
        return f"BT {' '.join(operators)} ET".encode()
