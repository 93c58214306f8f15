"""Whichever way a page comes, it reads the same, and its boxes lie on the client's image."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from appliance.geometry.frame import map_boxes
from export.synthetic import degrade, generate
from tests.support.drawing import SENTENCES, Canvas, error_rate, text_of, words_of

PROSE = " ".join(SENTENCES)


def letter(**style):
    return Canvas(1100, 500).lines(SENTENCES, **style).image


def turned(image, degrees):
    return image.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_turns_and_mirrors(read, turn, mirrored):
    page = read(turned(ImageOps.mirror(letter()) if mirrored else letter(), turn))
    assert (page.rotation, page.mirrored, page.review) == (turn, mirrored, [])
    assert error_rate(PROSE, text_of(page.blocks)) < 0.005


@pytest.mark.parametrize("skew", [0, 0.3, -2, 10, 30, -44])
def test_skew_is_measured_inside_dark_borders(read, skew):
    page = read(ImageOps.expand(turned(letter(), skew), 25, 0))
    assert page.rotation == 0
    assert page.skew == pytest.approx(skew, abs=0.2)
    assert error_rate(PROSE, text_of(page.blocks)) < 0.005


@settings(max_examples=10)
@given(degrees=st.floats(0, 360), seed=st.integers(0, 99))
def test_word_boxes_land_on_their_words(read, degrees, seed):
    sample = generate("receipt", seed)
    height, width = sample.pixels.shape[:2]
    side = round(np.hypot(width, height))
    matrix = np.vstack([cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1), [0, 0, 1]])
    matrix[:2, 2] += (side - width) / 2, (side - height) / 2
    page = read(cv2.warpAffine(sample.pixels, matrix[:2], (side, side), borderValue=(255,) * 3))
    truth, found = words_of(sample.blocks), words_of(page.blocks)
    landed = []
    for word in (word for word in truth if len(word.text) > 3):
        true_box = map_boxes(np.array(word.bbox, float), matrix)[0]
        errors = [np.abs(true_box - other.bbox).max() for other in found if other.text == word.text]
        landed += [min(errors) < 1.2 * (word.bbox[3] - word.bbox[1])] if errors else []
    assert len(landed) > 8
    assert all(landed)


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
@pytest.mark.parametrize(
    "lines",
    [
        ["Gate 12", "Seat 34C", "Row 7"],
        ["4815 1623 42", "275.30 3947", "7254 8317"],
        ["PAY ON EXIT", "KEEP THIS TICKET"],
    ],
)
def test_thin_evidence(read, lines, turn):
    page = read(turned(Canvas(500, 360).lines(lines, 60, 80, 34).image, turn))
    assert (page.rotation, text_of(page.blocks).split()) == (turn, " ".join(lines).split())


def test_a_given_rotation_is_obeyed(read):
    assert error_rate(PROSE, text_of(read(turned(letter(), 90), rotation=90).blocks)) < 0.005
    assert read(letter(), rotation=180).rotation == 180


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
@pytest.mark.parametrize("kind", ["vertical", "contract"])
def test_vertical_chinese_is_not_a_turned_page(read, kind, turn):
    sample = generate(kind, 3, "zh", dpi=100)
    page = read(np.rot90(sample.pixels, turn // 90))
    assert page.rotation == turn
    assert error_rate(text_of(sample.blocks), text_of(page.blocks)) < 0.04


def test_a_photo_at_an_angle_is_flattened(read):
    sheet = np.array(Canvas(1100, 800).lines(SENTENCES * 2).image)
    corners = np.float32([[0, 0], [1100, 0], [1100, 800], [0, 800]])
    seen = np.float32([[230, 130], [1300, 260], [1350, 930], [120, 1080]])
    matrix = cv2.getPerspectiveTransform(corners, seen)
    page = read(cv2.warpPerspective(sheet, matrix, (1500, 1200), borderValue=70))
    assert error_rate(PROSE * 2, text_of(page.blocks)) < 0.005
    flat = np.linalg.inv(page.transform) @ matrix
    top_left, top_right, _, bottom_left = cv2.perspectiveTransform(corners[None], flat)[0]
    assert abs(top_left[1] - top_right[1]) < 12
    assert abs(top_left[0] - bottom_left[0]) < 12


def test_bent_lines_are_followed(read):
    pixels = np.array(letter())
    ys, xs = np.indices(pixels.shape, np.float32)
    bent = cv2.remap(pixels, xs, ys + 35 * np.sin(xs / 350), cv2.INTER_LINEAR, borderValue=255)
    assert error_rate(PROSE, text_of(read(bent).blocks)) < 0.01


def test_shadows_and_faded_print(read):
    sample = degrade(generate("receipt", 1), 0.9, effects=["shadow"])
    assert error_rate(text_of(sample.blocks), text_of(read(sample.pixels).blocks)) < 0.03
    assert error_rate(PROSE, text_of(read(letter(shade=222)).blocks)) < 0.005


def blank_pages():
    holes = Canvas(827, 1169)
    for y in (300, 800):
        holes.pen.ellipse([30, y, 66, y + 36], 0)
    noise = np.random.default_rng(0).normal(200, 12, (1169, 827)).clip(0, 255).astype(np.uint8)
    back = ImageOps.mirror(letter(shade=224))
    plain = [np.full((1169, 827), shade, np.uint8) for shade in (255, 0)]
    return [*plain, noise, holes.pixels, np.array(back), np.full((1, 1), 255, np.uint8)]


@pytest.mark.parametrize("engine", ["fast", "unified"])
@pytest.mark.parametrize("number", range(6))
def test_blank_pages_are_blank(read, number, engine):
    page = read(blank_pages()[number], engine=engine)
    assert (page.status, page.blocks, page.review) == ("blank", [], [])


def test_show_through_under_text_is_not_read(read):
    back = np.array(ImageOps.mirror(Canvas(1100, 900).lines(SENTENCES * 3, y=120, shade=224).image))
    page = read(np.minimum(Canvas(1100, 900).lines(SENTENCES).pixels, back))
    assert error_rate(PROSE, text_of(page.blocks)) < 0.005


def test_a_long_receipt_is_not_shrunk(read):
    rows = [f"Item {1000 + 7 * number} costs {number + 3}.25" for number in range(280)]
    page = read(Canvas(600, 9000).lines(rows, 60, 40, 21).image)
    assert error_rate(" ".join(rows), text_of(page.blocks)) < 0.002


def test_small_print_on_a3_is_not_shrunk(read):
    canvas = Canvas(2339, 3307)  # 200 dpi, where 6 points are 17 pixels
    for x, y in ((100, 100), (1500, 1450), (800, 3000)):
        canvas.lines(SENTENCES, x, y, 17)
    assert error_rate(PROSE * 3, text_of(read(canvas.image).blocks)) < 0.005


def test_one_very_long_line(read):
    line = " ".join(SENTENCES[:4])
    assert (
        error_rate(line, text_of(read(Canvas(4000, 60).write(20, 12, line).image).blocks)) < 0.005
    )
