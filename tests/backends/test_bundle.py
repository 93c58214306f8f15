import json
import os

import msgspec
import pytest

from backends import bundle as bundles
from backends.bundle import MANIFEST_NAME, Bundle, Manifest, describe_file
from backends.errors import BundleDamagedError, BundleMissingError, BundleTooNewError


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "bundle"
    folder.mkdir()
    (folder / "weights").write_bytes(b"right")
    manifest = Manifest(1, {}, {"weights": describe_file(folder / "weights")})
    (folder / MANIFEST_NAME).write_bytes(msgspec.json.encode(manifest))
    return folder


@pytest.fixture
def hashed(monkeypatch):
    """The files that were read whole."""
    paths = []
    monkeypatch.setattr(bundles, "describe_file", lambda p: paths.append(p) or describe_file(p))
    return paths


@pytest.mark.parametrize(
    ("name", "content", "error"),
    [
        (MANIFEST_NAME, None, BundleMissingError),
        (MANIFEST_NAME, "{", BundleDamagedError),
        (MANIFEST_NAME, json.dumps({"format": 2}), BundleTooNewError),
        ("weights", None, BundleDamagedError),
        ("weights", "cut", BundleDamagedError),
    ],
)
def test_each_fault_has_its_own_error(folder, name, content, error):
    (folder / name).unlink()
    if content:
        (folder / name).write_text(content)

    with pytest.raises(error, match=str(folder)):
        Bundle.open(folder)


def test_a_file_is_hashed_again_only_once_written_or_on_request(folder, hashed, monkeypatch):
    monkeypatch.setattr(bundles, "SETTLED_SECONDS", 0)
    bundle = Bundle(folder, Bundle.open(folder).manifest, cache=folder.parent / "cache")
    path = bundle.checked_path("weights")
    bundle.checked_path("weights")
    assert len(hashed) == 1
    bundle.verify()
    assert len(hashed) == 2

    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.write_bytes(b"wrong")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(BundleDamagedError, match="weights"):
        bundle.checked_path("weights")


def test_a_file_just_written_is_always_hashed(folder, hashed, monkeypatch):
    monkeypatch.setattr(bundles, "SETTLED_SECONDS", 3600)
    bundle = Bundle(folder, Bundle.open(folder).manifest, cache=folder.parent / "cache")

    bundle.checked_path("weights")
    bundle.checked_path("weights")

    assert len(hashed) == 2
