"""The surface of a bent page, from lines that are given."""

import cv2
import numpy as np

from appliance.geometry.frame import Frame
from appliance.geometry.line_polygon import LinePolygon
from appliance.imaging.ink import Ink
from appliance.preprocess.dewarping import find_bend
from appliance.preprocess.page_image import PageImage


def page_of_cells(sag, height=700):
    """Eight rows of five bars, whose ends lie lower by `sag(x)`."""
    pixels, polygons = np.full((height, 1100), 255, np.uint8), []
    for row, column in np.ndindex(8, 5):
        xs = 80 + 200 * column + np.array([0, 130])
        middles = np.column_stack([xs, 120 + 60 * row + sag(xs)])
        cv2.line(pixels, *middles.round().astype(int).tolist(), 0, 9)
        polygons.append(LinePolygon(middles[:, None] + [[0, -15], [0, 15]]))
    return PageImage(pixels, Frame.of(pixels), pixels, Ink(pixels), polygons)


def test_an_arched_pages_rows_become_level_and_their_boxes_go_back_to_the_ink():
    image = page_of_cells(lambda xs: 60 * np.sin(xs / 350))
    bend = find_bend(image)

    boxes = np.array([polygon.box for polygon in bend.straighten(image).polygons])

    assert np.ptp(boxes[:, 1].reshape(8, 5), axis=1).max() < 5
    assert np.abs(bend.bend_boxes(boxes) - [x.box for x in image.polygons]).max() < 6


def test_a_flat_page_is_left_alone_though_its_columns_are_out_of_step():
    assert find_bend(page_of_cells(lambda xs: 0 * xs)) is None
    assert find_bend(page_of_cells(lambda xs: 12 * ((xs - 80) // 200))) is None


def test_a_roll_that_is_too_long_to_straighten_is_left_alone():
    assert find_bend(page_of_cells(lambda xs: 60 * np.sin(xs / 350), height=32_000))
    assert find_bend(page_of_cells(lambda xs: 60 * np.sin(xs / 350), height=33_000)) is None
