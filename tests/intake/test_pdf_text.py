"""A PDF's own text is offered only where a reader of the page would see it."""

import numpy as np
import pymupdf
import pytest

from appliance.geometry.boxes import share_inside, window
from appliance.ocr.pdf_text.other_ink import find_other_ink
from appliance.preprocess.page_image import PageImage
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


def other_ink(scan):
    return find_other_ink(PageImage.of(scan.pixels), scan.embedded_lines, scan.picture_boxes)


def is_left_to_the_pixels(scan, x, y):
    x, y = (round(value * scan.size[0] / scan.size_points[0]) for value in (x, y))
    return any(share_inside((x - 6, y - 6, x + 6, y + 6), box) for box in other_ink(scan))


def test_lines_split_at_wide_gaps_and_join_across_drawing_order(tmp_path, sheet):
    sheet.insert_text((250, 100), "12.50")
    sheet.insert_text((68, 100), "due", fontname="hebo")
    sheet.insert_text((40, 140), "Net" + " " * 12 + "10.00")
    sheet.insert_text((40, 100), "Total")
    sheet.draw_rect((30, 85, 330, 150))
    scan, texts = read(tmp_path, sheet)
    assert texts == ["Always here", "Total due", "12.50", "Net", "10.00"]
    assert other_ink(scan) == []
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


def test_pictures_outlines_and_slanted_text_are_left_to_the_pixels(tmp_path, sheet):
    sheet.insert_image((200, 200, 300, 276), stream=encoded(page(), "PNG"))
    sheet.insert_text((20, 300), "Margin", morph=(pymupdf.Point(20, 300), pymupdf.Matrix(70)))
    sheet.draw_polyline([(100, 150), (105, 138), (110, 150), (115, 138), (120, 150)])
    scan, texts = read(tmp_path, sheet)
    assert texts == ["Always here"]
    assert all(is_left_to_the_pixels(scan, *point) for point in [(250, 240), (22, 285), (110, 144)])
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


def words_of(folder, sheet):
    return {
        word.text: word for line in read(folder, sheet)[0].embedded_lines for word in line.words
    }


def test_a_line_through_words_strikes_them_only_where_it_is_theirs(tmp_path, sheet):
    sheet.draw_line((10, 97), (350, 97))
    sheet.insert_text((150, 100), "Gridline")
    sheet.draw_line((145, 137), (185, 137))
    sheet.draw_rect((143, 128, 190, 144), color=None, fill=(1, 1, 1))
    sheet.insert_text((150, 140), "Legend")
    sheet.insert_text((40, 180), "Cancelled")
    sheet.insert_text((250, 180), "88.10")
    sheet.draw_line((10, 177), (350, 177), color=(1, 0, 0))
    struck = [text for text, word in words_of(tmp_path, sheet).items() if word.struck]
    assert struck == ["Cancelled", "88.10"]


def test_faked_bold_and_italic_are_styles(tmp_path, sheet):
    sheet.insert_text((40, 100), "Outlined", render_mode=2, border_width=0.03)
    sheet.insert_text(
        (40, 140),
        "Leaning text",
        morph=(pymupdf.Point(40, 140), pymupdf.Matrix(1, 0, 0.25, 1, 0, 0)),
    )
    styles = {text: (word.bold, word.italic) for text, word in words_of(tmp_path, sheet).items()}
    assert [styles[text] for text in ("here", "Outlined", "text")] == [(0, 0), (1, 0), (0, 1)]


def test_a_highlight_a_frame_and_a_blank_hide_nothing(tmp_path, sheet):
    sheet.add_highlight_annot(sheet.search_for("Always"))
    sheet.draw_rect((30, 20, 200, 120), radius=0.2)
    sheet.insert_text((40, 100), "Name ______________")
    sheet.insert_text((80, 99), "Ada")
    scan, texts = read(tmp_path, sheet)
    assert texts == ["Always here", "Name ______________ Ada"] and not scan.hides_text


@pytest.mark.parametrize("way", ["box", "box beneath", "rounded", "marker", "annotation"])
def test_blacked_out_words_are_left_out(tmp_path, sheet, way):
    sheet.insert_text((40, 100), "Name:Secret and more")
    (rect,) = sheet.search_for("Secret")
    if way == "marker":
        sheet.draw_line((rect.x0, 96), (rect.x1, 96), width=14)
    elif way == "annotation":
        square = sheet.add_rect_annot(rect)
        square.set_colors(stroke=(0, 0, 0), fill=(0, 0, 0))
        square.update()
    else:
        radius = 0.3 if way == "rounded" else None
        sheet.draw_rect(rect, None, (0, 0, 0), overlay="beneath" not in way, radius=radius)
    scan, texts = read(tmp_path, sheet)
    assert scan.hides_text and not any("ecr" in text for text in texts)


def test_white_text_is_not_seen_because_a_ruling_line_crosses_it(tmp_path, sheet):
    sheet.insert_text((40, 100), "Secret", color=(1, 1, 1))
    sheet.draw_line((55, 70), (55, 130))
    assert read(tmp_path, sheet)[1] == ["Always here"]


def test_small_labels_beside_large_print_are_not_superscripts(tmp_path, sheet):
    sheet.insert_text((40, 93), "TOTAL", fontsize=8)
    sheet.insert_text((70, 100), "120", fontsize=24)
    sheet.insert_text((111, 93), "per month", fontsize=8)
    sheet.insert_text((40, 160), "$", fontsize=24)
    sheet.insert_text((54, 154), "45", fontsize=12)
    assert {"TOTAL", "120", "per", "month", "$45"} <= set(words_of(tmp_path, sheet))


def test_the_room_of_white_text_parts_the_figures_round_it(tmp_path, sheet):
    for at, (text, shade) in enumerate([("12", 0), ("0", 1), ("34", 0)]):
        x = 40 + pymupdf.get_text_length("120"[: (0, 2, 3)[at]])
        sheet.insert_text((x, 100), text, color=(shade,) * 3)
    assert read(tmp_path, sheet)[1] == ["Always here", "12 34"]


@pytest.mark.parametrize("drop", [0, 3, 5])
def test_white_text_does_not_show_because_print_runs_through_it(tmp_path, sheet, drop):
    sheet.insert_text((42, 100 + drop), "Secret 900", color=(1, 1, 1))
    sheet.insert_text((40, 100), "Remember whose number was named", fontname="hebo")
    scan, texts = read(tmp_path, sheet)
    assert scan.hides_text and not any("900" in text for text in texts)


@pytest.mark.parametrize("rotation", [0, 90])
def test_white_text_on_a_dark_band_hides_nothing(tmp_path, sheet, rotation):
    sheet.draw_rect((30, 85, 200, 105), color=None, fill=(0.1, 0.2, 0.5))
    sheet.insert_text((40, 100), "Heading", color=(1, 1, 1))
    sheet.set_rotation(rotation)
    scan, texts = read(tmp_path, sheet)
    assert "Heading" in texts and not scan.hides_text


def test_white_text_at_a_rare_angle_counts_as_hidden(tmp_path, sheet):
    for at, text in enumerate(["Seal"] * 9 + ["9"]):
        place = pymupdf.Point(30 + 30 * at, 200)
        turn = place, pymupdf.Matrix(5 + 5 * at)
        sheet.insert_text(place, text, color=(text == "9",) * 3, fontsize=7, morph=turn)
    assert read(tmp_path, sheet)[0].hides_text


@pytest.mark.parametrize("size", [0, 0.01])
def test_text_of_no_size_counts_as_hidden(tmp_path, sheet, size):
    sheet.insert_text((40, 100), "Secret 900", fontsize=size)
    scan, texts = read(tmp_path, sheet)
    assert scan.hides_text and texts == ["Always here"]
