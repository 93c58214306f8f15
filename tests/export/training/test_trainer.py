"""The loop: learning, freezing, resuming, and what it refuses."""

import os
import signal
import subprocess
import sys
from dataclasses import replace
from itertools import count

import msgspec
import pytest
import torch
from safetensors.torch import load_file

from export.checkpoints.sources import find_checkpoint
from export.errors import BadArgumentsError, WouldReplaceError
from export.training.errors import DivergedError, RecipeError, StoppedError
from export.training.examples import generate_examples
from export.training.formula import FormulaLearner
from export.training.loop import StageLoop
from export.training.run_folder import Record, open_run_folder
from export.training.trainer import TrainingRequest, train
from tests.support.models.training import TINY_MODELS, formula_recipe, label_formula

pytestmark = pytest.mark.usefixtures("one_thread")

TWO_STAGES = {"noisy": 0.5}, {"name": "second", "noisy": 0.5, "frozen": ["encoder"]}


def weights_of(folder):
    return load_file(folder / "model.safetensors")


def changed(before, after):
    return {name for name in before if not before[name].equal(after[name])}


def after_steps(steps):
    taken = count(1)
    return lambda: next(taken) == steps


def new_learner(recipe, folder):
    pages = [example.load() for example in generate_examples(recipe.generated["short"], None)]
    torch.manual_seed(0)
    FormulaLearner.write_new(folder, recipe.model, pages, recipe.vocabulary)
    learner = FormulaLearner(folder)
    return learner, [learner.encode(page, False) for page in pages]


@pytest.mark.parametrize("family", TINY_MODELS)
def test_each_family_learns_a_few_formulas(tmp_path, family):
    stage = {"steps": 160, "learning_rate": 1e-2}
    recipe = formula_recipe(stage, family=family, optimizer="muon", bfloat16=False)
    train(TrainingRequest(recipe, tmp_path))

    learner = FormulaLearner(tmp_path)
    examples = generate_examples(recipe.generated["short"], None)
    batch = [learner.encode(example.load(), False) for example in examples]

    assert StageLoop(learner, recipe, recipe.stages[0], "cpu").score(batch).exact == 100
    assert find_checkpoint("formula", str(tmp_path)).family.role == "formula"


@pytest.mark.parametrize(("optimizer", "workers"), [("adamw", 0), ("muon", 1)])
def test_a_resumed_training_gives_the_same_weights(tmp_path, monkeypatch, optimizer, workers):
    monkeypatch.setattr(os, "fork", lambda: pytest.fail("a process with native threads forked"))
    recipe = formula_recipe(*TWO_STAGES, optimizer=optimizer)
    train(TrainingRequest(recipe, tmp_path / "whole"))

    order = TrainingRequest(recipe, tmp_path / "pieces")
    for steps in (2, 2, 1):  # within a stage, at its end, and within the next
        with pytest.raises(StoppedError):
            train(order, after_steps(steps))
        assert not (order.out / "model.safetensors").exists()
    train(replace(order, workers=workers))

    assert not changed(weights_of(tmp_path / "whole"), weights_of(order.out))
    assert sorted(path.name for path in order.out.iterdir()) == [
        *("config.json", "model.safetensors", "tokenizer.json", "training.json")
    ]
    assert train(order, after_steps(1)).finished


def test_frozen_parts_keep_their_weights_and_statistics(tmp_path):
    train(TrainingRequest(formula_recipe(), tmp_path / "first"))
    label_formula(tmp_path / "labelled", "a.png")
    stage = {"frozen": ["encoder", "decoder"], "unfrozen": ["encoder_top"], "mix": {"labelled": 1}}
    start = find_checkpoint("formula", str(tmp_path / "first"))

    train(TrainingRequest(formula_recipe(stage), tmp_path / "second", start, tmp_path / "labelled"))

    names = changed(weights_of(tmp_path / "first"), weights_of(tmp_path / "second"))
    assert {".".join(name.split(".")[:3]) for name in names} == {
        *("encoder.stages.2", "encoder.after.2")
    }


def test_the_loss_weighs_structure_and_ignores_how_a_batch_is_cut(tmp_path):
    recipe = formula_recipe({"structure_weight": 3}, family="unimernet", bfloat16=False, at_once=4)
    stage = msgspec.structs.replace(recipe.stages[0], frozen=["encoder"])
    learner, batch = new_learner(recipe, tmp_path)
    answers = torch.tensor([token for encoded in batch for token in encoded.answer])
    alone = torch.cat([learner.logits([encoded]) for encoded in batch])
    losses = torch.nn.functional.cross_entropy(alone, answers, reduction="none")
    spelt = [learner._tokenizer.decode([token], False).strip() for token in answers.tolist()]
    structure = {*"{}^_", "\\frac", "\\sqrt", "</s>"}
    weights = torch.tensor([3.0 if token in structure else 1.0 for token in spelt])

    loss = StageLoop(learner, recipe, stage, "cpu").learn(batch, 0)

    assert loss == pytest.approx((losses @ weights / weights.sum()).item(), rel=1e-5)


def test_held_out_examples_are_scored_after_each_stage(tmp_path):
    generated = {"short": {"kinds": ["formula"], "count": 12}}

    train(TrainingRequest(formula_recipe({}, {}, generated=generated, held_out=0.5), tmp_path))

    record = msgspec.json.decode((tmp_path / "training.json").read_bytes(), type=Record)
    first, second = (scores["short"] for scores in record.scores)
    assert 0 < first.examples == second.examples < 12
    assert first.tokens < second.tokens


def test_a_folder_that_holds_anything_else_is_refused(tmp_path):
    recipe, labelled = formula_recipe({"mix": {"labelled": 1}}), tmp_path / "labelled"
    label_formula(labelled, "a.png")
    order = TrainingRequest(recipe, tmp_path / "out", labelled=labelled)
    with pytest.raises(StoppedError):
        train(order, after_steps(1))

    with pytest.raises(WouldReplaceError, match="no training of ours"):
        train(TrainingRequest(formula_recipe(), labelled))
    with pytest.raises(WouldReplaceError, match="another recipe"):
        train(TrainingRequest(formula_recipe(), order.out))
    label_formula(labelled, "a.png", seed=1)
    with pytest.raises(WouldReplaceError, match="another labelled folder"):
        train(order)
    with (
        open_run_folder(tmp_path / "busy", Record(1, recipe, {})),
        pytest.raises(WouldReplaceError, match="is running"),
    ):
        train(TrainingRequest(formula_recipe(), tmp_path / "busy"))


SCAN = TINY_MODELS["unimernet-raster-scan"]


@pytest.mark.parametrize(
    ("recipe", "error", "cause"),
    [
        (formula_recipe(model=None), BadArgumentsError, "--from"),
        (formula_recipe({"mix": {"labelled": 1}}), BadArgumentsError, "--labelled"),
        (formula_recipe(model=SCAN | {"size": [60, 128]}), RecipeError, "multiples of 16"),
        (formula_recipe(model=SCAN | {"widht": 8}), RecipeError, "widht"),
        (
            formula_recipe({}, {"frozen": ["encoder", "projector", "decoder"]}),
            RecipeError,
            "freezes the whole model",
        ),
        (formula_recipe({"learning_rate": 1e6, "steps": 30}), DivergedError, "lower learning rate"),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_the_folder_free(tmp_path, recipe, error, cause):
    with pytest.raises(error, match=cause):
        train(TrainingRequest(recipe, tmp_path))

    assert train(TrainingRequest(formula_recipe({"steps": 1}), tmp_path)).finished


@pytest.mark.release
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_the_command_saves_on_a_signal_and_resumes_exactly(tmp_path, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    recipe = formula_recipe({"steps": 100, "noisy": 0.5}, optimizer="muon")
    (tmp_path / "recipe.toml").write_text(toml_of(msgspec.to_builtins(recipe), "\n"))
    command = [sys.executable, "-m", "export.training.cli", tmp_path / "recipe.toml"]
    command += ["--device", device, "--threads", "1", "--workers", "1", "--out"]
    subprocess.run([*command, tmp_path / "whole"], check=True)

    with subprocess.Popen(
        [*command, tmp_path / "pieces"], stderr=subprocess.PIPE, text=True, process_group=0
    ) as stopped:
        next(line for line in stopped.stderr if "loss" in line)
        os.killpg(stopped.pid, signal.SIGINT)  # as a terminal does: the worker gets it too
        assert "the same command goes on" in stopped.stderr.read()
    assert stopped.returncode == StoppedError.exit_status
    subprocess.run([*command, tmp_path / "pieces"], check=True)

    assert not changed(weights_of(tmp_path / "whole"), weights_of(tmp_path / "pieces"))


def toml_of(value, between=None):
    if isinstance(value, dict):
        pairs = [f"{key} = {toml_of(item)}" for key, item in value.items() if item is not None]
        return between.join(pairs) if between else f"{{{', '.join(pairs)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml_of, value))}]"
    return msgspec.json.encode(value).decode()
