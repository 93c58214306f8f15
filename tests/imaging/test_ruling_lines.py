"""Ruling lines in print so close that it greys the paper's shade."""

import numpy as np

from appliance.imaging.ink import Ink
from appliance.imaging.ruling_lines import find_ruling_lines


def test_a_line_between_white_lanes_is_found_whole():
    pixels = np.full((300, 400), 255, np.uint8)
    pixels[20:280, 200:202] = 0
    ink = Ink(pixels)
    ink.paper = np.full_like(pixels, 200)
    ink.strength = np.abs(pixels.astype(int) - 200).astype(np.uint8)

    assert find_ruling_lines(ink, 28).down.tolist() == [[200, 20, 202, 280]]
