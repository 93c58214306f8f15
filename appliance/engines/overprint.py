"""What was added on top of the print: stamps and pen notes, and the doubt they cast on it."""

import numpy as np

from appliance.document import BBox, Block, Line
from appliance.geometry.boxes import rounded, share_inside
from appliance.geometry.frame import map_boxes
from appliance.layout.blocks import text_block
from appliance.layout.region import Region
from appliance.marks.colour import Mark
from appliance.marks.seals import seal_lettering
from appliance.models.loader import Models
from appliance.ocr.lines import read_lines
from appliance.preprocess.page_image import PageImage

# A word under lifted ink is trusted only when the reader is this sure of it.
SURE_UNDER_INK = 0.98


def comment_of(models: Models, image: PageImage, mark: Mark) -> Block:
    """The mark's box is on the scan. Its text is read from its own ink."""
    own = PageImage.of(mark.ink)
    lines = read_lines(models.reader, own, models.detector.find(own.pixels, own.ink))
    box = rounded(map_boxes(np.array(mark.bbox, float), image.frame.from_scan)[0])
    comment = text_block(Region("comment", lines, box))
    comment.lines = []  # their boxes are on the unrolled ink, not on the page
    return comment


def separate_seals(
    image: PageImage, lines: list[Line], seals: list[BBox]
) -> tuple[list[Line], list[Block]]:
    """A grey seal cannot be lifted off, but its own lettering can be kept out of the sentences."""
    comments = []
    for seal in seals:
        own = seal_lettering(image.pixels, seal, lines)
        lines = [line for line in lines if line not in own]
        comments.append(text_block(Region("comment", own, seal)))
    return lines, comments


def doubt_covered_text(blocks: list[Block], covers: list[BBox], sure: float = np.inf) -> None:
    """Mark the words under each cover, but for those read with at least `sure`."""
    for cover in covers:
        for block in (b for b in blocks if b.type != "comment" and share_inside(cover, b.bbox)):
            words = [word for line in block.lines for word in line.words]
            under = [w for w in words if share_inside(w.bbox, cover) and w.confidence < sure]
            for word in under:
                word.doubtful = True
            if (under or not words) and "covered_text" not in block.review:
                block.review.append("covered_text")
