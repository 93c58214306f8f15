"""A known form's zones, read with the real detector and reader."""

import cv2
import numpy as np
import pymupdf
import pytest
from PIL import Image

from appliance import pipeline
from appliance.document import Line, Word
from appliance.errors import BadOptionsError
from appliance.geometry.boxes import share_inside
from appliance.intake.files import load_page
from appliance.options import Options
from appliance.templates.cache import TemplateCache
from appliance.templates.enrolment import template_of
from appliance.templates.entries import Entries
from appliance.templates.store import Template, TemplateStore
from appliance.templates.zones import Zone, read_pdf_zones, read_zone_file
from export.synthetic import degrade_pixels, generate
from tests.support.drawing import SENTENCES, sign

FIELDS = {
    "surname": (pymupdf.PDF_WIDGET_TYPE_TEXT, (150, 185, 400, 207)),
    "town": (pymupdf.PDF_WIDGET_TYPE_TEXT, (150, 225, 400, 247)),
    "tenant": (pymupdf.PDF_WIDGET_TYPE_CHECKBOX, (150, 269, 163, 282)),
    "owner": (pymupdf.PDF_WIDGET_TYPE_CHECKBOX, (150, 309, 163, 322)),
    "applicant": (pymupdf.PDF_WIDGET_TYPE_SIGNATURE, (150, 335, 400, 385)),
}


@pytest.fixture(scope="module")
def blank(tmp_path_factory):
    document = pymupdf.open()
    page = document.new_page(width=480, height=440)
    page.insert_text((40, 50), "\n".join(SENTENCES), fontsize=11, lineheight=1.8)
    for name, (kind, box) in FIELDS.items():
        page.insert_text((40, box[3] - 3), f"{name.title()}:")
        page.draw_rect(box, width=0.6)
        widget = pymupdf.Widget()
        widget.field_name, widget.field_type, widget.rect = name, kind, pymupdf.Rect(box)
        page.add_widget(widget)
    document.save(path := tmp_path_factory.mktemp("form") / "blank.pdf")
    return path


@pytest.fixture(scope="module")
def read(models, blank):
    scan = load_page(blank, 0, None)
    zones = read_pdf_zones(blank, 0, scan.size)
    TemplateStore(blank.parent).add("claim", template_of(models, scan.pixels, zones, scan.size))

    def run(pixels):
        Image.fromarray(pixels).save(path := blank.parent / "copy.png")
        return pipeline.read_page(models, path, 0, Options(), TemplateCache(blank.parent))

    return run


def test_a_signed_and_stamped_copy_of_a_fillable_pdf_gives_its_fields(read, blank):
    page = pymupdf.open(blank)[0]
    page.insert_text((160, 201), "Halloran", fontname="cour", fontsize=13)
    page.draw_polyline([(152, 275), (156, 281), (168, 263)], width=1.2)
    page.draw_rect((330, 255, 450, 315), width=2)
    page.insert_text((345, 280), "RECEIVED\nFront desk", fontsize=15)
    pixels = np.array(page.get_pixmap(dpi=144).pil_image())
    stroke = sign(pixels, 400, 720, 30)
    found = read(degrade_pixels(pixels, 0.3, 1, ["noise", "jpeg"])[0])
    assert found.template == "claim"
    assert {name: (zone.value, zone.status) for name, zone in found.zones.items()} == {
        "surname": ("Halloran", "ok"),
        "town": (None, "missing"),
        "tenant": ("yes", "ok"),
        "owner": ("no", "ok"),
        "applicant": ("signed", "ok"),
    }
    (signature,) = found.signatures
    assert signature.label == "applicant" and share_inside(signature.bbox, stroke) > 0.9
    assert any("RECEIVED" in block.text for block in found.blocks)


def test_another_page_says_why_it_did_not_match(read):
    page = read(generate("receipt").pixels)
    assert (page.template, page.template_mismatch) == (None, "it is like no enrolled form")


@pytest.mark.parametrize(
    ("words", "scrawl", "reason"),
    [
        ([("Ines", 110, 0.995)], False, None),
        ([("Ines", 110, 0.9)], False, "it was hard to read"),
        ([("Ines", 110, 0.995)], True, "some of its writing could not be read"),
        ([], True, "its writing could not be read"),
        ([("Ines", 330, 0.995), ("Hall", 400, 0.995)], False, "the writing runs out of its zone"),
    ],
)
def test_unsure_writing_is_never_ok(words, scrawl, reason):
    label = Line("Name", (10, 40, 70, 64), 1, [Word("Name", (10, 40, 70, 64), 1)])
    template = Template(2, b"", [label], [True], zones=[Zone("name", "text", (100, 20, 400, 80))])
    ink, lines = np.zeros((100, 500), np.uint8), [label]
    for text, x, confidence in words:
        cv2.putText(ink, text, (x, 60), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 255)
        box = (x, 40, x + 60, 64)
        lines.append(Line(text, box, confidence, [Word(text, box, confidence)]))
    cv2.line(ink, (250, 30), (300, 70), 255 * scrawl)
    field = Entries(template, ink).read(lines)["name"]
    assert (field.status, field.reason) == ("doubtful" if reason else "ok", reason)


def test_a_zone_file_names_choices_and_refuses_a_box_off_the_page(tmp_path):
    path = tmp_path / "zones.toml"
    path.write_text('version = 1\nzones.c = {type = "choice", options = {a = [1, 2, 30, 40]}}')
    assert read_zone_file(path, (50, 50)) == [Zone("c", "checkbox", (1, 2, 30, 40), "a")]
    with pytest.raises(BadOptionsError, match=r"the box of `c` must be .* 20 by 50 pixels"):
        read_zone_file(path, (20, 50))
    path.write_text("version = 1\nzones.c = {}")
    with pytest.raises(BadOptionsError, match="needs a `bbox`"):
        read_zone_file(path, (50, 50))


@pytest.mark.parametrize(
    ("text", "left", "right", "reason"),
    [
        ("1204", 110, 190, None),
        ("120411", 110, 260, "the writing runs out of its zone"),
        ("Day12", 40, 190, "it was read as one word with the form's print"),
    ],
)
def test_an_entry_that_is_run_together_with_its_neighbour_is_never_ok(text, left, right, reason):
    label = Line("Day", (40, 40, 90, 64), 1, [Word("Day", (40, 40, 90, 64), 1)])
    zones = [Zone("day", "text", (100, 20, 200, 80)), Zone("month", "text", (200, 20, 300, 80))]
    ink, box = np.zeros((100, 500), np.uint8), (left, 40, right, 64)
    ink[42:62, 110:right:10] = 255
    entries = Entries(Template(2, b"", [label], [True], zones), ink)
    field = entries.read([Line(text, box, 1, [Word(text, box, 1)])])["day"]
    assert (field.status, field.reason) == ("doubtful" if reason else "ok", reason)


@pytest.mark.parametrize(
    ("rows", "columns", "status"),
    [
        (slice(0, 0), slice(0, 0), "ok"),
        (slice(42, 58), slice(49, 51), "ok"),
        (slice(40, 60), slice(40, 60), "doubtful"),  # blotted out
        (slice(42, 58), slice(66, 68), "doubtful"),  # beside it
    ],
)
def test_a_box_that_is_blotted_out_or_marked_beside_is_not_ok(rows, columns, status):
    label = Line("Day", (90, 40, 140, 64), 1, [Word("Day", (90, 40, 140, 64), 1)])
    ink = np.zeros((100, 200), np.uint8)
    ink[rows, columns] = 255
    template = Template(2, b"", [label], [True], [Zone("paid", "checkbox", (40, 40, 60, 60))])
    assert Entries(template, ink).read([])["paid"].status == status


@pytest.mark.parametrize("second", [(110, 70, 190, 94), (310, 40, 390, 64)])
def test_an_entry_that_goes_on_below_or_in_a_zone_of_the_same_name_is_not_ok(second):
    label = Line("Day", (40, 40, 90, 64), 1, [Word("Day", (40, 40, 90, 64), 1)])
    zones = [Zone("sum", "text", (100, 20, 200, 68)), Zone("sum", "text", (300, 20, 400, 68))]
    ink, lines = np.zeros((100, 500), np.uint8), []
    for text, box in (("12", (110, 40, 190, 64)), ("34", second)):
        ink[box[1] : box[3], box[0] : box[2] : 10] = 255
        lines.append(Line(text, box, 1, [Word(text, box, 1)]))
    assert Entries(Template(2, b"", [label], [True], zones), ink).read(lines)["sum"].status != "ok"
