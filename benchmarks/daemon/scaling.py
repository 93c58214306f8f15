"""The service's own cost at a usual size and at ten times that, with a stand-in for the models.

Each run has a new daemon. CPU time is that of the daemon, its worker and the caller together.
"""

import argparse
import asyncio
import json
import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import zmq

from appliance.client import AsyncClient, new_job_id
from appliance.protocol.messages import Approve, ListHeld, View
from benchmarks.meters import cpu_seconds
from tests.support.daemon_process import ROOT, DaemonProcess, Settings, time_command
from tests.support.stand_in import NAME, document

PAGE = "words 500"  # about 30 kB of JSON, as a letter gives
REVIEWED = 10
SETTINGS: Settings = {
    "worker": {"pipeline": NAME},
    "queue": {"max_jobs": 10_000},
    "review": {"enabled": True},
}


def send_raw(daemon: DaemonProcess, kind: int, files: list[bytes]) -> None:
    """Send all the files at once on one socket, and acknowledge none."""
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(kind)
    with socket:
        socket.connect(daemon.endpoint)
        for file in files:
            header = json.dumps({"v": 1, "op": "parse", "id": new_job_id()})
            socket.send_multipart([header.encode(), file])
        done = 0
        while done < len(files):
            start = socket.recv()[:200]
            assert b'"event":"error"' not in start, start
            done += b'"event":"done"' in start


def run_command(verb: str, daemon: DaemonProcess, files: int, pages: int) -> None:
    work = daemon.state.parent
    (work / "scans").mkdir()
    for number in range(files):
        (work / "scans" / str(number)).write_bytes(document(*[PAGE] * pages))
    where = ("--connect", daemon.endpoint) if verb == "send" else ("--config", daemon.configuration)
    time_command(verb, work / "scans", "--out", work / "out", *where)


def feed_stack(daemon: DaemonProcess, sheets: int) -> None:
    fed = daemon.client.open_stack()
    for _ in range(sheets):
        fed.append(document(PAGE))
    assert len(fed.result().pages) == sheets


def overlap_calls(daemon: DaemonProcess, calls: int) -> None:
    async def parse_all() -> None:
        client = AsyncClient(daemon.endpoint)
        await asyncio.gather(*(client.parse(document(PAGE)) for _ in range(calls)))

    asyncio.run(parse_all())


def review_pages(daemon: DaemonProcess, jobs: int, pages: int) -> None:
    """Fill the queue, and approve every tenth page."""
    send_raw(daemon, zmq.DEALER, [document(*[f"flag {'x' * 30_000}"] * pages)] * jobs)
    for waiting in daemon.client.request(ListHeld(1)).held[::REVIEWED]:  # type: ignore[union-attr]
        daemon.client.request(View(1, waiting.ticket))
        daemon.client.request(Approve(1, waiting.ticket))


CASES: dict[str, tuple[int, Callable[[DaemonProcess, int], object]]] = {
    "pages, DEALER": (200, lambda box, n: send_raw(box, zmq.DEALER, [document(*[PAGE] * n)])),
    "pages, REQ": (200, lambda box, n: send_raw(box, zmq.REQ, [document(*[PAGE] * n)])),
    "pages, send": (200, lambda box, n: run_command("send", box, 1, n)),
    "pages, parse": (200, lambda box, n: run_command("parse", box, 1, n)),
    "files, send": (100, partial(run_command, "send", pages=1)),
    "files, parse": (100, partial(run_command, "parse", pages=1)),
    "jobs in the spool": (150, lambda box, n: send_raw(box, zmq.DEALER, [document(PAGE)] * n)),
    "asyncio calls": (50, overlap_calls),
    "sheets in a stack": (100, feed_stack),
    "review, one job": (100, lambda box, n: review_pages(box, 1, n)),
    "review, many jobs": (100, lambda box, n: review_pages(box, n, 1)),
    "words on a page": (20_000, lambda box, n: box.client.parse(document(f"words {n}"))),
    "megabytes sent": (20, lambda box, n: box.client.parse(b"PAGES" + bytes(n << 20) + b"\none")),
}


def sum_cpu_seconds(daemon: DaemonProcess) -> float:
    return sum(os.times()[:4]) + cpu_seconds(daemon.processes)


def measure(work: Callable[[DaemonProcess, int], object], size: int) -> tuple[float, float]:
    """The CPU seconds, and the megabytes by which the daemon and its worker grew at most."""
    with tempfile.TemporaryDirectory() as folder, DaemonProcess(Path(folder), SETTINGS) as daemon:
        daemon.wait_until_ready()
        idle, began = daemon.memory().now, sum_cpu_seconds(daemon)
        work(daemon, size)
        return sum_cpu_seconds(daemon) - began, daemon.memory().peak - idle


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"words from: {'; '.join(CASES)}")
    wanted = parser.parse_args().cases or [""]
    os.environ["PYTHONPATH"] = str(ROOT)  # where the worker of `parse` finds the stand-in
    print(f"{'':20}{'usual':>7}{'CPU s':>7}{'MB':>5}   ten times:{'CPU s':>7}{'MB':>5}  ratio")
    for name, (size, work) in CASES.items():
        if any(word in name for word in wanted):
            (seconds, grown), (more, larger) = measure(work, size), measure(work, 10 * size)
            print(
                f"{name:20}{size:7}{seconds:7.2f}{grown:5.0f}{more:20.2f}{larger:5.0f}"
                f"{more / seconds:7.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
