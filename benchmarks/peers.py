"""The fast engine through the daemon, side by side with other document readers."""

import argparse
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from queue import SimpleQueue

from appliance.client import Client, Options
from benchmarks.corpus import files_of
from tests.support.daemon_process import DaemonProcess

Read = Callable[[Path], object]
CORES = 2


@contextmanager
def peer(python: Path, name: str, threads: int) -> Iterator[Read]:
    command = [str(python), "-P", str(Path(__file__).with_name("peer.py")), name, str(threads)]
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=quiet, text=True) as process:

        def read(path: Path) -> None:
            assert process.stdin and process.stdout
            print(path, file=process.stdin, flush=True)
            if not process.stdout.readline():
                raise RuntimeError(f"{name} failed on {path}")

        yield read


def ours(endpoint: str, options: Options) -> Read:
    client = Client(endpoint, patience=60)

    def read(path: Path) -> None:
        if client.parse(path, options).failed_pages:
            raise RuntimeError(f"Pagebox failed on {path}")

    return read


def seconds_for(readers: list[Read], files: list[Path]) -> float:
    """The readers share the files, each taking the next as it comes free."""
    free: SimpleQueue[Read] = SimpleQueue()
    for reader in readers:
        free.put(reader)

    def read(path: Path) -> None:
        reader = free.get()
        try:
            reader(path)
        finally:
            free.put(reader)

    began = time.perf_counter()
    with ThreadPoolExecutor(len(readers)) as pool:
        list(pool.map(read, files))
    return time.perf_counter() - began


def compare(title: str, teams: dict[str, list[Read]], files: list[Path], turn: int) -> None:
    """The teams take turns of a few files, so that a noisy minute costs them all alike."""
    for readers in teams.values():
        seconds_for(readers, files[: len(readers)])
    totals = dict.fromkeys(teams, 0.0)
    for start in range(0, len(files), turn):
        for name, readers in teams.items():
            totals[name] += seconds_for(readers, files[start : start + turn])
    print(f"{title}, {len(files)} pages")
    for name, total in totals.items():
        print(f"  {name:10} {total / len(files):6.3f} s a page  {total / totals['pagebox']:5.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--peer-python", type=Path, required=True)
    parser.add_argument("--bundle", type=Path, default=Path("build/test-bundle"))
    parser.add_argument("--peers", nargs="+", default=["rapidocr", "pymupdf", "tesseract"])
    parser.add_argument("--sets", nargs="*", default=["scans", "pages"])
    parser.add_argument("--born-digital", type=Path, help="a folder of PDFs, for PyMuPDF4LLM")
    arguments = parser.parse_args()
    names = [name for name in arguments.peers if name != "tesseract" or shutil.which(name)]
    bundle, python = arguments.bundle.resolve(), arguments.peer_python
    with tempfile.TemporaryDirectory(dir=bundle.parent) as folder, ExitStack() as running:
        daemon = running.enter_context(DaemonProcess(Path(folder), {"paths": {"bundle": bundle}}))
        daemon.wait_until_ready()
        if "scans" in arguments.sets:
            teams = {"pagebox": [ours(daemon.endpoint, Options())]}
            teams |= {name: [running.enter_context(peer(python, name, CORES))] for name in names}
            compare("scans, one at a time", teams, files_of(arguments.corpus / "scans"), turn=5)
        if "pages" in arguments.sets:
            plain = Options(formulas="off")
            teams = {"pagebox": [ours(daemon.endpoint, plain) for _ in range(CORES)]}
            for name in (name for name in names if name != "pymupdf"):
                teams[name] = [running.enter_context(peer(python, name, 1)) for _ in range(CORES)]
            images = [
                path for path in files_of(arguments.corpus / "pages") if path.suffix != ".pdf"
            ]
            compare("pages without formulas, both cores busy", teams, images, turn=22)
        if arguments.born_digital:
            plain, pdfs = Options(formulas="off"), sorted(arguments.born_digital.glob("*.pdf"))
            teams = {"pagebox": [ours(daemon.endpoint, plain)]}
            teams["pymupdf4llm"] = [running.enter_context(peer(python, "pymupdf4llm", CORES))]
            compare("born-digital PDFs without formulas, one at a time", teams, pdfs, turn=10)


if __name__ == "__main__":
    main()
