"""A table's cells as HTML and as plain text."""

from collections import defaultdict
from collections.abc import Callable
from html import escape
from statistics import fmean

from msgspec.structs import replace

from appliance.document import Block, Cell


def rows_of(cells: list[Cell]) -> list[list[Cell]]:
    """The cells that start in each row, left to right. A row that spans cover is empty."""
    starting: defaultdict[int, list[Cell]] = defaultdict(list)
    for cell in sorted(cells, key=lambda cell: cell.column):
        starting[cell.row].append(cell)
    height = max((cell.row + cell.row_span for cell in cells), default=0)
    return [starting[row] for row in range(height)]


def table_html(cells: list[Cell], content: Callable[[Cell], str] = lambda c: escape(c.text)) -> str:
    rows = ("".join(_cell_html(cell, content(cell)) for cell in row) for row in rows_of(cells))
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def table_text(cells: list[Cell]) -> str:
    return "\n".join("\t".join(cell.text for cell in row) for row in rows_of(cells))


def set_cells(table: Block, cells: list[Cell]) -> Block:
    """The block with these cells, and with the text, HTML and confidence that follow from them."""
    confidence = round(fmean(cell.confidence for cell in cells), 3)
    text, html = table_text(cells), table_html(cells)
    return replace(table, text=text, confidence=confidence, html=html, cells=cells)


def _cell_html(cell: Cell, content: str) -> str:
    tag = "th" if cell.header else "td"
    spans = {"rowspan": cell.row_span, "colspan": cell.column_span}
    attributes = "".join(f' {name}="{span}"' for name, span in spans.items() if span > 1)
    return f"<{tag}{attributes}>{content}</{tag}>"
