"""Lay finished steps out as a bundle: a draft of links for the gate, or the one that ships."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from msgspec.structs import replace

from backends.bundle import (
    ENGINES_FOLDER,
    FORMAT_VERSION,
    MANIFEST_NAME,
    Bundle,
    FileEntry,
    Manifest,
    ModelEntry,
    ReportRow,
    Role,
    SelfTestPage,
    Target,
    Variant,
)
from export.cache import CachedStep
from export.quantize.recipes import Recipe

# Where the steps that export a model, and that draw the self-test pages, list what they made.
ENTRY_NAME, SAMPLES_NAME = "entry.json", "samples.json"
INT4_TWIN = ".int4"  # ends the name of an asset that stands in for another beside INT4 graphs


@dataclass(frozen=True)
class Traced:
    """A model as ONNX graphs and assets. Its entry has no variants."""

    entry: ModelEntry
    step: CachedStep


@dataclass(frozen=True)
class Prepared:
    """One graph, made by one recipe for one target."""

    recipe: Recipe
    step: CachedStep
    main_file: str
    known_answer: CachedStep | None = None


GraphKey = tuple[Role, str]  # a role, and one of its graphs
Choice = dict[GraphKey, Prepared]


@dataclass(frozen=True)
class Contents:
    models: dict[Role, Traced]
    choices: dict[Target, Choice]
    samples: CachedStep | None = None
    engines: CachedStep | None = None  # TensorRT's, where the workstation has a GPU
    report: list[ReportRow] = field(default_factory=list)


def lay_out(contents: Contents, folder: Path, place: Callable[[Path, Path], object]) -> Bundle:
    """Write a bundle into a folder, its manifest last. `place` copies or links one file."""
    files: dict[str, FileEntry] = {}

    def add(step: CachedStep, name: str, within: str) -> str:
        (folder / within).mkdir(parents=True, exist_ok=True)
        place(step.folder / name, folder / within / name)
        files[f"{within}/{name}"] = step.files[name]
        return f"{within}/{name}"

    def variant(prepared: Prepared, within: str) -> Variant:
        names = sorted(prepared.step.files, key=lambda name: name != prepared.main_file)
        answer = prepared.known_answer
        return Variant(
            prepared.recipe.precision,
            prepared.recipe.name,
            [add(prepared.step, name, within) for name in names],
            add(answer, next(iter(answer.files)), within) if answer else None,
            prepared.recipe.bfloat16,
        )

    def model(role: Role, traced: Traced) -> ModelEntry:
        graphs = {
            name: replace(
                graph,
                variants={
                    target: variant(choice[role, name], f"{role}/{target}")
                    for target, choice in contents.choices.items()
                },
            )
            for name, graph in traced.entry.graphs.items()
        }
        is_int4 = any(v.precision == "int4" for g in graphs.values() for v in g.variants.values())
        chosen = {name: name for name in traced.entry.assets if not name.endswith(INT4_TWIN)}
        if is_int4:
            chosen |= {name.removesuffix(INT4_TWIN): name for name in sorted(traced.entry.assets)}
        assets = {name: add(traced.step, file, role) for name, file in chosen.items()}
        return replace(traced.entry, graphs=graphs, assets=assets)

    def samples(step: CachedStep) -> dict[str, SelfTestPage]:
        listed = (step.folder / SAMPLES_NAME).read_bytes()
        return {
            name: replace(sample, file=add(step, sample.file, "samples"))
            for name, sample in msgspec.json.decode(listed, type=dict[str, SelfTestPage]).items()
        }

    if contents.engines:
        for name in contents.engines.files:
            add(contents.engines, name, ENGINES_FOLDER)
    manifest = Manifest(
        FORMAT_VERSION,
        {role: model(role, traced) for role, traced in contents.models.items()},
        files,
        samples(contents.samples) if contents.samples else {},
        contents.report,
    )
    (folder / MANIFEST_NAME).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)))
    return Bundle(folder, manifest)
