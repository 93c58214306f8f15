"""Time a receipt and `status` on an idle daemon, and again while a 200-page job runs."""

import argparse
import contextlib
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from PIL import Image

from benchmarks.meters import cpu_seconds, time_call
from tests.support.daemon_process import DaemonProcess

LONG_JOB_PAGES = 200
ALONE_SECONDS = 6


def time_calls(call: Callable[[], object], rounds: int, longest_pause: float) -> list[float]:
    """Pauses of random length let each call meet the long job at another point of its page."""
    chance, seconds = random.Random(0), []
    for _ in range(rounds):
        time.sleep(chance.uniform(0, longest_pause))
        seconds.append(time_call(call))
    return seconds


@contextlib.contextmanager
def report_usage(daemon: DaemonProcess, what: str) -> Iterator[None]:
    """Print how many cores the daemon kept busy. If receipts do not lower that, none is wasted."""
    began, before = time.perf_counter(), cpu_seconds(daemon.processes)
    yield
    spent = cpu_seconds(daemon.processes) - before
    print(f"{spent / (time.perf_counter() - began):.2f} cores at work: {what}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("receipt", type=Path)
    parser.add_argument("page", type=Path, help="a dense page, which the long job repeats")
    parser.add_argument("--bundle", type=Path, default=Path("build/test-bundle"))
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        DaemonProcess.on_bundle(Path(folder), arguments.bundle) as daemon,
    ):
        client, long_job = daemon.client, Path(folder, "long.tif")
        page = Image.open(arguments.page).convert("L")
        page.save(
            long_job, save_all=True, append_images=[page] * (LONG_JOB_PAGES - 1), compression="jpeg"
        )
        for path in (arguments.page, arguments.receipt):
            client.parse(path)

        def measure(state: str, pause: float) -> float:
            with report_usage(daemon, f"{state}, with receipts"):
                receipt = time_calls(
                    lambda: client.parse(arguments.receipt), arguments.rounds, pause
                )
            status = time_calls(client.status, 10 * arguments.rounds, pause / 20)
            for name, seconds in (("receipt", receipt), ("status", status)):
                median, worst = 1000 * statistics.median(seconds), 1000 * max(seconds)
                print(f"{name:8}{state}  median {median:7.1f} ms, worst {worst:7.1f} ms")
            return statistics.median(receipt)

        idle = measure("idle", 0)
        with contextlib.closing(client.events(long_job)) as events:
            next(events)
            with report_usage(daemon, "the long job alone"):
                time.sleep(ALONE_SECONDS)
            busy = measure("busy", 1)
            if not client.status().queue.pages:
                raise SystemExit("the long job ended too soon: use a denser page or fewer rounds")
        print(f"a receipt takes {busy / idle:.2f} times its idle time")


if __name__ == "__main__":
    main()
