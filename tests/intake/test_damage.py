"""Damage that decoders carry on through is never silent, and leaves no file open."""

import gc
import io
import random

import numpy as np
import psutil
import pymupdf
import pytest
from PIL import Image

from appliance.errors import DamagedFileError
from appliance.intake.files import load_page
from appliance.intake.pdf import handles
from tests.support.scans import encoded, load, page

BILEVEL = page().convert("1", dither=Image.Dither.NONE)


def pdf_of(data, codec, parameters="null"):
    pdf = pymupdf.open()
    sheet = pdf.new_page(width=400, height=304)
    image = sheet.insert_image(sheet.rect, stream=encoded(page(), "JPEG"))
    pdf.update_stream(image, bytes(data), compress=False)
    pdf.xref_set_key(image, "Filter", f"/{codec}")
    pdf.xref_set_key(image, "DecodeParms", parameters)
    if codec == "CCITTFaxDecode":
        pdf.xref_set_key(image, "BitsPerComponent", "1")
    return pdf.tobytes()


@pytest.mark.parametrize("kind", ["group4", "group3", "strips", "pdf"])
def test_a_flipped_bit_that_spoils_a_fax_is_flagged(tmp_path, capfd, kind):
    codec = "group3" if kind == "group3" else "group4"
    sound = encoded(
        BILEVEL, "TIFF", compression=codec, strip_size=5000 if kind == "strips" else 1e6
    )
    tags = Image.open(io.BytesIO(sound)).tag_v2
    start, end = tags[273][0], tags[273][-1] + tags[279][-1]

    def scan_of(data):
        if kind == "pdf":
            data = pdf_of(data[start:end], "CCITTFaxDecode", "<</K -1/Columns 400/BlackIs1 true>>")
        return load(tmp_path, data)

    clean, chance, flagged = scan_of(sound), random.Random(1), 0
    assert clean.review == []
    for _ in range(40):
        data = bytearray(sound)
        data[chance.randrange(start + 40, end - 8)] ^= 1 << chance.randrange(8)
        scan = scan_of(data)
        flagged += scan.review == ["incomplete_file"]
        assert scan.review or np.mean(scan.pixels != clean.pixels) < 0.005
    assert flagged > 20
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("codec", ["DCTDecode", "JPXDecode", "JBIG2Decode", "FlateDecode"])
@pytest.mark.parametrize("data", [bytes(900), random.Random(0).randbytes(900)], ids=["0", "junk"])
def test_a_destroyed_picture_is_an_error(tmp_path, codec, data):
    with pytest.raises(DamagedFileError, match="damaged or missing"):
        load(tmp_path, pdf_of(data, codec))


def test_a_damaged_pdf_is_closed_even_while_its_error_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(handles, "IDLE_SECONDS", 600)
    pdf, chance, errors = pymupdf.open(), random.Random(0), []
    for _ in range(20):
        pdf.new_page(width=60, height=30).insert_text((5, 20), "Total")
    sound, path = pdf.tobytes(), tmp_path / "damaged"
    gc.disable()
    try:
        for _ in range(60):
            data = bytearray(sound[: chance.randrange(20, len(sound))])
            for at in chance.choices(range(10, len(data)), k=5):
                data[at : at + 8] = chance.randbytes(8)
            path.write_bytes(data)
            try:
                load_page(path, 19, None)
            except Exception as error:
                errors.append(error)
            assert str(path) not in [file.path for file in psutil.Process().open_files()]
    finally:
        gc.enable()
    assert len({str(error) for error in errors}) > 2
