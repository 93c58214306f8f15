"""TensorRT engines for the bundle, where the workstation has a GPU to build them on."""

import os
import shutil
import tempfile
from pathlib import Path

from backends.bundle import describe_file
from backends.errors import GpuError
from backends.known_answer import check_known_answers
from backends.selection import open_backend
from export import progress
from export.bundle_layout import Contents, lay_out
from export.cache import CachedStep, StepCache


def build_local_engines(contents: Contents, cache: StepCache) -> CachedStep | None:
    with tempfile.TemporaryDirectory() as folder:
        draft = lay_out(contents, Path(folder), os.symlink)
        try:
            backend = open_backend(draft, "trt", cache=cache.folder)
        except GpuError as error:
            progress.say(f"No TensorRT engines are built here, since {error}.")
            progress.say("Build them on the box, with `pagebox engines`.")
            return None
        from backends.trt.builder import build_engines  # it imports only where TensorRT is

        engines = build_engines(draft, cache.folder, progress.say)
        check_known_answers(backend)  # which came from ONNX Runtime

    def gather(into: Path) -> None:
        for engine in engines:
            shutil.copy(engine, into)

    return cache.step("gather the engines", list(map(describe_file, engines)), gather)
