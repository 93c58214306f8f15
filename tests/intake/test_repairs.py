"""Files from sheet feeders and broken transfers."""

import numpy as np
import pytest
from PIL import Image

from tests.support.scans import assert_shows, encoded, load, page

PAGE = page()


def feeder_jpeg(stated, line_count, mode="L"):
    data = encoded(PAGE.convert(mode), "JPEG")
    height_at = data.index(b"\xff\xc0") + 5
    data = data[:height_at] + stated.to_bytes(2) + data[height_at + 2 :]
    trailer = b"\xff\xdc\x00\x04" + PAGE.height.to_bytes(2) if line_count else b""
    return data[:-2] + trailer + data[-2:]


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize("stated", [0, 65535, 4200])
def test_a_placeholder_height_is_replaced_by_the_line_count(tmp_path, stated, mode):
    scan = load(tmp_path, feeder_jpeg(stated, True, mode))
    assert_shows(scan, PAGE)
    assert "placeholder height" in scan.notes[0]
    assert scan.review == []


@pytest.mark.parametrize("stated", [0, 65535])
def test_without_a_line_count_the_height_is_measured(tmp_path, stated):
    scan = load(tmp_path, feeder_jpeg(stated, False))
    assert PAGE.height <= scan.size[1] <= PAGE.height + 8
    scan.pixels = scan.pixels[: PAGE.height]
    assert_shows(scan, PAGE)


@pytest.mark.parametrize(
    ("format", "mode"),
    [("PPM", "1"), ("PPM", "L"), ("PPM", "RGB"), ("JPEG", "L"), ("PNG", "L"), ("TIFF", "L")],
)
def test_a_short_file_is_read_as_far_as_it_goes_and_flagged(tmp_path, format, mode):
    image = PAGE.convert(mode)
    data = encoded(image, format)
    scan = load(tmp_path, data[: len(data) * 7 // 10])
    assert (scan.size, scan.review) == (PAGE.size, ["incomplete_file"])
    assert scan.pixels[-40:].min() > 240
    scan.pixels = scan.pixels[:130]
    assert_shows(scan, image.crop((0, 0, PAGE.width, 130)))


def test_a_short_bmp_loses_its_top(tmp_path):
    scan = load(tmp_path, encoded(PAGE, "BMP")[:-20_000])
    assert scan.review == ["incomplete_file"]
    assert scan.pixels[:45].min() == 255
    assert np.array_equal(scan.pixels[60:], np.asarray(PAGE)[60:])


@pytest.mark.parametrize("filler", [0, 128, 160])
def test_padding_after_the_page_is_painted_over(tmp_path, filler):
    padded = Image.new("L", (PAGE.width, 4 * PAGE.height), filler)
    padded.paste(PAGE)
    scan = load(tmp_path, encoded(padded, "PPM"))
    assert (scan.size, scan.review) == (padded.size, ["incomplete_file"])
    assert scan.pixels[PAGE.height :].min() == 255
    assert np.array_equal(scan.pixels[: PAGE.height], np.asarray(PAGE))


def test_a_dark_ground_or_a_footer_band_is_not_padding(tmp_path):
    on_black = Image.new("L", (PAGE.width, 4 * PAGE.height))
    on_black.paste(PAGE.point(lambda value: 255 - value))
    banded = PAGE.copy()
    banded.paste(60, (0, 260, *PAGE.size))
    for image in on_black, banded:
        scan = load(tmp_path, encoded(image, "PNG"))
        assert scan.review == []
        assert np.array_equal(scan.pixels, np.asarray(image))


@pytest.mark.parametrize("restart_rows", [0, 1])
def test_a_jpeg_with_a_piece_lost_from_its_middle_is_flagged(tmp_path, restart_rows):
    data = encoded(PAGE, "JPEG", restart_marker_rows=restart_rows)
    scan = load(tmp_path, data[: len(data) // 2] + data[len(data) // 2 + 2048 :])
    assert scan.review == ["incomplete_file"]
    assert "data is damaged" in scan.notes[-1]


@pytest.mark.parametrize("filler", [b"\0" * 4000, b"\1\2\3" * 5])
def test_filler_before_the_end_of_a_jpeg_is_no_damage(tmp_path, filler):
    data = encoded(PAGE, "JPEG")
    scan = load(tmp_path, data[:-2] + filler + data[-2:])
    assert_shows(scan, PAGE)
    assert scan.review == []
