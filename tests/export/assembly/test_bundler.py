"""The whole exporter, on a toy family."""

import shutil

import numpy as np
import pytest
import torch
from PIL import Image

from backends.bundle import Bundle
from backends.known_answer import check_known_answers
from backends.selection import open_backend
from export.assembly import publish
from export.errors import CheckpointError, RefusedError, WouldReplaceError
from export.gate import selection
from export.gate.selection import over_budget
from export.quantize.recipes import recipes_for
from tests.support.models import tensorrt_double, toy_reader


def content_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def recipes(bundle):
    return [(row.recipe, not row.refusal) for row in bundle.manifest.report]


@pytest.mark.parametrize("target", ["ov", "onnx"])
@pytest.mark.parametrize(("precision", "tolerance"), [("float", 0.01), ("int8", 0.05)])
def test_the_shipped_graph_agrees_with_its_source(export, checkpoint, target, precision, tolerance):
    bundle = export(targets=[target], precision=precision)
    pixels = toy_reader.generate_pages(seed=3)[0].pixels[None, :17]
    with torch.no_grad():
        expected = toy_reader.load(checkpoint).graphs["reader"].module(torch.tensor(pixels)).numpy()

    graph = open_backend(bundle, target).load_graph("reader", "reader", "within")
    (found,) = graph.run([{"pixels": pixels}])

    assert bundle.precisions(target) == {"reader": precision}
    assert np.abs(found["scores"] - expected).max() < tolerance * expected.max()


def test_known_answers_owe_nothing_to_the_calibration_pages(export):
    held_out = [labelled.pixels for labelled in toy_reader.SUITE.held_out()]
    bundle = export()

    for name in bundle.manifest.files:
        if name.endswith(".npz"):
            (pixels,) = np.load(bundle.folder / name)["input.pixels"]
    assert any(np.array_equal(pixels, page) for page in held_out)


def test_a_bundle_holds_each_target_with_its_origin_report_and_samples(export):
    bundle = export(targets=["ov", "onnx", "trt"])

    bundle.verify()
    model = bundle.manifest.models["reader"]
    assert bundle.targets == {"ov", "onnx", "trt"}
    assert (model.source, model.licence, model.revision[:7]) == ("toy", "mit", "sha256:")
    assert recipes(bundle) == [
        (f"int8 {name}", True) for name in ("smoothed", "weights", "smoothed")
    ]
    assert all(row.scores["cer"] == 0 and row.seconds > 0 for row in bundle.manifest.report)
    assert all(variant.known_answer for variant in model.graphs["reader"].variants.values())
    check_known_answers(open_backend(bundle, "onnx"))
    samples = bundle.manifest.samples
    with Image.open(bundle.checked_path(samples["turned"].file)) as turned:
        assert turned.width > turned.height
    assert samples["table"].tables and samples["formula"].formulas and samples["text"].text


def test_a_badly_calibrated_model_is_refused_and_the_earlier_bundle_is_untouched(
    export, monkeypatch
):
    earlier = export(precision="int8").folder
    before = content_of(earlier)
    monkeypatch.setattr(selection, "recipes_for", lambda *asked: recipes_for(*asked)[:1])

    with pytest.raises(RefusedError, match=r"the reader model is refused.*points of cer"):
        export(precision="int8", blank_calibration=True)

    assert content_of(earlier) == before
    assert not list(earlier.parent.glob(".bundle*"))


def test_a_badly_calibrated_recipe_gives_way_to_the_next(export):
    bundle = export(blank_calibration=True)

    assert recipes(bundle) == [("int8 smoothed", False), ("int8 weights", True)]
    assert bundle.manifest.models["reader"].graphs["reader"].variants["ov"].recipe == "int8 weights"


def test_the_budget_counts_numbers_apart_and_never_passes_nan():
    reference = {"cer": 1.0, "numbers": 99.0}

    assert over_budget(reference, {"cer": 1.1, "numbers": 100}, "int8") is None
    assert "0.50 points of numbers" in over_budget(reference, {"cer": 1, "numbers": 98.5}, "int8")
    assert over_budget(reference, {"cer": 1.9, "numbers": 98.5}, "int4") is None
    assert over_budget(reference, {"cer": float("nan"), "numbers": 99}, "int4")


@pytest.mark.parametrize("mistake", [{"ink": 255}, {"alphabet": "1234567890"}])
def test_wrong_pre_processing_or_alphabet_is_refused_even_in_float(export, tmp_path, mistake):
    mistaken = toy_reader.save_checkpoint(tmp_path / "mistaken", **mistake)

    with pytest.raises(RefusedError, match=r"float reader scored cer .* known text"):
        export(mistaken, precision="float")
    assert not (tmp_path / "bundle").exists()


def test_a_second_build_repeats_no_step_and_gives_the_same_bundle(export, capsys):
    first = content_of(export().folder)
    capsys.readouterr()

    assert content_of(export().folder) == first
    assert capsys.readouterr().err == ""


def test_a_trainers_state_dict_exports_like_the_folder(export, checkpoint):
    expected = export().manifest.files
    state = {f"module.{name}": weight for name, weight in toy_reader.weights().items()}
    torch.save({"state_dict": state, "epoch": 3}, checkpoint / "tuned.pth")

    bundle = export(checkpoint / "tuned.pth")

    assert bundle.manifest.files == expected
    assert bundle.manifest.models["reader"].source == "tuned.pth"


@pytest.mark.parametrize(
    ("stored", "complaint"),
    [
        (torch.nn.Linear(1, 1), "not a plain state dict"),
        ([1, 2], "not a plain state dict"),
        ({"head.bias": torch.zeros(10)}, "Missing key.*match.weight"),
    ],
)
def test_weights_that_do_not_fit_are_named(export, checkpoint, stored, complaint):
    torch.save(stored, checkpoint / "odd.pt")

    with pytest.raises(CheckpointError, match=complaint):
        export(checkpoint / "odd.pt")


def test_a_failed_copy_leaves_the_earlier_bundle(export, monkeypatch):
    earlier = export(precision="float").folder
    before = content_of(earlier)

    def fill_the_disk(source, destination):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(shutil, "copyfile", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        export(precision="int8")
    assert content_of(earlier) == before


def test_a_new_bundle_leaves_nothing_of_the_old(export):
    export(targets=["onnx"])
    folder = export(targets=["ov"]).folder

    assert Bundle.open(folder).targets == {"ov"}
    assert not list(folder.rglob("*.onnx"))


def test_a_bundle_is_not_replaced_by_one_with_fewer_roles(export):
    with pytest.raises(WouldReplaceError, match="--model reader=DIR"):
        publish.check_replaceable(export().folder, ["unified"])


@pytest.mark.parametrize("is_bundle", [False, True])
def test_a_users_own_files_are_never_replaced(export, tmp_path, is_bundle):
    folder = export().folder if is_bundle else tmp_path / "bundle"
    folder.mkdir(exist_ok=True)
    (folder / "notes.txt").write_text("mine")

    with pytest.raises(WouldReplaceError, match="--out"):
        export()
    assert (folder / "notes.txt").read_text() == "mine"


def test_beside_a_gpu_the_bundle_carries_engines(export):
    with tensorrt_double.doubled():
        bundle = export(targets=["trt"])
        assert [name for name in bundle.manifest.files if name.endswith(".engine")]
        check_known_answers(open_backend(bundle, "trt"))
