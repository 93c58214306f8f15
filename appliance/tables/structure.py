"""Table structure: a grid from the network and the ruling lines, filled with the words."""

import re
from dataclasses import replace

import numpy as np

from appliance.document import Block, Line
from appliance.geometry.boxes import boxes_of, grown, height_of, union, width_of, window
from appliance.geometry.transform import move_parts
from appliance.imaging.ruling_lines import RulingLines, find_ruling_lines
from appliance.layout.graph import build_graph
from appliance.layout.network import predict
from appliance.layout.phrases import Phrases
from appliance.layout.region import Region
from appliance.layout.sketch import crop_sketch, sketch_page
from appliance.models.detector import Detector
from appliance.models.reader import Reader
from appliance.models.table import TableModel
from appliance.ocr.mending.ruled_text import cut_at_rulings
from appliance.ocr.vertical_text import read_page_lines
from appliance.preprocess.page_image import PageImage
from appliance.preprocess.text_detection import detect_text
from appliance.stages import stage
from appliance.tables.cells import fill_cells
from appliance.tables.grid import count_header_rows, find_grid, measure_doubt
from appliance.tables.second_opinion import add_model_votes, add_tagged_cells
from appliance.tables.spans import drop_unused_borders, find_spans
from appliance.text.table_markup import set_cells

# In line heights: the page round the text that is taken with it, for the outer ruling lines.
MARGIN = 0.4
SHORTEST_WALL = 3  # line heights, of one that runs through text
# A region with this many lines running up or down it, and no fewer than its level ones, is turned.
SIDEWAYS_LINES = 6
# Shares of a row's relations that may be wrong before the table model is asked, or a person.
ASK_MODEL, UNSURE_GRID = 0.1, 0.35
# In one cell, they mean a missed row or column.
_TWO_AMOUNTS = re.compile(r"(?:\W{0,2}\d[\d,]*[.,]\d+%?(?: |$)){2,}")


@stage("tables")
def read_table(
    reader: Reader, model: TableModel | None, image: PageImage, region: Region, rulings: RulingLines
) -> Block:
    height = region.line_height
    box = union([region.bbox, grown(union(line.bbox for line in region.lines), MARGIN * height)])
    box = (*box[:2], min(box[2], image.frame.size[0]), min(box[3], image.frame.size[1]))
    rulings = _drop_strokes(rulings.within(box), region.lines, height)
    rulings = _drop_underlines(rulings, region.lines, height)
    phrases = Phrases(image, cut_at_rulings(reader, image, region.lines, rulings, height), rulings)
    table = sketch_page(image, phrases.lines, rulings, [])
    found = predict("table_grid", build_graph(crop_sketch(table)))
    found = add_tagged_cells(found, table.boxes, region.tags)
    grid = find_grid(box, table, found, height)
    if model and measure_doubt(grid, table.boxes, found) > ASK_MODEL:
        structure = model.find(image.pixels[window(box)], height).moved(*box[:2])
        found = add_model_votes(found, table.boxes, structure)
        grid = find_grid(box, table, found, height)
    unsure = measure_doubt(grid, table.boxes, found) > UNSURE_GRID
    grid, spans = drop_unused_borders(grid, find_spans(grid, table, found, height))
    header_rows = count_header_rows(grid, table.boxes, found)
    cells, lines, unread = fill_cells(reader, image, grid, spans, phrases, header_rows, rulings)
    block = set_cells(Block("table", box, "", 0.0, lines=lines), cells)
    if unread:
        block.review.append("unread_ink")
    if unsure or any(_TWO_AMOUNTS.fullmatch(cell.text) for cell in cells):
        block.review.append("irregular_table")
    return block


def _drop_strokes(rulings: RulingLines, lines: list[Line], height: float) -> RulingLines:
    """Beside a shaded band letters' stems pass for walls. These are short, and share no line."""
    boxes, down = boxes_of(lines), rulings.down
    lengths = down[:, 3] - down[:, 1]
    walls = [
        lengths[abs(down[:, 0] - box[0]) < height / 20].sum() > SHORTEST_WALL * height
        or not ((box[:2] < boxes[:, 2:]) & (box[2:] > boxes[:, :2])).all(axis=1).any()
        for box in down
    ]
    return replace(rulings, down=down[np.array(walls, bool)])


def _drop_underlines(rulings: RulingLines, lines: list[Line], height: float) -> RulingLines:
    """A ruling line that keeps within a line of text and meets no wall is a link's underline."""
    boxes, down = boxes_of(lines) + MARGIN * height * np.array([-1, 0, 1, 0]), rulings.down
    borders = [
        not ((box[:2] >= boxes[:, :2]) & (box[2:] <= boxes[:, 2:])).all(axis=1).any()
        or ((box[:2] <= down[:, 2:]) & (box[2:] >= down[:, :2])).all(axis=1).any()
        for box in rulings.across
    ]
    return replace(rulings, across=rulings.across[np.array(borders, bool)])


def read_whole_table(
    reader: Reader, model: TableModel | None, image: PageImage, lines: list[Line]
) -> list[Block]:
    """The image as one table, or nothing if it has no text."""
    if not lines:
        return []
    region = Region("table", lines, (0, 0, *image.frame.size))
    rulings = find_ruling_lines(image.ink, region.line_height)
    return [read_table(reader, model, image, region, rulings)]


def turn_sideways_table(
    detector: Detector, reader: Reader, model: TableModel | None, image: PageImage, region: Region
) -> Block | None:
    """A table that lies on its side is read as a page of its own. None for any other."""
    lines = region.lines
    standing = sum(height_of(x.bbox) > 1.3 * width_of(x.bbox) and len(x.text) > 1 for x in lines)
    if standing < max(SIDEWAYS_LINES, len(lines) / 2):
        return None
    box = grown(region.bbox, round(np.median([width_of(line.bbox) for line in lines])))
    crop = PageImage.of(np.ascontiguousarray(image.pixels[window(box)]))
    crop = detect_text(detector, reader, crop, None)
    blocks = read_whole_table(reader, model, crop, read_page_lines(reader, crop))
    shift = np.array([[1, 0, box[0]], [0, 1, box[1]], [0, 0, 1]])
    return move_parts(blocks, shift @ crop.frame.to_scan, image.frame.size)[0] if blocks else None
