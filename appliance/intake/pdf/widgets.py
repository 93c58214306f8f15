"""The fields of a fillable PDF, as places on the page."""

from typing import Literal, NamedTuple

import pymupdf

from appliance.intake.pdf import handles
from appliance.intake.pdf.annotations import is_shown
from appliance.intake.source import Source

Kind = Literal["text", "checkbox", "signature"]

_KINDS: dict[int, Kind] = {
    pymupdf.PDF_WIDGET_TYPE_TEXT: "text",
    pymupdf.PDF_WIDGET_TYPE_COMBOBOX: "text",
    pymupdf.PDF_WIDGET_TYPE_CHECKBOX: "checkbox",
    pymupdf.PDF_WIDGET_TYPE_RADIOBUTTON: "checkbox",
    pymupdf.PDF_WIDGET_TYPE_SIGNATURE: "signature",
}


class Widget(NamedTuple):
    name: str  # the buttons of one choice share it
    kind: Kind
    state: str  # the value that a button gives when it is on
    shares: tuple[float, ...]  # its box, in widths and heights of the page


def list_widgets(source: Source, index: int) -> list[Widget]:
    with handles.opened(source, None, index) as document:
        page = document[index]
        unit = pymupdf.Matrix(1 / page.rect.width, 1 / page.rect.height)
        return [
            Widget(
                widget.field_name,
                _KINDS[widget.field_type],
                str(widget.on_state() or ""),
                tuple((widget.rect * page.rotation_matrix & page.rect) * unit),
            )
            for widget in page.widgets(list(_KINDS))
            if widget.field_name and is_shown(page, widget)
        ]
