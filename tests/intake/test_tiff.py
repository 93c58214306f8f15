"""No page of a TIFF goes missing, and one bad page spoils no other."""

import struct

import pytest

from appliance.errors import DamagedFileError, TooLargeError
from appliance.intake.files import count_pages, load_page
from appliance.intake.raster import tiff
from appliance.protocol import limits
from tests.support.scans import assert_shows, encoded, load, page

PAGES = [page("one"), page("two", (320, 500)), page("three", (500, 200))]


def frame(image, data=None, **tags):
    """One strip and its tags, which are given by number, as in `t259=6`."""
    data = data or image.tobytes()
    usual = {256: image.width, 257: image.height, 258: 8, 259: 1, 262: 1, 279: len(data)}
    return data, usual | {int(name[1:]): value for name, value in tags.items()}


def tiff_of(frames, order="<", loop=False):
    file = (b"II" if order == "<" else b"MM") + struct.pack(order + "HI", 42, 8)
    for number, (data, tags) in enumerate(frames):
        start = len(file) + 6 + 12 * (len(tags) + 1)
        file += struct.pack(order + "H", len(tags) + 1)
        for tag, value in sorted((tags | {273: start}).items()):
            file += struct.pack(order + "HHII", tag, 4, 1, start if value == "start" else value)
        following = start + len(data) if number + 1 < len(frames) else 8 * loop
        file += struct.pack(order + "I", following) + data
    return file


def saved(folder, data):
    path = folder / "pages"
    path.write_bytes(data)
    return path


def test_each_frame_has_its_own_size_and_mode(tmp_path):
    first, *others = (p.convert(m) for p, m in zip(PAGES, ("1", "RGB", "P"), strict=True))
    data = encoded(first, "TIFF", save_all=True, append_images=others, compression="tiff_lzw")
    path = saved(tmp_path, data)
    assert count_pages(path, None) == 3
    for index, image in reversed(list(enumerate([first, *others]))):
        assert_shows(load_page(path, index, None), image)
    assert path.read_bytes() == data


@pytest.mark.parametrize("order", "<>")
def test_a_chain_that_loops_ends(tmp_path, order):
    path = saved(tmp_path, tiff_of(list(map(frame, PAGES)), order, loop=True))
    assert count_pages(path, None) == 3
    assert_shows(load_page(path, 2, None), PAGES[2])


@pytest.mark.parametrize("tags", [{"t259": 6}, {"t259": 6, "t513": "start"}, {"t259": 5}])
def test_a_wrapped_grey_jpeg_is_read(tmp_path, tags):
    data = tiff_of([frame(PAGES[0], encoded(PAGES[0], "JPEG"), **tags)])
    assert_shows(load(tmp_path, data), PAGES[0])


@pytest.mark.parametrize(
    ("tags", "error", "cause"),
    [
        ({"t259": 6}, DamagedFileError, r"compression 6 \(tiff_jpeg\)"),
        ({"t259": 34712}, DamagedFileError, "compression 34712"),
        ({"t259": 5}, DamagedFileError, "tiff_lzw"),
        ({"t256": 60_000, "t257": 60_000}, TooLargeError, "60,000"),
    ],
)
@pytest.mark.parametrize("bad", [0, 1])
def test_a_bad_frame_fails_alone(tmp_path, bad, tags, error, cause):
    frames = [frame(image, **(tags if n == bad else {})) for n, image in enumerate(PAGES)]
    path = saved(tmp_path, tiff_of(frames))
    assert count_pages(path, None) == 3
    with pytest.raises(error, match=cause):
        load_page(path, bad, None)
    for index in {0, 1, 2} - {bad}:
        assert_shows(load_page(path, index, None), PAGES[index])


def test_a_file_cut_between_pages_says_that_pages_are_lost(tmp_path):
    data = tiff_of(list(map(frame, PAGES)))
    path = saved(tmp_path, data[: len(data) // 2])
    assert count_pages(path, None) == 3
    assert load_page(path, 0, None).review == []
    assert load_page(path, 1, None).review == ["incomplete_file"]
    with pytest.raises(DamagedFileError, match="breaks off"):
        load_page(path, 2, None)


def test_a_thumbnail_is_not_a_page_but_a_page_mistagged_as_one_is(tmp_path):
    frames = [frame(PAGES[0]), frame(PAGES[0].reduce(4), t254=1), frame(PAGES[2], t254=1)]
    path = saved(tmp_path, tiff_of(frames))
    assert count_pages(path, None) == 2
    assert_shows(load_page(path, 1, None), PAGES[2])


def test_the_chain_is_walked_once_and_again_when_the_file_changes(tmp_path):
    path = saved(tmp_path, tiff_of(list(map(frame, PAGES))))
    walks = tiff.page_offsets.cache_info().misses
    for index in range(3):
        load_page(path, index, None)
    assert tiff.page_offsets.cache_info().misses == walks + 1
    assert count_pages(saved(tmp_path, tiff_of([frame(PAGES[1])])), None) == 1


def test_too_many_pages_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PAGES", 2)
    with pytest.raises(TooLargeError, match="pages"):
        count_pages(saved(tmp_path, tiff_of(list(map(frame, PAGES)))), None)


@pytest.mark.parametrize("mode", ["L", "RGB", "YCbCr", "wrapped"])
def test_damaged_jpeg_data_is_flagged_and_sound_data_is_not(tmp_path, mode):
    if mode == "wrapped":
        jpeg = encoded(PAGES[0].convert("RGB"), "JPEG")
        data = tiff_of([frame(PAGES[0], jpeg, t259=6, t262=6, t277=3, t513="start")])
    else:
        data = encoded(PAGES[0].convert(mode), "TIFF", compression="jpeg")
    sound = load(tmp_path, data)
    assert not sound.review and not sound.notes
    at = data.index(b"\xff\xda") + 200  # within the first strip's coded data
    scan = load(tmp_path, data[:at] + b"\xff\xd3" + data[at + 2 :])
    assert "incomplete_file" in scan.review and "JPEG's data is damaged" in " ".join(scan.notes)
