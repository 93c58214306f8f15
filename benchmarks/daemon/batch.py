"""A folder through `pagebox parse` against the daemon at its best, or a restart over done files.

Both read the same pages twice, and the second round counts, when every model is loaded. The daemon
gets them from memory, from more clients than it can serve, and writes no result.
"""

import argparse
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from appliance.batch.journal import Journal
from appliance.batch.plan import plan
from appliance.batch.run import describe_settings
from appliance.client import Options
from appliance.document import Document, Page
from tests.support.daemon_process import DaemonProcess, pages_in, time_command

CLIENTS = 6


def second_round_rate(ends: list[float]) -> float:
    """`ends` gives the time at which each page was done, in the order sent."""
    pages = len(ends) // 2
    return pages / (max(ends) - max(ends[:pages]))


def daemon_rate(pages: list[Path], bundle: Path, work: Path) -> float:
    with DaemonProcess.on_bundle(work / "box", bundle) as daemon:

        def read(content: bytes) -> float:
            assert not daemon.client.parse(content, Options(formulas="off")).failed_pages
            return time.perf_counter()

        daemon.wait_until_ready()
        with ThreadPoolExecutor(CLIENTS) as pool:
            ends = list(pool.map(read, 2 * [path.read_bytes() for path in pages]))
    return second_round_rate(ends)


def compare(pages: list[Path], bundle: Path, work: Path) -> None:
    best = daemon_rate(pages, bundle, work)
    (scans := work / "scans").mkdir()
    for number, path in enumerate(2 * pages):
        (scans / f"{number:06}{path.suffix}").symlink_to(path.resolve())
    whole = time_command(
        "parse", scans, "--out", work / "out", "--formulas", "off", "--bundle", bundle
    )
    ends = [path.stat().st_mtime for path in sorted(work.glob("out/*.json"))]
    rate, overall = second_round_rate(ends), len(ends) / whole
    print(f"daemon  {best:.2f} pages a second")
    print(f"folder  {rate:.2f} pages a second: {rate / best:.0%} of the daemon's")
    print(f"        {overall / best:.0%} over all {len(ends)} pages, with the command's start")


def time_restart(files: int, work: Path) -> None:
    scans, out = work / "many", work / "done"
    for number in range(files):
        for folder, suffix in ((scans, ""), (out, ".json")):
            (folder / str(number % 100)).mkdir(parents=True, exist_ok=True)
            (folder / str(number % 100) / f"{number}.png{suffix}").touch()
    journal = Journal(out, ".json", describe_settings("json", {}))
    for item in plan([scans], out, ".json"):
        journal.is_done(item)
        journal.record(item, Document(pages=[Page(0, "ok")]), None)
    os.sync()
    print(
        f"restart over {files} finished files: {time_command('parse', scans, '--out', out):.1f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="*", help="of pages; none times the restart")
    parser.add_argument("--pages", type=int, default=20, help="taken evenly from the folders")
    parser.add_argument("--bundle", type=Path, default=Path("build/test-bundle"))
    parser.add_argument("--files", type=int, default=100_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        if found := pages_in(arguments.folders):
            pages = [found[n * len(found) // arguments.pages] for n in range(arguments.pages)]
            compare(pages, arguments.bundle, Path(work))
        else:
            time_restart(arguments.files, Path(work))


if __name__ == "__main__":
    main()
