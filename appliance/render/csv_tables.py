"""Every table of a document in one CSV file, with a row for each failed or flagged page."""

import csv
import io
import re
from collections.abc import Iterator

from appliance.document import Document
from appliance.render.contents import flow, grid
from appliance.render.notices import explain, notice, one_line

_BYTE_ORDER_MARK = "\ufeff"  # without it, Excel garbles Chinese
# Where the list separator is a semicolon, a spreadsheet starts a new cell after one.
_FORMULA_START = re.compile(r"(^|;)(?=[\s\"]*[=+\-@＝＋－＠])")
_SIGNED_AMOUNT = re.compile(r"[+-][$€£¥]? ?(?:[\d.,']| (?=\d{3}\b))* ?%?")


def render(document: Document) -> Iterator[str]:
    rows: list[list[str]] = []
    tables = 0
    for page, items in flow(document):
        if warning := notice(page, document):
            rows.append(["", str(page.index + 1), warning])
        for block, row_pages in items:
            tables += bool(block.cells)
            for row_page, cells in zip(row_pages, grid(block.cells), strict=True):
                rows.append([str(tables), str(row_page.index + 1), explain(block.review), *cells])
    header = ["table", "page", "note"]
    width = max(map(len, [header, *rows]))
    header += [f"column {number + 1}" for number in range(width - len(header))]
    text = io.StringIO()
    csv.writer(text).writerows(
        [*map(escape_formula, row), *[""] * (width - len(row))] for row in [header, *rows]
    )
    yield _BYTE_ORDER_MARK + text.getvalue()


def escape_formula(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would otherwise run as a formula."""
    text = one_line(text)
    return text if _SIGNED_AMOUNT.fullmatch(text) else _FORMULA_START.sub(r"\1'", text)
