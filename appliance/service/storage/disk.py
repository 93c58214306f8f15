"""The state folder: one way to report a failed write, to erase, and to keep what is damaged."""

import contextlib
import errno
import logging
import math
import secrets
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from appliance.service.errors import DiskFullError
from backends.atomic_files import make_folder, sync

log = logging.getLogger(__name__)

ERASED_SUFFIX = ".erased"
# A write that fails is tried again every second, and must not fill the log.
REPEAT_FAULT_SECONDS = 600


def new_name() -> str:
    return secrets.token_hex(12)


class Disk:
    def __init__(self, state: Path) -> None:
        self.state = state
        self._aside = state / "set-aside"
        self._leftovers: set[Path] = set()
        self._logged: dict[str, float] = {}  # when, by the fault

    @property
    def free_bytes(self) -> int:
        return shutil.disk_usage(self.state).free

    @contextlib.contextmanager
    def reporting_faults(self) -> Iterator[None]:
        """Raise a fault of the disk as `DiskFullError`.

        Every fault is `disk_full` on the wire, since that sends a client to its next box.
        """
        try:
            yield
        except OSError as error:
            full = error.errno in (errno.ENOSPC, errno.EDQUOT)
            fault = "is full" if full else f"cannot be used ({error.strerror})"
            if time.monotonic() - self._logged.get(fault, -math.inf) > REPEAT_FAULT_SECONDS:
                self._logged[fault] = time.monotonic()
                log.error("the disk of %s %s: accepted jobs wait for it", self.state, fault)
            raise DiskFullError(f"the box's disk {fault}") from error

    @contextlib.contextmanager
    def tolerating_faults(self) -> Iterator[None]:
        """Log a fault of the disk and go on, in a step on which no promise rests."""
        with contextlib.suppress(DiskFullError), self.reporting_faults():
            yield

    def erase_folder(self, folder: Path) -> None:
        """Erase all of a folder or none of it, with no need of room on the disk."""
        erased = folder.with_name(new_name() + ERASED_SUFFIX)
        with self.reporting_faults(), contextlib.suppress(FileNotFoundError):
            folder.rename(erased)
        with self.tolerating_faults():
            sync(folder.parent)
        self.discard(erased)

    def discard(self, *paths: Path) -> None:
        """Remove what nothing refers to, now or at `discard_leftovers`."""
        for path in paths:
            self._leftovers.add(path)
            with self.tolerating_faults():
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink(missing_ok=True)
                self._leftovers.remove(path)

    def discard_leftovers(self) -> None:
        self.discard(*self._leftovers)

    def clear_name(self, path: Path) -> None:
        """Make a name fit to be used again, or raise."""
        if path in self._leftovers:
            with self.reporting_faults(), contextlib.suppress(FileNotFoundError):
                shutil.rmtree(path)
            self._leftovers.remove(path)
        elif path.exists():
            self.set_aside(path, "is not known to this daemon")

    def set_aside(self, path: Path, why: str) -> None:
        """Move what is damaged or unexplained to where only a person deletes it."""
        kept = self._aside / f"{path.name}.{new_name()}"
        log.error("%s %s: setting it aside in %s", path, why, self._aside)
        with self.reporting_faults(), contextlib.suppress(FileNotFoundError):
            make_folder(self._aside, 0o700)
            path.rename(kept)
            sync(self._aside)

    def list_set_aside(self) -> list[str]:
        """The names that those files and folders had."""
        with contextlib.suppress(OSError):
            return [path.stem for path in self._aside.iterdir()]
        return []
