"""Markdown, in which the document's own text can never turn into markup."""

import re
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from appliance.document import BBox, Block, Cell, Document, Page
from appliance.render.contents import FlowItem, flow, grid
from appliance.render.notices import field_line, notice, one_line
from appliance.text.table_markup import rows_of, table_html

_CITATION_GRID = 1000
_INLINE_MARKUP = re.compile(r"[\\`*\[\]<|~$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
_BACKSLASHED = r"\\\g<0>"
# A printed word may look like one, so none may have a command that links, loads or redefines.
_FORMULA = re.compile(
    r"\$(?!.*\\(?:href|url|include|html|class|style|css|require|[gex]?def|(?:re)?new|let))[^$]+\$"
)
_BLOCK_MARKUP = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[#>=]|[-+:](?:[- :]|$)))")
_BULLET = re.compile(r"^(?:[•◦▪■●○‣·]\s*|[-–*]\s+)")
_NUMBERED = re.compile(r"([1-9]\d{0,8})\. ")
# To a reader that does not know `$$`, these would open a tag, a link or a code span.
_MARKUP_IN_LATEX = re.compile(r"(<(?=\S)|\](?=[(\[:]))")

Cite = Callable[[Page, BBox], str]


def render(document: Document, cited: bool) -> Iterator[str]:
    cite: Cite = _citation if cited else lambda page, box: ""
    for page, items in flow(document):
        yield f"<!-- page {page.index + 1} -->\n\n"
        if warning := notice(page):
            yield f"> **{_escape(warning)}**\n\n"
        number = None
        for item in items:
            if item.block.type == "list_item":
                text, number = _list_item(item.block.text, number)
                text += cite(page, item.block.bbox)
            else:
                text, number = _block(item, page, cite), None
            if text:
                yield text + "\n\n"
    if document.fields:
        yield "<!-- fields -->\n\n"
        yield from (f"- {_escape(field_line(*named))}\n" for named in document.fields.items())


def _block(item: FlowItem, page: Page, cite: Cite) -> str:
    block = item.block
    citation = cite(page, block.bbox)
    if block.cells:
        return _table(item, cite)
    if block.latex:
        return (
            f"$${_latex(block.latex)}$$ {_escape(block.equation_number or '')}".strip() + citation
        )
    match block.type:
        case "heading":
            title = re.sub(r"(?<= )#", r"\\#", _escape(block.text))
            return f"{'#' * min(block.level or 1, 6)} {title}{citation}"
        case "code":
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
            return f"{fence}\n{block.text}\n{fence}\n{citation.strip()}".strip()
        case "figure" | "comment" | "barcode":
            label = _escape(block.symbology or block.type.capitalize())
            return f"*{label}*{': ' if block.text else ''}{_escape(block.text)}{citation}"
        case _:
            return _paragraph(block, page, cite)


def _paragraph(block: Block, page: Page, cite: Cite) -> str:
    rows = [row for row in block.text.splitlines() if row.strip()]
    printed = [line.bbox for line in block.lines]
    boxes = printed if len(printed) == len(rows) else [block.bbox] * len(rows)
    formulas = {w.text for line in block.lines for w in line.words if _FORMULA.fullmatch(w.text)}
    return "  \n".join(
        _with_formulas(row, formulas) + cite(page, box)
        for row, box in zip(rows, boxes, strict=True)
    )


def _with_formulas(text: str, formulas: set[str]) -> str:
    """An inline formula is one word between dollar signs. Any other dollar sign is money."""
    if not formulas:
        return _escape(text)
    pieces = re.split(f"({'|'.join(map(re.escape, formulas))})", text)
    pieces[::2] = (_INLINE_MARKUP.sub(_BACKSLASHED, piece) for piece in pieces[::2])
    pieces[1::2] = (f"${_latex(piece)}$" for piece in pieces[1::2])
    return _BLOCK_MARKUP.sub(r"\1\\", one_line("".join(pieces)), count=1)


def _list_item(text: str, previous: int | None) -> tuple[str, int | None]:
    """Markdown renumbers lists, so an item is numbered only where that changes nothing."""
    numbered = _NUMBERED.match(text)
    if numbered and previous in (None, int(numbered[1]) - 1):
        return numbered[0] + _escape(text[numbered.end() :]), int(numbered[1])
    return "- " + _escape(_BULLET.sub("", text)), None


def _table(item: FlowItem, cite: Cite) -> str:
    cells = item.block.cells
    rows = rows_of(cells)
    citations = [
        cite(page, _extent(row)) if row else ""
        for page, row in zip(item.row_pages, rows, strict=True)
    ]
    if any(c.row_span > 1 or c.column_span > 1 or (c.header and c.row) for c in cells):
        flat = [
            replace(cell, text=one_line(cell.text) + (citation if cell is row[-1] else ""))
            for row, citation in zip(rows, citations, strict=True)
            for cell in row
        ]
        return table_html(flat).replace("<tr>", "\n<tr>")
    texts = grid(cells)
    lines = [
        f"| {' | '.join(map(_escape_inline, row))}{citation} |"
        for row, citation in zip(texts, citations, strict=True)
    ]
    if not any(cell.header for cell in cells):
        lines.insert(0, "|" + " |" * len(texts[0]))
    lines.insert(1, "|" + "---|" * len(texts[0]))
    return "\n".join(lines)


def _extent(row: list[Cell]) -> BBox:
    x0, y0, x1, y1 = zip(*(cell.bbox for cell in row), strict=True)
    return min(x0), min(y0), max(x1), max(y1)


def _citation(page: Page, box: BBox) -> str:
    sides = (page.width, page.height) * 2
    places = (round(_CITATION_GRID * value / side) for value, side in zip(box, sides, strict=True))
    on_grid = (min(max(place, 0), _CITATION_GRID) for place in places)
    return f" [{page.index + 1},{','.join(map(str, on_grid))}]"


def _latex(latex: str) -> str:
    without_dollars = re.sub(r"(\\.)|[$`]", lambda found: found[1] or "", one_line(latex))
    return _MARKUP_IN_LATEX.sub(r"\1 ", without_dollars)


def _escape(text: str) -> str:
    return _BLOCK_MARKUP.sub(r"\1\\", _escape_inline(text), count=1)


def _escape_inline(text: str) -> str:
    return _INLINE_MARKUP.sub(_BACKSLASHED, one_line(text))
