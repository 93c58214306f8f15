"""Plain text: blocks in reading order, with a line that opens each page."""

from collections.abc import Iterator

from appliance.document import Cell, Document
from appliance.render.contents import flow, grid
from appliance.render.notices import field_line, group_fields, notice, one_line
from appliance.render.runs import runs_as_text, runs_of


def render(document: Document, running_heads: bool = True) -> Iterator[str]:
    for page, items in flow(document, running_heads, whole_paragraphs=True):
        if len(document.pages) > 1:
            yield f"--- Page {page.index + 1} ---\n\n"
        if warning := notice(page, document):
            yield f"[{warning}]\n\n"
        for block, _ in items:
            if block.cells:
                yield "\n".join(map("\t".join, grid(block.cells, _render_cell))) + "\n\n"
            elif text := runs_as_text(runs_of(block)):
                yield text + "\n\n"
    for title, fields in group_fields(document):
        yield f"--- {title or 'Fields'} ---\n\n"
        yield from (field_line(name, field) + "\n" for name, field in fields.items())
        yield "\n" * bool(title and fields)


def _render_cell(cell: Cell) -> str:
    return one_line(runs_as_text(runs_of(cell)))
