"""Pictures, charts and drawings, with the labels that lie in them."""

import re
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.document import BBox, Line
from appliance.geometry.boxes import (
    area_of,
    grown,
    height_of,
    rounded,
    runs_in,
    share_inside,
    shared_height,
    shared_width,
    union,
    width_of,
)
from appliance.imaging.morphology import closed, opened
from appliance.imaging.ruling_lines import piece_boxes
from appliance.layout.region import Region, without
from appliance.pixels import Pixels
from appliance.preprocess.page_image import PageImage
from appliance.text.rows import line_height

# In line heights: anything smaller is an ornament, a bullet or a logo.
LEAST_SIDE = 3.0
# The share of a picture's box that ink other than text and ruling lines must cover.
LEAST_INK = 0.004
# And its share of all the ink there. A form has some, from boxes and thick ruling lines.
LEAST_DRAWN = 0.2
# With nothing from the layout network to support it, it takes this much.
PLAIN_INK = 0.06
# A picture with more of its area under running text is that text's background.
MOST_PROSE = 0.15
EDGE = 0.01  # of the page: where the scanner's borders and a photo's desk lie
# In line heights: the gap between a chart's bars, and between its drawing and its labels.
REACH = 2.0
# In line heights: a line this long at a figure's top or foot is its title.
TITLE_LENGTH = 10
COLUMN_REACH = 6  # line heights above and below a figure in which text shows the columns
LEGEND_LENGTH = 16  # characters in one of a legend's entries
_TICKS = re.compile(r"[-+\d\s.,:/%$€£¥年月日Q]+")


def detect_figures(
    image: PageImage, regions: list[Region], pictures: NDArray[np.bool_], drawn: Pixels
) -> list[Region]:
    """`drawn` is the ink besides text and ruling lines. What holds no picture becomes text."""
    size = image.frame.size
    height = line_height([line for region in regions for line in region.lines])
    height = float(np.clip(height, max(size) / 120, max(size) / 50))

    def inked(box: BBox, share: float) -> bool:
        patch = drawn[image.ink.within(box)]
        large = min(width_of(box), height_of(box)) > LEAST_SIDE * height
        if not (large and patch.size):
            return False
        all_ink = cv2.countNonZero(image.ink.mask[image.ink.within(box)])
        return cv2.countNonZero(patch) > max(share * patch.size, LEAST_DRAWN * all_ink)

    seen = piece_boxes(opened(pictures.view(np.uint8), 5))
    proposed = [rounded(box) for box in seen * np.tile(size, 2) / len(pictures)]
    proposed += [region.bbox for region in regions if region.kind == "figure"]
    drawings = [box for box in _drawings(image, drawn, height) if not _at_edge(box, size)]
    boxes = [box for box in proposed if inked(box, LEAST_INK) and not _is_border(box, size)]
    boxes = [union([box, *(d for d in drawings if share_inside(d, box) > 0.3)]) for box in boxes]
    boxes += [box for box in drawings if inked(box, PLAIN_INK)]
    grids = [region for region in regions if not region.lines]
    regions = [region for region in regions if region.lines]
    writing = [line.bbox for region in regions if _is_writing(region) for line in region.lines]

    boxes = [box for box in boxes if all(share_inside(box, grid.bbox) < 0.5 for grid in grids)]
    figures = grids
    whole = _merge([box for box in boxes if _covered(box, writing) < MOST_PROSE])
    for box in (part for one in whole for part in _by_column(image, one, writing, drawn, height)):
        if _covered(box, writing) < MOST_PROSE:
            figure, regions = _claim_labels(box, regions, height)
            figures.append(figure)
    return figures + [Region.of("text", r.lines) if r.kind == "figure" else r for r in regions]


def _drawings(image: PageImage, drawn: Pixels, height: float) -> list[BBox]:
    """Clusters of ink that is larger than letters, like the bars of a chart."""
    cell = max(1, round(height * image.ink.scale / 4))
    coarse = np.zeros((drawn.shape[0] // cell + 1, drawn.shape[1] // cell + 1), np.uint8)
    pieces = piece_boxes(drawn)
    sizes = (pieces[:, 2:] - pieces[:, :2]) / (height * image.ink.scale)
    for x0, y0, x1, y1 in pieces[(sizes.max(axis=1) > 1.2) & (sizes.min(axis=1) > 0.25)].astype(
        int
    ):
        if drawn[y0:y1, x0:x1].mean() > 0.03 * 255:  # not the corners of a frame or a sheet
            coarse[y0 // cell : y1 // cell + 1, x0 // cell : x1 // cell + 1] = 1
    clusters = piece_boxes(closed(coarse, round(4 * REACH)))
    return [rounded(box) for box in clusters * cell / image.ink.scale]


def _by_column(
    image: PageImage, box: BBox, writing: list[BBox], drawn: Pixels, height: float
) -> list[BBox]:
    """Pictures that stand side by side in two columns of text are two."""
    x0, y0, x1, y1 = box
    near = [
        line
        for line in writing
        if shared_height(line, box) > -COLUMN_REACH * height and shared_width(line, box) > 0
    ]
    used = image.ink.mask[image.ink.within(box)].max(axis=0, initial=0) > 0
    for line in near:
        used[image.ink.within((line[0] - x0, 0, line[2] - x0, 0))[1]] = True
    middles = x0 + runs_in(~used).mean(axis=1) / image.ink.scale
    gutters = [
        round(x) for x in middles if any(b[2] < x for b in near) and any(b[0] > x for b in near)
    ]
    if not gutters:
        return [box]
    parts = []
    for left, right in pairwise([x0, *gutters, x1]):
        x, y, width, tall = (
            np.array(cv2.boundingRect(drawn[image.ink.within((left, y0, right, y1))]))
            / image.ink.scale
        )
        if min(width, tall) > height:
            parts.append(rounded((left + x, y0 + y, left + x + width, y0 + y + tall)))
    return parts


def _at_edge(box: BBox, size: tuple[int, int]) -> bool:
    return min(box[0], box[1], size[0] - box[2], size[1] - box[3]) < EDGE * max(size)


def _is_border(box: BBox, size: tuple[int, int]) -> bool:
    return _at_edge(box, size) and min(width_of(box), height_of(box)) < 0.15 * min(size)


def _is_writing(region: Region) -> bool:
    return (
        region.is_prose
        or region.kind == "caption"
        or (region.kind in ("table", "figure") and region.is_form)
    )


def _covered(box: BBox, lines: list[BBox]) -> float:
    return sum(share_inside(line, box) * area_of(line) for line in lines) / area_of(box)


def _merge(boxes: list[BBox]) -> list[BBox]:
    merged: list[BBox] = []
    for box in sorted(boxes, key=area_of):
        while touching := [
            b for b in merged if max(share_inside(b, box), share_inside(box, b)) > 0.15
        ]:
            merged = [other for other in merged if other not in touching]
            box = union([box, *touching])
        merged.append(box)
    return merged


def _claim_labels(box: BBox, regions: list[Region], height: float) -> tuple[Region, list[Region]]:
    """The figure, and the regions that are left once it has taken its labels and lost its title."""
    free = [
        (region, line)
        for region in regions
        if region.kind in ("figure", "text", "heading", "list_item", "table", "formula")
        and not (
            region.kind == "table" and region.is_form and len(region.lines) > 2 * len(region.rows)
        )
        for line in region.lines
        if not region.is_prose or (len(region.rows) < 3 and _TICKS.fullmatch(line.text))
    ]
    labels: dict[int, Line] = {}
    for _ in range(3):  # an axis's ticks, then its name, then a legend
        reach = grown(box, REACH * height)
        labels |= {
            id(line): line
            for region, line in free
            if share_inside(line.bbox, box) > 0.5
            or (
                share_inside(line.bbox, reach) > 0.3
                and (region.kind == "figure" or _is_tick(line, region))
            )
        }
        box = union([box, *(line.bbox for line in labels.values())])
    titles = [line for line in labels.values() if _is_title(line, box, height)]
    lines = [line for line in labels.values() if all(line is not title for title in titles)]
    for title in titles:
        box = (box[0], max(box[1], title.bbox[3]), box[2], box[3])
    rest = without(regions, list(labels.values()))
    return Region("figure", lines, box), rest + [Region.of("caption", [title]) for title in titles]


def _is_tick(line: Line, region: Region) -> bool:
    in_legend = len(region.rows) < min(3, len(region.lines)) and len(line.text) <= LEGEND_LENGTH
    brief = region.kind == "text" and (len(line.text) <= 3 or in_legend)
    return brief or bool(_TICKS.fullmatch(line.text))


def _is_title(line: Line, figure: BBox, height: float) -> bool:
    wordy = sum(map(str.isalpha, line.text)) > 0.5 * len(line.text)
    at_top = line.bbox[1] < figure[1] + 1.5 * height < line.bbox[3] + 2 * height < figure[3]
    return wordy and at_top and width_of(line.bbox) > TITLE_LENGTH * height
