"""From a recipe to a checkpoint, stage by stage."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from statistics import mean

import cv2
import torch
from huggingface_hub.errors import StrictDataclassError
from torch.utils.data import DataLoader

from export import progress
from export.checkpoints.loading import open_checkpoint_with
from export.checkpoints.sources import Checkpoint
from export.errors import BadArgumentsError
from export.models.checkpoint import read_json
from export.training.batches import Batches, ExampleCache
from export.training.errors import RecipeError, StoppedError
from export.training.examples import Example, Reads, generate_examples
from export.training.formula import FormulaLearner
from export.training.labelled import hash_folder, read_labelled_examples
from export.training.learner import EncodedExample, Learner
from export.training.loop import Score, StageLoop, select_trained_weights
from export.training.recipe import LABELLED, Stage, TrainingRecipe
from export.training.run_folder import Record, RunFolder, open_run_folder
from export.training.strata import Mix

SAVE_SECONDS = 120  # the most work that a power cut costs
REPORTS_IN_A_STAGE = 20
MOST_SCORED = 256  # held-out examples of each source
VOCABULARY_EXAMPLES = 300  # of each source

Sources = dict[str, list[Example]]


@dataclass(frozen=True)
class TrainingRequest:
    recipe: TrainingRecipe
    out: Path
    start: Checkpoint | None = None  # None: the recipe's new model
    labelled: Path | None = None
    device: str = "cpu"
    workers: int = 0  # processes that draw the examples; 0: this one


def train(request: TrainingRequest, must_stop: Callable[[], bool] = lambda: False) -> Record:
    """Go on from whatever `request.out` has saved. `must_stop` is asked after each step."""
    _check(request)
    recipe = request.recipe
    family = _family(recipe)
    inputs = {
        "checkpoint": request.start.digest if request.start else None,
        "labelled folder": hash_folder(request.labelled) if request.labelled else None,
    }
    with open_run_folder(request.out, Record(1, recipe, inputs)) as folder:
        if folder.record.finished:
            return folder.record
        reads = family.reads(_model_type(request))
        learnt, held_out = split_sources(recipe, request.labelled, reads)
        torch.manual_seed(recipe.seed)
        first = folder.first_checkpoint(partial(_write_first, request, family, learnt))
        learner = family(first)
        for stage in recipe.stages:
            select_trained_weights(learner, stage)  # refuses a last stage before the first has run
        learner.model.to(request.device)
        size = sum(weight.numel() for weight in learner.model.parameters())
        progress.say(f"{size / 1e6:.1f} million weights, on {request.device}")
        _Stages(request, folder, learner, learnt, held_out).run(must_stop)
        if request.start and (card := request.start.weights.with_name("README.md")).exists():
            shutil.copyfile(card, request.out / card.name)  # the exporter reads the licence there
        folder.finish(learner)
        return folder.record


def split_sources(
    recipe: TrainingRecipe, labelled: Path | None, reads: Reads
) -> tuple[Sources, Sources]:
    """The examples to learn, and those held out."""
    learnt: Sources = {}
    held_out: Sources = {}
    for name in recipe.sources:
        if labelled and name == LABELLED:
            examples = read_labelled_examples(labelled, reads)
        else:
            examples = generate_examples(recipe.generated[name], reads)
        learnt[name], held_out[name] = [], []
        for example in examples:
            (held_out if example.is_held_out(recipe.held_out) else learnt)[name].append(example)
        if not learnt[name]:
            raise RecipeError(f"every example of `{name}` is held out: set held_out = 0")
    return learnt, held_out


def _check(request: TrainingRequest) -> None:
    if not (request.start or request.recipe.model):
        raise BadArgumentsError("the recipe has no [model]: name a checkpoint with --from")
    if LABELLED in request.recipe.sources and not request.labelled:
        raise BadArgumentsError("the recipe mixes in your own scans: name them with --labelled")
    if request.labelled and LABELLED not in request.recipe.sources:
        raise BadArgumentsError(f"--labelled would go unused: no stage has `{LABELLED}` in its mix")
    if request.device == "cuda" and not torch.cuda.is_available():
        raise BadArgumentsError("--device cuda: PyTorch finds no GPU")


def _family(recipe: TrainingRecipe) -> type[Learner]:
    if recipe.role == "formula":
        return FormulaLearner
    from export.training.unified import UnifiedLearner  # late, since transformers is slow to import

    return UnifiedLearner


def _model_type(request: TrainingRequest) -> object:
    files = {path.name: path for path in request.start.settings} if request.start else {}
    config = read_json(files["config.json"]) if files else request.recipe.model or {}
    return config.get("model_type")


def _write_first(
    request: TrainingRequest, family: type[Learner], learnt: Sources, folder: Path
) -> None:
    if request.start:
        with open_checkpoint_with(family, request.start) as learner:
            learner.save(folder)
        return
    pages = (example.load() for e in learnt.values() for example in _sample(e, VOCABULARY_EXAMPLES))
    try:
        family.write_new(folder, request.recipe.model or {}, pages, request.recipe.vocabulary)
    except (ValueError, TypeError, StrictDataclassError) as error:
        raise RecipeError(f"[model] cannot be built: {' '.join(str(error).split())}") from error


def _sample(examples: list[Example], most: int) -> list[Example]:
    return Random(0).sample(examples, min(most, len(examples)))


def _start_worker(_: int) -> None:
    os.setpgrp()  # Ctrl-C must not end a worker within a step
    cv2.setNumThreads(1)


@dataclass
class _Stages:
    request: TrainingRequest
    folder: RunFolder
    learner: Learner
    learnt: Sources
    held_out: Sources

    def __post_init__(self) -> None:
        self._cache = ExampleCache(self.learner)

    def run(self, must_stop: Callable[[], bool]) -> None:
        optimizers = self.folder.resume(self.learner)
        record, saved = self.folder.record, time.monotonic()
        for stage in self.request.recipe.stages[len(record.scores) :]:
            loop = StageLoop(self.learner, self.request.recipe, stage, self.request.device)
            if record.step:
                loop.restore(optimizers)
                progress.say(f"{stage.name}: resuming after step {record.step}")
            for _ in self._take_steps(stage, loop):
                if (stopping := must_stop()) or time.monotonic() > saved + SAVE_SECONDS:
                    self.folder.save(self.learner, loop.state())
                    saved = time.monotonic()
                if stopping:
                    raise StoppedError(
                        f"stopped after step {record.step} of `{stage.name}`: "
                        "the same command goes on from there"
                    )
            record.scores.append(self._score_held_out(stage, loop))
            record.step = 0
            self.folder.save(self.learner, [])

    def _take_steps(self, stage: Stage, loop: StageLoop) -> Iterator[None]:
        record, started = self.folder.record, time.monotonic()
        seed = self.request.recipe.seed, len(record.scores)
        batches: DataLoader[list[EncodedExample]] = DataLoader(
            Batches(self._cache, Mix(self.learnt, stage.mix), stage, seed),
            batch_size=None,
            sampler=range(record.step, stage.steps),
            num_workers=self.request.workers,
            collate_fn=list,
            worker_init_fn=_start_worker,
            # A forked worker inherits the runtimes' thread pools without their threads, and
            # crashes or hangs when it collects one as garbage.
            multiprocessing_context="spawn" if self.request.workers else None,
        )
        losses = []
        for batch in batches:
            torch.manual_seed(hash((*seed, record.step)))  # for dropout
            losses.append(loop.learn(batch, record.step))
            record.step += 1
            if record.step % -(-stage.steps // REPORTS_IN_A_STAGE) == 0:
                progress.say(
                    f"{time.monotonic() - started:5.0f} s  {stage.name}: "
                    f"step {record.step} of {stage.steps}, loss {mean(losses):.4f}"
                )
                losses.clear()
            yield

    def _score_held_out(self, stage: Stage, loop: StageLoop) -> dict[str, Score]:
        scores = {}
        for name in stage.mix:
            if examples := _sample(self.held_out[name], MOST_SCORED):
                score = loop.score([self._cache.encode(one, stage.plain) for one in examples])
                scores[name] = score
                progress.say(
                    f"{stage.name}: of {score.examples} held out from {name}, {score.exact:.1f}% "
                    f"are exact, and {score.tokens:.1f}% of their tokens"
                )
        return scores
