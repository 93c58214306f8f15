"""A standard fax gets back some of what its coarse rows lost."""

import cv2
import numpy as np
import pytest
from PIL import Image

from appliance.intake.raster import fax_rows
from appliance.models.ctc import RISKS, Reading
from appliance.ocr.confidence.fax_strokes import doubt_lost_strokes
from appliance.profile_files import SITE_WEIGHTS_VARIABLE
from appliance.scoring import load_weights
from benchmarks.meaning.faxes import make_fax
from benchmarks.meaning.typesetter import installed_typefaces
from export.training.scorers.fax import train_fax
from tests.support.drawing import error_rate, text_of
from tests.support.scans import encoded, load, page

FINE = page()
COARSE = FINE.reduce((1, 2)).convert("1", dither=Image.Dither.NONE)


def test_a_tiff_and_a_pdf_are_both_nearer_the_original_than_stretching_is(tmp_path):
    stretched = cv2.resize(np.asarray(COARSE.convert("L")), FINE.size)
    tiff, pdf = (load(tmp_path, encoded(COARSE, x, dpi=(200, 100))).pixels for x in ("TIFF", "PDF"))
    assert np.array_equal(tiff, pdf)
    assert cv2.norm(tiff, np.asarray(FINE)) < cv2.norm(stretched, np.asarray(FINE))


def test_fewer_characters_are_misread_than_after_stretching(tmp_path, read):
    restored = stretched = 0
    for seed in range(4):
        data, expected = make_fax("standard_fax", seed, installed_typefaces(), [24, 28])
        scan, text = load(tmp_path, data), " ".join(expected.present)
        restored += error_rate(text, text_of(read(scan.pixels).blocks))
        stretched += error_rate(
            text, text_of(read(cv2.resize(scan.stored, None, fx=1, fy=2)).blocks)
        )
    assert restored < 0.7 * stretched


def test_training_gives_weights_that_the_box_runs(tmp_path, monkeypatch, one_thread):
    train_fax(tmp_path, pages=2, epochs=2)
    monkeypatch.setenv(SITE_WEIGHTS_VARIABLE, str(tmp_path))
    assert load_weights("fax")["weight0"].shape[0] == np.prod(fax_rows.WINDOW)
    doubled = fax_rows.double_rows(np.asarray(COARSE.convert("L")))
    assert np.abs(doubled.astype(int) - np.asarray(FINE)).mean() < 10


@pytest.mark.parametrize("form", ["TIFF", "PDF"])
def test_only_a_standard_fax_has_coarse_rows(tmp_path, form):
    assert load(tmp_path, encoded(COARSE, form, dpi=(200, 100))).coarse_rows
    assert not load(tmp_path, encoded(COARSE, form, dpi=(200, 200))).coarse_rows


def test_only_what_may_have_lost_a_stroke_is_doubted():
    reading = Reading.join([Reading.of(one, 0.5, 0.95) for one in "call thc 87 77"])
    reading.risks[[0, 1, 7], RISKS.index("other_letter")] = 0.05
    reading.risks[[9, 10], RISKS.index("other_digit")] = 0.05

    assert np.flatnonzero(doubt_lost_strokes(reading).doubts).tolist() == [7, 10]
