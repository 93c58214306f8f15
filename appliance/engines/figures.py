"""Pictures, charts and drawings, with the labels that lie in them."""

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.boxes import area_of, grown, height_of, rounded, share_inside, union, width_of
from appliance.document import Box
from appliance.engines.region import Region, line_height
from appliance.engines.rules import Rules, piece_boxes
from appliance.engines.upright import Sheet
from appliance.intake.scan import Pixels

# In line heights: anything smaller is an ornament, a bullet or a logo.
LEAST_SIDE = 2.5
# The share of a picture's box that ink other than text and rules must cover.
LEAST_INK = 0.004
# With nothing from the layout network to support it, it takes this much.
PLAIN_INK = 0.08
# A picture with more of its area under running text is that text's background.
MOST_PROSE = 0.15
EDGE = 0.01  # of the page: where the scanner's borders lie


def with_figures(
    sheet: Sheet, regions: list[Region], pictures: NDArray[np.bool_], rules: Rules, drawn: Pixels
) -> list[Region]:
    """`drawn` is the ink that is neither text nor rules. What holds no picture becomes text."""
    size = sheet.frame.size
    least = LEAST_SIDE * min(line_height([x for r in regions for x in r.lines]), max(size) / 60)
    least = max(least, max(size) / 40)

    def inked(box: Box, share: float) -> bool:
        patch = drawn[sheet.ink.within(box)]
        large = min(width_of(box), height_of(box)) > least
        return bool(large and patch.size and cv2.countNonZero(patch) > share * patch.size)

    seen = cv2.morphologyEx(pictures.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    proposed = [rounded(box) for box in piece_boxes(seen) * np.tile(size, 2) / len(pictures)]
    proposed += [region.bbox for region in regions if region.kind == "figure"]
    boxes = [box for box in proposed if inked(box, LEAST_INK)]
    blots = sheet.ink.blots
    large = [rounded(box) for box in blots[(blots[:, 2:] - blots[:, :2]).min(axis=1) > least]]
    large = [box for box in large if not _at_edge(box, size)]
    boxes += [box for box in large if inked(box, PLAIN_INK)]
    boxes = [union([box, *(b for b in large if share_inside(b, box) > 0.5)]) for box in boxes]

    rest, figures = regions, []
    for box in _merged(_without_text_behind(boxes, regions)):
        if not _without_text_behind([box], regions):
            continue
        labels = [region for region in rest if _labels(region, box, least / LEAST_SIDE)]
        rest = [region for region in rest if region not in labels]
        lines = [line for region in labels for line in region.lines]
        figures.append(Region("figure", lines, union([box, *(r.bbox for r in labels)])))
    return figures + [Region.of("text", r.lines) if r.kind == "figure" else r for r in rest]


def _at_edge(box: Box, size: tuple[int, int]) -> bool:
    margin = EDGE * max(size)
    return min(box[0], box[1], size[0] - box[2], size[1] - box[3]) < margin


def _without_text_behind(boxes: list[Box], regions: list[Region]) -> list[Box]:
    writing = [
        line.bbox
        for region in regions
        if region.is_prose or region.kind == "table" or region.is_form
        for line in region.lines
    ]
    return [
        box
        for box in boxes
        if sum(share_inside(line, box) * area_of(line) for line in writing)
        < MOST_PROSE * area_of(box)
    ]


def _merged(boxes: list[Box]) -> list[Box]:
    merged: list[Box] = []
    for box in sorted(boxes, key=area_of):
        while touching := [
            b for b in merged if max(share_inside(b, box), share_inside(box, b)) > 0.2
        ]:
            merged = [other for other in merged if other not in touching]
            box = union([box, *touching])
        merged.append(box)
    return merged


def _labels(region: Region, figure: Box, margin: float) -> bool:
    if region.kind == "figure":
        return share_inside(region.bbox, figure) > 0.5
    if region.is_prose or region.kind in ("caption", "header", "footer"):
        return False
    # Axis labels stand just outside the drawing.
    brief = all(len(line.text) <= 12 for line in region.lines) and region.kind == "text"
    return share_inside(region.bbox, grown(figure, 2 * margin * brief)) > 0.8
