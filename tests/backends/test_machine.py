"""A cgroup's limits, as the kernel's two versions write them."""

import os

import pytest

from backends import machine

GB = 1 << 30
SERVICE = "0::/system.slice/pagebox.service"
VERSION_1 = "4:memory:/box\n3:cpu,cpuacct:/box\n2:cpuset:/\n0::/"
QUOTA, PERIOD = "cpu,cpuacct/box/cpu.cfs_quota_us", "cpu,cpuacct/box/cpu.cfs_period_us"


@pytest.mark.parametrize(
    ("own", "files", "cores", "gigabytes"),
    [
        ("", {}, 64, 256),
        ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, 64, 256),
        ("0::/", {"cpu.max": "50000 100000", "memory.max": 2 * GB}, 1, 2),
        ("0::/", {"cpu.max": "9000000 100000", "memory.max": 4 * GB, "memory.high": GB}, 64, 1),
        (
            SERVICE,
            {
                "system.slice/cpu.max": "250000 100000",
                "system.slice/pagebox.service/cpu.max": "800000 100000",
                "system.slice/pagebox.service/memory.max": 3 * GB,
                "user.slice/memory.max": GB,
            },
            3,
            3,
        ),
        (VERSION_1, {QUOTA: 200000, PERIOD: 100000, "memory/memory.limit_in_bytes": GB}, 2, 1),
        (VERSION_1, {QUOTA: -1, PERIOD: 100000, "memory/memory.limit_in_bytes": 2**63}, 64, 256),
    ],
)
def test_the_lowest_limit_holds(tmp_path, monkeypatch, own, files, cores, gigabytes):
    for name, content in (files | {"own": own}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(str(content))
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": 256, "SC_PAGE_SIZE": GB}.get)

    assert (machine.usable_cores(), machine.usable_memory()) == (cores, gigabytes * GB)
