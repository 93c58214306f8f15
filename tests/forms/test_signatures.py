"""Signed places, on drawn pages whose print is known."""

import cv2
import pytest

from appliance.forms.signatures import find_signatures
from appliance.geometry.boxes import share_inside
from appliance.imaging.ink import Ink
from appliance.imaging.ruling_lines import find_ruling_lines
from appliance.text.rows import line_height
from export.synthetic.canvas import Canvas
from export.synthetic.fonts import Font
from tests.support.drawing import sign

FONT = Font("helvetica", 10)


def signed(texts, rules, at):
    canvas = Canvas((500, 200), 144)
    lines = [canvas.line(text, x, y, FONT) for text, x, y in texts]
    for x0, x1, y in rules:
        canvas.rule(x0, y, x1, y)
    pixels = cv2.cvtColor(canvas.pixels(), cv2.COLOR_RGB2GRAY)
    strokes = [sign(pixels, 2 * x, 2 * y) for x, y in at]
    ink = Ink(pixels)
    found = find_signatures(lines, ink, find_ruling_lines(ink, line_height(lines)), [])
    assert all(any(share_inside(one.bbox, box) > 0.8 for box in strokes) for one in found)
    return [one.label for one in found]


@pytest.mark.parametrize("label", ["Applicant's signature", "申请人签名"])
def test_a_signature_after_its_label(label):
    assert signed([(f"{label}:", 20, 90)], [(125, 330, 103)], [(150, 92)]) == [label]


def test_only_the_signed_one_of_two_captioned_rules_is_given():
    texts = [("Signature of tenant", 20, 105), ("Signature of landlord", 270, 105)]
    assert signed(texts, [(20, 220, 102), (270, 470, 102)], [(290, 88)]) == [texts[1][0]]


def test_handwriting_in_the_next_blank_signs_nothing():
    texts = [("Name:", 20, 60), ("Signature:", 20, 95), ("Date:", 280, 95)]
    rules = [(60, 260, 73), (75, 260, 108), (310, 480, 108)]
    assert signed(texts, rules, [(90, 58), (330, 97)]) == []


def test_a_typed_name_is_no_signature():
    texts = [("Signature:", 20, 95), ("Ines Halloran", 90, 94)]
    assert signed(texts, [(75, 260, 108)], []) == []
