"""A real `pagebox serve` as a child process, for benchmarks and tests."""

import contextlib
import json
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import psutil

from appliance.client import Client
from appliance.configuration import user_cache
from appliance.service.errors import UnreachableError
from appliance.service.storage.spool import FORMAT_VERSION

ROOT = Path(__file__).parents[2]
PAGEBOX = (sys.executable, "-m", "appliance.cli")
START_SECONDS = 300

Settings = Mapping[str, Mapping[str, object]]


class Memory(NamedTuple):
    """The PSS of a daemon and its children, in megabytes."""

    now: float
    peak: float  # since it was last asked for


def pages_in(folders: Sequence[Path]) -> list[Path]:
    found = (path for folder in folders for path in folder.rglob("*"))
    return sorted(path for path in found if path.suffix in (".png", ".jpg", ".jpeg"))


def time_command(*arguments: object) -> float:
    """The seconds that a `pagebox` command takes."""
    began = time.perf_counter()
    subprocess.run([*PAGEBOX, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def free_endpoint() -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


def write_configuration(path: Path, settings: Settings) -> Path:
    lines = [
        f"{section}.{key} = {json.dumps(value, default=str)}\n"
        for section, values in settings.items()
        for key, value in values.items()
    ]
    path.write_text("".join(lines))
    return path


class DaemonProcess:
    """Keeps its configuration, state and log in `folder`. `prefix` can run it in a namespace."""

    def __init__(
        self,
        folder: Path,
        settings: Settings,
        endpoint: str | None = None,
        prefix: Sequence[str] = (),
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.endpoint = endpoint or free_endpoint()
        self.state = folder / "state"
        self.spool = self.state / f"spool-{FORMAT_VERSION}"
        self.log = folder / "log"
        self.client = Client(self.endpoint, patience=60)
        self.configuration = write_configuration(folder / "pagebox.toml", settings)
        self._command = [
            *(*prefix, *PAGEBOX, "serve", "--config", str(self.configuration)),
            *("--state", str(self.state), "--bind", self.endpoint),
        ]

    @classmethod
    def on_bundle(cls, folder: Path, bundle: Path, review: bool = False) -> Self:
        """With real models. It shares the compiled graphs of `pagebox parse`, to start sooner."""
        daemon = cls(folder, {"paths": {"bundle": bundle.resolve()}, "review": {"enabled": review}})
        for needed in (daemon.state, user_cache()):
            needed.mkdir(parents=True, exist_ok=True)
        (daemon.state / "cache").symlink_to(user_cache())
        return daemon

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self, **environment: str) -> None:
        with self.log.open("ab") as log:
            environment |= {"PYTHONPATH": str(ROOT)}  # where a worker finds the stand-in
            self.process = subprocess.Popen(self._command, stderr=log, env=os.environ | environment)

    def wait_until_ready(self) -> None:
        give_up = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < give_up:
            try:
                if Client(self.endpoint, patience=0).status().state == "ready":
                    return
            except UnreachableError:
                pass
            time.sleep(0.02)
        raise RuntimeError(f"the daemon did not start:\n{self.log.read_text()}")

    @property
    def processes(self) -> list[psutil.Process]:
        daemon = psutil.Process(self.process.pid)
        return [daemon, *daemon.children(recursive=True)]

    def memory(self) -> Memory:
        """No peak is missed between calls: the kernel notes how far RSS rose above its present."""
        now = above = 0
        for process in self.processes:
            with contextlib.suppress(OSError, KeyError):  # it has just ended
                folder = Path("/proc", str(process.pid))
                text = (folder / "smaps_rollup").read_text() + (folder / "status").read_text()
                kilobytes = {k: int(n) for k, n in re.findall(r"^(\w+):\s+(\d+) kB", text, re.M)}
                now += kilobytes["Pss"]
                above += max(0, kilobytes["VmHWM"] - kilobytes["Rss"])
                (folder / "clear_refs").write_text("5")  # resets VmHWM
        return Memory(now / 1024, (now + above) / 1024)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
