"""A tiny model of each family learns a few formulas, goes through the gate, and reads them back."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from appliance.models.formula.crop_input import prepare
from appliance.models.loader import Models
from appliance.options import Options
from appliance.pipeline import read_page
from appliance.text import latex
from backends.known_answer import check_known_answers
from backends.selection import open_backend
from export.assembly import bundler
from export.cache import StepCache
from export.checkpoints.sources import find_checkpoint
from export.errors import RefusedError
from export.gate.labelled_pages import LabelledPage, save_pages
from export.gate.suites import crops
from export.synthetic.formulas import crop_latex
from export.training.trainer import TrainingRequest, train
from tests.support.models.float_bundles import running
from tests.support.models.training import TINY_MODELS, formula_recipe, label_formula

pytestmark = pytest.mark.usefixtures("one_thread")


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    return StepCache(tmp_path_factory.mktemp("steps"))


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    """Short formulas, each with a beginning of its own."""
    folder = tmp_path_factory.mktemp("labelled")
    drawn = {seed: latex.tokens_of(crop_latex(seed, "en")) for seed in range(200)}
    short = {tokens[0]: seed for seed, tokens in drawn.items() if len(tokens) <= 15}
    samples = [label_formula(folder, f"{seed}.png", seed) for seed in list(short.values())[:4]]
    return folder, [LabelledPage(sample.pixels, sample.blocks) for sample in samples]


@pytest.fixture(scope="module")
def learnt(labelled):
    return labelled[1]


@pytest.fixture(scope="module")
def checkpoints(tmp_path_factory, labelled):
    folder = tmp_path_factory.mktemp("checkpoints")

    def trained(family):
        stage = {"steps": 110, "learning_rate": 1e-2, "mix": {"labelled": 1}}
        recipe = formula_recipe(stage, family=family, optimizer="muon", bfloat16=False)
        train(
            TrainingRequest(recipe, folder / family, labelled=labelled[0])
        )  # once: then it is finished
        return folder / family

    return trained


@pytest.fixture
def export(tmp_path, monkeypatch, steps, learnt):
    """The real exporter, but that it calibrates and gates on the formulas that were learnt."""
    pages = steps.step("pages", "learnt", lambda into: save_pages(learnt, into))
    monkeypatch.setattr(bundler, "generate_calibration_pages", lambda _: pages)
    monkeypatch.setattr(bundler, "write_samples", lambda f: (f / "samples.json").write_text("{}"))
    monkeypatch.setattr(bundler, "SUITES", [replace(crops.SUITE, held_out=lambda: learnt * 4)])

    def build(checkpoint, targets=("ov",), precision="int8"):
        found = {"formula": find_checkpoint("formula", str(checkpoint))}
        order = bundler.BuildRequest(found, list(targets), tmp_path / "bundle", precision)
        return bundler.build_bundle(order, steps)

    return build


def truths(pages):
    return [latex.tidy(labelled.blocks[0].latex) for labelled in pages]


@pytest.mark.parametrize("family", TINY_MODELS)
def test_int8_reads_back_what_was_learnt(family, checkpoints, export, learnt, tmp_path):
    bundle = export(checkpoints(family))
    assert bundle.manifest.models["formula"].family == family
    assert bundle.precisions("ov") == {"formula": "int8"}
    models = Models(open_backend(bundle, "ov", 1))
    check_known_answers(models.backend)
    blank = np.full((30, 90), 255, np.uint8)
    nothing, *readings = models.formula.read([blank, *(one.pixels for one in learnt)])
    assert [reading.latex for reading in readings] == truths(learnt)
    assert not any(reading.problem for reading in readings)
    assert (nothing.latex, nothing.problem) == ("", "invalid_latex")
    Image.fromarray(learnt[0].pixels).save(tmp_path / "formula.png")
    page = read_page(models, tmp_path / "formula.png", 0, Options(subject="formula"))
    assert [block.latex for block in page.blocks] == truths(learnt[:1])


@pytest.mark.release
@pytest.mark.parametrize("precision", ["int8", "int4"])
@pytest.mark.parametrize("family", TINY_MODELS)
def test_every_target_reads_back(family, precision, checkpoints, export, learnt):
    bundle = export(checkpoints(family), ("ov", "onnx", "trt"), precision)
    for target in "ov", "onnx", "trt":
        assert precision in bundle.precisions(target)["formula"]
        with running(bundle, target) as backend:
            check_known_answers(backend)
            readings = Models(backend).formula.read([labelled.pixels for labelled in learnt])
        assert [reading.latex for reading in readings] == truths(learnt)


def test_a_crop_reads_the_same_in_a_batch_of_other_sizes(checkpoints, export, learnt):
    model = Models(open_backend(export(checkpoints("unirec")), "ov", 1)).crops
    pixels = learnt[0].pixels
    mixed = [pixels[:60, :100], pixels, pixels[:64, :64], learnt[1].pixels]
    together = model.read(mixed, [5] * len(mixed))
    for crop, reading in zip(mixed, together, strict=True):
        (alone,) = model.read([crop], [5])
        assert alone.tokens[0] == reading.tokens[0]
        assert alone.probabilities == pytest.approx(reading.probabilities, abs=0.05)


def test_the_gate_refuses_wrong_pre_processing(checkpoints, export, learnt, monkeypatch):
    checkpoint = checkpoints("unimernet-raster-scan")
    monkeypatch.setattr(
        "appliance.models.formula.crop_model.prepare", lambda *given: ~prepare(*given)
    )
    # Other pages, since the cache knows nothing of the patch.
    suite = replace(crops.SUITE, name="inverted", held_out=lambda: learnt * 5)
    monkeypatch.setattr(bundler, "SUITES", [suite])
    with pytest.raises(RefusedError, match="pre-processing"):
        export(checkpoint)
