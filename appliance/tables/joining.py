"""Join the pieces of a table that runs over several pages."""

import re
from itertools import pairwise

from appliance.document import Block, Cell, JoinedTable, Page
from appliance.geometry.boxes import width_of
from appliance.text.comparison import strip_marks
from appliance.text.joined_tables import stack_pieces
from appliance.text.numbers import AMOUNT
from appliance.text.table_markup import rows_of, table_html

_FURNITURE = ("header", "footer", "footnote", "comment", "barcode")
# A piece may follow a short line such as "Table 3 (continued)", or precede "continued overleaf".
_CONTINUED = ("continued", "cont.", "cont'd", "续")
# The share of the page's height within which a table must reach its foot to have been cut by it.
FOOT = 0.35
SAME_WIDTH = 0.12  # the share by which the widths of two pieces may differ


def join_tables(pages: list[Page]) -> list[JoinedTable]:
    chains: list[list[tuple[Page, int]]] = []
    for page, following in pairwise(pages):
        last, first = _end_table(page, -1), _end_table(following, 0)
        if (
            last is None
            or first is None
            or not _continues(page, page.blocks[last], following.blocks[first])
        ):
            continue
        if not chains or chains[-1][-1][0] is not page or chains[-1][-1][1] != last:
            chains.append([(page, last)])
        chains[-1].append((following, first))
    return [_join(chain) for chain in chains]


def _end_table(page: Page, end: int) -> int | None:
    body = [
        position
        for position, block in enumerate(page.blocks)
        if block.type not in _FURNITURE
        and not _says_continued(block)
        and not _is_page_number(block)
    ]
    return body[end] if body and page.blocks[body[end]].cells else None


def _says_continued(block: Block) -> bool:
    return (
        not block.cells
        and len(block.text) < 120
        and any(w in block.text.casefold() for w in _CONTINUED)
    )


def _is_page_number(block: Block) -> bool:
    return (
        not (AMOUNT.search(block.text) or re.search("[:：]", block.text))  # a total ends its table
        and len(block.text) < 16
        and block.type == "text"
        and any(map(str.isdigit, block.text))
    )


def _continues(page: Page, above: Block, below: Block) -> bool:
    if _width(above.cells) != _width(below.cells):
        return False
    if _repeated_rows(above.cells, below.cells):
        return True
    height = (page.upright_size or (0, page.height))[1]
    reaches_foot = (above.upright_bbox or above.bbox)[3] > (1 - FOOT) * height
    first_row = rows_of(below.cells)[0]
    own_header = any(cell.header for cell in first_row) and not any(
        c.text[:1].isdigit() for c in first_row
    )
    widths = [width_of(block.upright_bbox or block.bbox) for block in (above, below)]
    return reaches_foot and not own_header and abs(widths[0] - widths[1]) < SAME_WIDTH * widths[0]


def _width(cells: list[Cell]) -> int:
    return max(cell.column + cell.column_span for cell in cells)


def _repeated_rows(first: list[Cell], later: list[Cell]) -> int:
    """How many top rows the later piece repeats. Past the header, equal rows are data."""
    most = max(1, max((cell.row + cell.row_span for cell in first if cell.header), default=0))
    count = 0
    for a, b in list(zip(rows_of(first), rows_of(later), strict=False))[:most]:
        if _wording(a) != _wording(b) or (count == 0 and not any(map(str.isalpha, _wording(a)))):
            break
        count += 1
    return count


def _wording(row: list[Cell]) -> str:
    return "|".join(strip_marks(cell.text) for cell in row)


def _join(chain: list[tuple[Page, int]]) -> JoinedTable:
    first, *later = (page.blocks[position].cells for page, position in chain)
    cells = stack_pieces([(first, 0), *((piece, _repeated_rows(first, piece)) for piece in later)])
    return JoinedTable(
        [(page.index, position) for page, position in chain], table_html(cells), cells
    )
