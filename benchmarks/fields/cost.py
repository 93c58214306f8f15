"""The CPU time that fields take on one-page invoices, and time and memory on a very long file."""

import argparse
import time
from pathlib import Path
from statistics import median

import msgspec

from appliance.document import Document, Page
from appliance.fields import extract
from appliance.options import Options
from benchmarks.meters import peak_megabytes

OPTIONS = Options(fields="invoice")


def measure(pages: list[Page]) -> float:
    start = time.process_time()
    extract(pages, OPTIONS)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="a folder of invoices, as `parse` wrote them")
    parser.add_argument("--pages", type=int, default=10_000)
    arguments = parser.parse_args()
    paths = sorted(arguments.results.glob("*.json"))
    documents = [msgspec.json.decode(path.read_bytes(), type=Document) for path in paths]
    singles = [document.pages for document in documents if len(document.pages) == 1]
    for pages in singles:  # loads the weights, and the patterns of each language
        measure(pages)
    times = [1000 * measure(pages) for pages in singles]
    print(
        f"{len(times)} one-page invoices: median {median(times):.0f} ms, most {max(times):.0f} ms"
    )
    stack = (singles[index % len(singles)][0] for index in range(arguments.pages))
    seconds = measure([msgspec.structs.replace(page, index=n) for n, page in enumerate(stack)])
    peak = int(peak_megabytes())
    print(f"{arguments.pages} pages: {seconds:.1f} s, and {peak} MB for the whole process")


if __name__ == "__main__":
    main()
