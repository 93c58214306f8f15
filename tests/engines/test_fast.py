"""Blocks, their kinds and their order, on generated pages with known truth."""

from collections import Counter

import numpy as np
import pytest

from appliance.engines.fast import read_blocks
from appliance.ocr.lines import read_lines
from appliance.options import Options
from appliance.preprocess.page_image import PageImage
from appliance.preprocess.text_detection import detect_text
from export.synthetic import generate
from export.synthetic.pages.contract import contract
from export.synthetic.pages.form import form
from export.synthetic.pages.paper import paper
from tests.support.drawing import SENTENCES, Canvas, error_rate, text_of, words_of

NOT_BODY = ("header", "footer", "table", "formula", "figure")


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("columns", [1, 2, 3])
def test_columns_are_read_in_order(read, columns, language):
    sample = paper(columns, language, columns=columns)
    page = read(sample.pixels)
    assert error_rate(sample.text, text_of(page.blocks, NOT_BODY)) < 0.04
    captions = [block for block in page.blocks if block.type == "caption"]
    truth = [block.text for block in sample.blocks if block.type == "caption"]
    tied = [min(captions, key=lambda found: error_rate(text, found.text)) for text in truth]
    assert len({caption.caption_of for caption in tied}) == len(truth)
    assert {page.blocks[caption.caption_of].type for caption in tied} == {"figure"}
    assert all(1 <= block.level <= 6 for block in page.blocks if block.type == "heading")


def test_a_spread_is_read_page_by_page(read):
    left, right = (paper(seed, "en", dpi=110, columns=1) for seed in (4, 5))
    page = read(np.hstack([left.pixels[:1200], right.pixels[:1200]]))
    assert error_rate(left.text + right.text, text_of(page.blocks, NOT_BODY)) < 0.06


def test_a_form_is_read_by_rows(read):
    rows = [
        ("Name:", "Harbour Office"),
        ("Account", "4471-220"),
        ("Town:", "Eastwick"),
        ("Balance", "-12.50"),
    ]
    page = read(Canvas(1000, 700).table(rows, [80, 520, 900], pitch=60, size=26).image)
    assert text_of(page.blocks).split() == " ".join(map(" ".join, rows)).split()


def test_margins_are_labelled_and_kept(read):
    sample = paper(7, "en", columns=2)
    page = read(sample.pixels)
    for kind in ("header", "footer"):
        truth, found = (
            text_of(b for b in blocks if b.type == kind) for blocks in (sample.blocks, page.blocks)
        )
        assert error_rate(truth, found) < 0.05


@pytest.mark.parametrize(
    "kind", ["invoice", "vat_invoice", "receipt", "form", "formula_page", "table_page"]
)
def test_every_line_appears_exactly_once(models, kind):
    image = detect_text(
        models.detector, models.reader, PageImage.of(generate(kind, 2).pixels), None
    )
    lines = read_lines(models.reader, image, image.polygons)
    blocks, _ = read_blocks(models, image, Options(formulas="off"), lines)
    uses = Counter(map(id, words_of(blocks)))
    assert set(uses.values()) == {1}
    # A line that crosses a rule or holds a checkbox is made anew, so count characters.
    before, after = (
        Counter(filter(str.isalnum, "".join(texts)))
        for texts in ((x.text for x in lines), (w.text for w in words_of(blocks)))
    )
    assert (before - after).total() <= sum(len(block.checkboxes) for block in blocks)


def test_text_on_a_tinted_card_beside_a_picture_is_read(read):
    canvas = Canvas(1240, 1754)
    canvas.pen.rectangle([200, 200, 1000, 650], 215)
    canvas.pen.ellipse([240, 260, 440, 560], 90)
    rows = [
        "Surname Holloway",
        "Number 58213377",
        "Issued 2024-03-18",
        "Expires 2034-03-17",
        "Class B",
    ]
    text = text_of(read(canvas.lines(rows, 500, 280, 30).image).blocks)
    assert all(row in text for row in rows)


def test_a_column_of_quantities_is_not_one_number(read):
    rows = [
        (count, name, price)
        for count, name, price in zip(
            "14427",
            ["Ham", "Bread", "Tea", "Cake", "Water"],
            ["4.50", "3.20", "6.00", "7.80", "9.10"],
            strict=True,
        )
    ]
    page = read(Canvas(600, 400).table(rows, [40, 140, 420, 560], y=80, pitch=27, size=24).image)
    assert text_of(page.blocks).split() == " ".join(map(" ".join, rows)).split()


def test_bullets_open_list_items(read):
    canvas = Canvas().lines(SENTENCES[:3], 160, 300)
    for number in range(3):
        canvas.pen.ellipse([125, 312 + 38 * number, 134, 321 + 38 * number], 0)
    blocks = read(canvas.image).blocks
    assert [(block.type, block.text[1:].split()[0]) for block in blocks] == [
        ("list_item", text.split()[0]) for text in SENTENCES[:3]
    ]


def test_display_formulas_have_latex_and_numbers_apart(read):
    sample = paper(1, "en", columns=2, feature="formula")
    truth, found = (
        [b for b in blocks if b.type == "formula"]
        for blocks in (sample.blocks, read(sample.pixels, formulas="display").blocks)
    )
    assert [block.equation_number for block in found] == [
        f"({block.equation_number})" for block in truth
    ]
    assert all(
        block.latex and block.equation_number not in block.latex
        for block in found
        if block.equation_number
    )


def test_a_sum_on_a_receipt_is_no_formula(read):
    page = read(Canvas().lines(["Coffee", "2 x 3.50 = 7.00", "SR = 6%", "Total 7.42"]).image)
    assert "formula" not in {block.type for block in page.blocks}


def test_inline_formulas_on_request(read):
    image = (
        Canvas()
        .lines(
            [
                *SENTENCES[:2],
                "Whenever f(x) = 2x + 1 holds, the second crate weighs more than before.",
                *SENTENCES[3:],
            ]
        )
        .image
    )
    assert "$" not in text_of(read(image, formulas="display").blocks)
    assert "Whenever$f(x)=2x+1$holds" in text_of(read(image, formulas="all").blocks).replace(
        " ", ""
    )


def test_checkboxes_reach_their_blocks(read):
    sample = form(1, "en", filling=1)
    truth, found = (
        [box.checked for b in blocks for box in b.checkboxes]
        for blocks in (sample.blocks, read(sample.pixels).blocks)
    )
    assert truth
    assert sorted(found) == sorted(truth)


def test_a_red_seal_is_a_comment(read):
    sample = contract(2, "zh", seal="red")
    page = read(sample.pixels)
    assert "comment" in {block.type for block in page.blocks}
    assert error_rate(text_of(sample.blocks, ["comment"]), text_of(page.blocks, ["comment"])) < 0.03


def test_a_page_reads_the_same_after_others(read):
    image = generate("receipt", 5).pixels
    first = read(image)
    read(Canvas(4000, 200).lines([" ".join(SENTENCES[:4])] * 3, 20, 20).image)
    assert read(image) == first


def test_poor_print_is_flagged_and_clean_print_is_not(read):
    image = Canvas().lines(SENTENCES).image
    clean, poor = read(image), read(image.reduce(5).resize(image.size))
    assert clean.review == []
    assert poor.review
    assert poor.confidence < clean.confidence


def test_an_amount_that_lost_its_point_is_doubted(read):
    rows = [("Soup", "4.50"), ("Bread", "3.20"), ("Tea", "600"), ("Cake", "7.80")]
    canvas = Canvas(600, 400)
    for number, (name, price) in enumerate(rows):
        canvas.write(60, 80 + 40 * number, name).write(540, 80 + 40 * number, price, anchor="ra")
    page = read(canvas.image)
    assert [word.text for word in words_of(page.blocks) if word.doubtful] == ["600"]
    assert page.review == ["doubtful_number"]


def test_repeated_digits_in_narrow_print_are_all_there(read):
    numbers = ["Ref 55554224 paid", "Sum 1000000 kept", "Key 77111188 lost"]
    image = Canvas(700, 300).lines(numbers, size=30).image
    assert text_of(read(image.resize((380, 300))).blocks).split() == " ".join(numbers).split()


def test_options_stay_with_their_question(read):
    canvas = Canvas().write(
        100, 100, "4. Emilia used four of her eight stamps to mail letters, and so"
    )
    canvas.write(130, 138, "how many has she left?").lines(SENTENCES[:3], y=500)
    canvas.lines(["A  2", "B  3"], 140, 200).lines(["C  4", "D  5"], 420, 200)
    first, *_ = read(canvas.pixels).blocks
    assert first.text.startswith("4. Emilia")
    assert first.text.endswith("D 5")
