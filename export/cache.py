"""Finished steps, kept between builds and keyed by all that decides their result.

A step's key holds the content of its inputs, not their keys. So when a step runs again and gives
the same bytes, the steps after it are still found.
"""

import ast
import functools
import hashlib
import importlib.metadata
import shutil
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec

from backends.bundle import FileEntry, describe_file
from export import progress

T = TypeVar("T")

FORMAT_VERSION = 1
INDEX_NAME = ".index.json"
UNUSED_SECONDS = 14 * 24 * 3600  # a build's steps take gigabytes, so old ones go
ROOT = Path(__file__).parent.parent


@dataclass(frozen=True)
class CachedStep:
    folder: Path
    files: dict[str, FileEntry]

    @property
    def digest(self) -> str:
        return digest_of(self.files)

    @property
    def size(self) -> int:
        return sum(entry.size for entry in self.files.values())


class StepCache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._steps = folder / f"steps-{FORMAT_VERSION}"
        # Private, since calibration keeps pieces of a site's own pages here.
        self._steps.mkdir(mode=0o700, parents=True, exist_ok=True)

    def step(self, title: str, key: object, make: Callable[[Path], object]) -> CachedStep:
        """Give the files that `make` writes into a folder, running it only for a new key."""
        folder = self._steps / digest_of(key)
        if found := _find_finished(folder):
            folder.touch()
            return found
        with progress.step(title), tempfile.TemporaryDirectory(dir=self._steps) as scratch:
            draft = Path(scratch, "draft")
            draft.mkdir()
            make(draft)
            files = {path.name: describe_file(path) for path in sorted(draft.iterdir())}
            (draft / INDEX_NAME).write_bytes(msgspec.json.encode(files))
            if found := _find_finished(folder):  # by another build, meanwhile
                return found
            shutil.rmtree(folder, ignore_errors=True)
            draft.rename(folder)
        return CachedStep(folder, files)

    def value(self, title: str, key: object, kind: type[T], compute: Callable[[], T]) -> T:
        def write(folder: Path) -> None:
            (folder / "value.json").write_bytes(msgspec.json.encode(compute()))

        stored = self.step(title, key, write).folder / "value.json"
        return msgspec.json.decode(stored.read_bytes(), type=kind)

    def drop_unused(self) -> None:
        for folder in self._steps.iterdir():
            if time.time() - folder.stat().st_mtime > UNUSED_SECONDS:
                shutil.rmtree(folder)


def _find_finished(folder: Path) -> CachedStep | None:
    try:
        files = msgspec.json.decode((folder / INDEX_NAME).read_bytes(), type=dict[str, FileEntry])
        whole = all((folder / name).stat().st_size == file.size for name, file in files.items())
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    return CachedStep(folder, files) if whole else None


def digest_of(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="deterministic")).hexdigest()[:32]


def versions(*distributions: str) -> list[str]:
    return [importlib.metadata.version(name) for name in distributions]


def code_of(*modules: str, within: tuple[str, ...]) -> str:
    """A digest of some modules and of all that they import from the packages `within`.

    Comments and layout do not count. A name that is no module is an error, since the digest would
    not notice that code change.
    """
    if missing := [name for name in (*modules, *within) if not _parse(name)]:
        raise ModuleNotFoundError(f"a step's key names no module of ours: {', '.join(missing)}")
    found: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module not in found and (parsed := _parse(module)):
            found[module], imported = parsed
            waiting += [name for name in imported if name.startswith(within)]
    return digest_of(found)


@functools.cache  # the code that runs is the code that was there when the build began
def _parse(module: str) -> tuple[str, list[str]] | None:
    stem = ROOT.joinpath(*module.split("."))
    path = stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")
    if not path.is_file():
        return None
    tree = ast.parse(path.read_bytes())
    imported: list[str] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module:
            imported += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
    return digest_of(ast.dump(tree)), imported
