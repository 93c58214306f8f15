"""The watcher through kills; the gateway's cost for a page, and its memory under many callers.

A stand-in does the reading, so that the figures are those of the bridges alone.
"""

import argparse
import tempfile
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

import psutil

from benchmarks.meters import median_seconds, peak_megabytes
from tests.support import stand_in
from tests.support.bridges import BridgeProcess
from tests.support.daemon_process import DaemonProcess
from tests.support.faults.slow_scanner import watch_through_kills

ROUNDS = 200


def page_of(size: int) -> bytes:
    """A file of that size, whose result is that of a page with 500 words."""
    return b"PAGES".ljust(size, b"\0") + b"\nwords 500"


def post(address: str, content: bytes, path: str = "/v1/parse") -> None:
    connection = HTTPConnection(address)
    connection.request("POST", path, content)
    response = connection.getresponse()
    if not response.read() or response.status != 200:
        raise SystemExit(f"the gateway answered {response.status}")
    connection.close()


def measure_gateway(folder: Path, callers: int) -> None:
    daemon = DaemonProcess(folder, {"worker": {"pipeline": stand_in.NAME}})
    gateway = BridgeProcess(daemon, folder / "gateway", "gateway", "--listen", "127.0.0.1:0")
    with daemon, gateway:
        daemon.wait_until_ready()
        address, page = gateway.url.removeprefix("http://"), page_of(500_000)
        direct = 1000 * median_seconds(lambda: daemon.client.parse(page), ROUNDS)
        bridged = 1000 * median_seconds(lambda: post(address, page), ROUNDS)
        print(f"a page of 500 kB: {direct:.1f} ms by the client, {bridged:.1f} ms by the gateway")
        process = psutil.Process(gateway.process.pid)
        print(f"after one caller: {process.memory_info().rss >> 20} MB")
        for megabytes in (1, 1, 1, 15):
            with ThreadPoolExecutor(callers) as threads:
                list(threads.map(post, [address] * callers, [page_of(megabytes << 20)] * callers))
            peak = int(peak_megabytes(process.pid))
            print(f"{callers} callers at once with {megabytes} MB each: {peak} MB at most so far")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bridge", choices=["watch", "gateway"])
    parser.add_argument("--files", type=int, default=300)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--callers", type=int, default=100)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.bridge == "gateway":
            return measure_gateway(Path(folder), arguments.callers)
        tally = watch_through_kills(Path(folder), arguments.files, arguments.kills, pause=0.05)
    print(f"{tally.results.total()} results of {len(tally.results)} files")
    print(f"{tally.inputs.total()} inputs in `done`; all exact: {tally.is_exact}")
    raise SystemExit(not tally.is_exact)


if __name__ == "__main__":
    main()
