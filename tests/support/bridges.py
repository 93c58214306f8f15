"""A real `pagebox watch` or `pagebox gateway` as a child process, for benchmarks and tests."""

import os
import re
import subprocess
import time
from pathlib import Path
from typing import Self

from tests.support.daemon_process import PAGEBOX, ROOT, START_SECONDS, DaemonProcess


class BridgeProcess:
    """It shares the daemon's configuration, and logs to `log`."""

    def __init__(self, daemon: DaemonProcess, log: Path, command: str, *arguments: object) -> None:
        self.log = log
        shared = ("--connect", daemon.endpoint, "--config", daemon.configuration)
        self._command = [*PAGEBOX, command, *map(str, (*shared, *arguments))]

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        with self.log.open("ab") as log:
            environment = os.environ | {"PYTHONPATH": str(ROOT)}
            self.process = subprocess.Popen(self._command, stderr=log, env=environment)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    @property
    def url(self) -> str:
        """A gateway's address, once it listens."""
        give_up = time.monotonic() + START_SECONDS
        while not (found := re.search(r"listens at (\S+)\n", self.log.read_text())):
            if self.process.poll() is not None or time.monotonic() > give_up:
                raise RuntimeError(f"the gateway did not start:\n{self.log.read_text()}")
            time.sleep(0.02)
        return found[1]
