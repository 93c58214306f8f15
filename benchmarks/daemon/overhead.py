"""The daemon's own cost for a page: connection, spool, worker pipe, JSON and acknowledgement.

Inference varies by more than that cost, so the page is read once for real, and then a pipeline
that only hands back that result is timed through the daemon. The real file is sent each time.
"""

import argparse
import os
import statistics
import tempfile
from pathlib import Path

import msgspec

from appliance.document import Page
from appliance.options import Options
from appliance.service.tasks import Setup
from benchmarks.meters import time_call
from tests.support.daemon_process import DaemonProcess
from tests.support.stand_in import StandIn

ROUNDS = 100


class Replay(StandIn):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._page = msgspec.json.decode(Path(os.environ["REPLAY_PAGE"]).read_bytes(), type=Page)

    def count_pages(self, path: Path, options: Options) -> int:
        return 1

    def read_page(self, path: Path, index: int, options: Options) -> Page:
        return self._page


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("--bundle", type=Path, default=Path("build/test-bundle"))
    arguments = parser.parse_args()
    content = arguments.page.read_bytes()
    # Beside the bundle and not in /tmp, which may be memory and would make fsync free.
    with tempfile.TemporaryDirectory(dir=arguments.bundle.resolve().parent) as name:
        folder = Path(name)
        with DaemonProcess.on_bundle(folder, arguments.bundle) as real:
            size = (folder / "page").write_bytes(
                msgspec.json.encode(real.client.parse(content).pages[0])
            )
        os.environ["REPLAY_PAGE"] = str(folder / "page")
        with DaemonProcess(
            folder, {"worker": {"pipeline": "benchmarks.daemon.overhead:Replay"}}
        ) as daemon:
            daemon.wait_until_ready()
            times = [1000 * time_call(daemon.client.parse, content) for _ in range(ROUNDS)]
    print(f"{len(content) >> 10} kB in, {size >> 10} kB out, as a job of one page")
    print(f"median {statistics.median(times):.1f} ms, fastest {min(times):.1f} ms")


if __name__ == "__main__":
    main()
