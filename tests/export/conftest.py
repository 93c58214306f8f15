import numpy as np
import pytest

from export.assembly import bundler
from export.cache import StepCache
from export.checkpoints.sources import find_checkpoint
from export.gate.labelled_pages import LabelledPage, save_pages
from export.models import FAMILIES
from tests.support.models import toy_reader


@pytest.fixture(scope="session")
def steps(tmp_path_factory):
    return StepCache(tmp_path_factory.mktemp("steps"))


@pytest.fixture
def toy_family(monkeypatch):
    monkeypatch.setitem(FAMILIES, "toy", toy_reader.FAMILY)
    monkeypatch.setattr(bundler, "SUITES", [toy_reader.SUITE])


@pytest.fixture
def checkpoint(tmp_path, toy_family):
    return toy_reader.save_checkpoint(tmp_path / "toy")


@pytest.fixture
def export(tmp_path, monkeypatch, steps, checkpoint):
    """Build a bundle of the toy reader."""

    def build(source=checkpoint, targets=("ov",), precision="auto", blank_calibration=False):
        labelled = toy_reader.generate_pages(seed=2)
        if blank_calibration:
            labelled = [LabelledPage(np.maximum(page.pixels, 250), []) for page in labelled]
        pages = steps.step("pages", blank_calibration, lambda into: save_pages(labelled, into))
        monkeypatch.setattr(bundler, "generate_calibration_pages", lambda _: pages)
        found = {"reader": find_checkpoint("reader", str(source))}
        order = bundler.BuildRequest(found, list(targets), tmp_path / "bundle", precision)
        return bundler.build_bundle(order, steps)

    return build
