"""How long commands take from a cold process, with bytecode, files and compiled graphs cached."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.meters import median_seconds, time_call
from tests.support.daemon_process import DaemonProcess, time_command

ROUNDS = 5
INSTANT_SECONDS = 0.2
COLD_PARSE_SECONDS = 1.5  # more than in the daemon


def time_repeats(call: Callable[[], object]) -> float:
    call()  # fills the caches
    return median_seconds(call, ROUNDS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("receipt", type=Path)
    parser.add_argument("--bundle", type=Path, default=Path("build/test-bundle"))
    arguments = parser.parse_args()
    receipt, bundle = arguments.receipt, arguments.bundle
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # pip compiles what it installs
    client = [sys.executable, "-c", "import appliance.client"]
    with (
        tempfile.TemporaryDirectory() as folder,
        DaemonProcess.on_bundle(Path(folder), bundle) as daemon,
    ):
        daemon.wait_until_ready()
        first = time_call(daemon.client.parse, receipt)
        instant: dict[str, Callable[[], object]] = {
            "import the client": lambda: subprocess.run(client, check=True),
            "pagebox --help": lambda: time_command("--help"),
            "pagebox status": lambda: time_command("status", "--connect", daemon.endpoint),
        }
        for name, call in instant.items():
            print(f"{name:24}{time_repeats(call):.2f} s (target {INSTANT_SECONDS})")
        warm = time_repeats(lambda: daemon.client.parse(receipt))
    cold = time_repeats(lambda: time_command("parse", receipt, "--bundle", bundle))
    print(f"{'a receipt in the daemon':24}{warm:.2f} s, and {first:.2f} straight after ready")
    print(f"{'pagebox parse':24}{cold:.2f} s: {cold - warm:.2f} more (target {COLD_PARSE_SECONDS})")


if __name__ == "__main__":
    main()
