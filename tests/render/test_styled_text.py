"""Every format keeps struck, bold and italic words apart, and a minus sign a sign."""

import string
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from appliance.document import TextRun
from appliance.text.styles import apply_styles

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
STYLES = {"b": "bold", "strong": "bold", "i": "italic", "em": "italic", "s": "struck"}
STYLES["del"] = "struck"
TEXTS = st.text([*string.punctuation, *"   aa1合"], min_size=1, max_size=4)
RUNS = st.builds(TextRun, TEXTS, st.booleans(), st.booleans(), st.booleans())


def styled_characters(element, styles=frozenset()):
    styles |= {STYLES[element.tag]} if element.tag in STYLES else set()
    yield from ((one, styles) for one in "".join((element.text or "").split()))
    for child in element:
        yield from styled_characters(child, styles)
        yield from ((one, styles) for one in "".join((child.tail or "").split()))


@pytest.fixture
def contract(make):
    block = make.text("We shall not pay 7O0 today")
    words = block.lines[0].words
    words[2].struck = words[4].bold = words[5].italic = True
    table = make.table([["Item", "Price"], ["Rope", "4.80 4.15"]], 300)
    table.cells[0].runs = [TextRun("Item", bold=True)]
    table.cells[3].text, table.cells[3].runs = (
        "4.15",
        [TextRun("4.80", struck=True), TextRun(" 4.15")],
    )
    apply_styles([block])
    return make.document(block, table)


@pytest.mark.parametrize(
    ("format", "parts"),
    [
        ("md", ["We shall ~~not~~ pay **7O0** *today*", "| Item |", "| ~~4.80~~ 4.15 |"]),
        ("txt", ["We shall [struck out: not] pay 7O0 today", "\t[struck out: 4.80] 4.15"]),
        ("csv", ["Rope,4.15"]),
    ],
)
def test_each_format_shows_what_is_struck(rendered, contract, format, parts):
    text = rendered(contract, format)
    assert [part for part in parts if part not in text] == []


def test_a_table_with_merged_cells_shows_what_is_struck(rendered, contract):
    contract.pages[0].blocks[1].cells[2].row_span = 2
    assert "<td><del>4.80</del> 4.15</td>" in rendered(contract, "md")


@given(st.lists(RUNS, min_size=1, max_size=4, unique_by=lambda r: (r.bold, r.italic, r.struck)))
def test_a_markdown_reader_sees_each_character_in_its_style(rendered, make, runs):
    text = rendered(make.document(make.text("x", runs=runs)), "md")
    root = ElementTree.fromstring(f"<div>{MARKDOWN.render(text)}</div>")
    assert list(styled_characters(root)) == [
        (one, {style for style in STYLES.values() if getattr(run, style)})
        for run in runs
        for one in "".join(run.text.split())
    ]


@pytest.mark.parametrize(
    ("printed", "written"),
    [
        ("- 45.00", "\\- 45.00"),
        ("– 1,200", "– 1,200"),
        ("- £3 refund", "\\- £3 refund"),
        ("+ 7,50 postage", "\\+ 7,50 postage"),
        ("• 45.00", "* 45.00"),
        ("- 3 ropes", "- 3 ropes"),
        ("- 12.03.2025 meeting", "- 12.03.2025 meeting"),
    ],
)
def test_a_sign_is_no_bullet_and_a_bullet_no_sign(rendered, make, printed, written):
    text = rendered(make.document(make.text(printed, type="list_item")), "md")
    assert text.split("\n\n")[0] == written
