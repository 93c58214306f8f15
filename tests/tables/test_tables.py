import numpy as np
import pytest

from appliance.document import Block, Cell, Page
from appliance.tables.joining import join_tables
from export.gate.measures import teds
from export.synthetic.tables import table_crop
from tests.support.drawing import SENTENCES, Canvas, grid_of

PRICES = [
    ["Item", "Count", "Change", "Total"],
    ["Bolts", "0", "-12.50", "140.00"],
    ["Nuts", "1", "1.6", "98.75"],
    ["Washers", "7", "-", "12.10"],
    ["Rivets", "1", "0", "3,004.20"],
]


@pytest.mark.parametrize("rules", ["grid", "rows", "booktabs", "none"])
def test_generated_tables(read, rules):
    samples = [table_crop(seed, "zh" if seed % 2 else "en", rules=rules) for seed in range(4)]
    found = [read(sample.pixels, subject="table").blocks[0] for sample in samples]
    scores = [teds(s.blocks[0].cells, block.cells) for s, block in zip(samples, found, strict=True)]
    assert np.mean(scores) > 90


@pytest.mark.parametrize("ruled", [False, True])
def test_small_marks_survive_a_bilevel_scan(read, ruled):
    image = Canvas(900, 320).table(PRICES, [30, 260, 440, 650, 860], 50, ruled=ruled).pixels
    (table,) = read(np.where(image > 140, 255, 0).astype(np.uint8), subject="table").blocks
    assert grid_of(table.cells) == PRICES
    for cell in table.cells:
        x0, y0, x1, y1 = cell.bbox
        assert x0 < [30, 260, 440, 650][cell.column] + 16 < x1
        assert y0 < 70 + 40 * cell.row < y1


def test_a_long_wide_table(read):
    rows = [
        [f"Row {row}", *(f"{(row * 37 + column * 11) % 900}.{column}5" for column in range(9))]
        for row in range(45)
    ]
    canvas = Canvas(1300, 1400).table(rows, range(30, 1300, 122), 20, pitch=30, size=18)
    assert grid_of(read(canvas.image, subject="table").blocks[0].cells) == rows


def test_numbers_close_to_a_ruling_line_stay_apart(read):
    canvas = Canvas(700, 300).table([[]] * 5, [30, 350, 670], 40, ruled=True)
    rows = [["Debit", "Credit"], *([f"{n}4.25", f"{n}70.00"] for n in range(2, 6))]
    for number, (left, right) in enumerate(rows):
        canvas.write(344, 60 + 40 * number, left, 22, anchor="rm")
        canvas.write(357, 60 + 40 * number, right, 22, anchor="lm")
    assert grid_of(read(canvas.image, subject="table").blocks[0].cells) == rows


def test_stacked_codes_stay_in_their_cell(read):
    canvas = Canvas(800, 480).table(PRICES[:3], [30, 260, 440, 600, 770], 30, ruled=True)
    canvas.table([["Codes", "3", "none"]], [30, 260, 440, 600, 770], 150, pitch=290, ruled=True)
    codes = [f"KX-{number}47" for number in range(2, 9)]
    (table,) = read(canvas.lines(codes, 612, 175, 22).image, subject="table").blocks
    assert table.cells[-1].text.split() == codes


def test_a_sideways_table_on_an_upright_page(read):
    table = Canvas(900, 320).table(PRICES, [30, 260, 440, 650, 860], 50, ruled=True).image
    canvas = Canvas(1240, 1754).lines(SENTENCES * 2)
    canvas.image.paste(table.rotate(90, expand=True), (400, 700))
    page = read(canvas.image)
    assert page.rotation == 0
    assert [grid_of(block.cells) for block in page.blocks if block.type == "table"] == [PRICES]


def page_with(index, rows, header=True, before=None, bottom=950):
    cells = [
        Cell(row, column, text, (0, 0, 1, 1), 1.0, header=header and row == 0)
        for row, texts in enumerate(rows)
        for column, text in enumerate(texts)
    ]
    blocks = [Block("heading", (0, 0, 9, 9), before, 1.0)] if before else []
    blocks += [Block("table", (50, 100, 650, bottom), "", 1.0, cells=cells)]
    return Page(
        index, "ok", 700, 1000, blocks=[*blocks, Block("footer", (0, 980, 9, 990), "7", 1.0)]
    )


def test_a_continued_table_is_joined_without_its_repeated_header():
    pages = [
        page_with(0, PRICES[:2]),
        page_with(1, [PRICES[0], *PRICES[2:4]], before="Table 1 (continued)"),
        page_with(2, PRICES[4:], header=False),
    ]
    (table,) = join_tables(pages)
    assert (grid_of(table.cells), table.parts) == (PRICES, [(0, 0), (1, 1), (2, 0)])


@pytest.mark.parametrize(
    "following",
    [
        page_with(1, PRICES, before="Spare parts"),
        page_with(1, [row[:3] for row in PRICES]),
        page_with(1, [["Town", "Men", "Women", "All"], *PRICES[1:]]),
        Page(1, "error"),
    ],
)
def test_other_tables_stay_apart(following):
    assert join_tables([page_with(0, PRICES), following]) == []


@pytest.mark.parametrize(("under", "joined"), [("Page 1 of 2", 1), ("Total 1,200.00", 0)])
def test_a_total_ends_its_table_and_a_page_number_does_not(under, joined):
    first = page_with(0, PRICES)
    first.blocks.append(Block("text", (500, 955, 650, 975), under, 1.0))
    assert len(join_tables([first, page_with(1, PRICES)])) == joined
