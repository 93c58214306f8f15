"""Writes files slowly into a watched folder, while the watcher and the daemon are killed."""

import json
import random
import threading
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from tests.support import stand_in
from tests.support.bridges import BridgeProcess
from tests.support.daemon_process import DaemonProcess

NAMES = 7  # the scanner uses each again and again
PAGES = 3


@dataclass
class WatchTally:
    results: Counter[str]  # how often each file's whole text came out
    inputs: Counter[bytes]  # the files that ended in `done`
    expected: list[list[str]]  # the pages of each file

    @property
    def is_exact(self) -> bool:
        texts = Counter(" ".join(pages) for pages in self.expected)
        inputs = Counter(stand_in.document(*pages) for pages in self.expected)
        return (self.results, self.inputs) == (texts, inputs)


def _write_slowly(inbox: Path, files: list[list[str]], pause: float) -> None:
    for number, pages in enumerate(files):
        path, content = inbox / f"scan-{number % NAMES}.pages", stand_in.document(*pages)
        while path.exists():
            time.sleep(0.01)
        with path.open("xb", buffering=0) as file:
            for start in range(0, len(content), 16):
                file.write(content[start : start + 16])
                time.sleep(pause)


def watch_through_kills(folder: Path, files: int, kills: int, pause: float) -> WatchTally:
    """Results are taken away as they come, as a site's program would: a repeat would show."""
    inbox, out = folder / "in", folder / "out"
    inbox.mkdir(parents=True)
    expected = [[f"file {n} page {page}" for page in range(PAGES)] for n in range(files)]
    results: Counter[str] = Counter()
    chance = random.Random(files)
    moments = sorted(chance.sample(range(1, files), kills))  # as numbers of results
    daemon = DaemonProcess(folder / "box", {"worker": {"pipeline": stand_in.NAME}})
    watcher = BridgeProcess(daemon, folder / "log", "watch", inbox, "--out", out, "--settle", 0.02)
    with daemon, watcher:
        threading.Thread(target=_write_slowly, args=[inbox, expected, pause], daemon=True).start()
        give_up = time.monotonic() + 120 + files
        while time.monotonic() < give_up:
            is_over = len(list(inbox.glob("done/*"))) >= files
            for path in out.glob("[!.]*"):
                pages = json.loads(path.read_bytes())["pages"]
                results[" ".join(page["blocks"][0]["text"] for page in pages)] += 1
                path.unlink()
            if moments and results.total() >= moments[0]:
                victim = (watcher, daemon)[len(moments) % 2]
                victim.kill()
                victim.start()
                moments.pop(0)
            elif is_over:
                break
            time.sleep(chance.uniform(0, 0.004))
    return WatchTally(results, Counter(p.read_bytes() for p in inbox.glob("done/*")), expected)
