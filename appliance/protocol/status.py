"""What a box says about itself. It holds no job id and no document text."""

from collections.abc import Mapping
from typing import Literal

import msgspec


class Runtime(msgspec.Struct):
    bundle: str
    target: str
    device: str
    precisions: dict[str, str]  # of each model in the bundle, by role
    passed_over: dict[str, str]  # why each faster runtime is not used
    bundle_fingerprint: str = ""


class Fingerprints(msgspec.Struct):
    """Each changes when the box may read a file differently: for a plain job, and with fields."""

    plain: str
    with_fields: str

    def for_job(self, options: Mapping[str, object]) -> str:
        return self.with_fields if options.get("fields") or options.get("split") else self.plain


class Queue(msgspec.Struct):
    jobs: int
    pages: int
    bytes: int
    limit_bytes: int


class Latency(msgspec.Struct):
    """Percentiles in seconds."""

    p50: float
    p90: float
    p99: float


class LastError(msgspec.Struct):
    time: str
    code: str


class Totals(msgspec.Struct):
    """Counts since the daemon started."""

    jobs: int = 0
    pages: int = 0
    failed_pages: int = 0
    flagged_pages: int = 0
    refusals: int = 0
    worker_faults: int = 0
    worker_recycles: int = 0


class ReviewCounts(msgspec.Struct):
    waiting: int
    expired_unseen: int  # since the state folder was made


class Status(msgspec.Struct):
    state: Literal["starting", "ready"]
    version: str
    uptime_seconds: float
    backend: Runtime | None
    worker_pid: int | None
    worker_memory_bytes: int
    disk_free_bytes: int
    queue: Queue
    review: ReviewCounts | None
    totals: Totals
    pages_per_minute: float
    page_seconds: Latency | None
    job_seconds: Latency | None
    stage_seconds: dict[str, float]  # of all pages since the daemon started
    last_error: LastError | None
    set_aside: int = 0  # damaged files and folders that wait for a technician
    fingerprints: Fingerprints | None = None  # once there is a backend
