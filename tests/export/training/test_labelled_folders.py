"""The labelled folders of `pagebox-fit`, and the cache of their pages."""

from pathlib import Path

import pytest

from export.training.errors import LabelError
from export.training.scorers.flags import open_reader
from export.training.scorers.folders import FolderReader, LabelledFile


def test_a_page_is_read_again_when_its_file_or_the_bundle_is_another(tmp_path):
    scan, readings = tmp_path / "a.png", []

    def fetch(content, fingerprint):
        scan.write_bytes(content)
        reader = FolderReader(tmp_path / "cache")
        reader._fingerprint = fingerprint
        reader.fetch(Path("scans/a.png.json"), scan, lambda: readings.append(1) or b"{}")
        return len(readings)

    assert [fetch(b"first", "latin"), fetch(b"first", "latin"), fetch(b"first", "")] == [1, 1, 1]
    assert [fetch(b"first", "hindi"), fetch(b"second", "hindi")] == [2, 3]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_lists_saved_by_notepad_are_read(tmp_path, encoding):
    truth = '{"file": "a.png"}\r\n\r\n{"file": "b.png"}\r\n'
    (tmp_path / "truth.jsonl").write_text(truth, encoding)
    (tmp_path / "held.txt").write_text("a.png \r\n", encoding)
    reader = open_reader(tmp_path, None, [tmp_path / "held.txt"])
    assert reader.records(tmp_path, LabelledFile) == [LabelledFile("b.png")]


def test_a_bad_line_of_truth_is_named(tmp_path):
    (tmp_path / "truth.jsonl").write_text('{"file": "a.png"}\n{"name": "b.png"}\n')
    with pytest.raises(LabelError, match="line 2 of"):
        FolderReader(tmp_path).records(tmp_path, LabelledFile)
