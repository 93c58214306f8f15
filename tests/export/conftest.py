import numpy as np
import pytest

from export.assembly import bundler
from export.cache import StepCache
from export.checkpoints.sources import find_checkpoint
from export.gate.labelled_pages import LabelledPage, save_pages
from export.models import FAMILIES
from tests.support import toy_reader


@pytest.fixture(scope="session")
def steps(tmp_path_factory):
    return StepCache(tmp_path_factory.mktemp("steps"))


@pytest.fixture
def toy_family(monkeypatch):
    monkeypatch.setitem(FAMILIES, "toy", toy_reader.FAMILY)
    monkeypatch.setattr(bundler, "TRIALS", [toy_reader.TRIAL])


@pytest.fixture
def checkpoint(tmp_path, toy_family):
    return toy_reader.save_checkpoint(tmp_path / "toy")


@pytest.fixture
def export(tmp_path, monkeypatch, steps, checkpoint):
    """Build a bundle of the toy reader."""

    def build(source=checkpoint, targets=("ov",), precision="auto", blank_calibration=False):
        sheets = toy_reader.sheets(seed=2)
        if blank_calibration:
            sheets = [LabelledPage(np.maximum(sheet.pixels, 250), []) for sheet in sheets]
        pages = steps.step("pages", blank_calibration, lambda into: save_pages(sheets, into))
        monkeypatch.setattr(bundler, "generated_sheets", lambda _: pages)
        found = {"reader": find_checkpoint("reader", str(source))}
        order = bundler.BuildRequest(found, list(targets), tmp_path / "bundle", precision)
        return bundler.build_bundle(order, steps)

    return build
