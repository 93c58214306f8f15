"""Finds the files that a scanner has finished writing. It polls, since shares send no events."""

import fcntl
import os
import re
import signal
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from appliance.batch.watch.endings import Ending, find_ending
from appliance.batch.watch.settings import SETTINGS_NAME

Stamp = tuple[int, int, int]  # inode, size and time of change

# What scanners, FTP servers and file managers write before they rename, or leave beside a file.
_NOT_A_SCAN = re.compile(
    r"[.~].*|.*\.(tmp|temp|part|partial|filepart|crdownload|lck|lock)|thumbs\.db|desktop\.ini",
    re.IGNORECASE | re.DOTALL,
)
# How many settling times a file must stay unchanged: if it is known to be closed, and if not.
# A scanner pauses while it reads a sheet, and for minutes while someone fills its feeder.
_PATIENCE: dict[Ending, tuple[int, int]] = {"whole": (1, 3), "unknown": (5, 30), "cut": (15, 300)}
_LONG_OPEN_SECONDS = 600


def stamp_of(path: Path | str) -> Stamp:
    facts = os.stat(path)  # noqa: PTH116
    return facts.st_ino, facts.st_size, facts.st_mtime_ns


def _has_writer(descriptor: int) -> bool | None:
    """Linux refuses a lease on a file that is open for writing. None if it will not say."""
    try:
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)  # the default signal would kill us
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError as refusal:
        return True if isinstance(refusal, BlockingIOError) else None
    return False


class Arrivals:
    """Tells when a file has stopped changing.

    Times are our own: a share's clock may be wrong, and a copy keeps its old time.
    """

    def __init__(
        self, inbox: Path, skipped: set[str], settle: float, warn: Callable[[str], None]
    ) -> None:
        self._inbox = inbox
        self._skipped = skipped  # folders
        self._settle = settle
        self._warn = warn
        self._unchanged_since: dict[str, tuple[Stamp, float]] = {}

    def poll(self) -> list[Path]:
        """The files that have not changed for the settling time, the oldest first."""
        now, before = time.monotonic(), self._unchanged_since
        found = {}
        for path, stamp in self._walk(str(self._inbox)):
            found[path] = before[path] if before.get(path, (None,))[0] == stamp else (stamp, now)
        self._unchanged_since = found
        still = [path for path, (_, since) in found.items() if now - since >= self._settle]
        return [Path(path) for path in sorted(still, key=lambda path: (found[path][0][2], path))]

    def is_finished(self, path: Path) -> bool:
        """Whether a file of the last poll is complete. Asked just before it is taken."""
        stamp, since = self._unchanged_since[str(path)]
        still_seconds = time.monotonic() - since
        try:
            with path.open("rb") as file:
                ending = find_ending(file)
                written = _has_writer(file.fileno()) if self._leases_work else None
        except PermissionError:  # an FTP server may grant the rights last
            ending, written = "cut", None
        if written and still_seconds > _LONG_OPEN_SECONDS:
            self._warn(f"{path} waits, since a program still has it open for writing")
        if written or stamp_of(path) != stamp:
            return False
        return still_seconds >= self._settle * _PATIENCE[ending][written is None]

    @cached_property
    def _leases_work(self) -> bool:
        """Some network file systems refuse every lease, as if every file had a writer."""
        with tempfile.TemporaryDirectory(prefix=".pagebox-", dir=self._inbox) as folder:
            (probe := Path(folder, "probe")).touch()
            with probe.open("rb") as file:
                return _has_writer(file.fileno()) is False

    def _walk(self, folder: str) -> Iterator[tuple[str, Stamp]]:
        with os.scandir(folder) as listing:
            entries = [entry for entry in listing if not _NOT_A_SCAN.fullmatch(entry.name)]
        for entry in entries:
            try:
                if entry.is_dir(follow_symlinks=False):
                    yield from () if entry.path in self._skipped else self._walk(entry.path)
                elif not entry.is_file(follow_symlinks=False):  # a link could lead anywhere
                    self._warn(f"{entry.path} is left alone, as a link or no file")
                elif entry.name.lower() != SETTINGS_NAME:
                    yield entry.path, stamp_of(entry.path)
                elif not Path(folder, SETTINGS_NAME).exists():
                    self._warn(f"{entry.path} sets nothing: name it {SETTINGS_NAME}, in lower case")
            except FileNotFoundError:
                continue
            except OSError as error:
                self._warn(f"cannot look at {entry.path}: {error.strerror}")
