"""Files attached to a PDF."""

import pymupdf
import pytest

from appliance.intake.files import attached_files
from tests.support.scans import encoded, page


@pytest.fixture
def pdf():
    pdf = pymupdf.open()
    pdf.new_page().insert_text((40, 60), "Invoice")
    pdf.embfile_add("Factur-X.XML", b"<invoice/>")
    pdf.embfile_add("terms.txt", b"Net 30")
    return pdf


@pytest.mark.parametrize("listed", ["tree", "nested tree", "array"])
def test_an_attachment_is_found_however_it_is_listed(tmp_path, pdf, listed):
    root = pdf.pdf_catalog()
    tree = pdf.xref_get_key(root, "Names/EmbeddedFiles")[1]
    if listed == "nested tree":
        pdf.xref_set_key(root, "Names/EmbeddedFiles", f"<</Kids[{tree}]>>")
    elif listed == "array":
        pdf.xref_set_key(root, "AF", pdf.xref_get_key(root, "Names/EmbeddedFiles/Names")[1])
        pdf.xref_set_key(root, "Names", "null")
    pdf.save(tmp_path / "a", encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="sesame")
    assert attached_files(tmp_path / "a", "sesame", ".xml", 10) == {"Factur-X.XML": b"<invoice/>"}


def test_a_large_attachment_is_left_out_and_an_image_has_none(tmp_path, pdf):
    pdf.embfile_add("large.xml", bytes(5_000_000))
    pdf.save(tmp_path / "a", deflate=True)
    assert list(attached_files(tmp_path / "a", None, ".xml", 1000)) == ["Factur-X.XML"]
    (tmp_path / "b").write_bytes(encoded(page(), "PNG"))
    assert attached_files(tmp_path / "b", None, ".xml", 1000) == {}
