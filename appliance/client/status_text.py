"""A box's status as lines, for a person or for Prometheus."""

from collections.abc import Iterator
from datetime import datetime

import msgspec

from appliance.protocol.status import Latency, Status

QUANTILES = ("0.5", "0.9", "0.99")


def format_plain(status: Status) -> Iterator[str]:
    queue, totals, error = status.queue, status.totals, status.last_error
    yield f"Pagebox {status.version}: {status.state}, up {status.uptime_seconds:.0f} s"
    if backend := status.backend:
        yield f"backend     {backend.target} on {backend.device}"
        yield "models      " + ", ".join(f"{role} {p}" for role, p in backend.precisions.items())
        for target, why in backend.passed_over.items():
            yield f"not used    {target}: {why}"
    yield (
        f"queue       {queue.jobs} jobs, {queue.pages} pages, "
        f"{queue.bytes >> 20} of {queue.limit_bytes >> 20} MB"
    )
    yield (
        f"pages       {totals.pages} read, {totals.failed_pages} failed, "
        f"{totals.flagged_pages} flagged; {status.pages_per_minute:g} in the last minute"
    )
    if review := status.review:
        yield f"review      {review.waiting} pages waiting, {review.expired_unseen} expired unseen"
    for name, latency in (("page time", status.page_seconds), ("job time", status.job_seconds)):
        if latency:
            yield f"{name:12}p50 {latency.p50} s, p90 {latency.p90} s, p99 {latency.p99} s"
    if totals.pages:
        longest_first = sorted(status.stage_seconds.items(), key=lambda stage: -stage[1])
        means = (f"{name} {1000 * seconds / totals.pages:.0f}" for name, seconds in longest_first)
        yield f"stages      {', '.join(means)} ms a page"
    yield (
        f"worker      {status.worker_memory_bytes >> 20} MB, {totals.worker_faults} faults, "
        f"{totals.worker_recycles} recycles"
    )
    yield f"disk        {status.disk_free_bytes >> 20} MB free"
    if status.set_aside:
        yield f"set aside   {status.set_aside} damaged items, in the state folder's set-aside"
    yield f"last error  {f'{error.code} at {error.time}' if error else 'none'}"


def format_prometheus(status: Status) -> Iterator[str]:
    gauges = {
        "ready": int(status.state == "ready"),
        "uptime_seconds": status.uptime_seconds,
        "worker_memory_bytes": status.worker_memory_bytes,
        "disk_free_bytes": status.disk_free_bytes,
        "set_aside_items": status.set_aside,
        "pages_per_minute": status.pages_per_minute,
        **{f"queue_{name}": n for name, n in msgspec.structs.asdict(status.queue).items()},
    }
    for name, value in gauges.items():
        yield from format_metric(name, "gauge", value)
    for name, count in msgspec.structs.asdict(status.totals).items():
        yield from format_metric(f"{name}_total", "counter", count)
    if review := status.review:
        yield from format_metric("review_waiting_pages", "gauge", review.waiting)
        yield from format_metric("review_expired_unseen_total", "counter", review.expired_unseen)
    yield from _format_latency("page_seconds", status.page_seconds)
    yield from _format_latency("job_seconds", status.job_seconds)
    yield "# TYPE pagebox_stage_seconds_total counter"
    for name, seconds in status.stage_seconds.items():
        yield f'pagebox_stage_seconds_total{{stage="{name}"}} {seconds}'
    if backend := status.backend:
        yield from format_metric(
            "info",
            "gauge",
            1,
            version=status.version,
            backend=backend.target,
            device=backend.device,
        )
    if error := status.last_error:
        when = datetime.fromisoformat(error.time).timestamp()
        yield from format_metric("last_error_timestamp_seconds", "gauge", when, code=error.code)


def format_metric(name: str, kind: str, value: float, **labels: str) -> Iterator[str]:
    pairs = ",".join(f'{label}="{_escape(text)}"' for label, text in labels.items())
    yield f"# TYPE pagebox_{name} {kind}"
    yield f"pagebox_{name}{pairs and '{' + pairs + '}'} {value}"


def _format_latency(name: str, latency: Latency | None) -> Iterator[str]:
    if latency:
        yield f"# TYPE pagebox_{name} summary"
        for quantile, seconds in zip(QUANTILES, msgspec.structs.astuple(latency), strict=True):
            yield f'pagebox_{name}{{quantile="{quantile}"}} {seconds}'


def _escape(text: str) -> str:
    return text.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")
