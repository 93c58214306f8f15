"""A PDF's own text is used only where the pixels bear it out."""

import io
from itertools import pairwise

import numpy as np
import pymupdf
import pytest
import zxingcpp

from appliance.geometry.boxes import runs_in
from appliance.marks import search
from appliance.models.canvas import Canvases
from appliance.options import Options
from appliance.pipeline import read_page
from benchmarks.meaning.pages import find_faults
from benchmarks.meaning.pdf_kinds import PDF_KINDS, make_pdf
from benchmarks.meaning.typesetter import installed_typefaces
from tests.support.drawing import SENTENCES, Canvas, error_rate, text_of, words_of

PROSE = " ".join(SENTENCES)


@pytest.fixture
def read_pdf(models, tmp_path):
    def read(document):
        document.save(tmp_path / "page.pdf")
        return read_page(models, tmp_path / "page.pdf", 0, Options(formulas="off"))

    return read


def typed(**style):
    document = pymupdf.open()
    document.new_page().insert_text((72, 100), SENTENCES, fontsize=11, lineheight=1.4, **style)
    return document


def picture_of(lines):
    data = io.BytesIO()
    Canvas(1100, 400).lines(lines).image.save(data, "PNG")
    return data.getvalue()


@pytest.mark.parametrize("rotate", [0, 90])
def test_its_own_text_is_exact_and_placed(read_pdf, rotate):
    document = typed()
    document[0].set_rotation(rotate)
    page = read_pdf(document)
    assert (page.source, text_of(page.blocks).split()) == ("pdf_text", PROSE.split())
    (box,) = (word.bbox for word in words_of(page.blocks) if word.text == "marmalade")
    place = document[0].search_for("marmalade")[0] * document[0].rotation_matrix
    scale = page.width / page.size_points[0]
    assert [value / scale for value in box] == pytest.approx(list(place), abs=5)


def test_text_in_a_picture_is_read_too(read_pdf):
    document = typed()
    document[0].insert_image((72, 300, 520, 463), stream=picture_of(["Approved for 9,310.45 only"]))
    page = read_pdf(document)
    assert page.source == "pdf_text"
    assert text_of(page.blocks).split() == f"{PROSE} Approved for 9,310.45 only".split()


def test_a_hidden_layer_over_a_scan_is_ignored(read_pdf):
    document = pymupdf.open()
    document.new_page().insert_image((20, 60, 570, 260), stream=picture_of(SENTENCES))
    document[0].insert_text((72, 110), ["Pay 9,999.99 at once"] * 6, render_mode=3)
    page = read_pdf(document)
    assert page.source == "pixels"
    assert error_rate(PROSE, text_of(page.blocks)) < 0.005


def falsify(document, sheet, wrong, font=0):
    table = document.get_new_xref()
    document.update_object(table, "<<>>")
    ranges = f"1 begincodespacerange <00> <FF> endcodespacerange 1 beginbfrange {wrong} endbfrange"
    document.update_stream(table, f"begincmap {ranges} endcmap".encode())
    document.xref_set_key(sheet.get_fonts()[font][0], "ToUnicode", f"{table} 0 R")


WRONG_MAPS = {
    "letters": "<61> <79> <0062>",
    "digits": "<30> <38> <0031>",
    "one digit": "<38> <38> <0036>",
    "digits as letters": "<30> <39> <0041>",
    "another script": "<41> <7a> <0e01>",
}


@pytest.mark.parametrize("wrong", WRONG_MAPS.values(), ids=WRONG_MAPS)
def test_a_wrong_character_map_is_caught_though_the_font_is_known(read_pdf, wrong):
    document = typed()
    assert read_pdf(document).source == "pdf_text"
    falsify(document, document[0], wrong)
    page = read_pdf(document)
    assert page.source == "pixels"
    assert "1,284.50" in text_of(page.blocks)


def test_one_false_font_costs_only_its_own_lines(read_pdf):
    document = typed()
    document[0].insert_text((72, 400), "Pay 2,573.46 today", fontname="tibo")
    falsify(document, document[0], WRONG_MAPS["digits"], font=1)
    page = read_pdf(document)
    assert page.source == "pdf_text" and "Pay 2,573.46 today" in text_of(page.blocks)


def test_a_replacement_text_cannot_change_an_amount(read_pdf):
    document = typed()
    read_pdf(document)
    stream = document[0].get_contents()[0]
    lie = b" BT /helv 11 Tf 72 300 Td (Pay ) Tj /Span <</ActualText (840)>> BDC (125) Tj EMC ET"
    document.update_stream(stream, document.xref_stream(stream) + lie)
    assert "Pay 125" in text_of(read_pdf(document).blocks)


def test_a_known_font_needs_neither_the_detector_nor_the_reader(read_pdf, models, monkeypatch):
    read_pdf(typed())
    document = pymupdf.open()
    sheet = document.new_page()
    sheet.insert_text((90, 200), SENTENCES[::-1], fontsize=9, lineheight=1.6)
    sheet.insert_text((30, 500), SENTENCES[0], rotate=90)
    sheet.draw_rect((80, 180, 520, 400))
    monkeypatch.setattr(models.detector, "_graph", None)
    monkeypatch.setattr(Canvases, "_canvas", None)
    assert read_pdf(document).source == "pdf_text"


def test_text_in_a_script_that_the_reader_lacks_is_kept(read_pdf):
    document, text = pymupdf.open(), "Счёт оплачен полностью, Nguyễn Thị Hường"
    writer = pymupdf.TextWriter(document.new_page().rect)
    writer.append((72, 100), text, pymupdf.Font(script=1))
    writer.write_text(document[0])
    assert text_of(read_pdf(document).blocks) == text


@pytest.mark.parametrize("kind", PDF_KINDS)
def test_what_the_page_says_comes_out(read_pdf, kind):
    for seed in range(2):
        data, expected = make_pdf(kind, 3 * seed, installed_typefaces(), [24, 32])
        assert find_faults(read_pdf(pymupdf.open(stream=data)), expected) == []


def test_a_drawn_checkbox_is_found_beside_the_text(read_pdf):
    document = typed()
    document[0].draw_rect((72, 391, 82, 401))
    document[0].insert_text((88, 400), "Paid in full")
    boxes = [box for block in read_pdf(document).blocks for box in block.checkboxes]
    assert [(box.label, box.checked) for box in boxes] == [("Paid in full", False)]


def test_a_box_of_four_lines_is_found_far_from_other_artwork(read_pdf):
    document = typed()
    document[0].insert_image((400, 20, 520, 60), stream=picture_of([]))
    box = pymupdf.Rect(72, 691, 82, 701)
    for start, end in pairwise([box.tl, box.tr, box.br, box.bl, box.tl]):
        document[0].draw_line(start, end)
    document[0].insert_text((88, 700), "Paid in full")
    boxes = [box for block in read_pdf(document).blocks for box in block.checkboxes]
    assert [(box.label, box.checked) for box in boxes] == [("Paid in full", False)]


@pytest.mark.parametrize("sideways", [False, True])
def test_a_barcode_of_drawn_bars_is_read(read_pdf, sideways):
    document = typed()
    code = zxingcpp.create_barcode("INV-1042", zxingcpp.BarcodeFormat.Code128)
    for start, end in runs_in(np.asarray(code.to_image(add_quiet_zones=False))[0] == 0).tolist():
        bar = (300, 400 + start, 340, 400 + end) if sideways else (90 + start, 400, 90 + end, 440)
        document[0].draw_rect(bar, color=None, fill=0)
    assert [x.text for x in read_pdf(document).blocks if x.type == "barcode"] == ["INV-1042"]


def test_text_and_level_lines_are_not_searched_for_marks(read_pdf, monkeypatch):
    document = typed()
    document[0].draw_rect(document[0].rect, color=None, fill=(1, 1, 0.9), overlay=False)
    for y in range(300, 700, 20):
        document[0].draw_line((72, y), (520, y))
    for name in "find_barcodes", "find_seals", "propose_boxes":
        monkeypatch.setattr(search, name, None)
    assert read_pdf(document).source == "pdf_text"
