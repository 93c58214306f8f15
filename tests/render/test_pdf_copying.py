"""Several born-digital pages in one searchable PDF: what is kept, and what must not come along."""

import pymupdf
import pytest

from appliance.document import Block, Document, Page
from appliance.errors import BadOptionsError
from appliance.intake.files import load_page

FORMATS = "pdf", "pdfa"


def letters(count=3):
    pdf, font = pymupdf.open(), pymupdf.Font("tiro").buffer
    for number in range(count):
        sheet = pdf.new_page(width=300, height=200)
        sheet.insert_font("own", fontbuffer=font)
        sheet.insert_text((20, 40), "Always here", fontname="own")
        sheet.insert_text((20, 80), f"Page {number}", fontname="own")
    return pdf


@pytest.fixture
def convert(rendered, tmp_path):
    def convert(pdf, format="pdf", indices=None):
        pdf.save(path := tmp_path / f"{len(list(tmp_path.iterdir()))}.pdf")
        pages = []
        for index in indices or range(len(pdf)):
            scan = load_page(path, min(index, len(pdf) - 1), None)
            blocks = [Block("text", x.bbox, x.text, 1, lines=[x]) for x in scan.embedded_lines]
            pages.append(Page(index, "ok", *scan.size, source="pdf_text", blocks=blocks))
        return pymupdf.open(stream=rendered(Document(pages=pages), format, path, None))

    return convert


def link(sheet, box, address):
    sheet.insert_link({"kind": pymupdf.LINK_URI, "from": pymupdf.Rect(box), "uri": address})


@pytest.mark.parametrize("format", FORMATS)
def test_every_page_stays_born_digital_and_shares_its_font(convert, format):
    pdf = convert(letters(), format)
    assert [sheet.get_images() for sheet in pdf] == [[]] * 3
    assert pdf[2].get_text().split() == ["Always", "here", "Page", "2"]
    assert len(pdf.stream) < 1.1 * len(convert(letters(1), format).stream)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("way", ["alone", "stamp's action", "stamp's target", "shared resources"])
def test_a_page_that_hides_something_does_not_come_along_with_another(convert, format, way):
    source = letters()
    source[1].insert_text((20, 180), "Secret")
    source[1].draw_rect((15, 165, 70, 188), None, (0, 0, 0))
    target = f"[{source[1].xref} 0 R/Fit]"
    if way.startswith("stamp"):
        sheet = source[0]
        stamp = sheet.add_rect_annot((200, 20, 280, 60)).xref
        entry = ("A", f"<</S/GoTo/D{target}>>") if way.endswith("action") else ("Dest", target)
        source.xref_set_key(stamp, *entry)
    elif way == "shared resources":
        forms = [source.get_new_xref() for _ in range(2)]
        shared = f"/Resources<</XObject<</Shown {forms[0]} 0 R/Other {forms[1]} 0 R>>>>"
        for form, drawing in zip(forms, (b"9 9 40 1 re f", b"% Secret"), strict=True):
            source.update_object(form, f"<</Subtype/Form/BBox[0 0 99 99]{shared}>>")
            source.update_stream(form, drawing)
        resources = int(source.xref_get_key(source[0].xref, "Resources")[1].split()[0])
        source.xref_set_key(resources, "XObject", f"<</Shown {forms[0]} 0 R>>")
        first = source[0].get_contents()[0]
        source.update_stream(first, b"/Shown Do " + source.xref_stream(first))
    pdf = convert(source, format)
    written = pdf.tobytes(expand=255)
    assert b"Secret" not in written and b"Secret".hex().encode() not in written
    assert [bool(sheet.get_images()) for sheet in pdf] == [False, True, False]


@pytest.mark.parametrize("rotation", [0, 90])
def test_only_links_that_can_be_seen_are_kept(convert, rotation):
    source = letters(2)
    link(source[1], (18, 28, 90, 44), "mailto:shown@example.com")
    link(source[1], (13, 163, 72, 190), "mailto:blacked-out@example.com")
    link(source[1], (18, 68, 60, 84), "mailto:hidden@example.com")
    source[1].draw_rect((15, 165, 70, 188), None, (0, 0, 0))
    source.xref_set_key(source[1].annot_xrefs()[-1][0], "F", str(pymupdf.PDF_ANNOT_IS_HIDDEN))
    source[1].set_rotation(rotation)
    written = convert(source).tobytes(expand=255)
    assert written.count(b"mailto:") == written.count(b"mailto:shown") == 1


def test_a_reply_to_a_note_is_kept(convert):
    source = letters(2)
    sheet = source[1]
    question = sheet.add_text_annot((200, 20), "Paid?")
    sheet.add_text_annot((200, 60), "Not yet").set_irt_xref(question.xref)
    pdf = convert(source)
    assert [note.info["content"] for note in pdf[1].annots()] == ["Paid?", "Not yet"]


def test_a_result_with_more_pages_than_its_source_is_refused(convert):
    with pytest.raises(BadOptionsError, match="no page"):
        convert(letters(1), indices=[0, 1])
