"""Fail, or crash at, each write, rename, sync and delete of the spool and the review queue.

It stops at the first job that is lost, id that is stuck, or refusal that changed something.
"""

import argparse
import tempfile
from pathlib import Path

from tests.support.faults.fault_sweep import sweep


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for kind, trials in sweep(Path(folder)).items():
            print(f"{kind:12}{trials} trials, nothing lost")


if __name__ == "__main__":
    main()
