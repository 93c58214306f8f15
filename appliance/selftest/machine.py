"""Checks of the machine and of the runtime chosen for it."""

import platform
import re
from pathlib import Path

import psutil

from appliance.configuration import MEGABYTE, Configuration
from appliance.protocol.status import Runtime
from appliance.selftest.findings import Finding, grade_score
from backends.machine import usable_cores, usable_memory

# The worker needs up to 2 GB with formulas, and 1.5 GB without.
MEMORY_MB = (3000, 1800)
# Without one of these, INT8 products are slow on x86 and can saturate.
FAST_INT8 = {"avx512_vnni", "avx_vnni", "amx_int8", "asimddp"}
VECTORS = {"avx2", "asimd"}
WORTH_NAMING = FAST_INT8 | VECTORS | {"avx512f", "avx512_bf16", "amx_bf16"}


def check_disk(configuration: Configuration, free_bytes: int) -> Finding:
    limits, free = configuration.queue, free_bytes / MEGABYTE
    grade = grade_score(free, limits.reserve_disk_mb + limits.max_file_mb, limits.reserve_disk_mb)
    advice = (
        f"Jobs that would leave under {limits.reserve_disk_mb:g} MB are refused: free some space."
    )
    return Finding("disk", grade, f"{free:,.0f} MB free for jobs", advice)


def check_memory() -> Finding:
    total = usable_memory() / MEGABYTE
    available = min(total, psutil.virtual_memory().available / MEGABYTE)
    advice = 'Fit 4 GB, or set formulas = "off" under [options].'
    detail = f"{total:,.0f} MB, of which {available:,.0f} are available"
    return Finding("memory", grade_score(total, *MEMORY_MB), detail, advice)


def check_processor() -> Finding:
    listed = re.search(r"^(?:flags|Features)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    features = set(listed[1].split()) if listed else set()
    named = " ".join(sorted(features & WORTH_NAMING)) or "no wide vectors"
    detail = f"{usable_cores()} cores, {platform.machine()}, {named}"
    if not features & VECTORS:
        advice = "Pages will be very slow. In a virtual machine, pass the host's CPU through."
        return Finding("processor", "WARN", detail, advice)
    advice = "It has no INT8 dot product, so it is slower; the known pages show if it is right."
    return Finding("processor", "PASS" if features & FAST_INT8 else "WARN", detail, advice)


def check_backend(runtime: Runtime, built_for: set[str]) -> Finding:
    """Passing over a runtime is a fall-back only if the bundle was built for it."""
    models = ", ".join(f"{role} {precision}" for role, precision in runtime.precisions.items())
    lost = [f"{name} ({why})" for name, why in runtime.passed_over.items() if name in built_for]
    detail = f"{runtime.target} on {runtime.device}: {models}"
    advice = f"This is a fall-back from {'; '.join(lost)}: mend that, and restart the service."
    return Finding("backend", "WARN" if lost else "PASS", detail, advice)
