"""The time by which ages and deadlines are measured.

A box with no network may boot in any year and have its date set later, so the date is never used.
This clock counts the seconds for which the machine has been on, over all its boots.
"""

import contextlib
import time
from pathlib import Path
from typing import Literal

import msgspec

from appliance.checksums import add_checksum, read_verified
from appliance.service.errors import DamagedResultError
from appliance.service.storage.disk import Disk
from backends.atomic_files import DRAFT_SUFFIX, write_whole

# A power cut makes what is stored younger by this much at most.
SAVE_SECONDS = 300


class ClockReading(msgspec.Struct):
    v: Literal[1]
    boot: str
    at_boot: float
    latest: float


def read_boot_id() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()


def read_uptime() -> float:
    return time.clock_gettime(time.CLOCK_BOOTTIME)


class Clock:
    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._path = disk.state / "clock.json"
        self._boot = read_boot_id()
        self._at_boot = 0.0
        self._saved: float | None = None
        disk.discard(*disk.state.glob(f".*{DRAFT_SUFFIX}"))
        with contextlib.suppress(DamagedResultError, OSError):  # `advance_to` makes up for it
            last = msgspec.json.decode(read_verified(self._path), type=ClockReading)
            self._at_boot = last.at_boot if last.boot == self._boot else last.latest

    def now(self) -> float:
        return self._at_boot + read_uptime()

    def advance_to(self, moment: float) -> None:
        """A moment that was stored has passed, even if the clock was not saved after it."""
        self._at_boot += max(0.0, moment - self.now())

    def save(self) -> None:
        reading = ClockReading(1, self._boot, self._at_boot, self.now())
        with self._disk.tolerating_faults():
            write_whole(self._path, add_checksum(msgspec.json.encode(reading)))
            self._saved = reading.latest

    def save_if_due(self) -> None:
        if self._saved is None or self.now() - self._saved >= SAVE_SECONDS:
            self.save()
