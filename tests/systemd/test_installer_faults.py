"""Each write, rename, fsync and delete of the installer fails in turn, or is its last.

The installer runs in this process, with stand-ins for pip, the self-test and systemd.
"""

import builtins
import contextlib
import errno
import io
import json
import math
import os
import runpy
import shutil
import tempfile
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest

from appliance import release as packing
from backends.bundle import Bundle
from tests.support.daemon_process import ROOT

CHANGES = ("mkdir", "symlink", "replace", "rename", "unlink", "rmdir", "utime", "fsync", "sync")
KEPT = ("etc/pagebox/pagebox.toml", "etc/pagebox/keys/server.key", "var/lib/pagebox/spool.sqlite")
UNITS = "etc/systemd/system"
OWN = "the site's own"


def unit_of(version):
    return f"{version}\n[Install]\n"


class Killed(BaseException):
    pass


class Disk:
    """From the change numbered `at`: it `fails` once, stays `full`, or the process is `killed`."""

    def __init__(self, fault=None, at=math.inf):
        self.fault, self.at, self.changes = fault, at, 0

    def change(self):
        self.changes += 1
        if self.changes == self.at or (self.changes > self.at and self.fault != "fails"):
            raise Killed if self.fault == "killed" else OSError(errno.ENOSPC, "No space left")

    @contextlib.contextmanager
    def mounted(self):
        disk, real_open = self, io.open

        class Written(io.FileIO):
            def write(self, content):
                half = super().write(content[: len(content) // 2])
                disk.change()
                return half + super().write(content[half:])

        def open_file(path, mode="r", *more, **named):
            if "w" not in mode:
                return real_open(path, mode, *more, **named)
            self.change()
            raw = Written(path, "w+")
            return raw if "b" in mode else io.TextIOWrapper(raw, "utf-8", write_through=True)

        def faulty(name):
            call = (lambda *_: None) if "sync" in name else getattr(os, name)
            return lambda *given, **named: self.change() or call(*given, **named)

        with (
            mock.patch.multiple(os, **{name: faulty(name) for name in CHANGES}),
            mock.patch.object(io, "open", open_file),
            mock.patch.object(builtins, "open", open_file),
        ):
            yield


class Box:
    """A site, and the release that its service was last started on."""

    def __init__(self, folder):
        self.root, self.running, self.broken = folder / "site", None, None
        self.enabled = set()
        self.installer = SimpleNamespace(**runpy.run_path(str(ROOT / "systemd/install.py")))
        self.installer.run.__globals__.update(run=self._run, make_environment=self._make_program)
        self.archives = {version: self._pack(folder / version, version) for version in "123"}

    def perform(self, order):
        site = self.installer.Site(self.root)
        site.systemctl = self._systemctl
        site.home.mkdir(parents=True, exist_ok=True)
        site.roll_back() if order == "rollback" else site.install(self.archives[order])

    def install_in_turn(self, versions):
        with Disk().mounted():  # which spares the real disk a sync
            for version in versions:
                self.perform(version)

    def version_of(self, link):
        """None if there is no such link. Its release must be whole."""
        release = self.root / "opt/pagebox" / link
        if not release.is_symlink():
            return None
        version = (release / "venv/bin/pagebox").read_text()
        Bundle.open(release / "bundle")
        assert (release / "systemd/pagebox.service").read_text() == unit_of(version)
        return version

    def _pack(self, folder, version):
        files = {
            "manifest.json": json.dumps({"format": 1, "models": {}, "files": {}}),
            f"pagebox-{version}-py3-none-any.whl": version,
            "systemd/install.py": f"installer {version}\n",
            "systemd/pagebox.service": unit_of(version),
            "firmware_config/cpu-kiosk.toml": "version = 1\n",
        }
        if version != "1":
            files |= {
                "systemd/pagebox-watch.service": unit_of(version),
                "systemd/pagebox-gpu.service": "",
            }
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        with mock.patch.object(packing, "DATA", folder):
            return packing.write_archive(folder, Bundle.open(folder), folder, gpu=False)[0]

    def _make_program(self, release):
        (release / "venv/bin").mkdir(parents=True)
        (release / "venv/bin/pagebox").write_text(next(release.glob("wheels/*")).read_text())

    def _run(self, *command, **_):
        pass

    def _systemctl(self, command, *arguments):
        units = {word for word in arguments if not word.startswith("-")}
        assert all((self.root / UNITS / unit).exists() for unit in units)
        if command == "enable":
            self.enabled |= units
        elif command == "disable":
            self.enabled -= units
        elif command == "restart":
            assert units == self.enabled
            self._start()

    def _start(self):
        self.running = None
        if (version := self.version_of("current")) == self.broken:
            raise self.installer.InstallError("`systemctl restart` failed")
        self.running = version


@pytest.fixture
def box():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:  # on a disk this takes minutes
        yield Box(Path(folder))


@pytest.mark.parametrize(
    "fault", ["fails", "killed", pytest.param("full", marks=pytest.mark.release)]
)
@pytest.mark.parametrize(
    ("history", "order", "broken", "current", "previous"),
    [
        pytest.param("", "1", None, "1", None, id="first"),
        pytest.param("12", "3", None, "3", "2", id="upgrade"),
        pytest.param("12", "2", None, "2", "1", id="repair"),
        pytest.param("12", "3", "3", "2", "1", id="upgrade-that-does-not-start"),
        pytest.param("12", "rollback", None, "1", "2", id="rollback"),
    ],
)
def test_the_box_keeps_a_working_release(box, fault, history, order, broken, current, previous):
    box.root.mkdir()
    box.install_in_turn(history)
    kept = [box.root / name for name in KEPT if history]
    for path in kept:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(OWN)
    before = shutil.copytree(box.root, box.root.with_name("before"), symlinks=True)
    enabled = frozenset(box.enabled)
    refusals = (OSError, box.installer.InstallError)
    unit = box.root / UNITS / "pagebox.service"

    for at in count(1):
        shutil.rmtree(box.root)
        shutil.copytree(before, box.root, symlinks=True)
        box.running, box.broken, disk, said = history[-1:], broken, Disk(fault, at), ""
        box.enabled = set(enabled)
        try:
            with disk.mounted():
                box.perform(order)
        except (Killed, *refusals) as error:
            said = repr(error)

        if history:
            assert box.version_of("current") in {history[-1], current, broken}
            assert unit.read_text() in {unit_of(version) for version in "123"}
        if history and fault == "fails" and not (broken and "so did going back" in said):
            assert box.running == box.version_of("current") == ("2" if said else current)
            assert unit.read_text() == unit_of(box.running)
        # A rollback that is complete would be undone by the same command.
        if not (order == "rollback" and box.version_of("previous") == previous):
            with Disk().mounted(), contextlib.suppress(*refusals * bool(broken)):
                box.perform(order)

        assert (box.version_of("current"), box.version_of("previous")) == (current, previous)
        assert (box.running, unit.read_text()) == (current, unit_of(current))
        assert all(path.read_text() == OWN for path in kept)
        if disk.changes < at:
            break
    assert at > 10


def test_a_rollback_after_an_interrupted_upgrade_goes_to_the_release_that_ran(box):
    box.install_in_turn("12")
    with mock.patch.object(box, "_start", side_effect=Killed), pytest.raises(Killed):
        box.install_in_turn("3")

    box.perform("rollback")

    assert (box.running, box.version_of("previous")) == ("2", "1")
    assert (box.root / "opt/pagebox/install.py").read_text() == "installer 3\n"


def test_a_releases_units_come_and_go_with_it_and_the_sites_own_stay(box):
    box.install_in_turn("12")
    (box.root / UNITS / "pagebox-backup.service").write_text(OWN)
    assert box.enabled == {"pagebox.service", "pagebox-watch.service"}

    box.perform("rollback")

    assert box.enabled == {"pagebox.service"}
    assert sorted(path.name for path in (box.root / UNITS).iterdir()) == [
        "pagebox-backup.service",
        "pagebox.service",
    ]
