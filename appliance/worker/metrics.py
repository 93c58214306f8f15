"""Counts and timings of the daemon's recent work."""

import datetime
import logging
import time
from collections import defaultdict, deque

import msgspec

from appliance.document import Failure
from appliance.protocol.status import LastError, Latency, Totals
from backends.errors import PageboxError

log = logging.getLogger(__name__)

SAMPLES = 1000  # enough for a 99th percentile
THROUGHPUT_WINDOW_SECONDS = 60


class PageOutcome(msgspec.Struct):
    """The part of a page that the daemon looks at."""

    review: list[str]
    error: Failure | None


def percentiles(samples: deque[float]) -> Latency | None:
    if not (ordered := sorted(samples)):
        return None
    return Latency(*(round(ordered[int(share * len(ordered))], 3) for share in (0.5, 0.9, 0.99)))


class Metrics:
    def __init__(self) -> None:
        self.started = time.monotonic()
        self.totals = Totals()
        self.page_seconds: deque[float] = deque(maxlen=SAMPLES)
        self.job_seconds: deque[float] = deque(maxlen=SAMPLES)
        self.stage_seconds: defaultdict[str, float] = defaultdict(float)
        self.last_error: LastError | None = None
        self._page_times: deque[float] = deque()

    def count_page(self, outcome: PageOutcome, seconds: float) -> None:
        self.totals.pages += 1
        self.totals.flagged_pages += bool(outcome.review)
        self.page_seconds.append(seconds)
        self._page_times.append(time.monotonic())
        self._forget_old_pages()
        if outcome.error:
            self.totals.failed_pages += 1
            self.note_error(outcome.error.code)

    def add_stage_seconds(self, stage_seconds: dict[str, float]) -> None:
        for name, seconds in stage_seconds.items():
            self.stage_seconds[name] += seconds

    def count_job(self, seconds: float) -> None:
        self.totals.jobs += 1
        self.job_seconds.append(seconds)

    def count_refusal(self, error: PageboxError) -> None:
        self.totals.refusals += 1
        self.note_error(error.code)

    def count_worker_fault(self, error: PageboxError) -> None:
        log.warning("%s", error)
        self.totals.worker_faults += 1
        self.note_error(error.code)

    def note_error(self, code: str) -> None:
        """Only the code is kept: every client sees it, and a message may quote a request."""
        now = datetime.datetime.now(datetime.UTC)
        self.last_error = LastError(now.isoformat(timespec="seconds"), code)

    def pages_per_minute(self) -> float:
        self._forget_old_pages()
        return len(self._page_times) * 60 / THROUGHPUT_WINDOW_SECONDS

    def _forget_old_pages(self) -> None:
        oldest = time.monotonic() - THROUGHPUT_WINDOW_SECONDS
        while self._page_times and self._page_times[0] < oldest:
            self._page_times.popleft()
