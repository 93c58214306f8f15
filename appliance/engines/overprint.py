"""What was added on top of the print: stamps and pen notes, and the doubt they cast on it."""

import numpy as np

from appliance.boxes import rounded, share_inside
from appliance.document import Block, Box
from appliance.engines.blocks import mean_confidence
from appliance.engines.lines import read_lines
from appliance.engines.marks.colour import Mark
from appliance.engines.region import row_text, rows_of
from appliance.engines.upright import Sheet
from appliance.intake.frame import map_boxes
from appliance.recognize.models import Models

# A word under lifted ink is trusted only when the reader is this sure of it.
SURE_UNDER_INK = 0.98


def comment_of(models: Models, sheet: Sheet, mark: Mark) -> Block:
    """The mark's box is on the scan. Its text is read from its own ink."""
    own = Sheet.of(mark.ink)
    lines = read_lines(models.reader, own, models.detector.find(own.pixels, own.ink))
    box = rounded(map_boxes(np.array(mark.bbox, float), sheet.frame.from_scan)[0])
    return Block("comment", box, "\n".join(map(row_text, rows_of(lines))), mean_confidence(lines))


def doubt_covered_text(blocks: list[Block], covers: list[Box], sure: float = 2.0) -> None:
    """Mark the words under each cover, but for those read with at least `sure`."""
    for cover in covers:
        for block in (b for b in blocks if b.type != "comment" and share_inside(cover, b.bbox)):
            words = [word for line in block.lines for word in line.words]
            under = [w for w in words if share_inside(w.bbox, cover) and w.confidence < sure]
            for word in under:
                word.doubtful = True
            if (under or not words) and "covered_text" not in block.review:
                block.review.append("covered_text")
