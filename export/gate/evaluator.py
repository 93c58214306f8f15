"""The cached steps that prepare and measure the graphs of one suite for one target."""

import contextlib
import importlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np

from backends.bundle import Role, Target
from backends.contract import PAST, Backend, Tensors
from backends.known_answer import write_known_answer
from backends.selection import open_backend
from export.bundle_layout import Choice, Contents, GraphKey, Prepared, Traced, lay_out
from export.cache import CachedStep, StepCache, code_of, versions
from export.errors import RefusedError
from export.gate.labelled_pages import load_pages, save_pages
from export.gate.recording import Memory, RecordingBackend, record
from export.gate.suites.suite import EvaluationSuite, Scores
from export.quantize.recipes import FLOAT, Recipe
from export.targets import TARGETS

RUNTIMES = {"ov": ("backends.ov", "openvino"), "onnx": ("backends.ort", "onnxruntime")}
PAGE_LIBRARIES = ("matplotlib", "numpy", "opencv-python-headless", "pillow", "pymupdf")
WRITING_CODE = ("export.targets", "export.quantize.compression", "export.targets.outer_cache")
SCORING_CODE = (
    *("appliance.pixels", "appliance.geometry", "appliance.text", "appliance.imaging"),
    *("appliance.intake", "appliance.models", "appliance.ocr", "backends.rows"),
    *("export.gate.doctags", "export.gate.measures", "export.gate.labelled_pages"),
)
# Enough inputs to find, in the middle by size, an ordinary one for a known answer.
KNOWN_ANSWER_CHOICES = 3


class Outcome(msgspec.Struct):
    scores: Scores
    seconds: dict[str, float]  # spent in each graph


class Evaluator:
    def __init__(
        self, cache: StepCache, suite: EvaluationSuite, models: dict[Role, Traced], target: Target
    ) -> None:
        self.suite, self.target = suite, target
        self._cache = cache
        self._models = {role: models[role] for role in suite.roles}
        self._runtime = TARGETS[target].gated_on
        self._memory: Memory = {}
        self.floats = {
            (role, graph): self._prepare((role, graph), FLOAT, None, self._runtime)
            for role, model in self._models.items()
            for graph in model.entry.graphs
        }

    def prepare(self, key: GraphKey, recipe: Recipe, calibration: CachedStep) -> Prepared:
        samples = self._samples(key, calibration) if recipe.needs_samples else None
        return self._prepare(key, recipe, samples, self.target)

    def measure(self, choice: Choice) -> Outcome:
        stored = self._held_out()

        def compute() -> Outcome:
            with self._backend(choice) as backend:
                recording = RecordingBackend(backend, self._memory)
                scores = self.suite.score(recording, load_pages(stored.folder))
            return Outcome(scores, recording.seconds)

        recipes = ", ".join(f"{key[1]} {prepared.recipe.name}" for key, prepared in choice.items())
        key = ["measure", stored.digest, self._identity(choice)]
        return self._cache.value(f"{self.target}: measure {recipes}", key, Outcome, compute)

    def known_answer(self, key: GraphKey, choice: Choice) -> CachedStep:
        """Record a graph's input and output on a generated page. No site's may enter a bundle."""
        stored = self._held_out()

        def write(folder: Path) -> None:
            with self._backend(choice) as backend:
                inputs = self._record(backend, key, stored, KNOWN_ANSWER_CHOICES)
                inputs.sort(key=lambda tensors: sum(tensor.size for tensor in tensors.values()))
                path = folder / f"{key[1]}.known.npz"
                write_known_answer(backend, *key, inputs[len(inputs) // 2], path)

        code = code_of("backends.known_answer", within=("backends.rows",))
        step_key = ["known answer", key, code, stored.digest, self._identity(choice)]
        return self._cache.step(f"{self.target}: known answer of {key[1]}", step_key, write)

    def _prepare(
        self, key: GraphKey, recipe: Recipe, samples: CachedStep | None, target: Target
    ) -> Prepared:
        role, graph = key
        traced, writer = self._models[role].step, TARGETS[target]
        source, main_file = f"{graph}.onnx", graph + writer.suffix

        def write(folder: Path) -> None:
            inputs = [dict(np.load(samples.folder / n)) for n in samples.files] if samples else []
            module = importlib.import_module(writer.module)  # late, since NNCF is slow to import
            module.write(traced.folder / source, recipe, inputs, folder / main_file)

        code = code_of(writer.module, within=WRITING_CODE)
        libraries = versions("nncf", "onnx", RUNTIMES[writer.gated_on][1])
        step_key = [
            graph,
            traced.files[source],
            recipe,
            samples and samples.digest,
            code,
            libraries,
        ]
        step = self._cache.step(f"{target}: prepare {graph} {recipe.name}", step_key, write)
        return Prepared(recipe, step, main_file)

    def _samples(self, key: GraphKey, calibration: CachedStep) -> CachedStep:
        role, graph = key
        shapes = self._models[role].entry.graphs[graph].shapes
        no_past = {
            name: np.zeros(smallest, np.float32)
            for name, (smallest, _, _) in shapes.items()
            if name.startswith(PAST)
        }

        def write(folder: Path) -> None:
            with self._backend(self.floats) as backend:
                samples = self._record(backend, key, calibration, self.suite.sample_counts[graph])
            if not samples:
                raise RefusedError(f"the calibration pages hold nothing for the {role} model")
            for number, tensors in enumerate(samples):
                np.savez(folder / f"{number:04}.npz", allow_pickle=False, **tensors, **no_past)

        step_key = ["samples", key, calibration.digest, self._identity(self.floats)]
        return self._cache.step(f"{self.target}: record inputs of {graph}", step_key, write)

    def _record(
        self, backend: Backend, key: GraphKey, stored: CachedStep, count: int
    ) -> list[Tensors]:
        pages = load_pages(stored.folder)
        return record(backend, key, lambda recording: self.suite.calls(recording, pages), count)

    def _held_out(self) -> CachedStep:
        code = code_of(
            self.suite.held_out.__module__,
            within=("export.synthetic", "export.gate.labelled_pages"),
        )
        return self._cache.step(
            f"generate the gate's pages for {self.suite.name}",
            ["held out", self.suite.name, code, versions(*PAGE_LIBRARIES)],
            lambda folder: save_pages(self.suite.held_out(), folder),
        )

    def _identity(self, choice: Choice) -> object:
        """All that decides what the recognisers do with a page."""
        module, library = RUNTIMES[self._runtime]
        return [
            [(prepared.step.digest, prepared.recipe.bfloat16) for prepared in choice.values()],
            [
                (model.entry.settings, [model.step.files[name] for name in model.entry.assets])
                for model in self._models.values()
            ],
            code_of(self.suite.score.__module__, within=SCORING_CODE),
            code_of(module, "export.gate.recording", within=(module,)),
            versions(library),
        ]

    def _backend(self, choice: Choice) -> contextlib.AbstractContextManager[Backend]:
        return open_draft_backend(self._models, choice, self._runtime)


@contextlib.contextmanager
def open_draft_backend(
    models: dict[Role, Traced], choice: Choice, runtime: Target
) -> Iterator[Backend]:
    with tempfile.TemporaryDirectory() as folder:
        bundle = lay_out(Contents(models, {runtime: choice}), Path(folder), os.symlink)
        yield open_backend(bundle, runtime)
