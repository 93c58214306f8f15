"""Where a page's time goes, for `pagebox status`."""

import contextlib
import threading
import time
from collections import defaultdict
from collections.abc import Iterator


class _Clock(threading.local):
    def __init__(self) -> None:
        self.spent: defaultdict[str, float] = defaultdict(float)
        self.in_inner_stages = 0.0


_clock = _Clock()


@contextlib.contextmanager
def stage(name: str) -> Iterator[None]:
    """Time a block or a function. A stage inside another is not counted twice."""
    began, before = time.perf_counter(), _clock.in_inner_stages
    try:
        yield
    finally:
        seconds = time.perf_counter() - began
        _clock.spent[name] += seconds - (_clock.in_inner_stages - before)
        _clock.in_inner_stages = before + seconds


def take_stage_seconds() -> dict[str, float]:
    """What this thread has spent since it last asked."""
    spent, _clock.spent = _clock.spent, defaultdict(float)
    return dict(spent)
