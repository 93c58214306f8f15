"""The page's writing, found from ink alone: what the unified model's answer is held against."""

from dataclasses import dataclass
from itertools import compress

import cv2
import numpy as np

from appliance.document import BBox, Block
from appliance.geometry.boxes import (
    Boxes,
    boxes_of,
    centred_in,
    grown,
    height_of,
    rounded,
    width_of,
)
from appliance.imaging.ink import Ink
from appliance.text.script import is_wide

# In glyph sizes. Smaller pieces are dust or punctuation; larger ones are drawings.
SMALLEST_LETTER, LARGEST_LETTER = 0.6, 6
NARROWEST_LETTER = 0.2  # on average, and with room for a box that misses half its line
# In a picture, this many marks in a level row are a label, and fewer may be chance.
FEWEST_IN_A_LABEL = 5
LABEL_REACH = np.array([-6, 0, 6, 0])  # in its own heights; short words this near belong to it
MARKS_IN_A_CHINESE_CHARACTER = 3
# Letters break and text has marks of its own, but not so many that ink outnumbers it by this.
SURPLUS_FACTOR, SURPLUS_SLACK = 1.35, 12
# The model misreads letters that are fewer pixels high than this.
LEGIBLE_GLYPH = 8


@dataclass(frozen=True)
class Run:
    """Letters side by side: a word or a few."""

    bbox: BBox
    is_label: bool


def letters_of(ink: Ink) -> Boxes:
    heights = ink.glyphs[:, 3] - ink.glyphs[:, 1]
    size = ink.glyph_size
    return ink.glyphs[(heights >= SMALLEST_LETTER * size) & (heights <= LARGEST_LETTER * size)]


def touching(letters: Boxes, reaches: Boxes, ink: Ink) -> list[Boxes]:
    """The letters in groups, from the top down, by whether their reaches touch."""
    canvas = np.zeros_like(ink.mask)
    for reach in reaches:
        canvas[ink.within(reach)] = 1
    centres = ((letters[:, :2] + letters[:, 2:]) / 2 * ink.scale).astype(int)
    labels = cv2.connectedComponents(canvas)[1][centres[:, 1], centres[:, 0]]
    order = np.argsort(labels)[np.count_nonzero(labels == 0) :]
    groups = np.split(letters[order], np.flatnonzero(np.diff(labels[order])) + 1)
    return groups if len(order) else []


def enclosing(letters: Boxes) -> BBox:
    return rounded([*letters[:, :2].min(axis=0), *letters[:, 2:].max(axis=0)])


def runs_of(letters: Boxes, ink: Ink) -> list[Run]:
    """A letter with no neighbour is left out: nothing tells it from a speck."""
    reaches = letters + (letters[:, 3:] - letters[:, 1:2]) * [-0.5, 0.3, 0.5, -0.3]
    runs = []
    for members in touching(letters, reaches, ink):
        if len(members) > 1:
            box = enclosing(members)
            level = height_of(box) <= 2 * np.median(members[:, 3] - members[:, 1])
            runs.append(Run(box, bool(level) and len(members) >= FEWEST_IN_A_LABEL))
    return runs


def outside(letters: Boxes, blocks: list[Block], margin: float) -> Boxes:
    for block in blocks:
        letters = letters[~centred_in(letters, grown(block.bbox, margin))]
    return letters


def unread_runs(ink: Ink, blocks: list[Block]) -> list[Run]:
    """Writing that no block has read. A picture's box reads nothing."""
    margin = ink.glyph_size  # the model's boxes are a little off
    unread = outside(letters_of(ink), [b for b in blocks if b.type != "figure"], margin)
    runs = runs_of(unread, ink)
    boxes, is_writing = boxes_of(runs), np.ones(len(runs), bool)
    for figure in (block for block in blocks if block.type == "figure"):
        is_writing &= ~centred_in(boxes, grown(figure.bbox, margin))
    for label in (run.bbox for run in runs if run.is_label):
        is_writing |= centred_in(boxes, label + height_of(label) * LABEL_REACH)
    return list(compress(runs, is_writing))


def falls_short(text: str, letters: Boxes) -> bool:
    """Whether there is plainly more ink than the text accounts for."""
    marks = sum(MARKS_IN_A_CHINESE_CHARACTER if is_wide(c) else not c.isspace() for c in text)
    return len(letters) > SURPLUS_FACTOR * marks + SURPLUS_SLACK


def overstates(text: str, components: Boxes) -> bool:
    """Whether there is plainly more text than ink. Letters that touch can make it seem so."""
    return len("".join(text.split())) > SURPLUS_FACTOR * len(components) + SURPLUS_SLACK


def lacks_ink(text: str, box: BBox, ink: Ink) -> bool:
    """Whether the box holds far too little to be that text. Letters may touch, so widths count."""
    components = ink.components[centred_in(ink.components, grown(box, ink.glyph_size))]
    widths, heights = (components[:, 2:] - components[:, :2]).T
    written = widths[heights >= SMALLEST_LETTER * ink.glyph_size].sum()
    return bool(written < NARROWEST_LETTER * ink.glyph_size * sum(map(str.isalnum, text)))


def legible_parts(ink: Ink, box: BBox, longest_side: int) -> list[BBox]:
    """The box, cut between lines or columns until the model need not shrink it past reading."""
    length = max(width_of(box), height_of(box))
    if length <= longest_side or ink.glyph_size * longest_side / length >= LEGIBLE_GLYPH:
        return [box]
    tall = height_of(box) >= width_of(box)
    profile = ink.mask[ink.within(box)].sum(axis=int(tall), dtype=np.float64)
    middle = profile[len(profile) // 3 : 2 * len(profile) // 3 + 1]
    emptiest = np.convolve(middle, np.hanning(9), "same") + middle
    off_centre = np.abs(np.linspace(-1, 1, len(emptiest)))
    offset = round((len(profile) // 3 + int(np.argmin(emptiest + off_centre))) / ink.scale)
    x0, y0, x1, y1 = box
    halves = (
        [(x0, y0, x1, y0 + offset), (x0, y0 + offset, x1, y1)]
        if tall
        else [(x0, y0, x0 + offset, y1), (x0 + offset, y0, x1, y1)]
    )
    return [part for half in halves for part in legible_parts(ink, half, longest_side)]
