"""Try one runtime on a bundle, as a child process: a runtime that fails may crash."""

import os
import sys
from pathlib import Path
from typing import cast

import msgspec

from backends.bundle import Bundle, Target
from backends.errors import BundleDamagedError
from backends.known_answer import check_known_answers
from backends.selection import ProbeResult, open_backend


def probe(folder: Path, target: Target, cache: Path | None) -> ProbeResult:
    try:
        backend = open_backend(Bundle.open(folder), target, cache=cache)
        check_known_answers(backend)
    except Exception as error:  # whatever it is, it is the reason to take the next runtime
        return ProbeResult(
            failure=" ".join(str(error).split()) or type(error).__name__,
            bundle_damaged=isinstance(error, BundleDamagedError),
        )
    return ProbeResult(device=backend.device)


if __name__ == "__main__":
    folder, target, cache = sys.argv[1:]
    with os.fdopen(os.dup(1), "wb") as answer:
        os.dup2(2, 1)  # a runtime may print, even as the process ends
        verdict = probe(Path(folder), cast(Target, target), Path(cache) if cache else None)
        answer.write(msgspec.json.encode(verdict))
