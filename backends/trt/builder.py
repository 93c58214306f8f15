"""Build a bundle's engines for the GPU of this machine. It needs TensorRT and no PyTorch."""

import time
from collections.abc import Callable
from pathlib import Path

import tensorrt as trt

from backends.bundle import ENGINES_FOLDER, Bundle
from backends.cache_files import load_checked, store_checked
from backends.errors import GpuError, NoBackendError
from backends.trt.engine import LOG, ShapeProfile, engine_name, load_engine, profile_of

TIMINGS_NAME = "timings.cache"
# TensorRT only warns of a Q/DQ form that it cannot take, and then computes something else.
QUANTIZATION_WORDS = ("quantiz", "q/dq", "uint8", "zero point", "zero_point", "zeropoint")


def build_engines(bundle: Bundle, cache: Path, progress: Callable[[str], None]) -> list[Path]:
    """Build each engine that is missing or does not load, and give those now in `cache`."""
    if "trt" not in bundle.targets:
        raise NoBackendError(f"{bundle.folder} was not exported with --target trt")
    models = bundle.manifest.models
    graphs = [(role, name) for role, model in models.items() for name in model.graphs]
    paths = []
    for number, (role, name) in enumerate(graphs, 1):
        path = cache / ENGINES_FOLDER / engine_name(bundle, role, name)
        title = f"[{number}/{len(graphs)}] {path.name}"
        try:
            load_engine(bundle, role, name, cache)
        except GpuError:
            progress(f"{title}: building")
            started = time.monotonic()
            profile = profile_of(models[role].graphs[name])
            build_engine(bundle.graph_file(role, name, "trt"), profile, path)
            progress(f"{title}: built in {time.monotonic() - started:.0f} s")
        else:
            progress(f"{title}: already there")
        paths.append(path)
    return [path for path in paths if path.exists()]


def build_engine(graph: Path, profile: ShapeProfile, destination: Path) -> None:
    """Timings of the GPU's kernels are kept beside the engine, and shorten later builds."""
    LOG.clear()
    builder = trt.Builder(LOG)
    # Version 10 needs this flag, and 11 has no other mode.
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(network, LOG)
    if not parser.parse_from_file(str(graph)):
        raise LOG.failure(f"TensorRT cannot read {graph}")
    config = builder.create_builder_config()
    ranges = builder.create_optimization_profile()
    for name, shapes in profile.items():
        ranges.set_shape(name, *shapes)
    if config.add_optimization_profile(ranges) < 0:
        raise LOG.failure(f"TensorRT rejects the shapes of {graph}")
    timings_file = destination.with_name(TIMINGS_NAME)
    for stored in (load_checked(timings_file) or b"", b""):
        timings = config.create_timing_cache(stored)  # one from another GPU is refused
        if timings and config.set_timing_cache(timings, False):
            break
    plan = builder.build_serialized_network(network, config)
    if plan is None:
        raise LOG.failure(f"TensorRT cannot build {graph}")
    for message in [*LOG.errors, *sorted(LOG.warnings)]:
        if any(word in message.lower() for word in QUANTIZATION_WORDS):
            raise GpuError(f"TensorRT would misread the quantization of {graph}: {message}")
    store_checked(destination, memoryview(plan))
    store_checked(timings_file, memoryview(config.get_timing_cache().serialize()))
