"""The processor, and the share of it and of the memory that this process may use."""

import math
import os
import re
from collections.abc import Iterator
from pathlib import Path

CGROUPS = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")


def describe_processor() -> list[str]:
    """Its name, and all else that selects the instructions that a runtime uses."""
    first_core = Path("/proc/cpuinfo").read_text().partition("\n\n")[0]
    named = re.findall(r"^(?:model name|CPU part|flags|Features)\s*: (.*)", first_core, re.M)
    return [*named, os.environ.get("ONEDNN_MAX_CPU_ISA", "")]


def usable_cores() -> int:
    """Threads beyond a cgroup's quota spend it early, and then all of them wait."""
    quotas = [
        _read_limits(folder, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        for folder in _cgroup_folders("cpu")
    ]
    # With no quota, only the period is a number.
    shares = [math.ceil(numbers[0] / numbers[1]) for numbers in quotas if len(numbers) == 2]
    return min([len(os.sched_getaffinity(0)), *shares])


def usable_memory() -> int:
    """In bytes."""
    limits = [
        limit
        for folder in _cgroup_folders("memory")
        for limit in _read_limits(folder, "memory.max", "memory.high", "memory.limit_in_bytes")
    ]
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *limits])


def _cgroup_folders(controller: str) -> Iterator[Path]:
    """Our cgroup and all above it, since each may set a limit. Version 2 names no controller."""
    for line in _read(OWN_CGROUPS).splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(name.lstrip("/"))
            yield from (CGROUPS / controllers / folder for folder in (own, *own.parents))


def _read_limits(folder: Path, *names: str) -> list[int]:
    """No limit is written as `max` or -1."""
    return [int(word) for name in names for word in _read(folder / name).split() if word.isdigit()]


def _read(path: Path) -> str:
    return path.read_text() if os.access(path, os.R_OK) else ""
