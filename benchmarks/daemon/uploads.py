"""The peak memory of the daemon's own process, less its worker, while large files arrive at once.

Each file comes from a client of its own, in pieces or, with --whole, in one frame.
"""

import argparse
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import zmq

from appliance.client import Client, new_job_id
from appliance.document import Page
from appliance.options import Options
from appliance.protocol.messages import Parse
from benchmarks.meters import cpu_seconds, peak_megabytes
from tests.support.daemon_process import DaemonProcess
from tests.support.stand_in import StandIn


class BlankPages(StandIn):
    """Never opens a file."""

    def count_pages(self, path: Path, options: Options) -> int:
        return 1

    def read_page(self, path: Path, index: int, options: Options) -> Page:
        return Page(index, "ok")


def send_whole(endpoint: str, content: bytes) -> None:
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.REQ)
    with socket:
        socket.connect(endpoint)
        socket.send_multipart([msgspec.json.encode(Parse(1, new_job_id())), content], copy=False)
        assert msgspec.json.decode(socket.recv())["event"] == "done"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=16)
    parser.add_argument("--megabytes", type=int, default=400)
    parser.add_argument("--whole", action="store_true")
    arguments = parser.parse_args()
    size = arguments.megabytes << 20
    settings: dict[str, dict[str, object]] = {
        "worker": {"pipeline": "benchmarks.daemon.uploads:BlankPages"},
        "queue": {"max_queue_mb": 2 * arguments.files * arguments.megabytes},  # none has to wait
    }
    with tempfile.TemporaryDirectory() as folder, DaemonProcess(Path(folder), settings) as daemon:
        with (file := Path(folder, "large")).open("wb") as stream:
            stream.truncate(size)
        content = bytes(size if arguments.whole else 0)

        def send(number: int) -> None:
            if arguments.whole:
                send_whole(daemon.endpoint, content)
            else:
                assert Client(daemon.endpoint, patience=60, name=str(number)).parse(file).pages

        daemon.wait_until_ready()
        with ThreadPoolExecutor(arguments.files) as pool:
            list(pool.map(send, range(arguments.files)))
        peak = int(peak_megabytes(daemon.process.pid))
        seconds = cpu_seconds(daemon.processes[:1])
    print(f"{arguments.files} files of {arguments.megabytes} MB: {peak} MB, {seconds:.0f} CPU s")


if __name__ == "__main__":
    main()
