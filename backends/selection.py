"""The choice among the runtimes that a bundle was built for."""

import contextlib
import hashlib
import importlib.metadata
import importlib.util
import signal
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from backends.atomic_files import write_whole
from backends.bundle import Bundle, Role, Target
from backends.contract import Backend
from backends.errors import BundleDamagedError, NoBackendError
from backends.machine import describe_processor, usable_cores

# Fastest first, each with the library that it needs.
RUNTIMES: dict[Target, str] = {"trt": "tensorrt", "ov": "openvino", "onnx": "onnxruntime"}
PROBE_SECONDS = 300  # ten times what a slow box takes to load and run every graph


@dataclass(frozen=True)
class Selection:
    target: Target
    passed_over: dict[Target, str]  # why each faster runtime is not used
    device: str
    precisions: dict[Role, str]


class ProbeResult(msgspec.Struct):
    """What a probe found."""

    device: str = ""
    failure: str | None = None
    bundle_damaged: bool = False


def select_target(bundle: Bundle, forced: Target | None, cache: Path | None) -> Selection:
    """The fastest runtime that gives the known answers here. A forced one never falls back."""
    passed_over: dict[Target, str] = {}
    for target in (forced,) if forced else RUNTIMES:
        verdict = _judge(bundle, target, cache)
        if not verdict.failure:
            return Selection(target, passed_over, verdict.device, bundle.precisions(target))
        if verdict.bundle_damaged:
            raise BundleDamagedError(verdict.failure)
        passed_over[target] = verdict.failure
    raise NoBackendError(f"no runtime can run {bundle.folder} ({_list(passed_over)})")


def open_backend(
    bundle: Bundle, target: Target, threads: int | None = None, cache: Path | None = None
) -> Backend:
    """Only the chosen runtime is imported. `cache` is a disposable folder for compiled graphs."""
    threads = threads or usable_cores()
    bundle = replace(bundle, cache=cache)
    if target == "trt":
        from backends.trt import TensorRtBackend

        return TensorRtBackend(bundle, cache)
    if target == "ov":
        from backends.ov import OpenVinoBackend

        return OpenVinoBackend(bundle, threads, cache)
    from backends.ort import OnnxRuntimeBackend

    return OnnxRuntimeBackend(bundle, threads, cache)


def _list(failures: Mapping[Target, str | None]) -> str:
    return "; ".join(f"{target}: {why}" for target, why in failures.items())


def _judge(bundle: Bundle, target: Target, cache: Path | None) -> ProbeResult:
    if target not in bundle.targets:
        return ProbeResult(failure="the bundle was not built for it")
    if not importlib.util.find_spec(RUNTIMES[target]):
        return ProbeResult(failure=f"{RUNTIMES[target]} is not installed")
    if not cache or target == "trt":  # a GPU can be there at one start and gone at the next
        return _probe(bundle, target, cache)
    facts = [target, (bundle.manifest.models, bundle.manifest.files), *_platform(target)]
    memory = cache / "probes" / hashlib.sha256(msgspec.json.encode(facts)).hexdigest()
    with contextlib.suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(memory.read_bytes(), type=ProbeResult)
    verdict = _probe(bundle, target, cache)
    if not verdict.failure:
        with contextlib.suppress(OSError):  # a full or read-only cache costs only time
            write_whole(memory, msgspec.json.encode(verdict))
    return verdict


def _probe(bundle: Bundle, target: Target, cache: Path | None) -> ProbeResult:
    command = [sys.executable, "-P", "-m", "backends.probe", bundle.folder, target, cache or ""]
    try:
        child = subprocess.run(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=PROBE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return ProbeResult(failure=f"it gave no answer in {PROBE_SECONDS} s")
    if child.returncode == 0 and child.stdout:
        return msgspec.json.decode(child.stdout, type=ProbeResult)
    ending = (
        f"was killed by {signal.Signals(-child.returncode).name}"
        if child.returncode < 0
        else f"exited with status {child.returncode}"
    )
    runtime, processor, *_ = _platform(target)
    last_words = child.stderr.decode(errors="replace").strip().splitlines()[-1:]
    return ProbeResult(failure=": ".join([f"{runtime} {ending} on {processor}", *last_words]))


def _platform(target: Target) -> list[str]:
    """The runtime's version, the processor's name, and all else that selects its instructions."""
    library = RUNTIMES[target]
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):  # TensorRT's name varies
        library += f" {importlib.metadata.version(library)}"
    return [library, *describe_processor()]
