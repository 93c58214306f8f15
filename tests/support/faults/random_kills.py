"""Kills workers and the daemon at random under many clients, and counts what each receives."""

import io
import os
import random
import signal
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from PIL import Image, ImageDraw

from appliance.client import Accepted, Done, PageRead
from tests.support import stand_in
from tests.support.daemon_process import DaemonProcess

MakeFile = Callable[[list[str]], bytes]


def slow_pages(marks: list[str]) -> bytes:
    return stand_in.document(*(f"sleep 0.0{int(mark) % 4} {mark}" for mark in marks))


def slip(text: str) -> Image.Image:
    page = Image.new("L", (640, 200), "white")
    ImageDraw.Draw(page).text((40, 70), text, "black", font_size=32)
    return page


def slips(marks: list[str]) -> bytes:
    first, *others = (slip(f"Delivery note number {mark}") for mark in marks)
    first.save(file := io.BytesIO(), "TIFF", save_all=True, append_images=others)
    return file.getvalue()


def keep_sending(
    daemon: DaemonProcess, make_file: MakeFile, client: int, finished: threading.Event
) -> Counter[str]:
    chance, tally = random.Random(client), Counter[str]()
    while not finished.is_set():
        marks = [str(chance.randrange(10**7, 10**8)) for _ in range(chance.randint(1, 12))]
        events = list(daemon.client.events(make_file(marks)))
        read = [event.page for event in events if isinstance(event, PageRead)]
        exact = (
            [type(event) for event in events] == [Accepted, *[PageRead] * len(marks), Done]
            and [event.seq for event in events] == list(range(len(events)))
            and [page.index for page in read] == list(range(len(marks)))
            and all(page.error or marks[page.index] in page.blocks[0].text for page in read)
        )
        tally.update(jobs=1, pages=len(marks), wrong_streams=int(not exact))
        tally.update(pages_reported_failed=sum(bool(page.error) for page in read))
    return tally


def measure(
    folder: Path, kills: int, clients: int, seed: int, bundle: Path | None = None
) -> Counter[str]:
    chance, finished, tally = random.Random(seed), threading.Event(), Counter[str]()
    if bundle:
        daemon, make_file, longest_pause = DaemonProcess.on_bundle(folder, bundle), slips, 1.5
    else:
        daemon = DaemonProcess(folder, {"worker": {"pipeline": stand_in.NAME}})
        make_file, longest_pause = slow_pages, 0.4
    with daemon, ThreadPoolExecutor(clients) as pool:
        senders = [
            pool.submit(keep_sending, daemon, make_file, n, finished) for n in range(clients)
        ]
        try:
            for number in range(kills):
                daemon.wait_until_ready()
                time.sleep(chance.uniform(0, longest_pause))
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
        tally.update(files_left=len(list(daemon.spool.iterdir())))
    return tally
