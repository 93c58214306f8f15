"""What the watcher keeps on disk, so that it can be killed between any two steps.

A file is claimed by renaming it to IN/.pagebox-claims/ID/NAME, which frees its name for the
scanner. OUT/.pagebox-watch/ID holds its result until that is published, and then whatever a
correction will need. ID is also the job's id on the box.
"""

import contextlib
import itertools
import os
import shutil
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import msgspec

from appliance import render
from appliance.batch.watch.settings import FolderSettings
from appliance.client import new_job_id
from backends.atomic_files import make_folder, sync, write_whole

Outcome = Literal["done", "failed"]  # and the folder in IN where the input ends

ERROR_SUFFIX = ".error.txt"
_RECORD = "record.json"
_SUFFIXES = {ERROR_SUFFIX, *map(render.suffix, render.FORMATS)}
_LONGEST_NAME_BYTES = 230  # leaves room for a number and a suffix in a file system's 255


class ClaimRecord(msgspec.Struct):
    """Once this is written, the file is never read again."""

    v: Literal[1]
    name: bytes  # under OUT, IN/done or IN/failed; no other file has had it
    suffix: str
    outcome: Outcome
    settings: FolderSettings  # of the options, only a password is kept
    correctable: bool
    filed: bool = False  # the input has left its claim

    @property
    def path(self) -> Path:
        return Path(os.fsdecode(self.name))


class Claims:
    def __init__(self, inbox: Path, out: Path) -> None:
        self.inbox, self.out = inbox, out
        self._claims, self._records = inbox / ".pagebox-claims", out / ".pagebox-watch"
        self._out_mount = next(path for path in (out, *out.parents) if os.path.ismount(path))
        self._naming = threading.Lock()
        found = filter(None, map(self.record, self.recorded()))
        self._promised = {os.fsdecode(record.name).casefold() for record in found}

    def check_out(self) -> None:
        """Results must not go into the empty folder that an absent share leaves behind."""
        if not (self.out.is_dir() and os.path.ismount(self._out_mount)):
            raise FileNotFoundError(f"{self.out} has gone away")
        if not os.access(self.out, os.W_OK):
            raise PermissionError(f"{self.out} cannot be written to")

    def claimed(self) -> list[str]:
        return _names_in(self._claims)

    def recorded(self) -> list[str]:
        return _names_in(self._records)

    def claim(self, path: Path) -> str:
        claim = new_job_id()
        self._claims.mkdir(exist_ok=True)
        _move(path, self._claims / claim / path.relative_to(self.inbox))
        return claim

    def source(self, claim: str) -> tuple[Path, Path] | None:
        """The claimed file, and the name under which it came."""
        folder = self._claims / claim
        path = next((path for path in folder.rglob("*") if not path.is_dir()), None)
        return (path, path.relative_to(folder)) if path else None

    def workspace(self, claim: str) -> Path:
        return self._records / claim

    def open_workspace(self, claim: str) -> None:
        self._records.mkdir(0o700, exist_ok=True)  # it holds job ids, and maybe a password
        make_folder(self.workspace(claim))

    def record(self, claim: str) -> ClaimRecord | None:
        try:
            stored = (self.workspace(claim) / _RECORD).read_bytes()
        except FileNotFoundError:
            return None
        return msgspec.json.decode(stored, type=ClaimRecord)

    def save(self, claim: str, record: ClaimRecord) -> None:
        write_whole(self.workspace(claim) / _RECORD, msgspec.json.encode(record))

    @contextlib.contextmanager
    def free_name(self, wanted: Path) -> Iterator[bytes]:
        """`a.pdf`, or else `a-2.pdf`. The block records it; if that fails, it is free again."""
        stem, extension = wanted.stem, wanted.suffix[:10]
        while len(os.fsencode(stem + extension)) > _LONGEST_NAME_BYTES:
            stem = stem[:-1]
        numbers = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
        with self._naming:
            names = (str(wanted.with_name(stem + number + extension)) for number in numbers)
            name = next(filter(self._is_free, names))
            yield os.fsencode(name)
            self._promised.add(name.casefold())

    def publish(self, draft: Path, record: ClaimRecord) -> None:
        """Move a result into OUT.

        A draft that is gone has been published, whoever has taken the result since.
        """
        if draft.exists():
            _move(draft, self.out / f"{record.path}{record.suffix}")

    def file_away(self, claim: str, record: ClaimRecord) -> bool:
        """Move the input to its last place. False if it cannot be seen, as on an absent share."""
        target = self.inbox / record.outcome / record.path
        if source := self.source(claim):
            if os.path.lexists(target):
                raise FileExistsError(f"{target} is in the way")
            _move(source[0], target)
        return (self._claims / claim).exists() and not self.source(claim)

    def release(self, claim: str) -> None:
        """Remove the claim's folders, but only empty ones, so that no input can be deleted."""
        for folder, _, _ in os.walk(self._claims / claim, topdown=False):
            Path(folder).rmdir()

    def forget(self, claim: str, record: ClaimRecord | None) -> None:
        if (workspace := self.workspace(claim)).exists():
            (workspace / _RECORD).unlink(missing_ok=True)
            shutil.rmtree(workspace)
        if record:
            self._promised.discard(str(record.path).casefold())

    def _is_free(self, name: str) -> bool:
        places = [f"{self.inbox}/{outcome}/{name}" for outcome in ("done", "failed")]
        places += [f"{self.out}/{name}{suffix}" for suffix in _SUFFIXES]
        return name.casefold() not in self._promised and not any(map(os.path.lexists, places))


def _names_in(folder: Path) -> list[str]:
    return [path.name for path in folder.glob("[0-9a-f]" * len(new_job_id()))]


def _move(path: Path, target: Path) -> None:
    make_folder(target.parent)
    path.rename(target)
    sync(target.parent, path.parent)
