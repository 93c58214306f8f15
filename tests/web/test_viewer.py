"""The HTML view, in real browsers."""

import numpy as np
import pytest
from PIL import Image

from appliance import render
from appliance.document import Document, Failure, Page, Pair, Phrase, Signature, VerdictReason
from appliance.geometry.frame import Frame
from appliance.geometry.transform import move_parts
from appliance.tables.joining import join_tables
from appliance.text.styles import apply_styles
from tests.support.drawn_pages import SIZE, draw, field_on, invoice, line, page, stack, table

MARKUP = '"></title></script><blink>'
COPIED = """new Promise((resolve) => addEventListener("copy", (event) =>
    resolve(window.copied = event.clipboardData.getData("text/plain")))) && 0"""


def write_view(document, pictures, folder):
    pictures[0].save(source := folder / "a<b>.tif", save_all=True, append_images=pictures[1:])
    with (view := folder / "view.html").open("wb") as out:
        render.write(document, "html", out, source)
    return view.as_uri()


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    document, head = invoice(), ["Item", *(f"Column_number_{n}" for n in range(11))]
    rows = [head, ["=1+1", "-12.50", *"1234567890"]], [head, ["@sum", MARKUP, *"1234567890"]]
    formula = line("x", 0, type="formula", latex=r"\frac{a}{b}")
    prose = line(f"Pay $5 or $6 if $x^2$ {MARKUP}", 1)
    styled = line("shall not pay 7O0", 2, ["7O0"])
    styled.lines[0].words[1].struck = styled.lines[0].words[3].bold = True
    apply_styles([styled])
    asked = line("Name: Li", 4)
    key, value = (Phrase(word.text, word.bbox) for word in asked.lines[0].words)
    marks = {
        "pairs": [Pair(key, value, 0.9)],
        "signatures": [Signature((40, 400, 200, 450), "Buyer")],
    }
    document.pages += [
        page(1, formula, prose, styled, table(rows[0], 16)),
        page(2, table(rows[1], 0), asked, **marks),
        Page(3, "error", error=Failure("damaged_file", "bad <strip>")),
    ]
    document.tables, document.failed_pages = join_tables(document.pages), [3]
    document.reasons.append(VerdictReason("page_failed", "bad <strip>", 3))
    document.verdict = "rescan"
    pictures = list(map(draw, document.pages[:3]))
    return write_view(document, pictures, tmp_path_factory.mktemp("report"))


def open_view(open_window, url):
    window = open_window(url)
    window.wait("$('.results')?.ariaBusy === 'false' && $('.scan img')?.complete")
    return window


def pinned(window):
    return window.run(
        "[$('rect.pinned'), $('.results [aria-current]')].map((one) => one?.dataset.place)"
    )


def test_a_skewed_mirrored_page_is_shown_straight_under_its_boxes(open_window, tmp_path):
    upright = page(0, *(line(f"word {row} of a long line " * 2, row / 1.6) for row in range(12)))
    frame = Frame(np.eye(3), SIZE).mirrored().turned(96)
    picture = draw(upright)
    scanned = Page(0, "ok", *frame.size, upright_size=SIZE, transform=frame.from_scan.tolist())
    total = field_on(upright, "7")
    total.bbox = move_parts([line_word(upright, total.bbox)], frame.from_scan)[0].bbox
    scanned.blocks = move_parts(upright.blocks, frame.from_scan, keep_upright=True)
    document = Document(pages=[scanned], fields={"total": total})
    window = open_view(
        open_window,
        write_view(document, [Image.fromarray(frame.draw(np.asarray(picture)))], tmp_path),
    )
    x, y, _ = frame.from_scan @ (710, 910, 1)
    shown = window.run(f"mapPoint(new DOMMatrix($('.scan img').style.transform), {x}, {y})")
    due = window.run("mapPoint(DOMMatrix.fromMatrix($('.scan g').getCTM()), 710, 910)")
    assert shown == pytest.approx(due, abs=1)
    for row in (0, 5, 11):
        box = window.locate(f'rect[data-place="text/0/{row}"]')
        window.drag((box["right"] - 5, box["y"] + box["height"] / 2))
        assert pinned(window) == [f"text/0/{row}"] * 2
    size = window.run("['width', 'height'].map((side) => +$('rect.field').getAttribute(side))")
    assert size == pytest.approx((14, 26), abs=3)


def line_word(held, bbox):
    return next(w for block in held.blocks for w in block.lines[0].words if w.bbox == bbox)


def test_a_click_pins_both_twins_and_the_picture_stays_until_it_is_moved(open_window, report):
    window = open_view(open_window, report)
    cell = 'rect[data-place="text/0/2/1"]'
    before, picture = window.locate(cell), window.run("$('.scan img').style.transform")
    window.click(cell)
    assert pinned(window) == ["text/0/2/1"] * 2
    assert window.run("$('.scan img').style.transform") == picture
    window.click("button", "+")
    window.wait(f"$({cell!r}).getBoundingClientRect().width > {1.4 * before['width']}")
    window.click("button", "+")
    enlarged = window.locate(cell)
    window.drag((300, 400), (320, 420), (340, 450))
    window.wait(f"Math.abs($({cell!r}).getBoundingClientRect().y - {enlarged['y'] + 50}) < 3")
    assert pinned(window) == ["text/0/2/1"] * 2


def test_every_finding_is_shown_and_leads_to_the_scan(open_window, report, find_faults):
    window = open_view(open_window, report)
    assert find_faults(window) == []
    for text in ("Scan again", "1 failed page", "1 flagged page"):
        window.see(text, ".bar")
    window.see("may be 2025-04-03 or 2025-03-04")
    for selector, text, place in (
        (".reasons button", "total", "fields/0/total"),
        ("td", "Shelf", "line_items/0/0/description"),
        ("#joined-0 td", "@sum", "text/2/0/12"),
        ("td", "Li", "pair/2/0/value"),
        ("article", "Buyer", "signature/2/0"),
    ):
        window.click(selector, text)
        window.wait(f"$('rect.pinned')?.dataset.place === {place!r}")
    assert window.run("[$$('mfrac').length, $$('msup').length, $$('math').length]") == [1, 1, 2]
    assert window.run("[$('del').textContent, $('p mark b').textContent]") == ["not", "7O0"]
    assert window.run("$$('blink, strip').length") == 0
    window.click(".bar button", "1 failed page")
    window.see("There is no picture of page 4")


def test_a_table_is_copied_with_its_formulas_as_text(open_window, report):
    window = open_view(open_window, report)
    window.run(COPIED)
    window.click("#joined-0 button", "Copy")
    copied = window.wait("window.copied")
    rows = [row.split("\t")[:2] for row in copied.split("\n")]
    assert rows == [["Item", "Column_number_0"], ["'=1+1", "-12.50"], ["'@sum", f"'{MARKUP}"]]


def test_it_works_by_keyboard_at_phone_width_and_in_print(open_window, report, find_faults):
    window = open_view(open_window, report)
    window.resize(375, 700)
    window.wait("innerWidth === 375 && document.documentElement.scrollWidth <= 375")
    assert window.run("$('#joined-0 .scroller').scrollWidth > $('#joined-0 .scroller').clientWidth")
    assert find_faults(window) == []
    while not window.run("document.activeElement.matches('.results')"):
        window.press("Tab")
    window.press("ArrowDown", "ArrowDown")
    window.wait("$('rect.pinned')?.dataset.place === 'fields/0/total'")
    window.press("PageDown")
    window.wait("$('.scan img').alt === 'Page 2'")
    printed = "(dispatchEvent(new Event('beforeprint')), await 0, $$('.results img').length)"
    assert window.run(printed) == 3


def test_a_split_stack_shows_each_document(open_window, tmp_path):
    document = stack([0, 1], [2], unsure=2)
    window = open_view(open_window, write_view(document, list(map(draw, document.pages)), tmp_path))
    window.see("2 documents", ".bar")
    window.see("from [0, 1]")
    window.click(".reasons button", "two documents")
    window.wait("$('.scan img').alt === 'Page 3'")
