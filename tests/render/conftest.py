import io

import pytest
from PIL import Image

from appliance.document import (
    Block,
    Cell,
    Document,
    Failure,
    Field,
    JoinedTable,
    Line,
    Page,
    Word,
)
from appliance.render import write
from appliance.text.table_markup import table_html, table_text


def text_block(text, top=100, type="text", **more):
    words = [
        Word(word, (100 + 200 * n, top, 280 + 200 * n, top + 40), 0.98, word == "7O0")
        for n, word in enumerate(text.split())
    ]
    box = (100, top, words[-1].bbox[2] if words else 100, top + 40)
    return Block(type, box, text, 0.98, lines=[Line(text, box, 0.98, words)], **more)


def table_block(rows, top):
    cells = [
        Cell(
            r,
            c,
            text,
            (100 + 300 * c, top + 50 * r, 400 + 300 * c, top + 50 * r + 50),
            0.9,
            header=not r,
        )
        for r, row in enumerate(rows)
        for c, text in enumerate(row)
    ]
    box = (100, top, *cells[-1].bbox[2:])
    return Block("table", box, table_text(cells), 0.9, html=table_html(cells), cells=cells)


def page_of(index, *blocks, **more):
    return Page(index, "ok", 1000, 2000, engine="fast", blocks=list(blocks), **more)


@pytest.fixture(scope="session")
def make():
    """Builders of documents, for tests that need one of their own."""

    class Make:
        text, table, page = map(staticmethod, (text_block, table_block, page_of))

        @staticmethod
        def document(*blocks):
            return Document(pages=[page_of(0, *blocks)])

    return Make


@pytest.fixture
def document():
    """A table over two pages, a flagged page and a failed one."""
    first = table_block([["Item", "Amount"], ["Paper", "-12.50"]], 1800)
    second = table_block([["Item", "Amount"], ["墨水", "3.00"]], 100)
    cells = first.cells + [Cell(2, c.column, c.text, c.bbox, 0.9) for c in second.cells[2:]]
    return Document(
        pages=[
            page_of(0, text_block("Annual report", type="heading", level=2), first),
            page_of(1, second, text_block("Total 7O0", 400), review=["doubtful_number"]),
            Page(2, "error", error=Failure("damaged_file", "bad <strip>")),
        ],
        failed_pages=[2],
        flagged_pages=[1],
        fields={"total": Field("700", "7O0", "doubtful", page=1, bbox=(300, 400, 480, 440))},
        tables=[JoinedTable([(0, 1), (1, 0)], table_html(cells), cells)],
    )


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("source") / "a<b>.tif"
    sheet = Image.new("1", (1000, 2000), 1)
    sheet.paste(0, (100, 100, 280, 140))
    sheet.save(path, save_all=True, append_images=[sheet], compression="group4", dpi=(144, 144))
    return path


@pytest.fixture(scope="session")
def rendered(source):
    def render(document, format, source=source, password=None):
        out = io.BytesIO()
        write(document, format, out, source, password)
        return out.getvalue() if format.startswith("pdf") else out.getvalue().decode("utf-8-sig")

    return render
