"""Every pixel format and container gives the same page."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from appliance.errors import (
    BadOptionsError,
    DamagedFileError,
    NotADocumentError,
    PageboxError,
    TooLargeError,
    UnreadableFileError,
)
from appliance.intake.files import count_pages, load_page
from appliance.protocol import limits
from tests.support.scans import assert_shows, encoded, load, page

PAGE = page()
GREY = np.asarray(PAGE)
BILEVEL = PAGE.convert("1", dither=Image.Dither.NONE)


def clear_paper(ink):
    image = Image.new("RGBA", PAGE.size, ink)
    image.putalpha(ImageOps.invert(PAGE))
    return image


def deep(bits):
    return Image.fromarray((GREY.astype(np.uint32) * (2**bits - 1) // 255).astype(np.uint16))


FILES = {
    "png": lambda: encoded(PAGE, "PNG"),
    "grey as rgb": lambda: encoded(PAGE.convert("RGB"), "PNG"),
    "palette": lambda: encoded(PAGE.convert("RGB").quantize(64), "PNG"),
    "clear palette": lambda: encoded(clear_paper("black").quantize(64), "PNG"),
    "black on clear": lambda: encoded(clear_paper("black"), "PNG"),
    "white on clear": lambda: encoded(clear_paper("white"), "PNG"),
    "grey and alpha": lambda: encoded(clear_paper("black").convert("LA"), "PNG"),
    "bilevel": lambda: encoded(BILEVEL, "PNG"),
    "16-bit": lambda: encoded(deep(16), "PNG"),
    "12 bits in 16": lambda: encoded(deep(12), "TIFF"),
    "16-bit white is zero": lambda: encoded(
        Image.fromarray(~np.asarray(deep(16))), "TIFF", tiffinfo={262: 0}
    ),
    "float": lambda: encoded(Image.fromarray(GREY / np.float32(255)), "TIFF"),
    "jpeg": lambda: encoded(PAGE.convert("RGB"), "JPEG"),
    "progressive": lambda: encoded(PAGE, "JPEG", progressive=True),
    "cmyk jpeg": lambda: encoded(PAGE.convert("CMYK"), "JPEG"),
    "cmyk tiff": lambda: encoded(PAGE.convert("CMYK"), "TIFF"),
    "phone jpeg with a second picture": lambda: encoded(
        PAGE, "MPO", save_all=True, append_images=[PAGE.reduce(4)]
    ),
    "g3": lambda: encoded(BILEVEL, "TIFF", compression="group3"),
    "g4": lambda: encoded(BILEVEL, "TIFF", compression="group4"),
    "white is zero": lambda: encoded(BILEVEL, "TIFF", compression="group4", tiffinfo={262: 0}),
    "lzw": lambda: encoded(PAGE, "TIFF", compression="tiff_lzw"),
    "jpeg in tiff": lambda: encoded(PAGE.convert("RGB"), "TIFF", compression="jpeg"),
    "big tiff": lambda: encoded(PAGE, "TIFF", big_tiff=True),
    "bmp": lambda: encoded(PAGE.convert("RGB"), "BMP"),
    "webp": lambda: encoded(PAGE, "WEBP", lossless=True),
    "jp2": lambda: encoded(PAGE, "JPEG2000"),
    "j2k": lambda: encoded(PAGE, "JPEG2000", no_jp2=True),
    "pbm": lambda: encoded(BILEVEL, "PPM"),
    "pgm": lambda: encoded(PAGE, "PPM"),
    "ppm": lambda: encoded(PAGE.convert("RGB"), "PPM"),
    "deep ppm": lambda: (
        b"P6\n# SANE data follows\n%d %d\n65535\n" % PAGE.size + GREY.repeat(6).tobytes()
    ),
    "shallow pgm": lambda: b"P5 %d %d 15\n" % PAGE.size + (GREY // 17).tobytes(),
    "plain pgm": lambda: b"P2 %d %d 255\n" % PAGE.size + " ".join(map(str, GREY.flat)).encode(),
}


@pytest.mark.parametrize("kind", FILES)
def test_every_format_gives_the_same_grey_page(tmp_path, kind):
    scan = load(tmp_path, FILES[kind]())
    assert_shows(scan, PAGE)
    assert scan.pixels.flags.writeable
    assert (scan.size, scan.review, scan.notes) == (PAGE.size, [], [])


def test_one_coloured_pixel_keeps_the_page_in_colour(tmp_path):
    image = PAGE.convert("RGB")
    image.putpixel((5, PAGE.height - 1), (200, 0, 0))
    assert np.array_equal(load(tmp_path, encoded(image, "PNG")).pixels, np.asarray(image))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    [
        (2, "FLIP_LEFT_RIGHT"),
        (3, "ROTATE_180"),
        (4, "FLIP_TOP_BOTTOM"),
        (5, "TRANSPOSE"),
        (6, "ROTATE_90"),
        (7, "TRANSVERSE"),
        (8, "ROTATE_270"),
    ],
)
def test_exif_orientation_is_applied_once(tmp_path, format, orientation, stored):
    exif = Image.Exif()
    exif[0x0112] = orientation
    image = PAGE.transpose(Image.Transpose[stored])
    scan = load(tmp_path, encoded(image, format, exif=exif, lossless=True))
    assert scan.size == PAGE.size
    assert_shows(scan, PAGE)


@pytest.mark.parametrize("sideways", [False, True])
def test_a_fax_gets_square_pixels_and_keeps_the_clients_grid(tmp_path, sideways):
    squat = PAGE.reduce((1, 2)).convert("1", dither=Image.Dither.NONE)
    stored = squat.transpose(Image.Transpose.ROTATE_90) if sideways else squat
    dpi, tags = ((100, 200), {0x0112: 6}) if sideways else ((200, 100), {})
    scan = load(tmp_path, encoded(stored, "TIFF", compression="group3", dpi=dpi, tiffinfo=tags))
    assert scan.size == squat.size
    assert_shows(scan, squat.resize(PAGE.size))


@pytest.mark.parametrize("dpi", [(1, 1), (72, 72), (96, 96), (72, 1), (0, 300), (50, 1200)])
def test_a_false_resolution_changes_nothing(tmp_path, dpi):
    assert np.array_equal(load(tmp_path, encoded(PAGE, "PNG", dpi=dpi)).pixels, GREY)


def test_pnm_pages_end_to_end_are_all_read(tmp_path):
    pages = [PAGE, page("second", (301, 200)).convert("1"), page("third").convert("RGB")]
    path = tmp_path / "batch"
    path.write_bytes(b"".join(encoded(image, "PPM") for image in pages))
    assert count_pages(path, None) == 3
    for index, image in enumerate(pages):
        assert_shows(load_page(path, index, None), image)


def test_an_animation_is_not_passed_off_as_whole(tmp_path):
    data = encoded(PAGE, "PNG", save_all=True, append_images=[page("other")])
    assert load(tmp_path, data).review == ["incomplete_file"]


@pytest.mark.parametrize(
    ("data", "error", "cause"),
    [
        (b"", NotADocumentError, "empty"),
        (b"<svg xmlns='http://www.w3.org/2000/svg'/>", NotADocumentError, "none of JPEG"),
        (b"\0\0\0\x18ftypheic" + bytes(40), DamagedFileError, "HEIC"),
        (b"\x89PNG\r\n\x1a\n" + bytes(40), DamagedFileError, "PNG"),
        (encoded(PAGE, "JPEG")[:100], DamagedFileError, "JPEG"),
        (b"II*\x00\xff\xff\x00\x00", DamagedFileError, "TIFF"),
        (b"P5 10 10 255\n", DamagedFileError, "no image"),
        (b"P5 50000 50000 255\n" + bytes(100), TooLargeError, "50,000 x 50,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_names_its_fault(tmp_path, data, error, cause):
    with pytest.raises(error, match=cause):
        load(tmp_path, data)


def test_a_missing_file_a_folder_and_a_missing_page(tmp_path):
    for path in tmp_path / "absent", tmp_path:
        with pytest.raises(UnreadableFileError):
            count_pages(path, None)
    with pytest.raises(BadOptionsError, match="no page 1"):
        load(tmp_path, encoded(PAGE, "PNG"), index=1)


def test_limits_refuse_from_the_header_alone(tmp_path):
    header = bytearray(encoded(PAGE, "BMP")[:2000])
    header[18:26] = (40_000).to_bytes(4, "little") * 2
    path = tmp_path / "huge"
    path.write_bytes(header)
    with pytest.raises(TooLargeError, match="pixels"):
        count_pages(path, None)
    with path.open("r+b") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(TooLargeError, match="bytes"):
        count_pages(path, None)


def test_a3_at_600_dpi_is_within_the_limits(tmp_path):
    data = encoded(Image.new("1", (7016, 9921), 1), "TIFF", compression="group4")
    assert load(tmp_path, data).size == (7016, 9921)


SAMPLES = [FILES[kind]() for kind in ("png", "jpeg", "g4", "lzw", "bmp", "webp", "pgm")]


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.sampled_from(SAMPLES), st.floats(0, 1), st.binary(max_size=4), st.booleans())
def test_damage_anywhere_gives_a_page_or_our_own_error(tmp_path_factory, data, at, junk, cut):
    position = int(at**3 * len(data))
    damaged = data[:position] + junk + (b"" if cut else data[position + len(junk) :])
    try:
        scan = load(tmp_path_factory.getbasetemp(), damaged)
    except PageboxError as error:
        assert error.code in ("damaged_file", "not_a_document", "too_large")
    else:
        assert scan.pixels.dtype == np.uint8 and scan.pixels.size


def test_light_imports(tmp_path):
    path = tmp_path / "page"
    path.write_bytes(encoded(PAGE, "PNG"))
    script = f"""
import pathlib, sys
import appliance.protocol.limits, appliance.render
assert "numpy" not in sys.modules
from appliance.intake.files import load_page
load_page(pathlib.Path({str(path)!r}), 0, None)
assert "pymupdf" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("suffix", "samples"),
    [
        (".bmp", np.dstack([PAGE] * 3 + [np.zeros_like(PAGE)])),
        (".tif", np.dstack([PAGE] * 3).astype(np.uint16) * 16),
        (".tif", np.asarray(PAGE, np.float32) / 250),
    ],
    ids=["alpha left at zero", "12 bits of colour in 16", "floats a little over 1"],
)
def test_a_page_stored_oddly_is_neither_white_nor_black(tmp_path, suffix, samples):
    scan = load(tmp_path, cv2.imencode(suffix, samples)[1].tobytes())
    assert np.abs(scan.pixels.astype(int) - PAGE).max() < 16


@pytest.mark.parametrize(
    "extra", [{"exif": b"Exif\0\0garbage!!"}, {"icc_profile": bytes(2 << 20)}], ids=["exif", "icc"]
)
def test_bad_or_huge_metadata_does_not_cost_the_page(tmp_path, extra):
    assert_shows(load(tmp_path, encoded(PAGE, "PNG", **extra)), PAGE)
