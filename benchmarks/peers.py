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

import psutil

from appliance.client import Client, Options
from tests.support.daemon_process import DaemonProcess

Read = Callable[[Path], object]
CORES = 2
IMAGES = (".png", ".jpg", ".jpeg", ".webp")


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


def cpu_seconds() -> float:
    """Of this process and all below it: the daemon, the peers, and their ended children."""
    own = psutil.Process()
    return sum(sum(process.cpu_times()[:4]) for process in (own, *own.children(recursive=True)))


def compare(title: str, teams: dict[str, list[Read]], files: list[Path], turn: int) -> None:
    """The teams take turns of a few files, so that a noisy minute costs them all alike."""
    for readers in teams.values():
        seconds_for(readers, files[: len(readers)])
    clock, cpu = dict.fromkeys(teams, 0.0), dict.fromkeys(teams, 0.0)
    for start in range(0, len(files), turn):
        for name, readers in teams.items():
            before = cpu_seconds()
            clock[name] += seconds_for(readers, files[start : start + turn])
            cpu[name] += cpu_seconds() - before
    print(f"{title}, {len(files)} pages")
    for name, total in clock.items():
        print(
            f"  {name:12} {total / len(files):6.3f} s a page  {total / clock['pagebox']:5.2f}x"
            f"  {cpu[name] / len(files):6.3f} CPU s",
            flush=True,
        )


def list_files(paths: list[Path], suffixes: tuple[str, ...]) -> list[Path]:
    found = (
        file for path in paths for file in (sorted(path.iterdir()) if path.is_dir() else [path])
    )
    return [file for file in found if file.suffix in suffixes]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for flag, purpose in (
        ("--scans", "images, read one at a time with the default options"),
        ("--pages", "images, read two at a time without formulas"),
        ("--born-digital", "PDFs of one page, read one at a time without formulas"),
    ):
        parser.add_argument(flag, type=Path, nargs="+", default=[], metavar="PATH", help=purpose)
    parser.add_argument("--peer-python", type=Path, required=True)
    parser.add_argument("--bundle", type=Path, default=Path("build/test-bundle"))
    parser.add_argument("--peers", nargs="*", default=["rapidocr", "pymupdf", "tesseract"])
    arguments = parser.parse_args()
    names = [name for name in arguments.peers if name != "tesseract" or shutil.which(name)]
    bundle, python = arguments.bundle.resolve(), arguments.peer_python
    plain = Options(formulas="off")
    with tempfile.TemporaryDirectory(dir=bundle.parent) as folder, ExitStack() as running:
        daemon = running.enter_context(DaemonProcess.on_bundle(Path(folder), bundle))
        daemon.wait_until_ready()
        if scans := list_files(arguments.scans, IMAGES):
            teams = {"pagebox": [ours(daemon.endpoint, Options())]}
            teams |= {name: [running.enter_context(peer(python, name, CORES))] for name in names}
            compare("scans, one at a time", teams, scans, turn=5)
        if pages := list_files(arguments.pages, IMAGES):
            teams = {"pagebox": [ours(daemon.endpoint, plain) for _ in range(CORES)]}
            for name in (name for name in names if name != "pymupdf"):
                teams[name] = [running.enter_context(peer(python, name, 1)) for _ in range(CORES)]
            compare("pages without formulas, both cores busy", teams, pages, turn=22)
        if pdfs := list_files(arguments.born_digital, (".pdf",)):
            teams = {"pagebox": [ours(daemon.endpoint, plain)]}
            teams["pymupdf4llm"] = [running.enter_context(peer(python, "pymupdf4llm", CORES))]
            compare("born-digital PDFs without formulas, one at a time", teams, pdfs, turn=10)


if __name__ == "__main__":
    main()
