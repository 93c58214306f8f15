"""The keys that held receipts take at the station, the wait between them, and a long HTML view."""

import argparse
import statistics
import tempfile
from pathlib import Path
from typing import Any

import pymupdf
from msgspec.structs import replace

from appliance import render
from appliance.client import Client, Document, Options
from benchmarks.meters import time_call
from tests.support import browsers
from tests.support.daemon_process import DaemonProcess
from tests.support.stations import review_site

RECEIPTS = 20
PAGES = 300
READY = "station.sitting?.hasBeenSeen && !station.busy && !station.sitting.saving"
NOTE_KEYS = "addEventListener('keydown', () => (window.pressed = performance.now()), true)"
# From the last key until the next document's first frame.
TIME_DOCUMENTS = """(window.waits = [], new MutationObserver(() => requestAnimationFrame(() =>
    station.sitting && waits.push(performance.now() - pressed))).observe($('main'), { attributeFilter: ['data-ticket'] }))"""  # noqa: E501


def hold_receipts(client: Client, files: list[Path]) -> None:
    held = 0
    for path in files:
        held += bool(client.parse(path, Options(fields="receipt")).flagged_pages)
        if held == RECEIPTS:
            return


def clear_receipts(endpoint: str, window: Any) -> None:
    with review_site(endpoint) as url:
        window.open(url)
        window.wait(READY)
        held = window.run("station.queue.length")
        window.run(f"({NOTE_KEYS}, {TIME_DOCUMENTS})")
        keys = doubts = 0
        for left in reversed(range(held)):
            doubts += window.wait(f"{READY} && [station.sitting.doubts.length]")[0]
            ticket = window.run("station.sitting.ticket")
            while window.run("station.sitting?.ticket") == ticket:
                window.press("Enter")
                keys += 1
                window.wait(READY if left else f"!station.busy && (!station.sitting || {READY})")
        waits = window.run("waits")
    print(f"{held} receipts with {doubts} doubts: {keys} keys")
    print(f"next document: median {statistics.median(waits):.0f} ms, most {max(waits):.0f} ms")


def open_long_view(client: Client, scan: Path, folder: Path, window: Any) -> None:
    """One scan is read, and stands for every page."""
    (page,) = client.parse(scan, hold=False).pages
    source, view = folder / "long.pdf", folder / "long.html"
    with pymupdf.open() as pdf:
        for _ in range(PAGES):
            sheet = pdf.new_page(width=595, height=595 * page.height / page.width)
            sheet.insert_image(sheet.rect, filename=scan)
        pdf.save(source)
    document = Document(pages=[replace(page, index=index) for index in range(PAGES)])
    with view.open("wb") as out:
        render.write(document, "html", out, source)
    loaded = time_call(window.open, view.as_uri())
    shown = window.wait("performance.getEntriesByName('first-contentful-paint')[0]?.startTime")
    size = f"{PAGES} pages, {view.stat().st_size / 1e6:.0f} MB"
    print(f"{size}: first page drawn after {shown / 1000:.2f} s, all loaded after {loaded:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("receipts", type=Path, help="a folder of receipts")
    parser.add_argument("scan", type=Path, help="a page, as a JPEG or a PNG")
    parser.add_argument("--bundle", type=Path, default=Path("build/test-bundle"))
    arguments = parser.parse_args()
    files = sorted(path for path in arguments.receipts.iterdir() if path.suffix != ".json")
    with (
        tempfile.TemporaryDirectory() as scratch,
        DaemonProcess.on_bundle(Path(scratch), arguments.bundle, review=True) as daemon,
        browsers.start_chromium() as open_window,
    ):
        hold_receipts(daemon.client, files)
        clear_receipts(daemon.endpoint, open_window())
        open_long_view(daemon.client, arguments.scan, Path(scratch), open_window())


if __name__ == "__main__":
    main()
