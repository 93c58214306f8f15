"""Kill workers and the daemon at random under many clients; count what each caller receives."""

import argparse
import os
import random
import signal
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from appliance.client import Accepted, Done, PageRead
from benchmarks import stand_in
from benchmarks.daemon_process import DaemonProcess


def keep_sending(daemon: DaemonProcess, client: int, finished: threading.Event) -> Counter[str]:
    chance, tally = random.Random(client), Counter[str]()
    while not finished.is_set():
        pages = [
            f"sleep {chance.uniform(0, 0.03):.3f} client {client} job {tally['jobs']} page {index}"
            for index in range(chance.randint(1, 12))
        ]
        events = list(daemon.client.events(stand_in.document(*pages)))
        read = [event.page for event in events if isinstance(event, PageRead)]
        exact = (
            [type(event) for event in events] == [Accepted, *[PageRead] * len(pages), Done]
            and [event.seq for event in events] == list(range(len(events)))
            and [page.index for page in read] == list(range(len(pages)))
            and all(page.error or page.blocks[0].text == pages[page.index] for page in read)
        )
        tally.update(jobs=1, pages=len(pages), wrong_streams=int(not exact))
        tally.update(pages_reported_failed=sum(bool(page.error) for page in read))
    return tally


def measure(folder: Path, kills: int, clients: int, seed: int) -> Counter[str]:
    chance, finished, tally = random.Random(seed), threading.Event(), Counter[str]()
    with (
        DaemonProcess(folder, {"worker": {"pipeline": stand_in.NAME}}) as daemon,
        ThreadPoolExecutor(clients) as pool,
    ):
        senders = [pool.submit(keep_sending, daemon, n, finished) for n in range(clients)]
        try:
            for number in range(kills):
                daemon.wait_until_ready()
                time.sleep(chance.uniform(0, 0.4))
                if number % 2 and (worker := daemon.client.status().worker_pid):
                    with suppress(ProcessLookupError):
                        os.kill(worker, signal.SIGKILL)
                    tally.update(workers_killed=1)
                else:
                    daemon.kill()
                    daemon.start()
                    tally.update(daemons_killed=1)
        finally:
            finished.set()
        for sender in senders:
            tally.update(sender.result())
        tally.update(files_left=len(list((daemon.state / "spool").iterdir())))
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        tally = measure(Path(folder), arguments.kills, arguments.clients, arguments.seed)
    for name, count in tally.items():
        print(f"{name.replace('_', ' '):24}{count}")
    raise SystemExit(bool(tally["wrong_streams"] or tally["files_left"]))


if __name__ == "__main__":
    main()
