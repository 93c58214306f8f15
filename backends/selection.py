"""The choice among the runtimes that a bundle was built for."""

import os
from dataclasses import dataclass
from pathlib import Path

from backends.bundle import Bundle, Target
from backends.contract import Backend
from backends.errors import NoBackendError

FASTEST_FIRST: tuple[Target, ...] = ("ov", "onnx")


@dataclass(frozen=True)
class Selection:
    target: Target
    passed_over: dict[Target, str]  # why each faster runtime is not used


def select_target(bundle: Bundle, forced: Target | None, cache: Path | None) -> Selection:
    passed_over: dict[Target, str] = {}
    for target in (forced,) if forced else FASTEST_FIRST:
        if target in bundle.targets:
            return Selection(target, passed_over)
        passed_over[target] = "the bundle was not built for it"
    raise NoBackendError("; ".join(f"{target}: {why}" for target, why in passed_over.items()))


def open_backend(
    bundle: Bundle, target: Target, threads: int | None = None, cache: Path | None = None
) -> Backend:
    """Only the chosen runtime is imported. `cache` is a disposable folder for compiled graphs."""
    threads = threads or len(os.sched_getaffinity(0))
    if target == "ov":
        from backends.ov import OpenVinoBackend

        return OpenVinoBackend(bundle, threads, cache)
    from backends.ort import OnnxRuntimeBackend

    return OnnxRuntimeBackend(bundle, threads, cache)
