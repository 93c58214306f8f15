"""Writing results, with a failure that names the file."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from appliance.service.errors import OutputError
from backends.atomic_files import whole_file


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}") from error


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    with writing(path), whole_file(path) as stream:
        yield stream
