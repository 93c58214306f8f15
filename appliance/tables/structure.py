"""Table structure: a grid from the model, ruling lines and alignment, filled with the words."""

import re
from itertools import pairwise

from appliance.document import Block, Line
from appliance.geometry.boxes import grown, union, window
from appliance.imaging.ruling_lines import RulingLines
from appliance.layout.region import Region
from appliance.models.loader import Models
from appliance.models.table import Structure
from appliance.preprocess.page_image import PageImage
from appliance.stages import stage
from appliance.tables.cells import fill_cells
from appliance.tables.grid import find_grid
from appliance.tables.line_splitting import phrases_of
from appliance.tables.spans import find_spans
from appliance.text.numbers import FIGURE
from appliance.text.rows import text_rows
from appliance.text.table_markup import table_html, table_text

# In line heights: the page round the text that is taken with it, for the outer ruling lines.
MARGIN = 0.4
# In one cell, they mean a missed row or column.
_TWO_AMOUNTS = re.compile(r"(?:\W{0,2}\d[\d,]*[.,]\d+%?(?: |$)){2,}")


@stage("tables")
def read_table(models: Models, image: PageImage, region: Region, rulings: RulingLines) -> Block:
    height = region.line_height
    box = union([region.bbox, grown(union(line.bbox for line in region.lines), MARGIN * height)])
    box = (*box[:2], min(box[2], image.frame.size[0]), min(box[3], image.frame.size[1]))
    rulings = rulings.within(box)
    structure = Structure.empty()
    phrases = phrases_of(models.reader, image, region.lines, rulings, height)
    if models.has("table") and not _is_plain(phrases):
        structure = models.table.find(image.pixels[window(box)]).moved(*box[:2])
    grid = find_grid(box, phrases, structure, rulings, height)
    spans = find_spans(grid, phrases, structure, rulings, height)
    cells, lines, unread = fill_cells(
        models.reader, image, grid, spans, phrases, structure, rulings
    )
    confidence = sum(cell.confidence for cell in cells) / len(cells)
    block = Block("table", box, table_text(cells), round(confidence, 3), lines=lines)
    block.html, block.cells = table_html(cells), cells
    if unread:
        block.review.append("unread_ink")
    if any(_TWO_AMOUNTS.fullmatch(cell.text) for cell in cells):
        block.review.append("irregular_table")
    return block


def _is_plain(phrases: list[Line]) -> bool:
    """Full rows of figures under one row of headings leave the model nothing to find."""
    rows = text_rows(phrases)
    if len(rows) < 3 or len(set(map(len, rows))) > 1 or len(rows[0]) < 3:
        return False
    columns = [union(phrase.bbox for phrase in column) for column in zip(*rows, strict=True)]
    records = all(any(FIGURE.fullmatch(phrase.text) for phrase in row) for row in rows[1:])
    return records and all(left[2] < right[0] for left, right in pairwise(columns))
