"""What was added on top of the print: stamps and pen notes, and the doubt they cast on it."""

import numpy as np
from msgspec.structs import replace

from appliance.document import BBox, Block, Line, Word
from appliance.geometry.boxes import grown, height_of, rounded, share_inside
from appliance.geometry.frame import map_boxes
from appliance.imaging.ink import Ink
from appliance.imaging.morphology import dilated, eroded
from appliance.imaging.shades import FAINTEST_PALE, LIGHTER
from appliance.layout.blocks import text_block
from appliance.layout.region import Region
from appliance.marks.colour import Mark
from appliance.marks.seals import seal_lettering
from appliance.models.detector import Detector
from appliance.models.reader import Reader
from appliance.ocr.lines import read_lines
from appliance.preprocess.page_image import PageImage
from appliance.text.doubt import Doubt, flag_block, map_words, raise_doubt, words_in

# A word under lifted ink is trusted only when the reader is this sure of it.
SURE_UNDER_INK = 0.98
# In a word's heights: how far round it other ink counts, and the area of a short stroke.
AMID, STRAY_INK = 1.5, 0.1
EVEN = 0.06  # of the print's contrast, within a broad stroke; blurred print is nowhere so even


def read_mark(detector: Detector, reader: Reader, image: PageImage, mark: Mark) -> Block:
    """A comment, read from the mark's own unrolled ink. So its lines have no place on the page."""
    own = PageImage.of(mark.ink)
    lines = read_lines(reader, own, detector.find(own.pixels, own.ink))
    box = rounded(map_boxes(np.array(mark.bbox, float), image.frame.from_scan)[0])
    return replace(text_block(Region("comment", lines, box)), lines=[])


def note_watermark(image: PageImage) -> list[Block]:
    """It is kept out of the text, but VOID or COPY must still be told."""
    if not (mark := image.watermark):
        return []
    box = rounded(map_boxes(np.array(mark.bbox, float), image.frame.from_scan)[0])
    return [Block("comment", box, mark.text, mark.confidence)]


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


def find_crossed_words(ink: Ink, lines: list[Line]) -> list[BBox]:
    """The struck words amid broad pale strokes, of which theirs may be one: a stamp's edge."""

    def is_amid_pale_ink(box: BBox) -> bool:
        strength = ink.strength[ink.within(grown(box, AMID * height_of(box)))]
        darkest = strength.max(initial=0)
        even = dilated(strength, 3) - eroded(strength, 3) < EVEN * darkest
        pale = (strength > 2 * FAINTEST_PALE) & (strength < LIGHTER * darkest)
        return bool((pale & even).sum() > STRAY_INK * (height_of(box) * ink.scale) ** 2)

    return [x.bbox for line in lines for x in line.words if x.struck and is_amid_pale_ink(x.bbox)]


def doubt_covered_text(blocks: list[Block], covers: list[BBox], lifted: bool) -> list[Block]:
    """Doubt the words under each cover. Where its ink was `lifted`, sure words are spared."""

    def is_hidden(word: Word) -> bool:
        spared = lifted and word.confidence >= SURE_UNDER_INK
        return not spared and any(share_inside(word.bbox, cover) for cover in covers)

    def doubt(block: Block) -> Block:
        touched = block.type != "comment" and any(share_inside(c, block.bbox) for c in covers)
        if not touched or (block.lines and not any(map(is_hidden, words_in(block)))):
            return block
        block = map_words(block, lambda w: raise_doubt(w, Doubt.COVERED) if is_hidden(w) else w)
        return flag_block(block, "covered_text")

    return list(map(doubt, blocks))
