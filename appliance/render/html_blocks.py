"""A block as the HTML view shows it. `data-key` ties each element to its box on the picture."""

from bisect import bisect_left
from html import escape
from math import inf

from appliance.document import BBox, Block, Cell, Word
from appliance.render.notices import explain
from appliance.render.runs import cut_runs, runs_as_html, runs_of
from appliance.text.table_markup import rows_of

_PAGE_HEADING_LEVEL = 2  # the document's own headings rank below the view's


def block_html(block: Block, key: str, joined_table: int | None) -> str:
    label = escape(block.symbology or block.type.replace("_", " "))
    notes = f'<p class="why">{explain(block.review)}</p>' if block.review else ""
    if joined_table is not None:
        notes += f'<a href="#table-{joined_table}">Part of joined table {joined_table + 1}</a>'
    return (
        f'<article class="{block.type}" data-key="{key}">'
        f'<span class="label" title="confidence {block.confidence:.0%}">{label}</span>'
        f'<div class="body">{_body(block, key)}{notes}</div></article>\n'
    )


def doubtful_words(block: Block) -> list[Word]:
    return [word for line in block.lines for word in line.words if word.doubtful]


def _body(block: Block, key: str) -> str:
    if block.cells:
        doubts = sorted(_middle(word.bbox) for word in doubtful_words(block))
        rows = ("".join(_cell(cell, key, doubts) for cell in row) for row in rows_of(block.cells))
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
    if block.latex:
        return f"<pre>{escape(block.latex)}</pre>{escape(block.equation_number or '')}"
    tag = "pre" if block.type == "code" else "p"
    if block.type == "heading":
        tag = f"h{min(6, _PAGE_HEADING_LEVEL + (block.level or 1))}"
    return f"<{tag}>{_marked_text(block)}</{tag}>"


def _middle(box: BBox) -> tuple[float, float]:
    """Down, then across."""
    return (box[1] + box[3]) / 2, (box[0] + box[2]) / 2


def _cell(cell: Cell, key: str, doubts: list[tuple[float, float]]) -> str:
    x0, y0, x1, y1 = cell.bbox
    text = runs_as_html(runs_of(cell))
    level = doubts[bisect_left(doubts, (y0, -inf)) : bisect_left(doubts, (y1, inf))]
    if any(x0 <= x <= x1 for _, x in level):
        text = f"<mark>{text}</mark>"
    tag = "th" if cell.header else "td"
    return (
        f'<{tag} data-key="{key}-{cell.row}-{cell.column}" rowspan="{cell.row_span}"'
        f' colspan="{cell.column_span}">{text}</{tag}>'
    )


def _marked_text(block: Block) -> str:
    runs = runs_of(block)
    # No line has the struck words, so none of a line's words may be found among them.
    text = "".join(" " * len(run.text) if run.struck else run.text for run in runs)
    pieces: list[str] = []
    written = searched = 0
    for word in (word for line in block.lines for word in line.words):
        spelling = word.text.rstrip("-") or word.text  # a line-end hyphen may have been mended
        start = text.find(spelling, searched)
        if start < 0:
            continue
        searched = start + len(spelling)
        if word.doubtful:
            marked = runs_as_html(cut_runs(runs, start, searched))
            pieces += (
                runs_as_html(cut_runs(runs, written, start)),
                f'<mark title="confidence {word.confidence:.0%}">{marked}</mark>',
            )
            written = searched
    return "".join(pieces) + runs_as_html(cut_runs(runs, written))
