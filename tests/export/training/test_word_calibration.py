"""Fitting word confidence to labelled pages."""

import json
from random import Random

import pytest
from typer.testing import CliRunner

from appliance.ocr.confidence.rating import rate_words
from appliance.profile_files import SITE_WEIGHTS_VARIABLE
from appliance.scoring import Logistic
from appliance.text.doubt import words_in
from export.training.errors import LabelError
from export.training.scorers.cli import app
from export.training.words.calibration import fit_words
from export.training.words.labels import judge_words
from export.training.words.pages import KnownPage, TextLabel
from tests.support.drawing import Canvas
from tests.support.read_words import read_word


@pytest.mark.parametrize(
    ("read", "printed", "verdicts"),
    [
        ("Total: 9,00", "TOTAL : 9.00", [True, True]),
        ("900", "9.00", [False]),
        ("9.00", "-9.00", [False]),
        ("9.00", "19.00", [False]),
        ("RM 9.00", "RM9.00", [True, True]),
        ("190 00", "190.00", [False, False]),
        ("* sum", "sum", [None, True]),
    ],
)
def test_a_word_is_right_if_its_letters_digits_and_points_are(read, printed, verdicts):
    words = [read_word(text) for text in read.split()]
    page = KnownPage(words, [word.bbox for word in words], [TextLabel(printed, (0, 0, 200, 24))])
    assert judge_words(page) == verdicts


def test_the_fit_finds_the_true_error_rates_and_is_seeded():
    random, rates = Random(1), {0.0: 0.0, 0.05: 0.3, 0.3: 0.6}

    def page():
        words = [read_word("12.50", row, risk) for row, risk in enumerate(rates)]
        truth = ["12.50" if random.random() >= rate else "12.58" for rate in rates.values()]
        boxes = [word.bbox for word in words]
        return KnownPage(words, boxes, list(map(TextLabel, truth, boxes)))

    sources = {"site": [page() for _ in range(300)]}
    model = fit_words(sources, Logistic({}))
    assert 1 - rate_words(model, page().words) == pytest.approx(list(rates.values()), abs=0.06)
    assert fit_words(sources, Logistic({})) == model


def test_labels_that_lie_nowhere_near_the_words_are_refused():
    word = read_word("12.50")
    page = KnownPage([word], [word.bbox], [TextLabel("12.50", (0, 0, 1, 1))])
    with pytest.raises(LabelError, match="pixels"):
        fit_words({"site": [page]}, Logistic({}))


def test_a_site_fits_its_own_pages_and_the_box_uses_the_result(
    bundle_folder, read, tmp_path, monkeypatch
):
    canvas, lines = Canvas(500, 700), []
    for row in range(15):
        canvas.write(60, 40 + 40 * row, f"{17 + row}.45")
        lines.append({"text": "0.00", "bbox": [40, 35 + 40 * row, 200, 75 + 40 * row]})
    canvas.image.save(tmp_path / "a.png")
    (tmp_path / "truth.jsonl").write_text(json.dumps({"file": "a.png", "lines": lines}))

    def surest():
        return max(word.confidence for x in read(canvas.image).blocks for word in words_in(x))

    before = surest()
    flags = ["--bundle", bundle_folder, "--out", tmp_path, "--cache", tmp_path, "--generated", 0]
    result = CliRunner().invoke(app, list(map(str, ["words", tmp_path, *flags])))
    assert result.exit_code == 0, result.output
    monkeypatch.setenv(SITE_WEIGHTS_VARIABLE, str(tmp_path))
    assert surest() < 0.9 < before
