"""Characters under each other on a level page: one turned line, or a column of figures."""

import numpy as np

from appliance.document import BBox, Block, Line
from appliance.geometry.boxes import (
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
from appliance.geometry.line_polygon import LinePolygon
from appliance.models.reader import Reader
from appliance.ocr.lines import read_each, read_lines, read_pieces
from appliance.preprocess.page_image import PageImage
from appliance.text.doubt import Doubt, raise_doubt
from appliance.text.rows import group_by_level, line_height
from appliance.text.script import chinese_share
from appliance.text.spacing import make_line, rewrite_line, spaced_words

SURE = 0.9
# Digits that run down a page are a stamped serial number if this many; else perhaps a column.
SERIAL_LENGTH = 6
# In line heights: the lines that show where the margins are, and the largest type of a stamp.
BODY_LENGTH, WIDEST_STAMP = 6, 3
SIDE_MARGIN = 0.13  # of the page's width, at most


def read_page_lines(reader: Reader, image: PageImage) -> list[Line]:
    """The lines of all the image's polygons."""
    return split_figure_columns(reader, image, read_lines(reader, image, image.polygons))


def split_figure_columns(reader: Reader, image: PageImage, lines: list[Line]) -> list[Line]:
    """The detector joins quantities that stand under each other: 1, 4, 4 must not become 144."""
    height = line_height(lines)
    cuts = [_figure_polygons(image, x, height) if _may_be_column(x, height) else [] for x in lines]
    result = []
    for line, cut, pieces in zip(lines, cuts, read_pieces(reader, image, cuts), strict=True):
        if len(pieces) > 1 and sum(piece.confidence > SURE for piece in pieces) > 0.7 * len(cut):
            result += pieces
        elif len(cut) > 1 and line.text.isdigit() and len(line.text) < SERIAL_LENGTH:
            result.append(rewrite_line(line, [raise_doubt(line.words[0], Doubt.STACKED)]))
        else:
            result.append(line)
    return result


def _may_be_column(line: Line, height: float) -> bool:
    tall = height_of(line.bbox) > max(1.7 * height, 1.3 * width_of(line.bbox))
    return tall and width_of(line.bbox) < 2 * height and chinese_share(line.text) < 0.5


def _figure_polygons(image: PageImage, line: Line, height: float) -> list[LinePolygon]:
    x0, y0, x1, _ = line.bbox
    inked = image.ink.mask[image.ink.within(line.bbox)].max(axis=1, initial=0) > 0
    runs = runs_in(inked) / image.ink.scale
    middles = y0 + runs[np.diff(runs)[:, 0] > 0.35 * height].mean(axis=1)
    reach = np.array([-0.25, -0.5, 0.25, 0.5]) * height
    return [LinePolygon.level(np.array([x0, y, x1, y]) + reach) for y in middles]


def join_vertical_text(reader: Reader, image: PageImage, lines: list[Line]) -> list[Line]:
    """Text that runs up or down a level page is often detected in pieces. Read it whole."""
    boxes = boxes_of(lines)
    sizes = boxes[:, 2:] - boxes[:, :2]
    columns: list[list[Line]] = []
    for number in sorted(
        np.flatnonzero(sizes[:, 1] > 0.55 * sizes[:, 0]), key=lambda n: boxes[n, 1]
    ):
        line = lines[number]
        column = next(
            (one for one in columns[::-1][:20] if _is_under(line.bbox, one[-1].bbox)), None
        )
        if column is None:
            columns.append([line])
        else:
            column.append(line)
    columns = [column for column in columns if len(column) > 1 and not _stands_upright(column)]
    polygons = [_downwards(union(line.bbox for line in column)) for column in columns]
    for column, whole in zip(columns, read_each(reader, image, polygons), strict=True):
        if (
            whole
            and whole.confidence > SURE
            and len(whole.text) >= sum(len(x.text) for x in column) - 1
        ):
            lines = [line for line in lines if all(line is not piece for piece in column)] + [whole]
    return lines


def _stands_upright(column: list[Line]) -> bool:
    """Most pieces of a column of figures read surely as they stand."""
    level = (
        line
        for line in column
        if len(line.text) == 1 or height_of(line.bbox) < 1.2 * width_of(line.bbox)
    )
    return sum(line.confidence > SURE for line in level) > len(column) / 2


def _is_under(box: BBox, above: BBox) -> bool:
    width = max(width_of(box), width_of(above))
    in_line = abs(box[0] + box[2] - above[0] - above[2]) < 0.6 * width
    return in_line and box[1] - above[3] < 0.8 * width


def separate_margin_stamps(
    reader: Reader, image: PageImage, lines: list[Line]
) -> tuple[list[Line], list[Block]]:
    """A sideways line in a margin is a header. It is detected in scraps, or as stray words."""
    height, (width, page_height) = line_height(lines), image.frame.size
    body = boxes_of([line for line in lines if width_of(line.bbox) > BODY_LENGTH * height])
    if not len(body) or image.orientation.vertical:
        return lines, []
    left = min(np.percentile(body[:, 0], 25), SIDE_MARGIN * width)
    right = max(np.percentile(body[:, 2], 90), (1 - SIDE_MARGIN) * width)
    margins = rounded((0, 0, left, page_height)), rounded((right, 0, width, page_height))
    runs = [box for margin in margins for box in _find_sideways_runs(image, margin, height)]
    found = read_lines(reader, image, [_downwards(grown(x, 0.15 * width_of(x))) for x in runs])
    stamps = [x for x in found if x.confidence > SURE and len(x.text) >= SERIAL_LENGTH]
    for stamp in stamps:
        lines = list(filter(None, (_outside(line, stamp.bbox) for line in lines)))
    return lines, [Block("header", x.bbox, x.text, x.confidence, lines=[x]) for x in stamps]


def _find_sideways_runs(image: PageImage, margin: BBox, height: float) -> list[BBox]:
    """Runs of glyphs under each other that are wider than high, as letters on their side are."""
    glyphs = image.ink.glyphs[centred_in(image.ink.glyphs, margin)]
    glyphs = glyphs[glyphs[:, 2] - glyphs[:, 0] < WIDEST_STAMP * height]
    found = []
    for column in group_by_level(glyphs[:, [1, 0, 3, 2]], 0.4 * height):
        own = glyphs[column][np.argsort(glyphs[column, 1])]
        for run in np.split(
            own, 1 + np.flatnonzero(own[1:, 1] - own[:-1, 3] > WIDEST_STAMP * height)
        ):
            widths, heights = (run[:, 2:] - run[:, :2]).T
            box = union(map(rounded, run))
            dense = heights.sum() > 0.45 * height_of(box)
            if len(run) >= SERIAL_LENGTH and dense and np.mean(widths > heights) > 0.5:
                found.append(box)
    return found


def _downwards(box: BBox) -> LinePolygon:
    x0, y0, x1, y1 = box
    return LinePolygon(np.array([[[x1, y0], [x0, y0]], [[x1, y1], [x0, y1]]], float))


def _outside(line: Line, box: BBox) -> Line | None:
    if not share_inside(line.bbox, box):
        return line
    kept = [pair for pair in spaced_words(line) if share_inside(pair[0].bbox, box) < 0.4]
    return make_line(kept, line.confidence) if kept else None
