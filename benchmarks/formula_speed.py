"""Seconds for each formula, when crops are read twelve at a time as on a page of mathematics."""

import argparse
import time
from pathlib import Path

from appliance.intake.files import load_page
from appliance.recognize.models import Models
from backends.bundle import Bundle
from backends.selection import open_backend

BATCH = 12


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crops", type=Path, nargs="+")
    parser.add_argument("--bundle", type=Path, default=Path("build/test-bundle"))
    arguments = parser.parse_args()
    models = Models(open_backend(Bundle.open(arguments.bundle), "ov"))
    crops = [load_page(path, 0, None).pixels for path in arguments.crops]
    models.formula.read(crops[:1])
    start = time.perf_counter()
    for first in range(0, len(crops), BATCH):
        models.formula.read(crops[first : first + BATCH])
    seconds = (time.perf_counter() - start) / len(crops)
    print(f"{models.backend.device}: {seconds:.2f} s a formula, over {len(crops)} crops")


if __name__ == "__main__":
    main()
