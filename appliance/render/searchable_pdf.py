"""The pages as they were sent, turned upright, with the recognised text hidden over them."""

import zlib
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pymupdf

from appliance.document import Document, Line, Page
from appliance.errors import BadOptionsError
from appliance.intake.pdf.handles import open_document
from appliance.intake.pdf.lock import LOCK
from appliance.intake.scan import Scan
from appliance.intake.source import Source
from appliance.pixels import Pixels
from appliance.render.contents import placed_lines
from appliance.render.notices import notice
from appliance.render.pictures import jpeg, picture_of
from appliance.render.text_layer import TextLayer

_QUALITY = 85
_USUAL_DPI = 200  # for a file that claims less than any scanner gives, or nothing
_LEAST_DPI = 100
_LONGEST_SIDE = 14_400  # points; the most that viewers open
_LONGEST_JPEG = 65_500
_LONGEST_PASSWORD = 40  # that PyMuPDF will lock a file by
_MARGIN = 12


def render(document: Document, source: Path, password: str | None) -> bytes:
    if len(password or "") > _LONGEST_PASSWORD:
        raise BadOptionsError(
            f"a PDF cannot be locked by a password of over {_LONGEST_PASSWORD} characters"
        )
    with LOCK, ExitStack() as files:
        pdf = files.enter_context(pymupdf.open())
        layer = TextLayer(pdf)
        original, bookmarks = None, []
        for page in document.pages:
            scan = picture_of(page, source, password)
            lines = [line for block in page.blocks for line in placed_lines(block)]
            if scan and page.source == "pdf_text":
                if original is None:
                    original = files.enter_context(open_document(Source.inspect(source), password))
                pdf.insert_pdf(original, from_page=page.index, to_page=page.index, final=False)
                sheet, lines = pdf[-1], _not_embedded(lines, scan)
            else:
                sheet = _picture_page(pdf, scan) if scan else pdf.new_page()
            layer.add(sheet, page, lines)
            if warning := notice(page, document):
                _mark(sheet, page, warning)
                bookmarks.append([1, warning, pdf.page_count])
            sheet.set_rotation((sheet.rotation + page.rotation) % 360)
        layer.finish()
        pdf.set_toc(bookmarks)
        pdf.set_metadata(
            {"title": source.name.encode(errors="replace").decode(), "producer": "Pagebox"}
        )
        # What came locked stays locked.
        locked = {"encryption": pymupdf.PDF_ENCRYPT_AES_256, "user_pw": password}
        return bytes(pdf.tobytes(garbage=1, deflate=True, **(locked if password else {})))


def _not_embedded(lines: list[Line], scan: Scan) -> list[Line]:
    """A born-digital page is copied with its text, and needs only what its pictures say."""
    embedded = np.zeros(scan.pixels.shape[:2], bool)
    for line in scan.embedded_lines:
        x0, y0, x1, y1 = line.bbox
        embedded[y0:y1, x0:x1] = True
    areas = (embedded[y0:y1, x0:x1] for x0, y0, x1, y1 in (line.bbox for line in lines))
    return [line for line, area in zip(lines, areas, strict=True) if 2 * area.sum() < area.size]


def _picture_page(pdf: pymupdf.Document, scan: Scan) -> pymupdf.Page:
    height, width = scan.pixels.shape[:2]
    dpi = scan.dpi if scan.dpi >= _LEAST_DPI else _USUAL_DPI
    scale = min(72 / dpi, _LONGEST_SIDE / max(width, height))
    sheet = pdf.new_page(-1, *(scan.size_points or (width * scale, height * scale)))
    sheet.insert_image(sheet.rect, xref=_image(pdf, scan.pixels), keep_proportion=False)
    return sheet


def _image(pdf: pymupdf.Document, pixels: Pixels) -> int:
    """Black and white stays exact and small; the rest becomes JPEG."""
    height, width = pixels.shape[:2]
    if pixels.ndim == 2 and ((pixels == 0) | (pixels == 255)).all():
        bits, codec, data = 1, "FlateDecode", zlib.compress(np.packbits(pixels, axis=1).tobytes())
    elif max(width, height) > _LONGEST_JPEG:
        bits, codec, data = 8, "FlateDecode", zlib.compress(pixels.tobytes())
    else:
        bits, codec, data = 8, "DCTDecode", jpeg(pixels, _QUALITY)
    xref = pdf.get_new_xref()
    pdf.update_object(
        xref,
        f"<</Type/XObject/Subtype/Image/Width {width}/Height {height}/BitsPerComponent {bits}"
        f"/ColorSpace/Device{'Gray' if pixels.ndim == 2 else 'RGB'}>>",
    )
    pdf.update_stream(xref, data, compress=False)
    pdf.xref_set_key(xref, "Filter", f"/{codec}")
    return int(xref)


def _mark(sheet: pymupdf.Page, page: Page, warning: str) -> None:
    """A failed page says so in print. A flagged one gets a note, which hides nothing."""
    if page.status == "error":
        banner = pymupdf.Rect(_MARGIN, _MARGIN, max(sheet.rect.width - _MARGIN, 200), 5 * _MARGIN)
        sheet.add_freetext_annot(banner, warning, text_color=(0.7, 0, 0), fill_color=(1, 0.9, 0.9))
    else:
        sheet.add_text_annot((_MARGIN, _MARGIN), warning)
