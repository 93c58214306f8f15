"""Compiled graphs on disk. A runtime loads a damaged one without a word, and then misreads."""

import hashlib
from pathlib import Path

from backends.atomic_files import write_whole


def store_checked(path: Path, content: bytes | memoryview) -> None:
    write_whole(path, content)
    write_whole(_checksum_file(path), _checksum(content))


def load_checked(path: Path) -> bytes | None:
    """None unless the file is there, and is what was stored."""
    try:
        content, checksum = path.read_bytes(), _checksum_file(path).read_bytes()
    except OSError:
        return None
    return content if _checksum(content) == checksum else None


def _checksum(content: bytes | memoryview) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()


def _checksum_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.sha256")
