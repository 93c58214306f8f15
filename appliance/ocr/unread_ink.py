"""Ink that the text does not account for is never silent: it gives `unread_ink`."""

import numpy as np

from appliance.document import BBox, Block
from appliance.geometry.boxes import (
    Boxes,
    boxes_of,
    centred_in,
    rounded,
    runs_in,
    share_inside,
    union,
    width_of,
)
from appliance.ocr.missed_text import stands_clear
from appliance.preprocess.page_image import PageImage
from appliance.text.doubt import flag_block
from appliance.text.script import UNREAD

DIRT = 0.002  # of the page
# In line heights. Unread writing this long is some words, not a stain.
UNREAD_LENGTH = 3
# Where the detector saw a line too, it may be as short as an amount.
UNREAD_DETECTED_LENGTH = 1.2
# A spoilt fax code turns rows black from side to side, in streaks, for this share of the page.
LEAST_WIPED, FULL_ROW = 0.1, 0.85
BLACK, WHITE = 64, 192  # grey levels


def flag_unspelt(blocks: list[Block]) -> list[Block]:
    """Flag each block with writing that the reader could not spell. A logo is no such writing."""
    return [
        flag_block(block, "unread_ink")
        if UNREAD in block.text and block.type not in ("formula", "comment")
        else block
        for block in blocks
    ]


def flag_wiped_rows(image: PageImage, blocks: list[Block]) -> list[Block]:
    """A scanner's border is black too, but has no white streaks. A photo has greys."""
    rows = image.ink.grey[:, ::8]
    black = runs_in((rows < BLACK).mean(axis=1) > FULL_ROW)
    if len(black) < 2:
        return []
    lines = boxes_of(
        [line for block in blocks for line in block.lines if len(line.text) > 3] or blocks
    )
    between = np.searchsorted(np.sort(lines[:, 1::2].mean(axis=1)) * image.ink.scale, black[:, 0])
    found = []
    for streaks in np.split(black, 1 + np.flatnonzero(np.diff(between))):
        top, bottom = streaks[0, 0], streaks[-1, 1]
        greys = ((rows[top:bottom] > BLACK) & (rows[top:bottom] < WHITE)).mean()
        white = runs_in((rows[top:bottom] > WHITE).mean(axis=1) > 0.5)
        if len(white) > 1 and np.diff(streaks).sum() > LEAST_WIPED * len(rows) and greys < 0.2:
            box = rounded(np.array([0, top, image.ink.grey.shape[1], bottom]) / image.ink.scale)
            found.append(Block("figure", box, "", 0.0, review=["unread_ink"]))
    return found


def flag_unread_text(
    image: PageImage, missed: Boxes, blocks: list[Block], height: float
) -> list[Block]:
    """An empty, flagged block for each run of letters that nothing on the page accounts for."""
    explained = [line.bbox for block in blocks for line in block.lines]
    explained += [block.bbox for block in blocks if block.type in ("figure", "formula")]
    detected = np.array([polygon.box for polygon in image.polygons]).reshape(-1, 4)

    def least_length(box: BBox) -> float:
        return UNREAD_DETECTED_LENGTH if centred_in(detected, box).any() else UNREAD_LENGTH

    return [
        Block("text", box, "", 0.0, review=["unread_ink"])
        for box in map(rounded, missed)
        if width_of(box) > least_length(box) * height
        and all(share_inside(box, other) < 0.5 for other in explained)
        and _has_letters(image, box, height)
    ]


def flag_unread_page(image: PageImage) -> list[Block]:
    """For a page that gave no block: it is blank only if its ink is no more than dirt."""
    glyphs = image.ink.glyphs
    if (glyphs[:, 2:] - glyphs[:, :2]).prod(axis=1).sum() < DIRT * np.prod(image.frame.size):
        return []
    return [Block("figure", union(map(rounded, glyphs)), "", 0.0, review=["unread_ink"])]


def _has_letters(image: PageImage, box: BBox, height: float) -> bool:
    glyphs = image.ink.glyphs[centred_in(image.ink.glyphs, box)]
    letters = np.count_nonzero(glyphs[:, 3] - glyphs[:, 1] > 0.35 * height)
    return bool(letters > 0.8 * width_of(box) / height) and stands_clear(image, box, height)
