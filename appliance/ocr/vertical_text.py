"""Characters under each other on a level page: one turned line, or a column of figures."""

import numpy as np

from appliance.document import BBox, Line
from appliance.geometry.boxes import boxes_of, height_of, runs_in, union, width_of
from appliance.geometry.line_polygon import LinePolygon
from appliance.models.reader import Reader
from appliance.ocr.lines import read_each, read_lines, read_pieces
from appliance.preprocess.page_image import PageImage
from appliance.text.doubt import Doubt, raise_doubt
from appliance.text.rows import line_height
from appliance.text.script import chinese_share
from appliance.text.spacing import rewrite_line

SURE = 0.9
# Digits that run down a page are a stamped serial number if this many; else perhaps a column.
SERIAL_LENGTH = 6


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
    spans = [union(line.bbox for line in column) for column in columns]
    polygons = [
        LinePolygon(np.array([[[x1, y0], [x0, y0]], [[x1, y1], [x0, y1]]], float))
        for x0, y0, x1, y1 in spans
    ]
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
