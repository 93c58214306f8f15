"""Files that outlast a power cut, and of which a reader never meets half."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

DRAFT_SUFFIX = ".partial"


def sync(*paths: Path) -> None:
    """Put on disk the content of each file, and the names in each folder."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def make_folder(folder: Path, mode: int = 0o777) -> None:
    missing = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(mode, parents=True, exist_ok=True)
    sync(*(path.parent for path in missing))


@contextlib.contextmanager
def whole_file(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """What the block writes takes the place of `path` at its end, and is then on disk."""
    draft = path.with_name(f".{os.urandom(8).hex()}{DRAFT_SUFFIX}")
    make_folder(path.parent)
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    with contextlib.suppress(PermissionError):  # a drop folder may be written to, but not opened
        sync(path.parent)


def write_whole(path: Path, content: bytes | memoryview) -> None:
    with whole_file(path) as stream:
        stream.write(content)
