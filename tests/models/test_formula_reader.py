from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from appliance.models.formula.reader import FormulaReading, UnifiedFormulaReader
from appliance.options import Options
from appliance.pipeline import read_page
from appliance.text.latex import tidy
from export.synthetic import generate
from tests.support.models.scripted_model import ScriptedModel, reading

BOX = "<loc_0><loc_0><loc_500><loc_500>"


def crop(text="x + y - 1"):
    paper = np.full((80, 30 * len(text) + 40), 255, np.uint8)
    return cv2.putText(paper, text, (20, 55), cv2.FONT_HERSHEY_SIMPLEX, 1, 0, 2)


def answer(latex, **how):
    return reading(f"<formula>{BOX}{latex}</formula>", **how)


def read(model, *crops):
    return UnifiedFormulaReader(lambda: model).read(list(crops))


def test_empty_crops_keep_their_places_and_never_reach_the_model():
    empty = [np.full(shape, shade, np.uint8) for shape, shade in [((0, 9), 0), ((40, 90, 3), 0)]]
    model = ScriptedModel(answer("x + y - 1"))

    readings = read(model, empty[0], crop(), empty[1])

    assert [(r.latex, r.problem) for r in readings] == [
        ("", "invalid_latex"),
        ("x+y-1", None),
        ("", "invalid_latex"),
    ]
    assert len(model.requests) == 1
    assert UnifiedFormulaReader(pytest.fail).read(empty)[0].confidence == 0


def test_the_model_sees_about_the_same_whatever_the_margin_and_polarity():
    model = ScriptedModel(*[answer("x + y - 1")] * 3)

    read(model, crop(), np.pad(crop(), 64, constant_values=255), 255 - crop())

    first, *others = (request.pixels for request in model.requests)
    for other in others:
        assert other.shape == pytest.approx(first.shape, rel=0.03)
        assert other.mean() == pytest.approx(first.mean(), abs=1)


@pytest.mark.parametrize(
    ("bad", "problem"),
    [
        (answer(r"\frac { x } { y"), "invalid_latex"),
        (answer("x + y " * 20), "invalid_latex"),
        (answer("x + y", stop="loop"), "generation_cut_short"),
        (answer("x + y", sureness=0.5), "low_confidence"),
        (answer("x _ { i } } + y"), "low_confidence"),
        (answer(r"[ x + y \right ]"), "low_confidence"),
        (answer("x _ { i } } } + y"), "invalid_latex"),
    ],
)
def test_a_bad_reading_gets_a_second_look_and_then_its_reason(bad, problem):
    assert read(ScriptedModel(bad, bad), crop())[0].problem == problem
    assert read(ScriptedModel(bad, answer("x + y - 1")), crop())[0].latex == "x+y-1"


def test_two_unsure_readings_pass_only_if_they_agree():
    one, other = answer("x + y", sureness=0.9), answer("x + g", sureness=0.92)

    assert read(ScriptedModel(one, one), crop())[0].problem is None
    assert read(ScriptedModel(one, other), crop())[0].problem == "low_confidence"


def test_a_short_answer_for_much_ink_is_invalid():
    model = ScriptedModel(answer("x"), answer("x"))

    assert read(model, crop("a + b + c + d + e + f + g + h"))[0].problem == "invalid_latex"


@pytest.mark.parametrize(
    ("problem", "latex"),
    [(None, "x"), ("low_confidence", "x"), ("invalid_latex", None), ("generation_cut_short", None)],
)
def test_latex_that_failed_its_checks_is_text_but_never_latex(tmp_path, problem, latex):
    cv2.imwrite(tmp_path / "crop.png", crop())
    reader = SimpleNamespace(read=lambda _: [FormulaReading("x", 0.8, problem)])
    models = SimpleNamespace(reads_lines=False, formula=reader)

    (block,) = read_page(models, tmp_path / "crop.png", 0, Options(subject="formula")).blocks

    assert (block.text, block.latex) == ("x", latex)
    assert not problem or problem in block.review


def test_real_formulas_are_read_in_one_batch(models):
    samples = [generate("formula", seed) for seed in range(4)]
    crops = [sample.pixels for sample in samples]
    crops[0] = 255 - crops[0]

    readings = models.formula.read(crops)

    def bare(latex):
        return tidy(latex).translate(str.maketrans("", "", "{} "))

    assert [reading.problem for reading in readings] == [None] * 4
    for sample, found in zip(samples, readings, strict=True):
        truth = bare(sample.blocks[0].latex)
        assert Levenshtein.normalized_similarity(truth, bare(found.latex)) > 0.7
