"""Send thousands of pages of varied size through the daemon, and watch its memory."""

import argparse
import contextlib
import io
import random
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
from PIL import Image

from appliance.client import Options
from benchmarks.daemon_process import DaemonProcess

CLIENTS = 3
SCALES = (0.6, 1.3)
WARM_UP_SHARE = 0.1
WINDOWS = 9
SAMPLE_SECONDS = 0.5


def resized(path: Path, chance: random.Random) -> bytes:
    """No two pages have the same size, since memory follows the number of shapes seen."""
    with Image.open(path) as image:
        scale, content = chance.uniform(*SCALES), io.BytesIO()
        size = (round(image.width * scale), round(image.height * scale))
        image.convert("RGB").resize(size).save(content, "JPEG", quality=90)
    return content.getvalue()


def pss_megabytes(pid: int) -> float:
    total = 0
    for process in (daemon := psutil.Process(pid), *daemon.children(recursive=True)):
        with contextlib.suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / (1 << 20)


def soak(daemon: DaemonProcess, files: list[Path], pages: int, options: Options) -> list[float]:
    """Give the memory at regular moments after the warm-up."""

    def send(number: int) -> None:
        chance = random.Random(number)
        daemon.client.parse(resized(chance.choice(files), chance), options)

    samples = []
    with ThreadPoolExecutor(CLIENTS) as pool:
        for number, sent in enumerate([pool.submit(send, n) for n in range(pages)]):
            while not sent.done():
                samples.append((number, pss_megabytes(daemon.process.pid)))
                time.sleep(SAMPLE_SECONDS)
            sent.result()
    print(f"peak PSS                {max(pss for _, pss in samples):.0f} MB")
    return [pss for number, pss in samples if number >= pages * WARM_UP_SHARE]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder that holds PNG and JPEG pages")
    parser.add_argument("--bundle", type=Path, default=Path("build/test-bundle"))
    parser.add_argument("--pages", type=int, default=3000)
    parser.add_argument("--formulas", choices=["off", "display"], default="off")
    arguments = parser.parse_args()
    files = sorted(p for p in arguments.corpus.rglob("*") if p.suffix in (".png", ".jpg", ".jpeg"))
    settings = {"paths": {"bundle": arguments.bundle.resolve()}}
    with tempfile.TemporaryDirectory() as folder, DaemonProcess(Path(folder), settings) as daemon:
        daemon.wait_until_ready()
        samples = soak(daemon, files, arguments.pages, Options(formulas=arguments.formulas))
        print(daemon.client.status().totals)
    step = max(1, len(samples) // WINDOWS)
    medians = [
        statistics.median(samples[at : at + step]) for at in range(0, len(samples) - step + 1, step)
    ]
    print("median PSS by period   ", *(f"{median:.0f}" for median in medians))
    print(f"spread after warm-up    {max(medians) / min(medians) - 1:.1%}")


if __name__ == "__main__":
    main()
