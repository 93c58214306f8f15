"""Form fields, sticky notes and attachments are reported only where a viewer shows them."""

import pymupdf
import pytest

from tests.support.scans import load

SHOWN = {"name": "Acme Ltd"}


def add_field(sheet, name, value, rect, **settings):
    widget = pymupdf.Widget()
    widget.field_type, widget.rect = pymupdf.PDF_WIDGET_TYPE_TEXT, pymupdf.Rect(rect)
    vars(widget).update(field_name=name, field_value=value, **settings)
    return sheet.add_widget(widget).xref


@pytest.fixture
def sheet():
    with pymupdf.open() as pdf:
        sheet = pdf.new_page(width=360, height=360)
        add_field(sheet, "name", "Acme Ltd", (20, 20, 200, 40))
        yield sheet


@pytest.mark.parametrize(
    ("key", "value"),
    [("F", "2"), ("F", "36"), ("Rect", "[0 0 0 0]"), ("Rect", "[900 0 990 20]"), ("Ff", "8192")],
    ids=["hidden", "for print", "no size", "off the page", "password"],
)
def test_a_hidden_field_is_left_out(tmp_path, sheet, key, value):
    sheet.parent.xref_set_key(add_field(sheet, "code", "4471", (20, 60, 200, 80)), key, value)
    assert load(tmp_path, sheet.parent.tobytes()).form_values == SHOWN


def test_a_field_in_white_or_in_a_hidden_layer_is_left_out(tmp_path, sheet):
    add_field(sheet, "white", "4471", (20, 60, 200, 80), text_color=(1, 1, 1), border_color=(0,))
    layered = add_field(sheet, "layered", "", (20, 100, 200, 120))
    sheet.parent.xref_set_key(layered, "OC", f"{sheet.parent.add_ocg('Off', on=False)} 0 R")
    add_field(sheet, "empty", "", (20, 140, 200, 160))
    assert load(tmp_path, sheet.parent.tobytes()).form_values == SHOWN | {"empty": ""}


def test_sticky_notes_are_comments_unless_hidden(tmp_path, sheet):
    sheet.add_text_annot((100, 200), "Do not pay\rAsk first")
    sheet.add_text_annot((100, 300), "Private").set_flags(pymupdf.PDF_ANNOT_IS_HIDDEN)
    sheet.add_freetext_annot((20, 100, 200, 130), "Drawn anyway")
    scan = load(tmp_path, sheet.parent.tobytes())
    (note,) = scan.comments
    assert (note.type, note.text) == ("comment", "Do not pay\nAsk first")
    assert note.bbox[:2] == pytest.approx((278, 556), abs=2)


def test_attachments_are_named(tmp_path, sheet):
    sheet.parent.embfile_add("terms.txt", b"Terms")
    sheet.add_file_annot((100, 200), b"1,2", "hours.csv")
    notes = load(tmp_path, sheet.parent.tobytes()).notes
    assert notes == ["the PDF has attached files: terms.txt, hours.csv"]
