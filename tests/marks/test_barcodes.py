import cv2
import numpy as np
import pytest
import zxingcpp

from appliance.boxes import share_inside, window
from appliance.engines.marks.barcodes import find_barcodes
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
