"""The two views of a Document that formats share: flowing blocks, and placed lines."""

from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from appliance.document import BBox, Block, Cell, Document, JoinedTable, Line, Page, TextRun, Word
from appliance.render.runs import runs_of
from appliance.text.script import join_lines
from appliance.text.table_markup import rows_of, table_text


class FlowItem(NamedTuple):
    block: Block
    row_pages: list[Page]  # of a table: the page that each row is printed on


def flow(
    document: Document, running_heads: bool = True, whole_paragraphs: bool = False
) -> Iterator[tuple[Page, list[FlowItem]]]:
    """Each page's blocks. What is joined stands whole where it starts, and nowhere else."""
    pages = {page.index: page for page in document.pages}
    paragraphs = document.paragraphs if whole_paragraphs else []
    starts = {table.parts[0]: _join_table(table, pages) for table in document.tables}
    starts |= {parts[0]: _join_paragraph(parts, pages) for parts in paragraphs}
    chains = [*paragraphs, *(table.parts for table in document.tables)]
    continuations = {part for parts in chains for part in parts[1:]}
    for page in document.pages:
        items = []
        for position, block in enumerate(page.blocks):
            if not running_heads and block.type in ("header", "footer"):
                continue
            if whole := starts.get((page.index, position)):
                items.append(whole)
            elif (page.index, position) not in continuations:
                items.append(FlowItem(block, [page] * len(rows_of(block.cells))))
        yield page, items


def table_numbers(document: Document) -> dict[tuple[int, int], int]:
    """For each part of a joined table, by page index and block position: which table it is of."""
    return {part: number for number, table in enumerate(document.tables) for part in table.parts}


def grid(cells: list[Cell], write: Callable[[Cell], str] = attrgetter("text")) -> list[list[str]]:
    """The cells' texts, by row and column. A merged cell's text stands once, at its top left."""
    width = max((cell.column + cell.column_span for cell in cells), default=0)
    rows = [[""] * width for _ in rows_of(cells)]
    for cell in cells:
        rows[cell.row][cell.column] = write(cell)
    return rows


def extent(row: list[Cell]) -> BBox:
    x0, y0, x1, y1 = zip(*(cell.bbox for cell in row), strict=True)
    return min(x0), min(y0), max(x1), max(y1)


def placed_lines(block: Block) -> list[Line]:
    """The block's lines, or for an engine that gives none, the nearest thing to them."""
    if block.lines:
        return [
            line if line.words else _make_line(line.text, line.bbox, block) for line in block.lines
        ]
    if block.cells:
        return [
            _make_line(cell.text, cell.bbox, block) for cell in block.cells if cell.text.strip()
        ]
    return [_make_line(block.text, block.bbox, block)] if block.text.strip() else []


def _make_line(text: str, bbox: BBox, block: Block) -> Line:
    return Line(text, bbox, block.confidence, [Word(text, bbox, block.confidence)])


def _join_paragraph(parts: list[tuple[int, int]], pages: dict[int, Page]) -> FlowItem:
    blocks = [pages[index].blocks[position] for index, position in parts]
    runs: list[TextRun] = []
    for block in blocks:
        own = runs_of(block)
        if runs:
            ended = join_lines([runs[-1].text, own[0].text]).removesuffix(own[0].text)
            runs[-1:] = replace(runs[-1], text=ended.rstrip()), TextRun(" " * ended.endswith(" "))
        runs += own
    lines = [line for block in blocks for line in block.lines]
    return FlowItem(replace(blocks[0], runs=[run for run in runs if run.text], lines=lines), [])


def _join_table(table: JoinedTable, pages: dict[int, Page]) -> FlowItem:
    parts = [(pages[index], pages[index].blocks[position]) for index, position in table.parts]
    printed = ((page, _identify_row(row)) for page, part in parts for row in rows_of(part.cells))
    # The joined rows are the printed ones in order, less the repeated headers.
    row_pages = [
        next((page for page, other in printed if other == _identify_row(row)), parts[-1][0])
        for row in rows_of(table.cells)
    ]
    block = replace(
        parts[0][1],
        cells=table.cells,
        html=table.html,
        text=table_text(table.cells),
        review=list(dict.fromkeys(reason for _, part in parts for reason in part.review)),
    )
    return FlowItem(block, row_pages)


def _identify_row(row: list[Cell]) -> list[tuple[BBox, str]]:
    return [(cell.bbox, cell.text) for cell in row]
