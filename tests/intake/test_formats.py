"""The formats of phones and browsers are read, and those that hold no image are named."""

import io
import tarfile
import zipfile

import pillow_heif
import pytest
from PIL import Image

from appliance.batch.plan import plan
from appliance.errors import NotADocumentError
from tests.support.scans import assert_shows, encoded, load, page

pillow_heif.register_heif_opener()

PAGE = page()
FORMATS = ["GIF", "AVIF", "HEIF"]


def zipped(*members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("first.pdf", b"%PDF-1.7" + bytes(100_000))
        for member in members:
            archive.writestr(member, "")
    return data.getvalue()


@pytest.mark.parametrize("format", FORMATS)
def test_it_gives_the_same_page(tmp_path, format):
    scan = load(tmp_path, encoded(PAGE, format))
    assert_shows(scan, PAGE)
    assert scan.review == []


@pytest.mark.parametrize("format", ["AVIF", "HEIF"])
def test_a_phone_held_sideways_is_turned_once(tmp_path, format):
    exif = Image.Exif()
    exif[274] = 6
    stored = PAGE.convert("RGB").transpose(Image.Transpose.ROTATE_90)
    assert_shows(load(tmp_path, encoded(stored, format, exif=exif.tobytes())), PAGE)


@pytest.mark.parametrize("format", FORMATS)
def test_further_frames_are_not_lost_in_silence(tmp_path, format):
    data = encoded(PAGE, format, save_all=True, append_images=[page("Second")])
    assert load(tmp_path, data).review == ["incomplete_file"]


def test_a_folder_gives_up_its_files_whatever_their_suffix(tmp_path):
    for name in (names := ["a.HEIC", "b.avif", "c.gif"]):
        (tmp_path / name).touch()
    assert [file.name for file in plan([tmp_path], tmp_path / "out", ".json")] == names


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (zipped(), "ZIP archive: unpack"),
        (zipped()[:500], "ZIP archive: unpack"),
        (zipped("word/document.xml"), "Word document: save .* as PDF"),
        (zipped("xl/workbook.xml"), "Excel workbook: save"),
        (zipped("ppt/presentation.xml"), "PowerPoint presentation: save"),
        (zipped("FixedDocumentSequence.fdseq"), "XPS document: save"),
        (zipped("META-INF/manifest.xml"), "OpenDocument file: save"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500) + b"%PDF-1.4", "Microsoft Office"),
        (tarfile.TarInfo("a.pdf").tobuf() + b"%PDF-1.7", "tar archive: unpack"),
        (rb"{\rtf1 Total}", "RTF document: save"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_refused_by_name_with_a_remedy(tmp_path, data, message):
    with pytest.raises(NotADocumentError, match=message):
        load(tmp_path, data)
