"""A folder through `pagebox parse` against the daemon, and a restart over finished files."""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from appliance.backlog.ledger import Ledger
from appliance.backlog.plan import plan
from appliance.backlog.run import describe_settings
from appliance.document import Document, Page
from benchmarks.daemon_process import PAGEBOX, DaemonProcess


def timed(*arguments: object) -> float:
    began = time.perf_counter()
    subprocess.run([*PAGEBOX, *map(str, arguments)], check=True)
    return time.perf_counter() - began


def compare(corpus: Path, bundle: Path, work: Path) -> None:
    """Each is run twice and its second run counts, when compiled graphs are in the cache."""
    ignore = shutil.ignore_patterns("*.json*", "*.md", "*.txt")
    job = (shutil.copytree(corpus, work / "scans", ignore=ignore), "--formulas", "off", "--out")
    with DaemonProcess(work / "box", {"paths": {"bundle": bundle.resolve()}}) as daemon:
        sent = [
            timed("send", *job, work / f"sent{n}", "--connect", daemon.endpoint) for n in (0, 1)
        ]
    parsed = [timed("parse", *job, work / f"parsed{n}", "--bundle", bundle) for n in (0, 1)]
    print(f"daemon {sent[1]:.1f} s, folder {parsed[1]:.1f} s: {sent[1] / parsed[1]:.0%} as fast")


def restart(files: int, work: Path) -> None:
    scans, out = work / "many", work / "done"
    for number in range(files):
        for folder, suffix in ((scans, ""), (out, ".json")):
            (folder / str(number % 100)).mkdir(parents=True, exist_ok=True)
            (folder / str(number % 100) / f"{number}.png{suffix}").touch()
    ledger = Ledger(out, ".json", describe_settings("json", {}))
    for item in plan([scans], out, ".json"):
        ledger.is_done(item)
        ledger.record(item, Document(pages=[Page(0, "ok")]), None)
    os.sync()
    print(f"restart over {files} finished files: {timed('parse', scans, '--out', out):.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "corpus", type=Path, nargs="?", help="without it, only the restart is timed"
    )
    parser.add_argument("--bundle", type=Path, default=Path("build/test-bundle"))
    parser.add_argument("--files", type=int, default=100_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        if arguments.corpus:
            compare(arguments.corpus, arguments.bundle, Path(work))
        restart(arguments.files, Path(work))


if __name__ == "__main__":
    main()
