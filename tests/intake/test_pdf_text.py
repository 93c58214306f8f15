"""A PDF's own text is offered only where a reader of the page would see it."""

import numpy as np
import pymupdf
import pytest

from appliance.geometry.boxes import share_inside, window
from tests.support.scans import encoded, load, page


@pytest.fixture
def sheet():
    pdf = pymupdf.open()
    sheet = pdf.new_page(width=360, height=360)
    sheet.insert_text((40, 60), "Always here")
    yield sheet
    pdf.close()


def read(folder, sheet):
    scan = load(folder, sheet.parent.tobytes())
    return scan, [line.text for line in scan.embedded_lines]


def is_left_to_the_pixels(scan, x, y):
    x, y = (round(value * scan.size[0] / scan.size_points[0]) for value in (x, y))
    return any(share_inside((x - 6, y - 6, x + 6, y + 6), box) for box in scan.picture_boxes)


def test_lines_split_at_wide_gaps_and_join_across_drawing_order(tmp_path, sheet):
    sheet.insert_text((250, 100), "12.50")
    sheet.insert_text((68, 100), "due", fontname="hebo")
    sheet.insert_text((40, 140), "Net" + " " * 12 + "10.00")
    sheet.insert_text((40, 100), "Total")
    sheet.draw_rect((30, 85, 330, 150))
    scan, texts = read(tmp_path, sheet)
    assert texts == ["Always here", "Total due", "12.50", "Net", "10.00"]
    assert scan.picture_boxes == []
    assert {word.confidence for line in scan.embedded_lines for word in line.words} == {1}


def test_each_chinese_character_is_a_word(tmp_path, sheet):
    writer = pymupdf.TextWriter(sheet.rect)
    writer.append((40, 100), "合计100元", font=pymupdf.Font("cjk"))
    writer.write_text(sheet)
    line = read(tmp_path, sheet)[0].embedded_lines[1]
    assert (line.text, [w.text for w in line.words]) == ("合计100元", ["合", "计", "100", "元"])


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_words_lie_on_their_ink_under_rotate_and_cropbox(tmp_path, sheet, rotation):
    sheet.insert_text((40, 200), "Covered")
    sheet.draw_rect((35, 185, 100, 205), color=None, fill=(1, 1, 1))
    sheet.set_cropbox((20, 30, 300, 250))
    sheet.set_rotation(rotation)
    scan, texts = read(tmp_path, sheet)
    assert (texts, scan.embedded_turn) == (["Always here"], -rotation % 360)
    assert scan.size_points == ((220, 280) if rotation % 180 else (280, 220))
    rest = scan.pixels.copy()
    for word in scan.embedded_lines[0].words:
        assert scan.pixels[window(word.bbox)].min() < 50
        rest[window(word.bbox)] = 255
    assert np.all(rest > 128)


@pytest.mark.parametrize(
    "style", [{"render_mode": 3}, {"color": (1, 1, 1)}, {"fill_opacity": 0}], ids=str
)
def test_unseen_text_is_left_out(tmp_path, sheet, style):
    sheet.insert_text((40, 100), "Pay 900", **style)
    assert read(tmp_path, sheet)[1] == ["Always here"]


def test_white_text_within_a_visible_line_is_left_out(tmp_path, sheet):
    sheet.insert_text((40, 100), "Pay 10")
    sheet.insert_text((40 + pymupdf.get_text_length("Pay 10"), 100), "00", color=(1, 1, 1))
    assert read(tmp_path, sheet)[1] == ["Always here", "Pay 10"]


@pytest.mark.parametrize("layer", ["invisible", "beneath"])
def test_a_scans_ocr_layer_is_never_offered(tmp_path, layer):
    sheet = pymupdf.open().new_page(width=400, height=304)
    sheet.insert_text((12, 35), "Wrong words", fontsize=28, render_mode=3 * (layer == "invisible"))
    sheet.insert_image(sheet.rect, stream=encoded(page(), "PNG"), overlay=layer == "beneath")
    scan, texts = read(tmp_path, sheet)
    assert (texts, scan.picture_boxes) == ([], [])


def test_a_corrected_amount_does_not_come_back(tmp_path, sheet):
    sheet.insert_text((40, 100), "Pay 100")
    sheet.draw_rect((60, 88, 90, 104), color=None, fill=(1, 1, 1))
    sheet.insert_text((62, 100), "975")
    scan, texts = read(tmp_path, sheet)
    assert not any("100" in text for text in texts)
    assert is_left_to_the_pixels(scan, 48, 96)


def test_text_on_a_tint_and_faked_bold_are_kept_once(tmp_path, sheet):
    sheet.draw_rect((30, 85, 200, 105), color=None, fill=(0.1, 0.2, 0.5))
    sheet.insert_text((40, 100), "Heading", color=(1, 1, 1))
    for x in 40, 40.3:
        sheet.insert_text((x, 140), "Bold all")
    assert read(tmp_path, sheet)[1] == ["Always here", "Heading", "Bold all"]


def test_pictures_outlines_and_sideways_text_are_left_to_the_pixels(tmp_path, sheet):
    sheet.insert_image((200, 200, 300, 276), stream=encoded(page(), "PNG"))
    sheet.insert_text((20, 300), "Margin", rotate=90)
    sheet.draw_polyline([(100, 150), (105, 138), (110, 150), (115, 138), (120, 150)])
    scan, texts = read(tmp_path, sheet)
    assert texts == ["Always here"]
    assert all(is_left_to_the_pixels(scan, *point) for point in [(250, 240), (16, 285), (110, 144)])
    assert not is_left_to_the_pixels(scan, 60, 56)


def test_glyphs_without_a_meaning_are_left_to_the_pixels(tmp_path, sheet):
    writer = pymupdf.TextWriter(sheet.rect)
    writer.append((40, 100), "Amount", font=pymupdf.Font("tiro"))
    writer.write_text(sheet)
    font = next(font[0] for font in sheet.get_fonts() if font[2] == "Type0")
    unicode_map = int(sheet.parent.xref_get_key(font, "ToUnicode")[1].split()[0])
    sheet.parent.update_stream(
        unicode_map,
        b"1 begincodespacerange <0000> <ffff> endcodespacerange "
        b"1 beginbfrange <0000> <00ff> <e000> endbfrange",
    )
    scan, texts = read(tmp_path, sheet)
    assert texts == ["Always here"] and is_left_to_the_pixels(scan, 55, 96)


def test_raised_cents_do_not_run_into_their_amount(tmp_path, sheet):
    sheet.insert_text((40, 100), "$19")
    sheet.insert_text((58.5, 96), "99", fontsize=7)
    assert read(tmp_path, sheet)[1] == ["Always here", "$19⁹⁹"]
