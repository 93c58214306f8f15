"""Added ink is lifted, printed colour stays, and what cannot be lifted is reported."""

import io
from functools import cache
from random import Random

import cv2
import numpy as np
import pytest
from PIL import Image, ImageChops, ImageDraw, ImageFont

from appliance.document import Line
from appliance.geometry.boxes import share_inside, window
from appliance.geometry.line_polygon import LinePolygon
from appliance.imaging.ink import Ink
from appliance.marks.colour import lift_marks
from appliance.marks.rings import _ellipse
from appliance.marks.seals import find_seals, seal_lettering
from appliance.marks.stamp_frames import find_stamp_frames
from benchmarks.meaning.typesetter import Typesetter, installed_typefaces
from export.synthetic import generate
from export.synthetic.pages.contract import contract
from export.synthetic.pages.form import form

RED, BLUE, BROWN = (215, 40, 50), (30, 60, 180), (140, 80, 40)
PROSE = "The buyer shall pay the price of 4,250.00 within thirty days of the date of delivery, and"


def font(size):
    return ImageFont.load_default(size)


@cache
def printed(colour=(0, 0, 0)):
    image = Image.new("RGB", (1240, 1754), "white")
    for top in range(200, 900, 36):
        ImageDraw.Draw(image).text((220, top), PROSE, colour, font(23))
    return image


def overprinted(draw_mark, tilt=0, page=None):
    """Ink multiplies with what is beneath it; the scanner then compresses the page."""
    page = page or printed()
    layer = Image.new("RGB", page.size, "white")
    draw_mark(ImageDraw.Draw(layer))
    layer = layer.rotate(tilt, Image.Resampling.BICUBIC, center=(600, 500), fillcolor="white")
    data = io.BytesIO()
    ImageChops.multiply(page, layer).save(data, "JPEG", quality=88)
    return np.asarray(Image.open(data))


def ink_error(pixels, clean, box):
    """The share of the box in which the ink differs plainly from the clean page's."""
    seen, wanted = (np.asarray(p)[window(box)].min(axis=2).astype(int) for p in (pixels, clean))
    return (np.abs(seen - wanted) > 110).mean()


def oval(draw, colour=RED):
    draw.ellipse((440, 390, 760, 610), outline=colour, width=6)
    for angle in np.linspace(2.6, 6.8, 16):
        spot = 600 + 128 * np.cos(angle), 500 + 78 * np.sin(angle)
        draw.text(spot, "H", colour, font(30), anchor="mm")


def worn_oval(draw):
    oval(draw)
    for x, y in np.random.default_rng(1).uniform((430, 380), (770, 620), (170, 2)):
        draw.ellipse((x, y, x + 9, y + 9), fill="white")


def framed(draw):
    draw.rectangle((470, 450, 730, 550), outline=BLUE, width=5)
    draw.text((600, 500), "PAID", BLUE, font(70), anchor="mm")


def scribble(draw):
    draw.line([(x, 502 + 9 * np.sin(x / 9)) for x in range(400, 760, 3)], BLUE, 4)


@pytest.mark.parametrize(
    ("draw_mark", "tilt", "kind"),
    [
        (oval, 0, "stamp"),
        (lambda draw: oval(draw, (110, 50, 170)), 20, "stamp"),
        (worn_oval, 10, "stamp"),
        (framed, 12, "stamp"),
        (framed, 0, "stamp"),
        (scribble, 0, "pen"),
        (lambda draw: draw.ellipse((480, 478, 720, 528), outline=RED, width=3), 3, "pen"),
        (lambda draw: draw.text((450, 480), "see clause 4", RED, font(48)), 8, "pen"),
        (lambda draw: draw.text((60, 440), "check this", BLUE, font(30)), 10, "pen"),
    ],
)
def test_added_ink_is_lifted_and_the_print_kept(draw_mark, tilt, kind):
    pixels = overprinted(draw_mark, tilt)
    page, (mark,) = lift_marks(pixels)
    assert mark.kind == kind
    assert ink_error(page, printed(), mark.bbox) < 0.15 * ink_error(pixels, printed(), mark.bbox)
    assert mark.ink.ndim == 2 and mark.ink.min() < 60 and np.median(mark.ink) == 255


@pytest.mark.parametrize(
    "draw_print",
    [
        lambda draw: draw.text((220, 100), "Terms of payment", RED, font(56)),
        lambda draw: draw.text((220, 920), PROSE, BLUE, font(23)),
        lambda draw: draw.rectangle((200, 300, 1150, 372), fill=(170, 200, 255)),
        lambda draw: draw.rectangle((400, 490, 700, 516), fill=(255, 240, 80)),
        lambda draw: draw.rectangle((200, 190, 1150, 480), outline=RED, width=3),
        lambda draw: draw.ellipse((100, 1000, 300, 1200), fill=RED),
        lambda draw: draw.line([(x, 1200 + 90 * np.sin(x / 50)) for x in range(200, 900)], RED, 3),
    ],
    ids=["heading", "text", "tint", "highlighter", "frame", "logo", "curve"],
)
def test_printed_colour_stays(draw_print):
    pixels = overprinted(draw_print)
    page, marks = lift_marks(pixels)
    assert page is pixels and marks == [] and find_seals(page) == []


@pytest.mark.parametrize("angle", [6, 90, 180])
def test_marks_are_told_from_print_on_a_turned_page(angle):
    def draw_both(draw):
        scribble(draw)
        draw.rectangle((470, 1050, 730, 1150), outline=BLUE, width=5)
        draw.text((600, 1100), "NOTE", BLUE, font(70), anchor="mm")

    turned = Image.fromarray(overprinted(draw_both)).rotate(
        angle, Image.Resampling.BICUBIC, expand=True, fillcolor="white"
    )
    assert [mark.kind for mark in lift_marks(np.asarray(turned))[1]] == ["pen"]


def test_coloured_words_within_a_sentence_stay():
    page = printed().copy()
    draw, left = ImageDraw.Draw(page), 220
    for number, word in enumerate(PROSE.split()):
        draw.text((left, 920), word, (0, 0, 128) if number % 3 else "black", font(23))
        left += font(23).getlength(word + " ")
    assert lift_marks(overprinted(lambda draw: None, page=page))[1] == []


def test_a_photo_stays():
    pixels = np.array(printed())
    colours = np.random.default_rng(0).integers(0, 255, (20, 30, 3), np.uint8)
    pixels[900:1300, 300:900] = cv2.resize(colours, (600, 400), interpolation=cv2.INTER_CUBIC)
    assert lift_marks(pixels)[1] == [] and find_seals(pixels) == []


def test_a_slanted_answer_in_a_blank_stays():
    page = printed().copy()
    ImageDraw.Draw(page).text((220, 990), "Name of the buyer:", "black", font(23))
    ImageDraw.Draw(page).line((420, 1015, 900, 1015), "black", 2)
    answer = overprinted(lambda d: d.text((380, 970), "Jiang Qiuyang", BLUE, font(44)), 4, page)
    assert lift_marks(answer)[1] == []
    page.paste("white", (400, 0, 1240, 980))  # now the labels are all the print there is
    answer = overprinted(lambda d: d.text((520, 930), "Jiang Qiuyang", BLUE, font(44)), 5, page)
    assert lift_marks(answer)[1] == []
    assert all(lift_marks(form(3, "en", filling=n).pixels)[1] == [] for n in range(3))


def test_brown_print_survives_under_a_red_seal():
    page, (mark,) = lift_marks(overprinted(oval, page=printed(BROWN)))
    was_print = np.asarray(printed(BROWN))[window(mark.bbox)][..., 0] < 150
    assert (page[window(mark.bbox)][was_print].min(axis=1) < 200).mean() > 0.95


def test_a_red_seal_on_red_print_is_left_to_be_flagged():
    page, marks = lift_marks(overprinted(oval, page=printed(RED)))
    assert marks == [] and len(find_seals(page)) == 1


def test_a_vat_invoice_keeps_its_rules_and_labels():
    sample = generate("vat_invoice", 1, "zh")
    page, marks = lift_marks(sample.pixels)
    assert all(mark.kind == "stamp" for mark in marks)
    for word in (word for line in sample.lines for word in line.words):
        assert page[window(word.bbox)].min() < 200


@pytest.mark.parametrize("seed", range(3))
def test_seals_on_a_contract(seed):
    clean, red, grey = (contract(seed, "zh", seal=ink).pixels for ink in (None, "red", "grey"))
    page, marks = lift_marks(red)
    assert [mark.kind for mark in marks] == ["stamp", "stamp"]
    assert all(ink_error(page, clean, mark.bbox) < 0.004 for mark in marks)
    assert find_seals(page) == find_seals(clean) == []
    seals = find_seals(grey[..., 0])
    assert len(seals) == 2
    assert all(max(share_inside(mark.bbox, seal) for seal in seals) > 0.8 for mark in marks)


def test_a_grey_seals_pale_lettering_is_told_from_print_within_it():
    pixels = overprinted(lambda draw: oval(draw, (120, 120, 120)))
    (seal,) = find_seals(pixels)
    boxes = (590, 405, 640, 418), (500, 490, 700, 514), (220, 200, 1100, 226)
    own, *others = (Line("", box, 1, []) for box in boxes)
    assert seal_lettering(pixels, seal, [own, *others]) == [own]


def test_a_seals_rim_is_unrolled_into_a_line_that_reads(models):
    sample = contract(0, "zh", dpi=200, seal="red")
    texts = ""
    for mark in lift_marks(sample.pixels)[1]:
        polygons = models.detector.find(mark.ink)
        texts += "".join(reading.text for reading in models.reader.read(mark.ink, polygons))
    assert sample.fields["party_a"] in texts.replace(" ", "")


@pytest.mark.parametrize("shape", [(1, 1, 3), (3, 4000, 3), (4000, 2, 3), (50, 50)])
def test_odd_shapes_have_no_marks(shape):
    pixels = np.random.default_rng(0).integers(0, 255, shape, np.uint8)
    assert lift_marks(pixels)[1] == [] and find_seals(pixels) == []


def test_points_on_which_opencvs_ellipse_fit_fails_are_no_ring():
    nearly_in_line = np.array([[416, 369], [415, 369], [414, 369], [412, 369], [411, 368]])
    assert _ellipse(nearly_in_line) is None and _ellipse(nearly_in_line[:3]) is None


@pytest.mark.parametrize(("tilt", "shade", "found"), [(8, 150, 1), (15, 30, 1), (None, 150, 0)])
def test_a_square_stamp_over_print_is_found_and_a_printed_box_is_not(tilt, shade, found):
    page = Typesetter(Random(0), installed_typefaces()[1], 32)
    page.pitch, top = 48, page.baseline
    widths = [page.font().getlength(text) for text in page.prose(8)]
    lines = [
        LinePolygon.level((page.left, top + 48 * n - 27, page.left + width, top + 48 * n + 8))
        for n, width in enumerate(widths)
    ]
    if tilt:
        face = Image.new("L", (240, 240), 255)
        ImageDraw.Draw(face).rectangle([0, 0, 239, 239], outline=shade, width=6)
        ImageDraw.Draw(face).text((120, 120), "PAID\n2025", shade, page.font(2), "mm")
        page.press(face, tilt, 330, 220)
    else:
        page.pen.rectangle([60, 120, 800, 280], outline=shade, width=6)

    boxes = find_stamp_frames(Ink(np.asarray(page.image)), lines, [])

    assert [x0 < 250 < 410 < x1 for x0, _, x1, _ in boxes] == [True] * found
