"""From checkpoints to a bundle, step by step."""

from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import msgspec

from backends.bundle import Bundle, ModelEntry, Role, Target
from export.assembly.calibration import (
    generate_calibration_pages,
    pick_site_pages,
    read_calibration_pages,
)
from export.assembly.engines import build_local_engines
from export.assembly.publish import check_replaceable, publish
from export.assembly.samples import write_samples
from export.bundle_layout import ENTRY_NAME, Contents, Traced
from export.cache import StepCache, code_of, versions
from export.checkpoints.sources import Checkpoint
from export.gate import selection
from export.gate.evaluator import PAGE_LIBRARIES, Evaluator
from export.gate.suites import crops, lines, tables, unified
from export.quantize.recipes import Wanted

SUITES = [lines.SUITE, tables.SUITE, unified.SUITE, crops.SUITE]


@dataclass(frozen=True)
class BuildRequest:
    checkpoints: dict[Role, Checkpoint]
    targets: list[Target]
    out: Path
    precision: Wanted = "auto"
    calibration: Path | None = None  # a folder of the site's own scans


def build_bundle(request: BuildRequest, cache: StepCache) -> Bundle:
    check_replaceable(request.out, request.checkpoints)
    site_pages = pick_site_pages(request.calibration) if request.calibration else None
    models = {role: trace(checkpoint, cache) for role, checkpoint in request.checkpoints.items()}
    suites = [suite for suite in SUITES if models.keys() >= set(suite.roles)]
    evaluators = [
        Evaluator(cache, suite, models, target) for target in request.targets for suite in suites
    ]
    for evaluator in evaluators:
        selection.check_float(evaluator)
    if site_pages:
        floats = (Evaluator(cache, suite, models, "ov").floats.items() for suite in suites)
        calibration = read_calibration_pages(cache, site_pages, models, dict(chain(*floats)))
    else:
        calibration = generate_calibration_pages(cache)
    samples = cache.step(
        "generate the self-test's pages",
        [
            code_of("export.assembly.samples", within=("export.synthetic",)),
            versions(*PAGE_LIBRARIES),
        ],
        write_samples,
    )
    contents = Contents(models, {target: {} for target in request.targets}, samples)
    for evaluator in evaluators:
        choice, report = selection.choose(evaluator, request.precision, calibration)
        contents.choices[evaluator.target].update(choice)
        contents.report.extend(report)
    if "trt" in request.targets:
        contents = replace(contents, engines=build_local_engines(contents, cache))
    bundle = publish(contents, request.out)
    cache.drop_unused()
    return bundle


def trace(checkpoint: Checkpoint, cache: StepCache) -> Traced:
    def write(folder: Path) -> None:
        # Late, since PyTorch is slow to import.
        from export.checkpoints.loading import open_checkpoint
        from export.checkpoints.tracing import export_model

        with open_checkpoint(checkpoint) as source:
            export_model(source, folder)

    # A family takes its shapes and settings from its recogniser.
    within = ("export.models", "appliance.models", "backends.rows")
    code = code_of(
        checkpoint.family.module,
        "export.checkpoints.loading",
        "export.checkpoints.tracing",
        within=within,
    )
    libraries = versions("torch", "transformers", "onnxscript")
    step = cache.step(
        f"export {checkpoint.source} to ONNX",
        [checkpoint.digest, checkpoint.family, code, libraries],
        write,
    )
    entry = msgspec.json.decode((step.folder / ENTRY_NAME).read_bytes(), type=ModelEntry)
    entry.source, entry.revision = checkpoint.source, checkpoint.revision
    entry.licence = checkpoint.licence
    return Traced(entry, step)
