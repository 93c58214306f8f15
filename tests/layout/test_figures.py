"""Drawings and their labels."""

import numpy as np

from appliance.document import Line, Word
from appliance.imaging.ruling_lines import find_ruling_lines
from appliance.layout.blocks import text_block
from appliance.layout.figures import assemble_figures
from appliance.layout.region import Region
from appliance.preprocess.page_image import PageImage

SIDE, HEIGHT = 1000, 20


def line(text, box, confidence=0.99):
    return Line(text, box, confidence, [Word(text, box, confidence)])


def find_figures(drawings, **blocks):
    pixels = np.full((SIDE, SIDE), 255, np.uint8)
    for x0, y0, x1, y1 in drawings:
        pixels[y0:y1:4, x0:x1] = 0
    image = PageImage.of(pixels)
    regions = [
        Region.of(kind, [line("Crates", box)]) for kind, boxes in blocks.items() for box in boxes
    ]
    rulings = find_ruling_lines(image.ink, SIDE)
    found = assemble_figures(regions, drawings, rulings, image, HEIGHT)
    return sorted(region.bbox for region in found if region.kind == "figure")


def test_pieces_that_touch_through_a_third_are_one_figure():
    pieces = [(100, 100, 200, 300), (400, 100, 500, 300), (210, 100, 390, 300)]
    assert find_figures(pieces) == [(100, 100, 500, 300)]


def test_charts_under_titles_of_their_own_part_at_the_paper_between_them():
    charts = [(100, 200, 480, 500), (496, 200, 900, 500)]
    left, right = find_figures(charts, caption=[(200, 165, 380, 185), (600, 165, 800, 185)])
    assert (left[2], right[0]) == (480, 496)


def test_the_desk_round_a_page_is_no_figure():
    desk, chart = (0, 0, SIDE, SIDE), (300, 400, 600, 600)
    assert find_figures([desk, chart], text=[(300, 200, 700, 220)]) == [chart]
    assert find_figures([desk]) == [desk]


def test_a_figure_keeps_unsure_words_but_not_hatching():
    lines = [line("Crates weighed", (0, 0, 150, 20), 0.7), line("Il1lIIl", (0, 40, 90, 60), 0.7)]
    block = text_block(Region.of("figure", lines))
    assert (block.text, len(block.lines)) == ("Crates weighed", 2)
