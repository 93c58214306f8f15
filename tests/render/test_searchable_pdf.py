"""What the PDF formats keep of their source, what they leave out, and that PDF/A conforms."""

import io
import json
import random
import shutil
import subprocess

import numpy as np
import pymupdf
import pytest
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from appliance.document import Block, Document, Line, Page, Word
from appliance.errors import BadOptionsError
from appliance.intake.files import load_page
from tests.support.scans import encoded

FORMATS = ["pdf", "pdfa"]
WORDS = ["tenant", "(landlord)", "carrier\\", "goods", "notice", "1,284.50", "within", "every"]


def typed_scan():
    """A page of print, and its lines."""
    image, chance, lines = Image.new("L", (1200, 900), 255), random.Random(0), []
    pen = ImageDraw.Draw(image)
    for top in range(30, 860, 40):
        left, words = 30, []
        for text in chance.choices(WORDS, k=8):
            font = ImageFont.load_default(26 + chance.random())
            pen.text((left + chance.random(), top), text, 0, font)
            words.append(
                Word(text, (left, top, left := left + int(font.getlength(text)), top + 30), 1)
            )
            left += 12
        lines.append(
            Line(" ".join(x.text for x in words), (30, top, left - 12, top + 30), 1, words)
        )
    return image, lines


GREY, LINES = typed_scan()
BILEVEL = GREY.convert("1", dither=Image.Dither.NONE)
TINTED = Image.merge("RGB", [GREY, GREY, GREY.point(lambda level: 0.8 * level)])
SCANS = {
    "g4": encoded(BILEVEL, "TIFF", compression="group4"),
    "standard fax": encoded(BILEVEL, "TIFF", compression="group4", dpi=(204, 98)),
    "jpeg": encoded(TINTED, "JPEG", quality=40),
    "jpeg in tiff": encoded(GREY, "TIFF", compression="jpeg", quality=60),
    "png": encoded(GREY, "PNG"),
    "palette": encoded(TINTED.quantize(8), "PNG"),
    "gif": encoded(TINTED.quantize(8), "GIF"),
    "g4 in pdf": encoded(BILEVEL, "PDF", resolution=200),
    "jpeg in pdf": encoded(GREY, "PDF", resolution=200, quality=40),
    "cmyk in pdf": encoded(GREY.convert("CMYK"), "PDF", resolution=200),
}


@pytest.fixture
def convert(rendered, tmp_path):
    """A born-digital page's result is its own text. A scan's is the `lines` given."""

    def convert(data, format, lines=(), password=None, **facts):
        path = tmp_path / "source"
        path.unlink(missing_ok=True)
        path.write_bytes(data)
        scan = load_page(path, 0, password)
        blocks = [Block("text", x.bbox, x.text, 1, lines=[x]) for x in lines or scan.embedded_lines]
        source = "pdf_text" if scan.embedded_lines and not lines else "pixels"
        page = Page(0, "ok", *scan.size, source=source, blocks=blocks, **facts)
        return rendered(Document(pages=[page]), format, path, password), scan

    return convert


def letter():
    sheet = pymupdf.open().new_page(width=300, height=200)
    sheet.insert_font("own", fontbuffer=pymupdf.Font("tiro").buffer)
    sheet.insert_text((20, 40), "Always here", fontname="own", color=(0, 0, 0, 1))
    return sheet


def assert_looks_like(data, scan):
    sheet, (height, width) = pymupdf.open(stream=data)[0], scan.pixels.shape[:2]
    zoom = pymupdf.Matrix(width / sheet.rect.width, height / sheet.rect.height)
    drawn = sheet.get_pixmap(matrix=zoom).pil_image().convert("L").resize((60, 60))
    wanted = Image.fromarray(scan.pixels).convert("L").resize((60, 60))
    assert np.abs(np.asarray(drawn, int) - np.asarray(wanted)).max() < 24


@pytest.mark.parametrize("kind", [kind for kind in SCANS if "cmyk" not in kind])
def test_a_scan_hardly_grows(convert, kind):
    data, scan = convert(SCANS[kind], "pdfa", LINES)
    empty, _ = convert(encoded(Image.new("1", (8, 8)), "PNG"), "pdfa")  # its font and its profile
    assert len(data) - len(empty) < 1.2 * len(SCANS[kind])
    assert_looks_like(data, scan)
    text = pymupdf.open(stream=data)[0].get_text()
    assert text.split() == [word.text for line in LINES for word in line.words]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photo_is_kept_as_it_is_but_for_what_the_camera_added(convert, orientation):
    exif = Image.Exif()
    exif.update({274: orientation, 270: "Taken at home"})
    photo = encoded(GREY.crop((0, 0, 500, 300)), "JPEG", exif=exif)
    data, scan = convert(photo, "pdf")
    assert photo[-2000:] in data and b"Taken at home" not in data
    assert_looks_like(data, scan)


@pytest.mark.parametrize("beneath", [False, True])
def test_an_old_ocr_layer_is_replaced_and_its_scan_kept(convert, beneath):
    pdf = pymupdf.open(stream=SCANS["jpeg in pdf"])
    picture = pdf.xref_stream_raw(pdf[0].get_images()[0][0])
    pdf[0].insert_text((20, 40), "Stale", render_mode=0 if beneath else 3, overlay=not beneath)
    data, _ = convert(pdf.tobytes(), "pdfa", LINES[:1])
    assert picture in data
    assert pymupdf.open(stream=data)[0].get_text().split() == LINES[0].text.split()


def hide(sheet, way):
    pdf, style = sheet.parent, {"fontname": "own"}
    if way == "field":
        widget = pymupdf.Widget()
        widget.field_type, widget.rect = pymupdf.PDF_WIDGET_TYPE_TEXT, pymupdf.Rect(20, 90, 99, 110)
        widget.field_name, widget.field_value, widget.field_display = "code", "Secret", 1
        sheet.add_widget(widget)
    elif way == "note":
        sheet.add_text_annot((20, 100), "Secret").set_flags(pymupdf.PDF_ANNOT_IS_HIDDEN)
    else:
        style |= {"white": {"color": (1, 1, 1)}, "unpainted": {"render_mode": 3}}.get(way, {})
        style |= {"oc": pdf.add_ocg("Off", on=False)} if way == "layer" else {}
        sheet.insert_text((20, 180), "Secret", **style)
    if way.startswith("box"):
        sheet.draw_rect((15, 165, 70, 188), None, (0, 0, 0), overlay=way == "box")
    elif way == "cropped":
        sheet.set_cropbox((0, 0, 300, 150))


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    "way", ["box", "box beneath", "white", "unpainted", "layer", "cropped", "field", "note"]
)
def test_what_cannot_be_seen_is_not_in_the_file(convert, format, way):
    hide(sheet := letter(), way)
    data, scan = convert(sheet.parent.tobytes(), format)
    pdf = pymupdf.open(stream=data)
    assert pdf[0].get_text(flags=0, clip=pymupdf.INFINITE_RECT()).split() == ["Always", "here"]
    assert b"Secret" not in pdf.tobytes(expand=255)
    assert_looks_like(data, scan)


@pytest.mark.parametrize("way", ["box", "annotation", "patch", "marker", "crop"])
def test_the_hidden_part_of_a_scan_is_not_in_the_file(convert, way):
    pdf = pymupdf.open(stream=SCANS["jpeg in pdf"])
    sheet, rect = pdf[0], pymupdf.Rect(20, 20, 200, 60)
    picture = pdf.xref_stream_raw(sheet.get_images()[0][0])
    if way == "box":
        sheet.draw_rect(rect, None, (0, 0, 0))
    elif way == "annotation":
        square = sheet.add_rect_annot(rect)
        square.set_colors(fill=(0, 0, 0))
        square.update()
    elif way == "patch":
        sheet.insert_image(rect, stream=encoded(Image.new("LA", (90, 20), (0, 255)), "PNG"))
    elif way == "marker":
        sheet.draw_line(rect.tl, rect.tr, width=14)
    else:
        sheet.set_cropbox((0, 60, 400, 300))
    data, scan = convert(pdf.tobytes(), "pdf", LINES[-1:])
    assert picture[-500:] not in data
    assert_looks_like(data, scan)


@pytest.mark.parametrize("format", FORMATS)
def test_a_born_digital_page_stays_one_with_its_title_and_author(convert, format):
    sheet = letter()
    sheet.parent.set_metadata({"title": "Lease <A&B> 租约", "author": "Lettings"})
    pdf = pymupdf.open(stream=convert(sheet.parent.tobytes(), format)[0])
    assert (pdf.metadata["title"], pdf.metadata["author"]) == ("Lease <A&B> 租约", "Lettings")
    assert (pdf[0].get_text().strip(), pdf[0].get_images()) == ("Always here", [])
    assert ("Lease &lt;A&amp;B&gt; 租约" in pdf.get_xml_metadata()) == (format == "pdfa")


def test_a_picture_of_few_greys_keeps_them_exactly(convert):
    pixels = np.random.default_rng(0).choice(np.uint8([0, 90, 200]), (60, 80))
    pdf = pymupdf.open(stream=convert(encoded(Image.fromarray(pixels), "BMP"), "pdf")[0])
    stored = pymupdf.Pixmap(pdf, pdf[0].get_images()[0][0]).pil_image().convert("L")
    assert np.array_equal(stored, pixels)


def test_an_image_keeps_its_title_and_author(convert):
    said = PngImagePlugin.PngInfo()
    said.add_text("Title", "Lease")
    said.add_text("Author", "Lettings")
    tags = {269: "Lease", 315: "Lettings"}
    for data in encoded(BILEVEL, "PNG", pnginfo=said), encoded(BILEVEL, "TIFF", tiffinfo=tags):
        found = pymupdf.open(stream=convert(data, "pdf")[0]).metadata
        assert (found["title"], found["author"]) == ("Lease", "Lettings")


def test_a_locked_file_is_not_unlocked_for_the_archive(convert):
    locked = letter().parent.tobytes(encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="sesame")
    with pytest.raises(BadOptionsError, match="cannot be locked"):
        convert(locked, "pdfa", password="sesame")


def test_pdfa_declares_itself_and_holds_every_font(convert):
    sheet = letter()
    sheet.insert_text((20, 80), "In a font that the file lacks")
    pdf = pymupdf.open(stream=convert(sheet.parent.tobytes(), "pdfa")[0])
    assert "<pdfaid:part>2<" in pdf.get_xml_metadata()
    assert "GTS_PDFA1" in pdf.xref_get_key(pdf.pdf_catalog(), "OutputIntents")[1]
    assert [kind for _, kind, *_ in pdf[0].get_fonts()] == ["ttf"] and pdf[0].search_for("lacks")


@pytest.mark.skipif(not shutil.which("verapdf"), reason="needs veraPDF")
def test_pdfa_passes_verapdf(convert, rendered, document, tmp_path):
    files = [convert(data, "pdfa", LINES)[0] for data in SCANS.values()]
    files += [convert(letter().parent.tobytes(), "pdfa", review=["unread_ink"])[0]]
    files += [rendered(document, "pdfa")]
    paths = [tmp_path / f"{number}.pdf" for number in range(len(files))]
    for path, data in zip(paths, files, strict=True):
        path.write_bytes(data)
    run = subprocess.run(["verapdf", "-f", "2b", "--format", "json", *paths], capture_output=True)
    results = [
        job["validationResult"][0] for job in json.load(io.BytesIO(run.stdout))["report"]["jobs"]
    ]
    assert [result["details"]["ruleSummaries"] for result in results] == [[]] * len(files)
