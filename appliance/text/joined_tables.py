"""A table that runs over several pages, put together from its pieces."""

from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from appliance.document import Cell, Document, JoinedTable, Page
from appliance.text.table_markup import rows_of, table_html


def stack_pieces(pieces: Iterable[tuple[list[Cell], int]]) -> list[Cell]:
    """The cells of the whole table.

    Each piece comes with the number of its top rows that only repeat the header.
    """
    cells: list[Cell] = []
    height = 0
    for piece, repeated in pieces:
        cells += [
            replace(cell, row=cell.row - repeated + height, header=cell.header and not height)
            for cell in piece
            if cell.row >= repeated
        ]
        height += len(rows_of(piece)) - repeated
    return cells


def rejoin_tables(document: Document, corrected: Mapping[int, Page]) -> list[JoinedTable]:
    """The document's tables, as they are with these pages in the place of its own."""
    pages = {page.index: page for page in document.pages}
    tables = []
    for table in document.tables:
        changed = [index for index, _ in table.parts if index in corrected]
        if not changed:
            tables.append(table)
        elif all(has_same_blocks(pages[index], corrected[index]) for index in changed):
            old = [pages[index].blocks[at].cells for index, at in table.parts]
            new = [corrected.get(i, pages[i]).blocks[at].cells for i, at in table.parts]
            cells = stack_pieces(zip(new, _count_repeated(table.cells, old), strict=True))
            tables.append(JoinedTable(table.parts, table_html(cells), cells))
    return tables


def has_same_blocks(page: Page, corrected: Page) -> bool:
    """Whether the blocks are in the same places.

    A page that was turned has been read again, into other blocks.
    """
    old, new = ([(b.bbox, bool(b.cells)) for b in one.blocks] for one in (page, corrected))
    return old == new


def _count_repeated(joined: list[Cell], pieces: list[list[Cell]]) -> Iterator[int]:
    """The rows that were left out of each piece. Comparing headers again would not do, since one
    of them may have been corrected."""
    printed = [(cell.bbox, cell.text) for cell in joined]
    start = 0
    for piece in pieces:
        for repeated in range(len(rows_of(piece)) + 1):
            kept = [(cell.bbox, cell.text) for cell in piece if cell.row >= repeated]
            if kept == printed[start : start + len(kept)]:
                break
        start += len(kept)
        yield repeated
