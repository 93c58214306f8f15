"""Watches every call that changes the disk: it can fail any, and show what a crash would leave."""

import builtins
import contextlib
import errno
import io
import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any
from unittest import mock

REAL_OPEN = io.open
CHANGES = ("rename", "replace", "unlink", "mkdir", "rmdir", "link")

# A folder's files by name: their bytes, or another folder.
Tree = dict[str, "bytes | Tree"]


def read_tree(folder: Path) -> Tree:
    return {p.name: read_tree(p) if p.is_dir() else p.read_bytes() for p in folder.iterdir()}


def write_tree(folder: Path, tree: Tree) -> Path:
    folder.mkdir(exist_ok=True)
    for name, content in tree.items():
        if isinstance(content, bytes):
            (folder / name).write_bytes(content)
        else:
            write_tree(folder / name, content)
    return folder


class FaultyDisk:
    """The calls numbered in `failing` raise. `before_call` runs before each, and sees no faults."""

    def __init__(
        self, root: Path, failing: range = range(0), before_call: Callable[[], None] | None = None
    ) -> None:
        self.calls = 0
        self._root = root
        self._failing = failing
        self._before_call = before_call
        self._paused = False
        # What was last synced, by inode: a file's bytes, or the inodes that a folder names.
        self._synced: dict[int, bytes | dict[str, tuple[int, bool]]] = {}
        self._pins = contextlib.ExitStack()

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        with self._pins as stack:
            for path in (self._root, *self._root.rglob("*")):
                self._remember(path)
            for name in CHANGES:
                stack.enter_context(mock.patch.object(os, name, self._counted(getattr(os, name))))
            stack.enter_context(mock.patch.object(os, "fsync", self._counted(self._sync)))
            stack.enter_context(
                mock.patch.object(Path, "touch", lambda path: path.open("ab").close())
            )
            for module in (io, builtins):
                stack.enter_context(mock.patch.object(module, "open", self._open))
            yield

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        before, self._paused = self._paused, True
        try:
            yield
        finally:
            self._paused = before

    def after_power_cut(self, inode: int | None = None) -> Tree:
        """Only what was synced: the least that a file system must keep."""
        names = self._synced.get(inode or self._root.stat().st_ino, {})
        assert isinstance(names, dict)
        return {
            name: self.after_power_cut(child) if is_folder else self._synced.get(child, b"")  # type: ignore[misc]
            for name, (child, is_folder) in names.items()
        }

    def count_call(self) -> None:
        if self._paused:
            return
        if self._before_call:
            with self.paused():
                self._before_call()
        self.calls += 1
        if self.calls - 1 in self._failing:
            code = (errno.ENOSPC, errno.EIO, errno.EROFS)[self._failing.start % 3]
            raise OSError(code, os.strerror(code))

    def _counted(self, call: Callable[..., Any]) -> Callable[..., Any]:
        def counted(*arguments: Any, **keys: Any) -> Any:
            self.count_call()
            return call(*arguments, **keys)

        return counted

    def _open(self, file: Any, mode: str = "r", *rest: Any, **keys: Any) -> Any:
        if not set(mode) & set("wxa+"):
            return REAL_OPEN(file, mode, *rest, **keys)
        self.count_call()
        return TornWrites(REAL_OPEN(file, mode, *rest, **keys), self.count_call)

    def _sync(self, descriptor: int) -> None:
        if self._before_call:
            self._remember(Path(f"/proc/self/fd/{descriptor}"))

    def _remember(self, path: Path) -> None:
        if not path.is_dir():
            self._synced[self._pin(path).st_ino] = path.read_bytes()
            return
        found = {child.name: self._pin(child) for child in path.iterdir()}
        self._synced[self._pin(path).st_ino] = {
            name: (child.st_ino, stat.S_ISDIR(child.st_mode)) for name, child in found.items()
        }

    def _pin(self, path: Path) -> os.stat_result:
        """Held open, so that no later file gets its inode."""
        found = path.stat()
        if found.st_ino not in self._synced:
            self._synced[found.st_ino] = {} if path.is_dir() else b""
            self._pins.callback(os.close, os.open(path, os.O_PATH))
        return found


class TornWrites:
    """A file whose writes can fail, or be the last, halfway."""

    def __init__(self, stream: IO[Any], count_call: Callable[[], None]) -> None:
        self._stream = stream
        self._count_call = count_call

    def write(self, content: Any) -> int:
        half = len(content) // 2
        self._stream.write(content[:half])
        self._stream.flush()
        self._count_call()
        return half + self._stream.write(content[half:])

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def __enter__(self) -> "TornWrites":
        return self

    def __exit__(self, *_: object) -> None:
        self._stream.close()
