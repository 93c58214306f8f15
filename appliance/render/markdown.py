"""Markdown, in which the document's own text can never turn into markup."""

import re
from collections.abc import Callable, Iterator

from appliance.document import BBox, Block, Cell, Document, Page, TextRun
from appliance.render.contents import FlowItem, extent, flow, grid
from appliance.render.notices import field_line, group_fields, notice, one_line
from appliance.render.runs import (
    cut_runs,
    printed_text,
    remove_bold,
    runs_as_html,
    runs_as_markdown,
    runs_as_text,
    runs_of,
    split_rows,
)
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
_AMOUNT = re.compile(
    r"(?:[A-Z]{3} ?)?(?:[$€£¥₹₩] ?\d|\d[\d.,' ]*?(?:[.,]\d\d(?![.,]?\d)| ?[$€£¥%]|(?: [A-Z]{3})?$))"
)
_SIGNED_AMOUNT = re.compile(rf"[-–−+] *{_AMOUNT.pattern}")
_NUMBERED = re.compile(r"([1-9]\d{0,8})\. ")
# To a reader that does not know `$$`, these would open a tag, a link or a code span.
_MARKUP_IN_LATEX = re.compile(r"(<(?=\S)|\](?=[(\[:]))")

Cite = Callable[[Page, BBox], str]


def render(document: Document, cited: bool, running_heads: bool = True) -> Iterator[str]:
    cite: Cite = _format_citation if cited else lambda page, box: ""
    for page, items in flow(document, running_heads, whole_paragraphs=not cited):
        if page.index or len(document.pages) > 1:
            yield f"<!-- page {page.index + 1} -->\n\n"
        if warning := notice(page, document):
            yield f"> **{_escape(warning)}**\n\n"
        markers: list[str] = []  # of the last list item, after those that it is nested in
        for item in items:
            if item.block.type == "list_item" and not _SIGNED_AMOUNT.match(item.block.text):
                text, markers = _render_list_item(item.block, markers)
                text += cite(page, item.block.bbox)
            else:
                text, markers = _render_block(item, page, cite), []
            if text:
                yield text + "\n\n"
    for title, fields in group_fields(document):
        yield f"**{_escape(title)}**\n\n" if title else "<!-- fields -->\n\n"
        yield from (f"- {_escape(field_line(*named))}\n" for named in fields.items())
        yield "\n" * bool(title and fields)


def _render_block(item: FlowItem, page: Page, cite: Cite) -> str:
    block = item.block
    citation = cite(page, block.bbox)
    if block.cells:
        return _render_table(item, cite)
    if block.latex:
        return (
            f"$${_escape_latex(block.latex)}$$ {_escape(block.equation_number or '')}".strip()
            + citation
        )
    match block.type:
        case "heading":
            title = _guard_start(_render_inline(remove_bold(runs_of(block))))
            title = re.sub(r"(?<= )#", r"\\#", title)
            return f"{'#' * min(block.level or 1, 6)} {title}{citation}"
        case "code":
            code = runs_as_text(runs_of(block))
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
            return f"{fence}\n{code}\n{fence}\n{citation.strip()}".strip()
        case "figure" | "comment" | "barcode":
            label = _escape(block.symbology or block.type.capitalize())
            text = _render_inline(runs_of(block))
            return f"*{label}*{': ' if text else ''}{text}{citation}"
        case _:
            return _render_paragraph(block, page, cite)


def _render_paragraph(block: Block, page: Page, cite: Cite) -> str:
    rows = split_rows(runs_of(block))
    printed = [line.bbox for line in block.lines]
    boxes = printed if len(printed) == len(rows) else [block.bbox] * len(rows)
    return "  \n".join(
        _guard_start(_render_inline(row, block)) + cite(page, box)
        for row, box in zip(rows, boxes, strict=True)
    )


def _render_inline(runs: list[TextRun], block: Block | None = None) -> str:
    """An inline formula is one word between dollar signs. Any other dollar sign is money."""
    words = (word.text for line in (block.lines if block else []) for word in line.words)
    formulas = "|".join(map(re.escape, set(filter(_FORMULA.fullmatch, words))))

    def write(text: str) -> str:
        pieces = re.split(f"({formulas})", text) if formulas else [text]
        pieces[::2] = (_INLINE_MARKUP.sub(_BACKSLASHED, piece) for piece in pieces[::2])
        pieces[1::2] = (f"${_escape_latex(piece)}$" for piece in pieces[1::2])
        return "".join(pieces)

    return one_line(runs_as_markdown(runs, write))


def _render_list_item(block: Block, markers: list[str]) -> tuple[str, list[str]]:
    """Markdown renumbers lists, so an item is numbered only where that changes nothing."""
    runs = runs_of(block)
    text = printed_text(runs)
    outer, sibling = markers[: block.depth], "".join(markers[block.depth :][:1])
    numbered, previous = _NUMBERED.match(text), _NUMBERED.match(sibling)
    if numbered and (not previous or int(previous[1]) == int(numbered[1]) - 1):
        marker, start = numbered[0], numbered.end()
    else:
        start = bullet.end() if (bullet := _BULLET.match(text)) else 0
        marker = "* " if _AMOUNT.match(text, start) else "- "  # a dash would pass for its sign
    indent = " " * sum(map(len, outer))
    return indent + marker + _guard_start(_render_inline(cut_runs(runs, start), block)), [
        *outer,
        marker,
    ]


def _render_table(item: FlowItem, cite: Cite) -> str:
    cells = item.block.cells
    rows = rows_of(cells)
    citations = [
        cite(page, extent(row)) if row else ""
        for page, row in zip(item.row_pages, rows, strict=True)
    ]
    if any(c.row_span > 1 or c.column_span > 1 or (c.header and c.row) for c in cells):

        def content(cell: Cell) -> str:
            citation = citations[cell.row] if cell is rows[cell.row][-1] else ""
            return one_line(runs_as_html(_cell_runs(cell))) + citation

        return table_html(cells, content).replace("<tr>", "\n<tr>")
    texts = grid(cells, lambda cell: _render_inline(_cell_runs(cell)))
    lines = [
        f"| {' | '.join(row)}{citation} |" for row, citation in zip(texts, citations, strict=True)
    ]
    if not any(cell.header for cell in cells):
        lines.insert(0, "|" + " |" * len(texts[0]))
    lines.insert(1, "|" + "---|" * len(texts[0]))
    return "\n".join(lines)


def _cell_runs(cell: Cell) -> list[TextRun]:
    return remove_bold(runs_of(cell)) if cell.header else runs_of(cell)


def _format_citation(page: Page, box: BBox) -> str:
    sides = (page.width, page.height) * 2
    places = (round(_CITATION_GRID * value / side) for value, side in zip(box, sides, strict=True))
    on_grid = (min(max(place, 0), _CITATION_GRID) for place in places)
    return f" [{page.index + 1},{','.join(map(str, on_grid))}]"


def _escape_latex(latex: str) -> str:
    without_dollars = re.sub(r"(\\.)|[$`]", lambda found: found[1] or "", one_line(latex))
    return _MARKUP_IN_LATEX.sub(r"\1 ", without_dollars)


def _escape(text: str) -> str:
    return _guard_start(_render_inline([TextRun(text)]))


def _guard_start(line: str) -> str:
    return _BLOCK_MARKUP.sub(r"\1\\", line, count=1)
