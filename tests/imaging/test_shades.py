"""Pale ink, told from print and from paper."""

import numpy as np

from appliance.imaging.ink import Ink
from appliance.imaging.shades import split_shades


def test_the_white_between_lines_of_heavy_type_is_no_pale_ink():
    pixels = np.full((300, 400), 255, np.uint8)
    for row, column in np.ndindex(6, 24):
        pixels[60 + 30 * row :, 60 + 12 * column :][:16, :9] = 0
    pixels[5:10, 5:50] = 170

    pale = split_shades(Ink(pixels), [], 1).pale

    assert pale[pixels == 170].all() and not pale[pixels == 255].any()
