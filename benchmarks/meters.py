"""Time and memory. It imports nothing of Pagebox, which would count towards the memory."""

import re
import statistics
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import psutil


def time_call(call: Callable[..., object], *arguments: object) -> float:
    """In seconds."""
    began = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - began


def median_seconds(call: Callable[[], object], rounds: int) -> float:
    return statistics.median(time_call(call) for _ in range(rounds))


def cpu_seconds(processes: Iterable[psutil.Process]) -> float:
    """User and system time so far, without that of their children."""
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def peak_megabytes(process: int | str = "self") -> float:
    """Unlike the figure of getrusage, it can be reset, and starts afresh in a child process."""
    status = Path(f"/proc/{process}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024
