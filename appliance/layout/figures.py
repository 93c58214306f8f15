"""Pictures, charts and drawings, with the labels that lie in them."""

from itertools import pairwise

import cv2
import numpy as np

from appliance.document import BBox
from appliance.geometry.boxes import (
    area_of,
    boxes_of,
    centred_in,
    grown,
    height_of,
    rounded,
    share_inside,
    shared_height,
    shared_width,
    union,
    width_of,
)
from appliance.imaging.ink import PAPER_REDUCTION
from appliance.imaging.morphology import closed
from appliance.imaging.ruling_lines import RulingLines, piece_boxes
from appliance.layout.region import Region
from appliance.pixels import Pixels
from appliance.preprocess.page_image import PageImage

# In line heights: a piece of a drawing is longer than a letter, and thicker than a ruling line.
LEAST_LENGTH, LEAST_THICKNESS = 1.2, 0.25
LEAST_INK = 0.004  # of its box: what a chart's thin curve covers
REACH = 2  # line heights: the gap between a chart's bars, and between them and its labels
LEAST_SIDE = 3  # line heights: anything smaller is an ornament, a bullet or a logo
MOST_TEXT = 0.15  # a drawing with more of its area under other blocks is their background
DARK = 0.8  # of the paper's usual shade
EDGE = 0.01  # of the page: where the scanner's borders and a photo's desk lie


def find_drawings(image: PageImage, drawn: Pixels, height: float) -> list[BBox]:
    """Clusters of the ink that is neither text nor ruling lines, and is larger than letters."""
    unit = height * image.ink.scale
    cell = max(1, round(unit / REACH))
    coarse = np.zeros((drawn.shape[0] // cell + 1, drawn.shape[1] // cell + 1), np.uint8)
    pieces = piece_boxes(drawn)
    sizes = (pieces[:, 2:] - pieces[:, :2]) / unit
    large = (sizes.max(axis=1) > LEAST_LENGTH) & (sizes.min(axis=1) > LEAST_THICKNESS)
    kept = [
        box
        for box in map(rounded, pieces[large])
        if cv2.countNonZero(drawn[box[1] : box[3], box[0] : box[2]]) > LEAST_INK * area_of(box)
    ]
    for x0, y0, x1, y1 in kept:
        coarse[y0 // cell : y1 // cell + 1, x0 // cell : x1 // cell + 1] = 1
    clusters = piece_boxes(closed(coarse, REACH**2 + 1)) * cell / image.ink.scale
    return [rounded(box) for box in clusters.clip(0, image.frame.size * 2)]


def find_large_shapes(image: PageImage, drawn: Pixels, height: float) -> list[BBox]:
    """Pictures that a cluster may have run together, or whose smooth parts pass for dark paper."""
    paper = image.ink.paper[::PAPER_REDUCTION, ::PAPER_REDUCTION]
    dark = piece_boxes((paper < DARK * np.median(paper)).astype(np.uint8)) * PAPER_REDUCTION
    boxes = np.vstack([dark, piece_boxes(drawn)]) / image.ink.scale
    boxes = boxes[(boxes[:, 2:] - boxes[:, :2]).min(axis=1) > LEAST_SIDE * height]
    return [box for box in map(rounded, boxes) if not _is_border(box, image.frame.size)]


def assemble_figures(
    regions: list[Region],
    drawings: list[BBox],
    rulings: RulingLines,
    image: PageImage,
    height: float,
) -> list[Region]:
    """Labels and the drawings that they touch become one figure. Labels of nothing are text."""
    labels = [region for region in regions if region.kind == "figure"]
    others = [region for region in regions if region.kind != "figure"]
    captions = [region.bbox for region in others if region.kind == "caption"]
    taken, size = boxes_of(others), image.frame.size

    def is_free(box: BBox) -> bool:
        shared = np.minimum(taken[:, 2:], box[2:]) - np.maximum(taken[:, :2], box[:2])
        return bool(shared.clip(0).prod(axis=1).sum() < MOST_TEXT * area_of(box))

    def is_drawn(figure: Region) -> bool:
        box = grown(figure.bbox, height)
        ruled = centred_in(rulings.across, box).any() and centred_in(rulings.down, box).any()
        return bool(ruled) or any(share_inside(drawing, box) > 0 for drawing in drawings)

    figures: list[Region] = []
    pictures = [Region("figure", [], box) for box in drawings if not _is_border(box, size)]
    for figure in labels + [picture for picture in pictures if is_free(picture.bbox)]:
        reach = grown(figure.bbox, height)
        for other in [other for other in figures if share_inside(other.bbox, reach) > 0]:
            box = union([figure.bbox, other.bbox])
            if is_free(box):
                figures.remove(other)
                figure = Region("figure", other.lines + figure.lines, box)
        figures.append(figure)
    for figure in figures:
        if min(width_of(figure.bbox), height_of(figure.bbox)) > LEAST_SIDE * height and is_drawn(
            figure
        ):
            others += _split_by_captions(figure, captions, height)
        elif figure.lines:
            others.append(Region.of("text", figure.lines))
    return others


def _split_by_captions(figure: Region, captions: list[BBox], height: float) -> list[Region]:
    """Pictures that stand side by side, each over its own caption, are several."""
    x0, y0, x1, y1 = figure.bbox
    foot = (x0, y1, x1, y1 + round(REACH * height))
    under = sorted(c for c in captions if min(shared_width(c, foot), shared_height(c, foot)) > 0)
    cuts = [b[0] - 1 for a, b in pairwise(under) if a[2] < b[0]]
    sides = np.searchsorted(cuts, boxes_of(figure.lines)[:, ::2].mean(axis=1))
    return [
        Region("figure", [figure.lines[n] for n in np.flatnonzero(sides == side)], (a, y0, b, y1))
        for side, (a, b) in enumerate(pairwise([x0, *cuts, x1]))
    ]


def _is_border(box: BBox, size: tuple[int, int]) -> bool:
    at_edge = min(box[0], box[1], size[0] - box[2], size[1] - box[3]) < EDGE * max(size)
    return at_edge and min(width_of(box), height_of(box)) < MOST_TEXT * min(size)
