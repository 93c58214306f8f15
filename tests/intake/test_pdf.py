"""Opening and rendering PDFs."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pymupdf
import pytest
from PIL import Image

from appliance.errors import DamagedFileError, PasswordError, TooLargeError
from appliance.intake.files import count_pages, load_page
from appliance.intake.pdf import handles
from appliance.intake.pdf import rendering as loader
from appliance.protocol import limits
from tests.support.scans import assert_shows, encoded, load, page

AES = pymupdf.PDF_ENCRYPT_AES_256


def numbered(count):
    pdf = pymupdf.open()
    for number in range(count):
        pdf.new_page(width=200, height=100).insert_text((20, 50), f"Page {number}")
    return pdf


def scanned(image, size, format="PNG"):
    pdf = pymupdf.open()
    sheet = pdf.new_page(width=size[0], height=size[1])
    sheet.insert_image(sheet.rect, stream=encoded(image, format), keep_proportion=False)
    return pdf


def texts(scan):
    return [line.text for line in scan.embedded_lines]


def is_open(path):
    return str(path) in [file.path for file in psutil.Process().open_files()]


@pytest.mark.parametrize("dpi", [72, 100, 300, 1500])
def test_a_scan_keeps_its_own_pixels_whatever_size_the_page_claims(tmp_path, dpi):
    image = page()
    size = [side * 72 / dpi for side in image.size]
    scan = load(tmp_path, scanned(image, size).tobytes())
    assert_shows(scan, image)
    assert scan.size_points == pytest.approx(size, abs=0.01)


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
@pytest.mark.parametrize("twist", [None, "rotate", "crop", "invert", "clip", "cut", "locked"])
def test_the_shortcut_for_a_lone_jpeg_changes_nothing(tmp_path, monkeypatch, mode, twist):
    document = scanned(page().convert(mode), (400, 304), "JPEG")
    sheet = document[0]
    image, content = sheet.get_images()[0][0], sheet.get_contents()[0]
    if twist == "rotate":
        sheet.set_rotation(180)
    elif twist == "crop":
        sheet.set_cropbox((0, 0, 400, 200))
    elif twist == "invert":
        document.xref_set_key(image, "Decode", f"[{'1 0 ' * len(mode)}]")
    elif twist == "clip":
        document.update_stream(content, b"0 0 99 99 re W n " + document.xref_stream(content))
    elif twist == "cut":
        document.update_stream(image, document.xref_stream_raw(image)[:5000], compress=False)
        document.xref_set_key(image, "Filter", "/DCTDecode")
    data = document.tobytes(**({"encryption": AES, "user_pw": "a"} if twist == "locked" else {}))
    quick = load(tmp_path, data, password="a")
    monkeypatch.setattr(loader, "lone_jpeg", lambda *_: None)
    drawn = load(tmp_path, data, password="a")
    assert quick.review == drawn.review == (["incomplete_file"] if twist == "cut" else [])
    assert np.abs(quick.pixels.astype(int) - drawn.pixels).max() < 8


def test_a_very_fine_scan_is_halved(tmp_path):
    scan = load(tmp_path, scanned(Image.new("1", (4960, 7016), 1), (595.2, 841.92)).tobytes())
    assert scan.size == (2480, 3508)


def test_a_stretched_scan_is_drawn_as_a_viewer_shows_it(tmp_path):
    image = page()
    assert_shows(load(tmp_path, scanned(image.reduce((1, 2)), image.size).tobytes()), image)


def test_a_fine_logo_does_not_set_the_scale(tmp_path):
    pdf = pymupdf.open()
    sheet = pdf.new_page(width=612, height=792)
    sheet.insert_image((36, 36, 72, 72), stream=encoded(page(size=(1500, 1500)), "PNG"))
    sheet.insert_text((100, 200), "Total")
    assert load(tmp_path, pdf.tobytes()).size == (1700, 2200)


def test_small_print_is_drawn_larger_and_a_huge_page_smaller(tmp_path):
    pdf = pymupdf.open()
    pdf.new_page(width=612, height=792).insert_text((100, 200), "Terms", fontsize=4)
    pdf.new_page(width=14400, height=14400).insert_text((99, 999), "Poster", fontsize=400)
    assert load(tmp_path, pdf.tobytes(), 0).size == (3060, 3960)
    poster = load(tmp_path, pdf.tobytes(), 1)
    assert (poster.size, texts(poster)) == ((4000, 4000), ["Poster"])


def test_an_image_past_the_limit_is_refused_before_it_is_decoded(tmp_path):
    pdf = scanned(page(), (400, 300))
    for side in "Width", "Height":
        pdf.xref_set_key(pdf[0].get_images()[0][0], side, "40000")
    with pytest.raises(TooLargeError):
        load(tmp_path, pdf.tobytes())


def test_form_fields_and_annotations_are_drawn_and_their_values_returned(tmp_path):
    pdf = pymupdf.open()
    sheet = pdf.new_page(width=360, height=360)
    fields = [
        (pymupdf.PDF_WIDGET_TYPE_TEXT, "name", "Acme Ltd", (20, 20, 200, 40)),
        (pymupdf.PDF_WIDGET_TYPE_CHECKBOX, "agreed", True, (20, 100, 40, 120)),
    ]
    for field in fields:
        widget = pymupdf.Widget()
        widget.field_type, widget.field_name, widget.field_value = field[:3]
        widget.rect = pymupdf.Rect(field[3])
        sheet.add_widget(widget)
    sheet.add_freetext_annot((20, 200, 200, 230), "Approved")
    scan = load(tmp_path, pdf.tobytes())
    assert scan.form_values == {"name": "Acme Ltd", "agreed": "Yes"}
    assert {"Acme Ltd", "Approved"} <= set(texts(scan))
    for top in 20, 100, 200:
        assert scan.pixels[top * 1000 // 360 : (top + 20) * 1000 // 360].min() < 60


def test_passwords(tmp_path):
    locked = numbered(20).tobytes(encryption=AES, user_pw="sesame", owner_pw="owner")
    assert texts(load(tmp_path, locked, password="sesame")) == ["Page 0"]
    for password, cause in (None, "needs a password"), ("wrong", "does not open"):
        with pytest.raises(PasswordError, match=cause):  # though the file is still open
            load_page(tmp_path / "input.txt", 1, password)
    owned = numbered(1).tobytes(encryption=AES, owner_pw="owner", permissions=0)
    assert texts(load(tmp_path, owned, password="meant for another file")) == ["Page 0"]


def test_a_signed_file_is_read(tmp_path):
    pdf = numbered(1)
    widget = pymupdf.Widget()
    widget.field_type, widget.field_name = pymupdf.PDF_WIDGET_TYPE_SIGNATURE, "signer"
    widget.rect = pymupdf.Rect(100, 70, 190, 95)
    field = pdf[0].add_widget(widget).xref
    pdf.xref_set_key(field, "V", "<</Type/Sig/ByteRange[0 10 20 10]/Contents<00>>>")
    scan = load(tmp_path, pdf.tobytes())
    assert "Page 0" in texts(scan)
    assert (scan.review, scan.form_values) == ([], {})


def test_a_cut_file_is_never_presented_as_complete(tmp_path):
    data = numbered(10).tobytes()
    path = tmp_path / "cut"
    path.write_bytes(data[: len(data) // 2])
    outcomes = []
    for index in range(count_pages(path, None)):
        try:
            outcomes.append(load_page(path, index, None).review)
        except DamagedFileError:
            outcomes.append("error")
    assert len(outcomes) == 10
    assert outcomes[0] == ["incomplete_file"] and outcomes[-1] == "error" and all(outcomes)


def test_a_wrong_index_is_repaired_without_alarm(tmp_path):
    scan = load(tmp_path, numbered(1).tobytes().replace(b"startxref\n", b"startxref\n9"))
    assert (texts(scan), scan.review) == (["Page 0"], [])
    assert "rebuilt" in scan.notes[0]


@pytest.mark.parametrize("damage", ["short image", "missing image", "missing content"])
def test_a_damaged_page_in_a_whole_file_is_not_passed_as_blank_or_complete(tmp_path, damage):
    pdf = scanned(page(), (400, 304))
    image = pdf[0].get_images()[0][0]
    if damage == "short image":
        pdf.update_stream(image, pdf.xref_stream(image)[:50_000])
    else:
        pdf.update_object(image if "image" in damage else pdf[0].get_contents()[0], "null")
    try:
        assert load(tmp_path, pdf.tobytes()).review == ["incomplete_file"]
    except DamagedFileError as error:
        assert "missing" in str(error)


def test_junk_and_too_many_pages(tmp_path, monkeypatch):
    with pytest.raises(DamagedFileError):
        load(tmp_path, b"%PDF-1.7\n" + bytes(500))
    monkeypatch.setattr(limits, "MAX_PAGES", 2)
    with pytest.raises(TooLargeError):
        load(tmp_path, numbered(3).tobytes())


def test_a_blank_page_is_white(tmp_path):
    pdf = pymupdf.open()
    pdf.new_page()
    scan = load(tmp_path, pdf.tobytes())
    assert np.all(scan.pixels == 255) and scan.review == []


def test_a_long_file_is_opened_once_and_closed_after_its_last_page(tmp_path, monkeypatch):
    path = tmp_path / "long"
    numbered(20).save(path)
    openings, real = [], handles.open_document
    monkeypatch.setattr(handles, "IDLE_SECONDS", 600)
    monkeypatch.setattr(handles, "open_document", lambda *a: openings.append(a) or real(*a))
    with ThreadPoolExecutor(3) as pool:
        read = list(pool.map(lambda index: texts(load_page(path, index, None)), range(19)))
    assert read == [[f"Page {number}"] for number in range(19)]
    assert is_open(path)
    load_page(path, 19, None)
    assert len(openings) == 1 and not is_open(path)


def test_an_abandoned_file_is_closed(tmp_path, monkeypatch):
    path = tmp_path / "long"
    numbered(20).save(path)
    monkeypatch.setattr(handles, "IDLE_SECONDS", 0.01)
    load_page(path, 3, None)
    deadline = time.monotonic() + 30
    while is_open(path) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not is_open(path)


def test_pages_beyond_a_false_count_are_read(tmp_path):
    data = numbered(3).tobytes().replace(b"/Count 3", b"/Count 2")
    assert texts(load(tmp_path, data, 2)) == ["Page 2"]
    assert count_pages(tmp_path / "input.txt", None) == 3


@pytest.mark.parametrize(
    ("key", "value"), [("NeedsRendering", "true"), ("Collection", "<</View/D>>")]
)
def test_a_pdf_whose_content_is_not_on_its_pages_is_flagged(tmp_path, key, value):
    pdf = numbered(1)
    pdf.xref_set_key(pdf.pdf_catalog(), key, value)
    assert load(tmp_path, pdf.tobytes()).review == ["incomplete_file"]


def test_pdfs_joined_end_to_end_are_flagged(tmp_path):
    scan = load(tmp_path, numbered(2).tobytes() + numbered(1).tobytes())
    assert scan.review == ["incomplete_file"]
