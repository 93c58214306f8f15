"""A PDF's own text is used only where the pixels bear it out."""

import io

import pymupdf
import pytest

from appliance.options import Options
from appliance.pipeline import read_page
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


@pytest.mark.parametrize(
    "wrong", ["<61> <79> <0062>", "<30> <38> <0031>"], ids=["letters", "digits"]
)
def test_a_wrong_character_map_is_caught(read_pdf, wrong):
    document = typed()
    table = document.get_new_xref()
    document.update_object(table, "<<>>")
    ranges = f"1 begincodespacerange <00> <FF> endcodespacerange 1 beginbfrange {wrong} endbfrange"
    document.update_stream(table, f"begincmap {ranges} endcmap".encode())
    document.xref_set_key(document[0].get_fonts()[0][0], "ToUnicode", f"{table} 0 R")
    page = read_pdf(document)
    assert page.source == "pixels"
    assert "1,284.50" in text_of(page.blocks)
