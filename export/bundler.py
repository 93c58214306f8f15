"""From checkpoints to a bundle, step by step."""

from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import msgspec

from backends.bundle import Bundle, ModelEntry, Role, Target
from export import gate
from export.cache import Cache, code_of, versions
from export.calibration import generated_sheets, pick_site_pages, site_sheets
from export.engines import local_engines
from export.layout import ENTRY_NAME, Contents, Traced
from export.publish import check_replaceable, publish
from export.recipes import Wanted
from export.samples import write_samples
from export.sources import Checkpoint
from export.trials import crops, lines, tables, unified
from export.workshop import PAGE_LIBRARIES, Workshop

TRIALS = [lines.TRIAL, tables.TRIAL, unified.TRIAL, crops.TRIAL]


@dataclass(frozen=True)
class Order:
    checkpoints: dict[Role, Checkpoint]
    targets: list[Target]
    out: Path
    precision: Wanted = "auto"
    calibration: Path | None = None  # a folder of the site's own scans


def build_bundle(order: Order, cache: Cache) -> Bundle:
    check_replaceable(order.out, order.checkpoints)
    site_pages = pick_site_pages(order.calibration) if order.calibration else None
    models = {role: trace(checkpoint, cache) for role, checkpoint in order.checkpoints.items()}
    trials = [trial for trial in TRIALS if models.keys() >= set(trial.roles)]
    workshops = [
        Workshop(cache, trial, models, target) for target in order.targets for trial in trials
    ]
    for workshop in workshops:
        gate.check_float(workshop)
    if site_pages:
        floats = (Workshop(cache, trial, models, "ov").floats.items() for trial in trials)
        calibration = site_sheets(cache, site_pages, models, dict(chain(*floats)))
    else:
        calibration = generated_sheets(cache)
    samples = cache.step(
        "generate the self-test's pages",
        [code_of("export.samples", within=("export.synthetic",)), versions(*PAGE_LIBRARIES)],
        write_samples,
    )
    contents = Contents(models, {target: {} for target in order.targets}, samples)
    for workshop in workshops:
        choice, report = gate.choose(workshop, order.precision, calibration)
        contents.choices[workshop.target].update(choice)
        contents.report.extend(report)
    if "trt" in order.targets:
        contents = replace(contents, engines=local_engines(contents, cache))
    bundle = publish(contents, order.out)
    cache.drop_unused()
    return bundle


def trace(checkpoint: Checkpoint, cache: Cache) -> Traced:
    def write(folder: Path) -> None:
        from export.loading import loaded  # late, since PyTorch is slow to import
        from export.tracing import export_model

        with loaded(checkpoint) as source:
            export_model(source, folder)

    # A family takes its shapes and settings from its recogniser.
    within = ("export.models.", "appliance.recognize", "backends.rows")
    code = code_of(checkpoint.family.module, "export.loading", "export.tracing", within=within)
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
