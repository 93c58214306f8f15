import cv2
import numpy as np
import pytest
import zxingcpp

from appliance.geometry.boxes import share_inside, window
from appliance.marks.barcodes import find_barcodes
from export.synthetic import generate

CODES = [
    ("QRCode", "https://example.org/发票?n=12", 4),
    ("QRCode", "large", 22),
    ("DataMatrix", "LOT 2291-B", 4),
    ("Aztec", "SEAT 14C", 4),
    ("PDF417", "Boarding pass 0042", 2),
    ("Code128", "INV-2027-0042", 2),
    ("Code39", "A1234", 2),
    ("EAN13", "4006381333931", 3),
]


@pytest.fixture(scope="module")
def page():
    return generate("contract", 0, "en", dpi=200).pixels


def paste(page, format, text, module, at, turns=0, ink=0):
    code = zxingcpp.create_barcode(text, getattr(zxingcpp.BarcodeFormat, format))
    image = np.rot90(np.asarray(code.to_image(scale=module, add_quiet_zones=False)), turns)
    box = (*at, at[0] + image.shape[1], at[1] + image.shape[0])
    page[window((box[0] - 40, box[1] - 40, box[2] + 40, box[3] + 40))] = 255
    page[window(box)] = np.maximum(image, ink)[..., None]
    return box


@pytest.mark.parametrize("turns", [0, 1])
@pytest.mark.parametrize(("format", "text", "module"), CODES)
def test_a_code_is_read_where_it_is(page, format, text, module, turns):
    pixels = page.copy()
    box = paste(pixels, format, text, module, (803, 905), turns)
    (block,) = find_barcodes(cv2.GaussianBlur(pixels, (3, 3), 0.6))
    assert (block.type, block.text) == ("barcode", text)
    assert block.symbology.replace(" ", "").replace("-", "") == format
    assert min(share_inside(box, block.bbox), share_inside(block.bbox, box)) > 0.8


def test_twin_codes_and_a_faded_one_are_all_found(page):
    pixels = page.copy()
    for at, ink in ((200, 300), 0), ((900, 300), 0), ((200, 1500), 120):
        paste(pixels, "QRCode", "same", 5, at, ink=ink)
    assert [block.text for block in find_barcodes(pixels)] == ["same"] * 3


def test_a_page_that_is_only_a_code():
    pixels = np.full((200, 200, 3), 255, np.uint8)
    paste(pixels, "QRCode", "alone", 5, (45, 45))
    assert [block.text for block in find_barcodes(pixels)] == ["alone"]


def test_print_and_slivers_hold_no_code(page):
    for pixels in page, np.zeros((1, 1), np.uint8), np.zeros((20, 40_000), np.uint8):
        assert find_barcodes(pixels) == []


@pytest.mark.parametrize("turns", [0, 1, 2])
def test_a_dot_matrix_code_with_uneven_rows_is_redrawn_and_read(page, turns):
    text = "01,01,4400154130,12345678,2987.18,20160612,,F092,"
    code = zxingcpp.create_barcode(text, zxingcpp.BarcodeFormat.QRCode)
    modules = np.asarray(code.to_image(scale=1, add_quiet_zones=False))
    widths = np.resize([9, 9, 5, 9, 10, 9, 9], len(modules))
    dots = modules.repeat(widths, 0).repeat(widths, 1).clip(min=70)
    gaps = np.cumsum(widths)[:-1]
    dots[gaps] = dots[:, gaps] = 255
    dots = np.pad(np.rot90(dots, turns), 120, constant_values=255)
    assert not zxingcpp.read_barcodes(dots)
    pixels = page.copy()
    pixels[300 : 300 + len(dots), 400 : 400 + len(dots)] = dots[..., None]
    assert [block.text for block in find_barcodes(pixels)] == [text]


def test_a_code_that_fills_a_large_picture():
    pixels = np.full((1600, 1600, 3), 255, np.uint8)
    paste(pixels, "QRCode", "poster", 50, (250, 250))
    assert [block.text for block in find_barcodes(pixels)] == ["poster"]


@pytest.mark.parametrize("format", [zxingcpp.BarcodeFormat.QRCode, zxingcpp.BarcodeFormat.Code128])
def test_a_light_code_on_a_dark_ground_is_read(format):
    code = np.array(zxingcpp.create_barcode("PB-20417", format).to_image(scale=5))
    pixels = np.full((1600, 1200), 255, np.uint8)
    pixels[200:800] = 20
    pixels[300:, 200:][: len(code), : code.shape[1]] = np.maximum(~code, 20)

    assert [block.text for block in find_barcodes(pixels)] == ["PB-20417"]
