"""Pages and documents of any size, for measuring how costs grow."""

from collections.abc import Callable
from random import Random

import numpy as np
import pymupdf

from appliance.document import BBox, Block, Cell, Document, Line, Page, Word
from appliance.geometry.boxes import union
from appliance.pixels import Pixels
from appliance.tables.joining import join_tables
from appliance.text.table_markup import table_html, table_text
from export.synthetic import Sample

PITCH, LETTER = 30, 10  # pixels down to the next row, and across to the next character
DOUBTFUL_SHARE = 0.1
HEADING = ["Description", "Date", "Code", "Qty", "Unit price", "Amount"]


def _grid(count: int) -> tuple[int, int]:
    return (count, 1) if count % 2 else (count // 2, 2)


def tile(pixels: Pixels, count: int) -> Pixels:
    return np.tile(pixels, (*_grid(count), 1)[: pixels.ndim])


def tile_lines(sample: Sample, count: int) -> list[Line]:
    height, width = sample.pixels.shape[:2]

    def move(box: BBox, x: int, y: int) -> BBox:
        return box[0] + x, box[1] + y, box[2] + x, box[3] + y

    corners = [(column * width, row * height) for row, column in np.ndindex(_grid(count))]
    return [
        Line(
            line.text,
            move(line.bbox, *corner),
            1.0,
            [Word(word.text, move(word.bbox, *corner), 1.0) for word in line.words],
        )
        for corner in corners
        for line in sample.lines
    ]


def add_text_page(pdf: pymupdf.Document, lines: int) -> None:
    """Ruled columns of 50 lines, on a page as wide as they need."""
    columns = -(-lines // 50)
    page = pdf.new_page(-1, 40 + 170 * columns, 700)
    for column in range(columns):
        texts = [f"Entry {column}.{row} pays {row * 37:,}.00" for row in range(min(50, lines))]
        page.insert_text((30 + 170 * column, 30), texts, fontsize=9, lineheight=1.45)
        page.draw_rect((25 + 170 * column, 15, 185 + 170 * column, 690))


def _line(text: str, x: int, row: int, random: Random) -> Line:
    words = []
    for word in text.split():
        box = x, PITCH * row, x + LETTER * len(word), PITCH * row + 18
        words.append(Word(word, box, 0.99, random.random() < DOUBTFUL_SHARE))
        x = box[2] + LETTER
    return Line(text, union(word.bbox for word in words), 0.99, words)


def _prose(lines: int, random: Random) -> Block:
    sentence = "On {} May 2025 Depot {} Ltd paid a total of ${:,}.50 under invoice no. A{}."
    texts = [sentence.format(1 + n % 28, n, random.randrange(9999), 1000 + n) for n in range(lines)]
    rows = [_line(text, 20, row, random) for row, text in enumerate(texts)]
    return Block("text", union(line.bbox for line in rows), " ".join(texts), 0.99, lines=rows)


def _table(count: int, random: Random) -> Block:
    rows = [HEADING]
    for row in range(count - 1):
        cents = random.randrange(100, 99_999)
        figures = [f"{cents / 100:.2f}", f"{2 * cents / 100:.2f}"]
        rows.append([f"Filter {row}", "2025-05-21", f"X{cents}", "2", *figures])
    lines, cells = [], []
    for row, texts in enumerate(rows):
        for column, text in enumerate(texts):
            lines.append(_line(text, 20 + 135 * column, row, random))
            cells.append(Cell(row, column, text, lines[-1].bbox, 0.99, header=not row))
    box = union(cell.bbox for cell in cells)
    return Block(
        "table", box, table_text(cells), 0.99, box, lines, html=table_html(cells), cells=cells
    )


def _document(make: Callable[[int, Random], Block], rows: int, count: int) -> Document:
    random, size = Random(0), (850, PITCH * rows)
    pages = [
        Page(index, "ok", *size, upright_size=size, blocks=[make(rows, random)])
        for index in range(count)
    ]
    return Document(pages=pages, tables=join_tables(pages))


DOCUMENTS: dict[str, Callable[[int], Document]] = {
    "100 lines": lambda times: _document(_prose, 100 * times, 1),
    "300 cells": lambda times: _document(_table, 50 * times, 1),
    "5 pages": lambda times: _document(_table, 20, 5 * times),
}
