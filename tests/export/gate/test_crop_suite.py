"""The gate's own formulas and lines, against scripted models."""

from types import SimpleNamespace

import numpy as np
import pytest
from msgspec.structs import replace

from appliance.models.formula.reader import InkedFormula
from appliance.models.generation.vocabulary import DecodedText
from appliance.text.latex import tokens_of
from export.errors import RefusedError
from export.gate.suites import crops
from tests.support.models.seeded_crops import PUBLISHED

FLOOR = crops.SUITE.worst_float["formulas"]


@pytest.fixture(scope="module")
def pages():
    return crops.generate_pages()


@pytest.fixture(scope="module")
def truths(pages):
    """By the pixels that the model is shown."""
    return {
        (InkedFormula.find(s.pixels) if s.blocks[0].latex else s).pixels.tobytes(): s.blocks[0].text
        for s in pages
    }


@pytest.fixture
def score(pages, truths, monkeypatch):
    def scored(answer, family="unimernet", **settings):
        def read(pictures, _):
            texts = (answer(truths[picture.tobytes()]) for picture in pictures)
            return [DecodedText([], [], "end", text, np.ones(len(text))) for text in texts]

        model = SimpleNamespace(
            settings=replace(PUBLISHED[family].settings, **settings),
            vocabulary=SimpleNamespace(tokenize=tokens_of),
            read=read,
        )
        monkeypatch.setattr(crops, "CropModel", lambda _: model)
        return crops.score(None, pages)

    return scored


def test_a_model_is_only_asked_for_what_it_can_write(score):
    def only_short(truth):
        return truth if len(tokens_of(truth)) <= 15 else "x"

    assert score(only_short, max_tokens=16) == {"formulas": 100}
    assert score(only_short)["formulas"] < 80
    with pytest.raises(RefusedError, match="at most 8 tokens"):
        score(only_short, max_tokens=8)


def test_a_model_that_sees_nothing_is_far_below_the_floor(score):
    assert score(lambda _: r"I=\int_{0}^{\infty}x^{2}dx")["formulas"] < FLOOR - 20


def test_unirec_is_measured_on_text_too_if_it_reads_any(score):
    assert score(str, "unirec") == {"formulas": 100, "cer": 0}
    assert 0 < score(lambda truth: truth[1:], "unirec")["cer"] < 10
    assert score(lambda truth: truth[:3], "unirec")["cer"] == 100
