"""Pictures, charts and drawings, with the labels that lie in them."""

from collections.abc import Callable
from itertools import compress, pairwise

import cv2
import numpy as np

from appliance.document import BBox
from appliance.geometry.boxes import (
    Boxes,
    area_of,
    boxes_of,
    centred_in,
    grown,
    height_of,
    rounded,
    runs_in,
    share_inside,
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
    return list(map(rounded, boxes))


def assemble_figures(
    regions: list[Region],
    drawings: list[BBox],
    rulings: RulingLines,
    image: PageImage,
    height: float,
) -> list[Region]:
    """Labels and the drawings that they touch become one figure. Labels of nothing are text."""
    others = [region for region in regions if region.kind != "figure"]
    captions = boxes_of([region for region in others if region.kind == "caption"])
    labels = [part for r in regions if r.kind == "figure" for part in _cut_at(r, captions)]
    titles = [region.bbox for region in others if region.kind in ("caption", "heading")]
    taken = boxes_of(others)
    drawings = [box for box in drawings if not _is_border(box, image.frame.size, bool(others))]

    def is_free(box: BBox) -> bool:
        shared = np.minimum(taken[:, 2:], box[2:]) - np.maximum(taken[:, :2], box[:2])
        return bool(shared.clip(0).prod(axis=1).sum() < MOST_TEXT * area_of(box))

    def is_one(box: BBox) -> bool:
        return is_free(box) and not centred_in(captions, box).any()

    def is_drawn(figure: Region) -> bool:
        box = grown(figure.bbox, height)
        ruled = centred_in(rulings.across, box).any() and centred_in(rulings.down, box).any()
        return bool(ruled) or any(share_inside(drawing, box) > 0 for drawing in drawings)

    pictures = [Region("figure", [], box) for box in drawings if is_free(box)]
    for figure in _merge_touching(labels + pictures, is_one, height):
        large = min(width_of(figure.bbox), height_of(figure.bbox)) > LEAST_SIDE * height
        if large and is_drawn(figure):
            others += _split_by_titles(figure, titles, image, height)
        elif figure.lines:
            others.append(Region.of("text", figure.lines))
    return others


def _cut_at(labels: Region, captions: Boxes) -> list[Region]:
    """Charts one under the other have their scales in line, but a caption between them."""
    levels = np.sort(captions[centred_in(captions, labels.bbox), 1])
    bands = levels.searchsorted(boxes_of(labels.lines)[:, 1])
    return [Region.of("figure", list(compress(labels.lines, bands == n))) for n in np.unique(bands)]


def _merge_touching(
    pending: list[Region], is_one: Callable[[BBox], bool], reach: float
) -> list[Region]:
    def may_merge(a: BBox, b: BBox) -> bool:
        return max(share_inside(a, b), share_inside(b, a)) > 1 - MOST_TEXT or is_one(union([a, b]))

    figures: list[Region] = []
    while pending:
        figure = pending.pop()
        near = (other for other in figures if share_inside(other.bbox, grown(figure.bbox, reach)))
        if other := next((o for o in near if may_merge(figure.bbox, o.bbox)), None):
            figures.remove(other)
            pending.append(
                Region("figure", other.lines + figure.lines, union([figure.bbox, other.bbox]))
            )
        else:
            figures.append(figure)
    return figures


def _split_by_titles(
    figure: Region, titles: list[BBox], image: PageImage, height: float
) -> list[Region]:
    """Pictures that stand side by side, each with its own title or caption, are several."""
    (x0, y0, x1, y1), reach = figure.bbox, round(REACH * height)
    above, below = (
        sorted(title for title in titles if share_inside(title, (x0, y - reach, x1, y + reach)))
        for y in (y0, y1)
    )
    blanks = [
        _find_blank(image, (a[2], y0, b[0], y1))
        for a, b in pairwise(above if len(above) > len(below) else below)
        if a[2] < b[0]
    ]
    starts, ends = [x0, *(end for _, end in blanks)], [*(start for start, _ in blanks), x1]
    sides = np.searchsorted(ends[:-1], boxes_of(figure.lines)[:, ::2].mean(axis=1))
    return [
        Region("figure", [figure.lines[n] for n in np.flatnonzero(sides == side)], (a, y0, b, y1))
        for side, (a, b) in enumerate(zip(starts, ends, strict=True))
    ]


def _find_blank(image: PageImage, box: BBox) -> tuple[int, int]:
    """The sides of the widest strip of paper that runs down the box, or else its right edge."""
    blanks = runs_in(image.ink.mask[image.ink.within(box)].max(axis=0, initial=0) == 0)
    if not len(blanks):
        return box[2] - 1, box[2] - 1
    start, end = box[0] + blanks[np.diff(blanks).argmax()] / image.ink.scale
    return round(start), round(end)


def _is_border(box: BBox, size: tuple[int, int], has_text: bool) -> bool:
    """A strip along one edge of the image, or what lies round a page of text."""
    margins = box[0], box[1], size[0] - box[2], size[1] - box[3]
    edges = sum(margin < EDGE * max(size) for margin in margins)
    thin = min(width_of(box), height_of(box)) < MOST_TEXT * min(size)
    return edges > 0 if thin else edges > 2 and has_text
