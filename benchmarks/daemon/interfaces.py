"""Seconds for each feature through each way in, from a user's call until the result is there.

`parse` and `send` include the command's start, and `watch` the time that a file takes to settle.
The client returns a document, so it has no formats. A daemon cannot drop its supplier list, so
in the other rows it has a list of one name.
"""

import argparse
import contextlib
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from appliance import render
from benchmarks.daemon.bridges import post
from benchmarks.meters import time_call
from tests.support.bridges import BridgeProcess
from tests.support.daemon_process import DaemonProcess, time_command

INTERFACES = ("parse", "send", "client", "watch", "gateway")
WATCH_SECONDS = 600


class Feature(NamedTuple):
    options: dict[str, str | bool]
    format: render.Format = "json"
    suppliers: bool = False

    @property
    def settings(self) -> dict[str, str | bool]:
        return {**self.options, "format": self.format}

    @property
    def flags(self) -> list[str]:
        return [f"--{k}" if v is True else f"--{k}={v}" for k, v in self.settings.items()]


FEATURES = {
    "plain": Feature({}),
    "fields": Feature({"fields": "invoice"}),
    "suppliers": Feature({"fields": "invoice"}, suppliers=True),
    "split": Feature({"split": True}),
    "pdfa": Feature({}, "pdfa"),
    "chunks": Feature({}, "chunks"),
}


class Interfaces:
    """One daemon with its watcher and gateway. Each method has one file read."""

    def __init__(
        self, running: contextlib.ExitStack, folder: Path, bundle: Path, suppliers: Path
    ) -> None:
        self._folder, self._bundle, self._suppliers = folder, bundle, suppliers
        self._box_suppliers = folder / "suppliers.csv"
        self._inbox, self._out = folder / "in", folder / "out"
        self._inbox.mkdir()
        self.prepare(FEATURES["plain"])
        self._daemon = daemon = DaemonProcess.on_bundle(folder, bundle)
        with daemon.configuration.open("a") as configuration:
            print(f'paths.suppliers = "{self._box_suppliers.name}"', file=configuration)
        running.enter_context(daemon).wait_until_ready()
        watcher = BridgeProcess(daemon, folder / "watch", "watch", self._inbox, "--out", self._out)
        gateway = BridgeProcess(daemon, folder / "gateway", "gateway", "--listen", "127.0.0.1:0")
        running.enter_context(watcher)
        self._address = running.enter_context(gateway).url.removeprefix("http://")

    def prepare(self, feature: Feature) -> None:
        names = self._suppliers.read_bytes() if feature.suppliers else b"Northgate Timber Ltd"
        self._box_suppliers.write_bytes(names)
        lines = (f"{k} = {'true' if v is True else repr(v)}\n" for k, v in feature.settings.items())
        (self._inbox / "pagebox.toml").write_text("".join(lines))

    def parse(self, file: Path, feature: Feature) -> None:
        suppliers = ("--suppliers", self._suppliers) if feature.suppliers else ()
        time_command("parse", file, "--bundle", self._bundle, *feature.flags, *suppliers)

    def send(self, file: Path, feature: Feature) -> None:
        time_command("send", file, "--connect", self._daemon.endpoint, *feature.flags)

    def client(self, file: Path, feature: Feature) -> None:
        self._daemon.client.parse(file, feature.options)

    def watch(self, file: Path, feature: Feature) -> None:
        name = f"{time.monotonic_ns()}{file.suffix}"
        shutil.copyfile(file, self._inbox / name)
        give_up = time.monotonic() + WATCH_SECONDS
        while not (self._inbox / "done" / name).exists():
            if (self._inbox / "failed" / name).exists() or time.monotonic() > give_up:
                raise SystemExit(f"the watcher failed:\n{(self._folder / 'watch').read_text()}")
            time.sleep(0.02)

    def gateway(self, file: Path, feature: Feature) -> None:
        query = {name: str(value).lower() for name, value in feature.settings.items()}
        post(self._address, file.read_bytes(), f"/v1/parse?{urlencode(query)}")


def time_cell(interfaces: Interfaces, name: str, file: Path, feature: Feature) -> str:
    if name == "client" and feature.format != "json":
        return "-"
    read: Callable[[Path, Feature], None] = getattr(interfaces, name)
    return f"{time_call(read, file, feature):.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="a page, and a long PDF")
    parser.add_argument("--suppliers", type=Path, required=True, help="a CSV file")
    parser.add_argument("--features", nargs="+", choices=FEATURES, default=list(FEATURES))
    parser.add_argument("--bundle", type=Path, default=Path("build/test-bundle"))
    arguments = parser.parse_args()
    with contextlib.ExitStack() as running:
        beside = arguments.bundle.absolute().parent  # in a /tmp that is memory, fsync is free
        folder = Path(running.enter_context(tempfile.TemporaryDirectory(dir=beside)))
        interfaces = Interfaces(running, folder, arguments.bundle, arguments.suppliers)
        for file in arguments.files:
            print(f"{file.name:20}", *(f"{name:>8}" for name in INTERFACES))
            for name in arguments.features:
                interfaces.prepare(feature := FEATURES[name])
                cells = [time_cell(interfaces, way, file, feature) for way in INTERFACES]
                print(f"  {name:18}", *(f"{cell:>8}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
