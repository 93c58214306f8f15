"""The pages as they were sent, turned upright, with the recognised text hidden over them."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pymupdf

from appliance.document import Block, Document, Line, Page
from appliance.errors import BadOptionsError
from appliance.intake.pdf.handles import open_document
from appliance.intake.pdf.lock import LOCK
from appliance.intake.scan import Scan
from appliance.intake.source import Source
from appliance.render.contents import placed_lines
from appliance.render.notices import notice
from appliance.render.pdf.archival import declare_pdfa
from appliance.render.pdf.copying import PageCopier
from appliance.render.pdf.credits import credits_of
from appliance.render.pdf.images import add_picture_page
from appliance.render.pdf.text_layer import TextLayer
from appliance.render.pictures import picture_of

_LONGEST_PASSWORD = 40  # that PyMuPDF will lock a file by
_MARGIN = 12
_NOTE_FLAGS = (  # as PDF/A wants them
    pymupdf.PDF_ANNOT_IS_PRINT | pymupdf.PDF_ANNOT_IS_NO_ZOOM | pymupdf.PDF_ANNOT_IS_NO_ROTATE
)


def render(document: Document, path: Path, password: str | None, archival: bool = False) -> bytes:
    if len(password or "") > _LONGEST_PASSWORD:
        raise BadOptionsError(
            f"a PDF cannot be locked by a password of over {_LONGEST_PASSWORD} characters"
        )
    with LOCK, ExitStack() as files:
        pdf = files.enter_context(pymupdf.open())
        source, original, copier = _inspect(document, path), None, None
        if source and source.kind == "PDF":
            original, draft = (files.enter_context(open_document(source, password)) for _ in "12")
            if archival and original.xref_get_key(-1, "Encrypt")[0] != "null" and password:
                raise BadOptionsError("PDF/A cannot be locked, and this file is: use --format pdf")
            copier = PageCopier(original, draft, document.pages, pdf, archival)
        layer, bookmarks = TextLayer(pdf), []
        for page in document.pages:
            scan = picture_of(page, path, password)
            sheet, lines = _add_page(pdf, page, scan, source, copier)
            layer.add(sheet, page, lines)
            if warning := notice(page, document):
                _add_warning(sheet, page, warning)
                bookmarks.append([1, warning, pdf.page_count])
            sheet.set_rotation((sheet.rotation + page.rotation) % 360)
        layer.finish()
        pdf.set_toc(bookmarks)
        title, author = credits_of(original or source)
        title = title or "".join(filter(str.isprintable, path.name))
        pdf.set_metadata({"title": title, "author": author, "producer": "Pagebox"})
        if archival:
            declare_pdfa(pdf)
        # What came locked stays locked.
        locked = {"encryption": pymupdf.PDF_ENCRYPT_AES_256, "user_pw": password}
        settings = locked if password and not archival else {}
        return bytes(pdf.tobytes(garbage=1, deflate=True, use_objstms=True, **settings))


def _inspect(document: Document, path: Path) -> Source | None:
    """None where no page was read, and the file may not open."""
    return Source.inspect(path) if any(page.status != "error" for page in document.pages) else None


def _add_page(
    pdf: pymupdf.Document,
    page: Page,
    scan: Scan | None,
    source: Source | None,
    copier: PageCopier | None,
) -> tuple[pymupdf.Page, list[Line]]:
    """The new page, and the lines that it does not hold yet."""
    if not scan:
        return pdf.new_page(), []
    if copier and copier.copy(page, scan):
        own = {block.text for block in scan.comments + [x.comment for x in scan.watermarks]}
        lines = _list_lines([x for x in page.blocks if x.lines or x.text not in own])
        return pdf[-1], _drop_embedded(lines, scan) if page.source == "pdf_text" else lines
    sheet = add_picture_page(pdf, scan, source)
    for comment in scan.comments:
        corner = pymupdf.Point(comment.bbox[:2]) * (sheet.rect.width / scan.size[0])
        _add_note(sheet, corner, comment.text)
    return sheet, _list_lines(page.blocks)


def _list_lines(blocks: list[Block]) -> list[Line]:
    return [line for block in blocks for line in placed_lines(block)]


def _drop_embedded(lines: list[Line], scan: Scan) -> list[Line]:
    """A born-digital page is copied with its text, and needs only what its pictures say."""
    embedded = np.zeros(scan.pixels.shape[:2], bool)
    for line in scan.embedded_lines:
        x0, y0, x1, y1 = line.bbox
        embedded[y0:y1, x0:x1] = True
    areas = (embedded[y0:y1, x0:x1] for x0, y0, x1, y1 in (line.bbox for line in lines))
    return [line for line, area in zip(lines, areas, strict=True) if 2 * area.sum() < area.size]


def _add_warning(sheet: pymupdf.Page, page: Page, warning: str) -> None:
    """A failed page says so in print. A flagged one gets a note, which hides nothing."""
    if page.status != "error":
        _add_note(sheet, pymupdf.Point(_MARGIN, _MARGIN), warning)
        return
    banner = pymupdf.Rect(_MARGIN, _MARGIN, max(sheet.rect.width - _MARGIN, 200), 8 * _MARGIN)
    sheet.draw_rect(banner, None, (1, 0.9, 0.9))
    writer = pymupdf.TextWriter(sheet.rect, color=(0.7, 0, 0))
    writer.fill_textbox(banner, warning, font=pymupdf.Font("helv"))
    writer.write_text(sheet)


def _add_note(sheet: pymupdf.Page, corner: pymupdf.Point, text: str) -> None:
    sheet.add_text_annot(corner, text).set_flags(_NOTE_FLAGS)
