"""What lies on a PDF page without being its text: form fields, sticky notes and attachments."""

import pymupdf
from pymupdf import mupdf

from appliance.document import BBox, Block
from appliance.geometry.boxes import rounded
from appliance.intake.pdf import attachments
from appliance.intake.pdf.text.overpaint import shows
from appliance.intake.scan import Scan
from appliance.pixels import to_grey

_HIDDEN = (
    pymupdf.PDF_ANNOT_IS_INVISIBLE | pymupdf.PDF_ANNOT_IS_HIDDEN | pymupdf.PDF_ANNOT_IS_NO_VIEW
)
_VALUELESS = (pymupdf.PDF_WIDGET_TYPE_BUTTON, pymupdf.PDF_WIDGET_TYPE_SIGNATURE)
_TICKED = (pymupdf.PDF_WIDGET_TYPE_CHECKBOX, pymupdf.PDF_WIDGET_TYPE_RADIOBUTTON)
# What these say is drawn on the page, or is no remark.
_NO_COMMENTS = (pymupdf.PDF_ANNOT_FREE_TEXT, pymupdf.PDF_ANNOT_POPUP, pymupdf.PDF_ANNOT_REDACT)
_ICONS = (pymupdf.PDF_ANNOT_TEXT, pymupdf.PDF_ANNOT_FILE_ATTACHMENT)
_BORDER = 1.5  # points of a field's edge that are not its value


def read_annotations(page: pymupdf.Page, scan: Scan) -> None:
    """Only those that a viewer shows."""
    names = attachments.names(page.parent) if page.number == 0 else []
    for annotation in (one for one in page.annots() if is_shown(page, one)):
        kind, text = annotation.type[0], annotation.info["content"].strip()
        if kind in _ICONS:
            scan.icon_boxes.append(_box(page, annotation.rect, scan))
        if kind == pymupdf.PDF_ANNOT_FILE_ATTACHMENT:
            names.append(annotation.file_info.get("filename", ""))
        elif text and kind not in _NO_COMMENTS:
            text = "\n".join(text.encode(errors="replace").decode().splitlines())
            scan.comments.append(Block("comment", _box(page, annotation.rect, scan), text, 1.0))
    if names:
        scan.notes.append(f"the PDF has attached files: {', '.join(names)}")
    if page.first_widget:
        _read_fields(page, scan)


def _read_fields(page: pymupdf.Page, scan: Scan) -> None:
    grey, values = to_grey(scan.pixels), scan.form_values
    for widget in page.widgets():
        if widget.field_type in _VALUELESS or not widget.field_name:
            continue
        value = str(widget.field_value or "")
        inside = _box(page, widget.rect + (_BORDER, _BORDER, -_BORDER, -_BORDER), scan)  # noqa: RUF005
        secret = widget.field_flags & pymupdf.PDF_TX_FIELD_IS_PASSWORD
        seen = widget.field_type in _TICKED or not value.strip() or shows(grey, inside)
        # The buttons of a radio group share a name, and all but one are off.
        unset = values.get(widget.field_name, "Off") == "Off"
        if unset and seen and not secret and is_shown(page, widget):
            values[widget.field_name] = value


def is_shown(page: pymupdf.Page, annotation: pymupdf.Annot | pymupdf.Widget) -> bool:
    pdf = mupdf.pdf_specifics(page.parent.this)
    entry = mupdf.pdf_load_object(pdf, annotation.xref)
    layer = mupdf.pdf_dict_gets(entry, "OC")
    return not (
        is_flagged_hidden(page, annotation.xref)
        or mupdf.ll_pdf_is_ocg_hidden(pdf.m_internal, None, "View", layer.m_internal)
        or (annotation.rect * page.rotation_matrix & page.rect).is_empty
    )


def is_flagged_hidden(page: pymupdf.Page, xref: int) -> bool:
    entry = mupdf.pdf_load_object(mupdf.pdf_specifics(page.parent.this), xref)
    return bool(mupdf.pdf_to_int(mupdf.pdf_dict_gets(entry, "F")) & _HIDDEN)


def _box(page: pymupdf.Page, rect: pymupdf.Rect, scan: Scan) -> BBox:
    return rounded((rect * page.rotation_matrix & page.rect) * (scan.size[0] / page.rect.width))
