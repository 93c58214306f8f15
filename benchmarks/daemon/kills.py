"""Kill workers and the daemon at random under many clients; count what each caller receives.

With --bundle the real models read TIFFs of numbered slips. Without it a stand-in does the work,
which lets many more pages meet each kill.
"""

import argparse
import tempfile
from pathlib import Path

from tests.support.faults.random_kills import measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--bundle", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        tally = measure(
            Path(folder), arguments.kills, arguments.clients, arguments.seed, arguments.bundle
        )
    for name, count in tally.items():
        print(f"{name.replace('_', ' '):24}{count}")
    raise SystemExit(bool(tally["wrong_streams"] or tally["files_left"]))


if __name__ == "__main__":
    main()
