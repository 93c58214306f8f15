import numpy as np
import pytest
from PIL import Image

from appliance.options import Options
from appliance.pipeline import read_page


@pytest.fixture(scope="session")
def read(models, tmp_path_factory):
    """Read an image through the whole pipeline. Formulas are off unless asked for."""
    path = tmp_path_factory.mktemp("pages") / "page"

    def read(image, **options):
        Image.fromarray(np.asarray(image)).save(path, "PPM")
        return read_page(models, path, 0, Options(**{"formulas": "off"} | options))

    return read
