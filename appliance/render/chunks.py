"""JSON Lines for search and retrieval: passages that keep their headings and their places."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from appliance.document import BBox, Block, Cell, Document, Page
from appliance.render.contents import FlowItem, extent, flow, grid
from appliance.render.notices import notice, one_line
from appliance.render.runs import runs_as_text, runs_of
from appliance.text.table_markup import rows_of

# About 500 tokens, which most embedding models take, in English and in Chinese alike.
CHUNK_BYTES = 2000
_SENTENCE = re.compile(r".{1,500}?(?:[.!?]\s+|[。！？]|\Z)|.{1,500}\s|.{1,500}", re.DOTALL)


class ChunkBox(msgspec.Struct, frozen=True):
    page: int
    bbox: BBox


class Chunk(msgspec.Struct):
    text: str
    headings: list[str]  # those that it stands under, the highest first
    pages: list[int]
    boxes: list[ChunkBox]
    source: str
    notices: list[str]  # of its pages that failed or need review


class _Piece(NamedTuple):
    """What is never cut."""

    text: str
    place: ChunkBox
    joint: str = "\n\n"  # between it and the piece before
    lead: str = ""  # comes before it if it opens a chunk: a table's header


def render(document: Document, name: str, running_heads: bool) -> Iterator[str]:
    notices = {page.index: notice(page, document) for page in document.pages}
    for headings, pieces in _cut(document, running_heads):
        first, *rest = pieces
        pages = sorted({piece.place.page for piece in pieces})
        chunk = Chunk(
            (first.lead + first.text + "".join(p.joint + p.text for p in rest)).strip(),
            headings,
            pages,
            list(dict.fromkeys(piece.place for piece in pieces)),
            name.encode(errors="replace").decode(),
            [text for page in pages if (text := notices[page])],
        )
        yield msgspec.json.encode(chunk).decode() + "\n"


def _cut(document: Document, running_heads: bool) -> Iterator[tuple[list[str], list[_Piece]]]:
    headings: dict[int, str] = {}
    pieces: list[_Piece] = []
    size, has_body = 0, False
    for page, items in flow(document, running_heads):
        has_text = any(any(_split(item, page)) for item in items)
        if not has_text and (warning := notice(page, document)):  # it must not vanish in silence
            items = [FlowItem(Block("text", (0, 0, page.width, page.height), warning, 0.0), [])]
        for item in items:
            is_heading = item.block.type == "heading"
            for piece in _split(item, page):
                more = len((piece.joint + piece.text).encode())
                if has_body and (is_heading or size + more > CHUNK_BYTES):
                    yield list(headings.values()), pieces
                    pieces, size, has_body = [], len(piece.lead.encode()), False
                pieces.append(piece)
                size += more
                has_body = has_body or item.block.type not in ("heading", "header")
            if is_heading:
                level = item.block.level or 1
                headings = {above: text for above, text in headings.items() if above < level}
                headings[level] = one_line(item.block.text)
    if pieces:
        yield list(headings.values()), pieces


def _split(item: FlowItem, page: Page) -> Iterator[_Piece]:
    block = item.block
    if block.cells:
        yield from _split_table(block.cells, item.row_pages)
        return
    text = f"$${block.latex}$$" if block.latex else runs_as_text(runs_of(block))
    is_long = len(text.encode()) > CHUNK_BYTES and not block.latex
    for number, part in enumerate(_SENTENCE.findall(text) if is_long else filter(None, [text])):
        yield _Piece(part, ChunkBox(page.index, block.bbox), "" if number else "\n\n")


def _split_table(cells: list[Cell], pages: list[Page]) -> Iterator[_Piece]:
    """A cell that spans rows stands in each, so that any row can be understood alone."""
    rows = rows_of(cells)
    texts = grid(cells, lambda cell: one_line(runs_as_text(runs_of(cell))).replace("|", r"\|"))
    for cell in cells:
        for row in texts[cell.row + 1 : cell.row + cell.row_span]:
            row[cell.column] = texts[cell.row][cell.column]
    header = ""
    for number, (own, page) in enumerate(zip(rows, pages, strict=True)):
        if own:
            line = f"| {' | '.join(texts[number])} |"
            place = ChunkBox(page.index, extent(own))
            yield _Piece(line, place, "\n" if number else "\n\n", header)
            if all(cell.header for cell in own) and header.count("\n") == number:
                header += line + "\n"
