"""A standard fax gets back some of what its coarse rows lost."""

import cv2
import numpy as np
from PIL import Image

from appliance.intake.raster import fax_rows
from appliance.profile_files import SITE_WEIGHTS_VARIABLE
from appliance.scoring import load_weights
from benchmarks.meaning.faxes import make_fax
from benchmarks.meaning.typesetter import installed_typefaces
from export.training.scorers.fax import fit_fax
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
    fit_fax(tmp_path, pages=2, epochs=2)
    monkeypatch.setenv(SITE_WEIGHTS_VARIABLE, str(tmp_path))
    assert load_weights("fax")["weight0"].shape[0] == np.prod(fax_rows.WINDOW)
    doubled = fax_rows.double_rows(np.asarray(COARSE.convert("L")))
    assert np.abs(doubled.astype(int) - np.asarray(FINE)).mean() < 10
