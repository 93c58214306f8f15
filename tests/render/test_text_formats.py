"""JSON, Markdown, text, CSV and hOCR."""

import csv
import json
import string
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import msgspec
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from appliance.document import Block, Document, Line, Word
from appliance.render.schema import schema_text

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*string.punctuation, " ", " ", "a", "1", "合", "<b>", "&amp;", "[a](b)", "---", "1. "]
MARKUP = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip)


def shown(markdown):
    """The tags that a Markdown reader makes, and the text that it puts in them."""
    root = ElementTree.fromstring(f"<div>{MARKDOWN.render(markdown)}</div>")
    return [element.tag for element in root.iter()][1:], " ".join("".join(root.itertext()).split())


@pytest.mark.parametrize("format", ["md", "md-cited", "txt", "csv", "hocr", "html"])
def test_failed_and_flagged_pages_are_marked(rendered, document, format):
    text = rendered(document, format)
    assert "Page 2 needs review: a number may be misread" in text
    assert "Page 3 could not be read: bad" in text
    assert "Page 1 needs" not in text


def test_json_reads_back_and_fits_the_published_schema(rendered, document):
    text = rendered(document, "json")
    assert msgspec.json.decode(text, type=Document) == document
    published = (Path(__file__).parents[2] / "docs" / "document.schema.json").read_text("utf-8")
    assert published == schema_text(), (
        "python -m appliance.render.schema > docs/document.schema.json"
    )
    jsonschema.validate(json.loads(text), json.loads(published))


def test_markdown_has_the_joined_table_once(rendered, document):
    text = rendered(document, "md")
    assert "## Annual report\n" in text
    assert "| Item | Amount |\n|---|---|\n| Paper | -12.50 |\n| 墨水 | 3.00 |\n" in text
    assert text.count("Amount") == 1
    assert "- total: 700 (doubtful)" in text


def test_markdown_marks_its_pages_unless_the_first_is_the_only_one(rendered, document, make):
    assert rendered(document, "md").startswith("<!-- page 1 -->\n\n")
    lone = make.document(make.text("Paid"))
    assert rendered(lone, "md") == "Paid\n\n"
    lone.pages[0].index = 2
    assert rendered(lone, "md") == "<!-- page 3 -->\n\nPaid\n\n"


def test_citations_name_the_page_that_each_row_is_on(rendered, document):
    text = rendered(document, "md-cited")
    assert "## Annual report [1,100,50,480,70]\n" in text
    assert "-12.50 [1,100,925,700,950] |\n| 墨水 | 3.00 [2,100,75,700,100] |" in text
    assert "Total 7O0 [2,100,200,480,220]\n" in text


@given(MARKUP)
@example("# a #")
@example("1) a")
@example("a_b_ _c_")
def test_text_never_becomes_markdown(rendered, make, text):
    plain = " ".join(text.split())
    for kind, tags in ("text", ["p"]), ("heading", ["h1"]), ("code", ["pre", "code"]):
        assert shown(rendered(make.document(make.text(text, type=kind)), "md")) == (tags, plain)
    table = make.table([[text], [text]], 100)
    tags = ["table", "thead", "tr", "th", "tbody", "tr", "td"]
    assert shown(rendered(make.document(table), "md")) == (tags, f"{plain} {plain}")


def test_merged_cells_make_an_html_table(rendered, make):
    table = make.table([["<i>a\n\nb", "c"], ["d", "e"]], 100)
    table.cells[0].column_span = 2
    del table.cells[1]
    tags, text = shown(rendered(make.document(table), "md"))
    assert tags == ["table", "tr", "th", "tr", "td", "td"] and text.startswith("<i>a b")


def test_lists_keep_their_printed_numbers(rendered, make):
    items = [make.text(text, type="list_item") for text in ("3. c", "4. d", "9. i", "• j", "-5 k")]
    text = rendered(make.document(*items), "md")
    assert text.split("\n\n")[:5] == ["3. c", "4. d", "- 9\\. i", "- j", "- -5 k"]


def test_formulas_are_maths_and_nothing_more(rendered, make):
    box = (0, 0, 9, 9)
    display = Block("formula", box, "", 1, latex="a<b \\$ $$ <img>[x](y)", equation_number="(1)")
    line = Line("$5 if $x_1$", box, 1, [Word(text, box, 1) for text in ("$5", "if", "$x_1$")])
    text = rendered(make.document(display, Block("text", box, line.text, 1, lines=[line])), "md")
    assert "$$a< b \\$  < img>[x] (y)$$ (1)\n\n\\$5 if $x_1$\n" in text


def test_a_printed_word_is_no_formula_with_a_link(rendered, make):
    text = r"$\href{x}{y}$"
    assert r"\$\\href{x}{y}\$" in rendered(make.document(make.text(text)), "md")


def test_plain_text(rendered, document, make):
    assert "Item\tAmount\nPaper\t-12.50\n墨水\t3.00\n\n--- Page 2 ---" in rendered(document, "txt")
    assert rendered(make.document(make.text("a\x1b[2J")), "txt") == "a\ufffd[2J\n\n"


def test_csv_is_one_rectangle(rendered, document):
    rows = list(csv.reader(rendered(document, "csv").splitlines()))
    assert rows[:4] == [
        ["table", "page", "note", "column 1", "column 2"],
        ["1", "1", "", "Item", "Amount"],
        ["1", "1", "", "Paper", "-12.50"],
        ["1", "2", "", "墨水", "3.00"],
    ]
    assert [(row[1], len(row)) for row in rows[4:]] == [("2", 5), ("3", 5)]


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("=1+1", "'=1+1"),
        ("\t@SUM(A1)", "'@SUM(A1)"),
        ("-2+A1", "'-2+A1"),
        ("＝1", "'＝1"),
        ("a;=1", "a;'=1"),
        ("-1,234.50", "-1,234.50"),
        ("-1 234,50", "-1 234,50"),
        ("+44 20 7946 0000", "'+44 20 7946 0000"),
        ("-", "-"),
    ],
)
def test_a_spreadsheet_runs_no_cell(rendered, make, text, written):
    table = rendered(make.document(make.table([[text]], 0)), "csv")
    assert list(csv.reader(table.splitlines()))[1][3] == written


def test_hocr_is_xml_with_words_in_place(rendered, document, make):
    document.pages[0].blocks.append(make.text("<b>&\x00", 600))
    root = ElementTree.fromstring(rendered(document, "hocr"))
    words = {e.text: e.get("title") for e in root.iterfind(".//*[@class='ocrx_word']")}
    assert words["report"] == "bbox 300 100 480 140; x_wconf 98"
    assert {"<b>&\ufffd", "墨水"} <= set(words)
    assert "x_status error" in root.findall(".//*[@class='ocr_page']")[2].get("title")
    tables = root.findall(".//*[@class='ocr_table']")
    assert ['cflow "table_0"' in table.get("title") for table in tables] == [True, True]


def test_hocr_declares_every_class_and_optional_property_that_it_uses(rendered, document):
    root = ElementTree.fromstring(rendered(document, "hocr"))
    declared = root.find(".//*[@name='ocr-capabilities']").get("content").split()
    used = {element.get("class") for element in root.iterfind(".//*[@class]")}
    assert used | {"ocrp_cflow", "ocrp_wconf"} <= set(declared)
