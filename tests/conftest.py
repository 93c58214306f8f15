"""Fixtures that the whole suite shares."""

import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

from appliance.models.loader import Models
from appliance.options import Options
from appliance.pipeline import read_page
from backends.bundle import Bundle
from backends.selection import open_backend
from tests.support.daemons import cache_home, connect, daemon, real_daemon, start_daemon  # noqa: F401

ROOT = Path(__file__).parent.parent

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)  # before `-m` chooses
def pytest_collection_modifyitems(items):
    for item in items:
        if "bundle_folder" in item.fixturenames:
            item.add_marker("bundle")
        if "browser" in item.fixturenames:
            item.add_marker("browser")


@pytest.fixture(scope="session")
def bundle_folder():
    """The real bundle that `make test-bundle` builds."""
    return Path(os.environ.get("PAGEBOX_TEST_BUNDLE", ROOT / "build" / "test-bundle"))


@pytest.fixture(scope="session")
def models(bundle_folder):
    return Models(open_backend(Bundle.open(bundle_folder), "ov"))


@pytest.fixture(scope="session")
def read(models, tmp_path_factory):
    """Read an image through the whole pipeline. Formulas are off unless asked for."""
    path = tmp_path_factory.mktemp("pages") / "page"

    def read(image, **options):
        Image.fromarray(np.asarray(image)).save(path, "PPM")
        return read_page(models, path, 0, Options(**{"formulas": "off"} | options))

    return read


@pytest.fixture(scope="module")
def one_thread():
    """A tiny model trains no faster on more, and many times slower on a busy machine."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)
