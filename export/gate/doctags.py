"""The DocTags that a faultless unified model would write for a page."""

import re

from appliance.document import Block, Cell
from appliance.models.unified.prompt import UnifiedTask
from appliance.pixels import Pixels
from export.gate.labelled_pages import LabelledPage

SCALE = 500  # of DocTags' coordinates
TAGS = {
    "heading": "section_header_level_1",
    "table": "otsl",
    "figure": "picture",
    "barcode": "picture",
    "header": "page_header",
    "footer": "page_footer",
    **{name: name for name in ("list_item", "formula", "caption", "footnote", "code")},
}
TAG = re.compile(r"</?[a-z_0-9]+>")


def task_of(page: LabelledPage) -> UnifiedTask:
    lone_tasks: dict[tuple[str, ...], UnifiedTask] = {("table",): "table", ("formula",): "formula"}
    return lone_tasks.get(tuple(block.type for block in page.blocks), "page")


def answer_for(page: LabelledPage) -> str:
    body = "\n".join(_doctags(block, page.pixels) for block in page.blocks)
    return f"<doctag>{body}\n</doctag>" if task_of(page) == "page" else body


def _doctags(block: Block, pixels: Pixels) -> str:
    height, width = pixels.shape[:2]
    places = (side / size for side, size in zip(block.bbox, (width, height) * 2, strict=True))
    box = "".join(f"<loc_{min(max(round(SCALE * place), 0), SCALE)}>" for place in places)
    tag = TAGS.get(block.type, "text")
    return f"<{tag}>{box}{_otsl(block.cells) or block.latex or printed_text(block)}</{tag}>"


def printed_text(block: Block) -> str:
    """The text, unless it is a barcode's: a model that learnt that would make text up."""
    return "" if block.type == "barcode" else block.text


def _otsl(cells: list[Cell]) -> str:
    rows: dict[int, dict[int, str]] = {}
    for cell in cells:
        own = "<ecel>" if not cell.text else "<ched>" if cell.header else "<fcel>"
        for down in range(cell.row_span):
            for right in range(cell.column_span):
                tag = [[own + cell.text, "<lcel>"], ["<ucel>", "<xcel>"]][down > 0][right > 0]
                rows.setdefault(cell.row + down, {})[cell.column + right] = tag
    return "".join(
        "".join(row[column] for column in sorted(row)) + "<nl>" for _, row in sorted(rows.items())
    )
