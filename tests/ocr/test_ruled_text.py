"""Cutting lines at the ruling lines that cross them."""

from dataclasses import replace

import numpy as np

from appliance.ocr.mending.ruled_text import cut_at_rulings
from tests.support.sketches import HEIGHT, BlindReader, Sketch


def test_a_ruling_line_beyond_the_pages_edge_cuts_nothing():
    page = Sketch("Oak shelf  12.50")
    width, height = page.image.frame.size
    rulings = replace(page.rulings, down=np.array([[width, 0, width + 1, height]], float))
    assert cut_at_rulings(BlindReader(), page.image, page.lines, rulings, HEIGHT) == page.lines
