"""The searchable PDF and the HTML view."""

import os
from html.parser import HTMLParser

import pymupdf
import pytest

from appliance.document import Block, Document, Line, Page, Word
from appliance.errors import BadOptionsError, UnreadableFileError
from appliance.intake.files import load_page


def elements(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


def test_pdf_words_lie_over_their_picture(rendered, document):
    pdf = pymupdf.open(stream=rendered(document, "pdf"))
    assert (len(pdf), pdf[0].rect, pdf.is_repaired) == (3, (0, 0, 500, 1000), False)
    assert tuple(pdf[0].search_for("Annual")[0]) == pytest.approx((50, 50, 140, 70), abs=1)
    assert pdf[1].search_for("墨水") and pdf[1].search_for("Total 7O0")
    picture = pdf[0].get_pixmap(dpi=144, colorspace=pymupdf.csGRAY)
    assert picture.samples.count(0) == 180 * 40 and len(set(picture.samples)) == 2


def test_pdf_marks_failed_and_flagged_pages(rendered, document):
    pdf = pymupdf.open(stream=rendered(document, "pdf"))
    assert [(title[:11], number) for _, title, number in pdf.get_toc()] == [
        ("Page 2 need", 2),
        ("Page 3 coul", 3),
    ]
    assert ["misread" in note.info["content"] for note in pdf[1].annots()] == [True]
    assert "bad <strip>" in pdf[2].get_text()


def test_a_sideways_page_is_shown_upright_with_its_text_running_along_it(rendered, make):
    words = [Word("Up", (100, 800, 140, 900), 1), Word("here", (100, 580, 140, 780), 1)]
    line = Line("Up here", (100, 580, 140, 900), 1, words)
    page = make.page(0, Block("text", line.bbox, line.text, 1, lines=[line]), rotation=90)
    page.transform, page.upright_size = [[0, 1, 0], [-1, 0, 2000], [0, 0, 1]], (2000, 1000)
    sheet = pymupdf.open(stream=rendered(Document(pages=[page]), "pdf"))[0]
    assert (sheet.rotation, sheet.get_text().strip()) == (90, "Up here")
    assert tuple(sheet.search_for("here")[0]) == pytest.approx((50, 290, 70, 390), abs=1)


@pytest.mark.parametrize("rotation", [0, 90])
def test_a_born_digital_page_is_copied_with_its_text_once_and_stays_locked(
    rendered, make, tmp_path, rotation
):
    original, path = pymupdf.open(), tmp_path / "digital"
    sheet = original.new_page(width=400, height=400)
    sheet.insert_text((60, 80), "Printed")
    sheet.set_cropbox((20, 30, 380, 390))
    sheet.set_rotation(rotation)
    original.save(path, encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="sesame")
    scan = load_page(path, 0, "sesame")
    own = Block("text", scan.embedded_lines[0].bbox, "Printed", 1, lines=scan.embedded_lines)
    page = Page(0, "ok", *scan.size, source="pdf_text", blocks=[own, make.text("Logo", 500)])
    pdf = pymupdf.open(stream=rendered(Document(pages=[page]), "pdf", path, "sesame"))
    assert pdf.needs_pass and pdf.authenticate("sesame")
    assert (pdf[0].get_text().split(), pdf[0].get_images()) == (["Printed", "Logo"], [])
    seen = pdf[0].search_for("Logo")[0] * pdf[0].rotation_matrix
    assert tuple(seen) == pytest.approx((36, 180, 100.8, 194.4), abs=1)


def test_html_has_each_picture_and_needs_no_other_file(rendered, document):
    found = elements(rendered(document, "html"))
    assert [a["id"] for _, a in found if a.get("type") == "text/plain"] == [
        "picture-0",
        "picture-1",
    ]
    assert [a[key] for _, a in found for key in ("href", "src") if key in a] == ["data:,"]


def test_html_keeps_document_text_as_text(rendered, document, make):
    markup = '"></title></script><blink>'
    document.pages[0].blocks += [
        make.text(markup, symbology=markup),
        make.table([[markup]], 0),
        make.text("x", type="formula", latex=markup, equation_number=markup),
    ]
    document.pages[0].notes = [markup]
    document.fields[markup] = document.fields["total"]
    document.fields[markup].raw = document.fields[markup].value = markup
    assert not {"blink", "b", "strip"} & {tag for tag, _ in elements(rendered(document, "html"))}


@pytest.mark.parametrize("format", ["pdf", "html"])
def test_a_missing_source_is_an_error(rendered, document, tmp_path, format):
    with pytest.raises(UnreadableFileError):
        rendered(document, format, tmp_path / "gone")


def test_a_pdf_may_have_a_name_in_any_encoding(rendered, make, tmp_path):
    original, path = pymupdf.open(), tmp_path / os.fsdecode("发票".encode("gbk"))
    original.new_page()
    path.write_bytes(original.tobytes())
    pdf = pymupdf.open(stream=rendered(make.document(make.text("Paid")), "pdf", path))
    assert pdf[0].get_text().split() == ["Paid"]


def test_a_password_too_long_to_lock_by_is_refused(rendered, document, source):
    with pytest.raises(BadOptionsError, match="40 characters"):
        rendered(document, "pdf", source, "x" * 41)
