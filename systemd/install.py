"""Install the Pagebox release that this archive holds, or go back to the one before.

Each release has a folder of its own and becomes the current one by a single rename, so an
interruption at any point leaves a working box. Keys, configuration and jobs lie outside it.
"""

from __future__ import annotations  # so that an older Python gets as far as being told so

import argparse
import contextlib
import fcntl
import hashlib
import io
import json
import os
import platform
import shutil
import subprocess
import sys
import tarfile
import venv
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

USER = "pagebox"
SITE_PATHS = ("/opt/pagebox", "/etc/pagebox", "/var/lib/pagebox")


class InstallError(Exception):
    pass


def run(*command: object, **how: Any) -> None:
    words = list(map(str, command))
    if subprocess.run(words, cwd="/", **how).returncode:
        raise InstallError(f"`{' '.join(words)}` failed")


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def follow(link: Path) -> Path | None:
    return link.resolve() if link.exists() else None


def link(path: Path, target: Path) -> None:
    fresh = path.with_name(f".{path.name}.new")
    fresh.unlink(missing_ok=True)
    fresh.symlink_to(target)
    fresh.replace(path)
    sync(path.parent)


def describe(archive: Path) -> dict[str, Any]:
    if not zipfile.is_zipfile(archive):
        raise InstallError("to install, run a release's archive; this copy only does --rollback")
    with zipfile.ZipFile(archive) as zipped:
        if zipped.testzip():
            raise InstallError("the archive is damaged: copy it again")
        release: dict[str, Any] = json.loads(zipped.read("release.json"))
    needed = f"Python {release['python']} on {release['machine']}"
    found = f"Python {sys.version_info.major}.{sys.version_info.minor} on {platform.machine()}"
    if needed != found:
        raise InstallError(f"this release needs {needed}, and this is {found}")
    glibc = platform.libc_ver()[1]
    if [int(number) for number in glibc.split(".") if number] < release["glibc"]:
        needed = ".".join(map(str, release["glibc"]))
        raise InstallError(f"this release needs glibc {needed}, and this box has {glibc or 'none'}")
    for name, size in release["parts"].items():
        if not (part := archive.with_name(name)).is_file() or part.stat().st_size != size:
            raise InstallError(f"{part} is missing or cut short: copy it beside the archive")
    return release


class Joined(io.RawIOBase):
    """Several files, read as one."""

    def __init__(self, streams: Iterator[io.FileIO]) -> None:
        self._streams, self._stream = streams, next(streams, None)

    def readinto(self, buffer: Any) -> int:
        while self._stream:
            if size := self._stream.readinto(buffer):
                return size
            self._stream = next(self._streams, None)
        return 0


def unpack(parts: list[Path], checksums: dict[str, str], folder: Path) -> None:
    lacking = dict(checksums)
    with contextlib.ExitStack() as files, contextlib.suppress(tarfile.TarError):
        joined = Joined(files.enter_context(io.FileIO(part)) for part in parts)
        for member in (tar := files.enter_context(tarfile.open(fileobj=joined, mode="r|"))):
            if member.name in lacking and (content := tar.extractfile(member)):
                (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
                with (folder / member.name).open("w+b") as copy:
                    shutil.copyfileobj(content, copy)
                    copy.seek(0)
                    if hashlib.file_digest(copy, "sha256").hexdigest() == lacking[member.name]:
                        del lacking[member.name]
    if lacking:
        raise InstallError(f"{next(iter(lacking))} is damaged in the archive: copy it again")


def make_environment(release: Path) -> None:
    """Debian's Python has no pip of its own, so pip is run from its wheel."""
    venv.create(release / "venv", symlinks=True)
    wheels = sorted((release / "wheels").iterdir())
    pip = next(wheel for wheel in wheels if wheel.name.startswith("pip-"))
    install = ("--isolated", "install", "--quiet", "--no-index", "--no-deps", "--no-cache-dir")
    run(release / "venv/bin/python", "-I", pip / "pip", *install, *(set(wheels) - {pip}))
    shutil.rmtree(release / "wheels")


class Site:
    """The box. Under a prefix it is a rehearsal, which makes no user and leaves systemd alone."""

    def __init__(self, prefix: Path | None) -> None:
        self.live = prefix is None
        self.root = (prefix or Path("/")).resolve()
        self.home, self.etc, self.state = (self.root / path[1:] for path in SITE_PATHS)
        self.current, self.previous = self.home / "current", self.home / "previous"
        # While a switch is not complete, this is the release that it began from.
        self.replaced = self.home / ".replaced"
        self.configuration = self.etc / "pagebox.toml"
        self.units = self.root / "etc/systemd/system"

    def install(self, archive: Path) -> None:
        described = describe(archive)
        self.remove_unused()
        # A release that is here already may be damaged, or in use: build beside it.
        release = self.home / "releases" / described["name"]
        while release.exists():
            release = release.with_name(release.name + "+")
        try:
            print("Verifying and unpacking", flush=True)
            parts = [archive.with_name(name) for name in described["parts"]]
            unpack(parts or [archive], described["files"], release)
            print("Installing packages", flush=True)
            make_environment(release)
            self.prepare(release, described["gpu"])
            print("Testing the new release", flush=True)
            self.test(release, described["gpu"])
            self.place(release / "systemd/install.py", self.home / "install.py")
        except (InstallError, OSError) as error:
            shutil.rmtree(release, ignore_errors=True)
            raise InstallError(f"{error}; the box was not switched to this release") from error
        self.switch(release)

    def roll_back(self) -> None:
        current, previous, replaced = map(follow, (self.current, self.previous, self.replaced))
        if replaced and current not in (previous, replaced):  # an upgrade was interrupted
            self.switch(replaced)
        elif previous and previous != (replaced or current):
            self.switch(previous)
        else:
            raise InstallError("there is no earlier release to go back to")

    def remove_unused(self) -> None:
        """What cannot be removed now costs only room, and is tried again the next time."""
        used = list(map(follow, (self.current, self.previous, self.replaced)))
        with contextlib.suppress(OSError):
            sync(self.home)  # no power cut may bring back a link to what goes
            for release in self.home.glob("releases/*"):
                if release not in used:
                    shutil.rmtree(release)

    def prepare(self, release: Path, gpu: bool) -> None:
        """Make whatever the site still lacks. What it has is left alone."""
        self.state.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.etc / "fields").mkdir(parents=True, exist_ok=True)
        if self.live:
            self.place(release / "systemd/sysusers.conf", Path("/etc/sysusers.d/pagebox.conf"))
            run("systemd-sysusers", "pagebox.conf")
            shutil.chown(self.state, USER, USER)
        if not self.configuration.exists():
            profile = "gpu-box.toml" if gpu else "cpu-kiosk.toml"
            self.place(release / "firmware_config" / profile, self.configuration)
        keys = (release / "venv/bin/pagebox", "keys", "init", "--config", self.configuration)
        run(*keys, stdout=subprocess.DEVNULL)
        if gpu:
            (release / "gpu").touch()
        # Each release compiles hundreds of megabytes of its own, which nothing else removes.
        for pattern in ("*.blob", "*.graph", "*.graph.sha256"):
            for compiled in self.state.glob(f"cache/openvino/{pattern}"):
                compiled.unlink(missing_ok=True)

    def test(self, release: Path, gpu: bool) -> None:
        """As the daemon's user and with the site's configuration, beside the running daemon."""
        pagebox = release / "venv/bin/pagebox"
        setup = ("--config", self.configuration, "--bundle", release / "bundle")
        user = ("runuser", "--user", USER, "--") if self.live else ()
        if gpu:
            run(*user, pagebox, "engines", *setup)
        run(*user, pagebox, "selftest", "--via", "process", *setup)
        os.sync()

    def switch(self, release: Path) -> None:
        """`previous` changes last, so that the same command completes an interrupted switch."""
        before = follow(self.replaced) or follow(self.current)
        try:
            if before:
                link(self.replaced, before)
            self.activate(release)
            if before and before.name.rstrip("+") != release.name.rstrip("+"):
                self.replaced.replace(self.previous)
            else:
                self.replaced.unlink(missing_ok=True)
        except (InstallError, OSError) as error:
            if not before:
                raise InstallError(f"{error}: see `journalctl -u pagebox`") from error
            self.go_back(before)
            outcome = f"{release.name} did not start: back on {before.name} ({error})"
            raise InstallError(outcome) from error
        self.remove_unused()
        print(f"Pagebox {release.name} is now the current release")

    def go_back(self, before: Path) -> None:
        try:
            if self.replaced.is_symlink():
                self.replaced.replace(self.current)  # which needs no room on the disk
            self.activate(before)
        except (InstallError, OSError) as error:
            raise InstallError(
                f"the switch failed, and so did going back to {before.name} ({error}): "
                "mend that, and run the same command again"
            ) from error

    def activate(self, release: Path) -> None:
        units = sorted(release.glob("systemd/pagebox*"))
        for unit in units:
            self.place(unit, self.units / unit.name)
        # Only another release's units go: a site may have named its own in the same way.
        shipped = {unit.name for unit in self.home.glob("releases/*/systemd/pagebox*")}
        for name in sorted(shipped - {unit.name for unit in units}):
            if (self.units / name).exists():
                self.systemctl("disable", "--quiet", "--now", name)
                (self.units / name).unlink()
        drop_in = self.units / "pagebox.service.d/gpu.conf"
        if (release / "gpu").exists():
            self.place(release / "systemd/gpu.conf", drop_in)
        else:
            drop_in.unlink(missing_ok=True)
        (self.root / "usr/local/bin").mkdir(parents=True, exist_ok=True)
        link(self.root / "usr/local/bin/pagebox", self.current / "venv/bin/pagebox")
        link(self.current, release)
        # The others are started by these.
        wanted = [unit.name for unit in units if b"\n[Install]\n" in unit.read_bytes()]
        self.systemctl("daemon-reload")
        self.systemctl("enable", "--quiet", *wanted)
        self.systemctl("restart", *wanted)

    def systemctl(self, *arguments: str) -> None:
        if self.live:
            run("systemctl", *arguments)

    def place(self, source: Path, target: Path) -> None:
        text = source.read_text(encoding="utf-8")
        for path in SITE_PATHS if source.suffix != ".py" else ():
            text = text.replace(path, str(self.root / path[1:]))
        target.parent.mkdir(parents=True, exist_ok=True)
        fresh = target.with_name(f".{target.name}.new")
        with fresh.open("w", encoding="utf-8") as stream:
            stream.write(text)
            stream.flush()
            os.fsync(stream.fileno())
        fresh.replace(target)
        sync(target.parent)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rollback", action="store_true", help="go back to the release before")
    parser.add_argument("--prefix", type=Path, help="rehearse in this folder, without systemd")
    arguments = parser.parse_args()
    site = Site(arguments.prefix)
    os.umask(0o022)  # the daemon's user must be able to read what root installs
    try:
        if site.live and os.geteuid():
            raise InstallError("installing needs root: run this with sudo")
        site.home.mkdir(parents=True, exist_ok=True)
        with (site.home / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if arguments.rollback:
                site.roll_back()
            else:
                site.install(Path(sys.argv[0]).resolve())
    except (InstallError, OSError) as error:
        sys.exit(f"pagebox installer: {error}")
    except KeyboardInterrupt:
        sys.exit("pagebox installer: interrupted; run the same command again")


if __name__ == "__main__":
    main()
