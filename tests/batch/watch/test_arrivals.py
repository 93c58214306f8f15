"""When a file counts as finished."""

import io
import os

import numpy as np
import pytest
from PIL import Image

from appliance.batch.watch import arrivals
from appliance.batch.watch.endings import find_ending

NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 255, (300, 300), np.uint8))


def saved(format, **how):
    NOISE.save(content := io.BytesIO(), format, **how)
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "whole"),
    [
        (saved("JPEG"), "whole"),
        (saved("PNG"), "whole"),
        (saved("PDF"), "whole"),
        (saved("JPEG2000"), "whole"),
        (saved("WEBP"), "unknown"),
        (saved("TIFF"), "unknown"),  # its directory comes first
        (saved("TIFF", compression="tiff_lzw"), "unknown"),  # and here last
        (saved("TIFF", save_all=True, append_images=[NOISE]), "unknown"),
    ],
    ids=range(8),
)
def test_every_cut_shows(content, whole):
    assert find_ending(io.BytesIO(content)) == whole
    for length in (0, *range(100, len(content) - 20, 997)):
        assert find_ending(io.BytesIO(content[:length])) == "cut", length


def test_a_file_that_was_given_its_size_first_is_not_whole():
    content = saved("PDF")
    for length in (0, 2000):
        assert find_ending(io.BytesIO(content[:length].ljust(len(content), b"\0"))) == "cut"


@pytest.fixture
def finished(tmp_path, monkeypatch):
    """Lets seconds pass, and gives the names of the files that would be taken."""
    now = [0.0]
    monkeypatch.setattr(arrivals, "time", type("Clock", (), {"monotonic": lambda: now[0]}))
    folder = arrivals.Arrivals(tmp_path, {str(tmp_path / "done")}, 2, lambda message: None)

    def after(seconds):
        folder.poll()
        now[0] += seconds
        return [path.name for path in folder.poll() if folder.is_finished(path)]

    return after


def test_a_file_that_is_open_for_writing_waits_however_whole_it_looks(tmp_path, finished):
    with (tmp_path / "a.pdf").open("wb", buffering=0) as file:
        file.write(saved("PDF"))
        assert finished(10_000) == []
    assert finished(0) == ["a.pdf"]


def test_a_cut_file_waits_longer_but_not_for_ever(tmp_path, finished):
    (tmp_path / "cut.jpg").write_bytes(saved("JPEG")[:5000])
    (tmp_path / "whole.jpg").write_bytes(saved("JPEG"))
    os.utime(tmp_path / "cut.jpg", (0, 0))  # a scanner's clock proves nothing
    assert [finished(1), finished(1), finished(28)] == [[], ["whole.jpg"], ["cut.jpg", "whole.jpg"]]


def test_a_share_that_refuses_every_lease_is_read_with_more_patience(
    tmp_path, finished, monkeypatch
):
    monkeypatch.setattr(arrivals, "_has_writer", lambda descriptor: True)
    (tmp_path / "cut.jpg").write_bytes(saved("JPEG")[:5000])
    (tmp_path / "whole.jpg").write_bytes(saved("JPEG"))
    assert [finished(3), finished(500)] == [[], ["whole.jpg"]]


def test_drafts_settings_links_and_filed_inputs_are_left_alone(tmp_path, finished):
    (tmp_path / "done").mkdir()
    for name in ("a.pdf.part", ".a.pdf", "~a.pdf", "A.TMP", "Thumbs.db", "pagebox.toml", "done/a"):
        (tmp_path / name).write_bytes(saved("PDF"))
    (tmp_path / "link.pdf").symlink_to(tmp_path / "done/a")
    assert finished(10_000) == []


def test_settings_under_a_capital_letter_are_not_ignored_in_silence(tmp_path):
    (tmp_path / "Pagebox.toml").touch()
    warnings = []
    assert arrivals.Arrivals(tmp_path, set(), 0, warnings.append).poll() == []
    assert "name it pagebox.toml" in warnings[0]
