"""Ruling lines: the borders of tables, frames and the blanks of forms."""

from dataclasses import dataclass

import cv2
import numpy as np

from appliance.document import BBox
from appliance.geometry.boxes import Boxes, centred_in, rounded
from appliance.imaging.ink import Ink, component_stats
from appliance.imaging.morphology import dilated, opened
from appliance.pixels import Pixels
from appliance.text.rows import group_by_level

# In line heights. No letter has a straight stroke as long as these.
LEAST_ACROSS, LEAST_DOWN = 2.2, 1.3
MOST_THICKNESS = 0.4
# Grey levels from the paper. Ruling lines are often lighter than the print.
FAINTEST_RULING = 28
LIGHT_PAPER = 160  # grey level; on a darker band, the gaps in white type are dark and thin too


@dataclass(frozen=True)
class RulingLines:
    across: Boxes
    down: Boxes
    mask: Pixels  # at the ink's scale

    def within(self, box: BBox) -> "RulingLines":
        def clipped(rulings: Boxes) -> Boxes:
            cut = rulings.clip(np.tile(box[:2], 2), np.tile(box[2:], 2))
            return np.asarray(cut[(cut[:, 2:] > cut[:, :2]).all(axis=1)])

        return RulingLines(clipped(self.across), clipped(self.down), self.mask)


def find_ruling_lines(ink: Ink, line_height: float) -> RulingLines:
    height = line_height * ink.scale
    threshold = min(ink.threshold, max(FAINTEST_RULING, ink.threshold / 3))
    marked = ink.stronger_than(threshold)
    thickness = max(4, round(MOST_THICKNESS * height))
    # Close print greys the paper's shade, and the white beside a line is then marked with it.
    dark = ink.mask * ((ink.grey < ink.paper) & (ink.paper > LIGHT_PAPER))
    thin = (marked & ~opened(marked, thickness)) | (dark & ~opened(dark, thickness))
    across = opened(thin, max(12, round(LEAST_ACROSS * height)), 1)
    down = opened(thin, 1, max(10, round(LEAST_DOWN * height)))
    mask = dilated(across | down, 3)
    return RulingLines(piece_boxes(across) / ink.scale, piece_boxes(down) / ink.scale, mask)


def piece_boxes(mask: Pixels) -> Boxes:
    """The box of each connected piece of a sparse mask."""
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    boxes = np.array([cv2.boundingRect(outline) for outline in outlines], float).reshape(-1, 4)
    boxes[:, 2:] += boxes[:, :2]
    return boxes


def ruled_grids(rulings: RulingLines, scale: float) -> list[BBox]:
    """Each lattice of ruling lines with at least two rows and two columns, or three rows of one."""
    if len(rulings.across) < 3 or len(rulings.down) < 2:
        return []
    stats = component_stats(rulings.mask)  # which, unlike outlines, show what lies in a frame
    grids, pieces = [], np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]]) / scale
    for box in pieces:
        across, down = (found[centred_in(found, box)] for found in (rulings.across, rulings.down))
        if len(across) >= 3:  # what floats in a frame is no part of it
            inner = box + 16 / scale * np.array([1, 1, -1, -1])
            floating = pieces[
                ((pieces[:, :2] > inner[:2]) & (pieces[:, 2:] < inner[2:])).all(axis=1)
            ]
            across, down = (_drop_within(found, floating) for found in (across, down))
        if len(across) < 3 or len(down) < 2:
            continue
        # The lines of writing paper run on above and below a table that is drawn on it.
        top, bottom = np.sort(down[:, 1])[1] - 3, np.sort(down[:, 3])[-2] + 3
        level = (across[:, 3] > top - 5) & (across[:, 1] < bottom + 5)
        wide = ruled_positions(across[level], 0.7 * (box[2] - box[0]), 8 / scale)
        tall = ruled_positions(down[:, [1, 0, 3, 2]], 0.5 * (bottom - top), 8 / scale)
        if len(wide) >= 3 and len(tall) >= (3 if len(wide) == 3 else 2):
            grids.append(rounded((box[0], top, box[2], bottom)))
    return grids


def _drop_within(rulings: Boxes, boxes: Boxes) -> Boxes:
    middles = (rulings[:, None, :2] + rulings[:, None, 2:]) / 2
    inside = (middles >= boxes[:, :2]) & (middles <= boxes[:, 2:])
    return np.asarray(rulings[~np.any(inside.all(axis=2), axis=1)])


def ruled_positions(rulings: Boxes, least_length: float, height: float) -> list[float]:
    """The heights at which horizontal lines add up to the length. Broken lines count whole."""
    levels = (rulings[level] for level in group_by_level(rulings, 0.4 * height))
    return [
        float(one[:, 1::2].mean()) for one in levels if (one[:, 2] - one[:, 0]).sum() > least_length
    ]
