"""Send thousands of pages of varied size through the daemon, and watch its memory.

It prints a line for each tenth of the run. Ctrl-C ends it early, with the figures so far.
"""

import argparse
import contextlib
import random
import re
import statistics
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import cv2

from appliance.client import Options
from tests.support.daemon_process import DaemonProcess, Memory, pages_in

CLIENTS = 3
SCALES = (0.6, 1.3)
PERIODS = 10  # the first is the warm-up
SAMPLE_SECONDS = 1.0
PEAK_MEGABYTES = {"off": 1536, "display": 2048}
SPREAD = 0.1  # by which the periods' medians may differ; more would be a leak


def send(daemon: DaemonProcess, files: list[Path], options: Options, number: int) -> Counter[str]:
    """Send one page at a size of its own, since memory follows the number of shapes seen."""
    chance = random.Random(number)
    pixels = cv2.imread(str(path := chance.choice(files)), cv2.IMREAD_ANYCOLOR)
    assert pixels is not None
    scale = chance.uniform(*SCALES)
    pixels = cv2.resize(pixels, None, fx=scale, fy=scale)
    (page,) = daemon.client.parse(cv2.imencode(".jpg", pixels)[1].tobytes(), options).pages
    if page.error:
        print(f"{path} at scale {scale}: {page.error.message}", flush=True)
    return Counter(
        pages=1,
        failed=int(page.status == "error"),
        formulas=sum(bool(block.latex) for block in page.blocks),
        pixels=page.width * page.height,
    )


def soak(daemon: DaemonProcess, files: list[Path], pages: int, options: Options) -> bool:
    """Whether the targets hold."""
    periods: list[list[Memory]] = []
    tally, began = Counter[str](), time.monotonic()
    pool = ThreadPoolExecutor(CLIENTS)
    print("  pages  seconds  median MB  peak MB  recycles")
    with contextlib.suppress(KeyboardInterrupt):
        for period in range(PERIODS):
            numbers = range(pages * period // PERIODS, pages * (period + 1) // PERIODS)
            sent = [pool.submit(send, daemon, files, options, number) for number in numbers]
            periods.append(samples := [daemon.memory()])
            while wait(sent, SAMPLE_SECONDS).not_done:
                samples.append(daemon.memory())
            samples.append(daemon.memory())
            for one in sent:
                tally.update(one.result())
            print(
                f"{tally['pages']:7}{time.monotonic() - began:9.0f}{median(samples):11.0f}"
                f"{peak(samples):9.0f}{daemon.client.status().totals.worker_recycles:10}",
                flush=True,
            )
    pool.shutdown(wait=False, cancel_futures=True)
    highest, settled = max(map(peak, periods)), list(map(median, periods[1:] or periods))
    spread, limit = max(settled) / min(settled) - 1, PEAK_MEGABYTES[options.formulas]
    print(
        f"{tally['pages']} pages of {tally['pixels'] / max(tally['pages'], 1) / 1e6:.1f} million "
        f"pixels on average, {tally['formulas']} formulas read, {tally['failed']} pages failed\n"
        f"peak PSS {highest:.0f} MB (target {limit}); "
        f"medians after warm-up differ by {spread:.1%} (target {SPREAD:.0%})"
    )
    return highest <= limit and spread <= SPREAD and tally["pages"] - tally["failed"] == pages


def median(samples: list[Memory]) -> float:
    return statistics.median(one.now for one in samples)


def peak(samples: list[Memory]) -> float:
    return max(one.peak for one in samples)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="of PNG and JPEG pages")
    parser.add_argument("--bundle", type=Path, default=Path("build/test-bundle"))
    parser.add_argument("--pages", type=int, default=3000)
    parser.add_argument("--formulas", choices=list(PEAK_MEGABYTES), default="off")
    arguments = parser.parse_args()
    files = pages_in(arguments.folders)
    cv2.setNumThreads(1)
    with (
        tempfile.TemporaryDirectory() as folder,
        DaemonProcess.on_bundle(Path(folder), arguments.bundle) as daemon,
    ):
        daemon.wait_until_ready()
        met = soak(daemon, files, arguments.pages, Options(formulas=arguments.formulas))
        print(re.sub(r"pagebox: job .*: done after .*\n", "", daemon.log.read_text()), end="")
    raise SystemExit(not met)


if __name__ == "__main__":
    main()
