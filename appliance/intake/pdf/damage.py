"""What a PDF has lost. MuPDF draws what it can of a damaged file, and raises nothing."""

import re
from functools import lru_cache

import pymupdf

from appliance.errors import DamagedFileError
from appliance.intake.raster import fax
from appliance.intake.scan import Scan
from appliance.intake.source import Source

_TAIL_BYTES = 2048
# MuPDF tells of a loss only in these words.
_LOSSES = re.compile(
    "premature end|truncated|read error|ignoring zlib error|syntax error|Failed to decode"
)
# By the catalogue's key: kinds of PDF whose pages only ask for another viewer.
_NOT_ON_THE_PAGES = {
    "NeedsRendering": "this is an XFA form, whose content is not on its pages; print it to PDF",
    "Collection": "this is a portfolio, whose attached files were not read; send each alone",
}
_ANOTHER_FILE = re.compile(rb"%%EOF\s*%PDF-")
_FAX_COLUMNS = 1728  # where the file does not say


def report(source: Source, page: pymupdf.Page, scan: Scan) -> None:
    """Note it on the scan, straight after the page was drawn. Nothing left of it is an error."""
    document, log = page.parent, pymupdf.TOOLS.mupdf_warnings()
    if "too many kids" in log:
        scan.mark_incomplete("the PDF has more pages than it counts, and the rest were not read")
    for key, note in _NOT_ON_THE_PAGES.items():
        if document.xref_get_key(document.pdf_catalog(), key)[1] not in ("null", "false"):
            scan.mark_incomplete(note)
    lost = bool(_LOSSES.search(log)) or not all(map(document.xref_is_stream, page.get_contents()))
    if lost:
        scan.mark_incomplete("some of the page's content is damaged and could not be drawn")
    elif _has_damaged_fax(page):
        scan.mark_incomplete(fax.DAMAGED)
    if document.is_repaired and not _has_ending(source):
        lost = True
        scan.mark_incomplete("the PDF file is cut short; pages or parts of them may be missing")
    elif document.is_repaired and _is_several(source):
        scan.mark_incomplete("several PDF files are joined end to end; only the last was read")
    elif document.is_repaired:
        scan.notes.append("the PDF's index of objects was rebuilt")
    if lost and (scan.pixels == scan.pixels[0, 0]).all():
        raise DamagedFileError("the page's content is damaged or missing from the PDF file")


def _has_damaged_fax(page: pymupdf.Page) -> bool:
    """MuPDF's own decoder passes over a third of the flipped bits that spoil a Group 4 page."""
    document, mupdf = page.parent, pymupdf.mupdf
    faxes = [image for image in page.get_images(full=True) if image[8] == "CCITTFaxDecode"]
    content = page.read_contents() if faxes else b""
    for xref, _, width, height, _, _, _, name, _, within_form in faxes:
        if not (within_form or re.search(rb"/%b\s+Do" % re.escape(name.encode()), content)):
            continue  # pages may share one list of all the file's images
        image = mupdf.pdf_load_object(mupdf.pdf_specifics(document.this), xref)
        coding = mupdf.pdf_dict_gets(image, "DecodeParms")
        coding = mupdf.pdf_array_get(coding, 0) if mupdf.pdf_is_array(coding) else coding
        columns = mupdf.pdf_to_int(mupdf.pdf_dict_gets(coding, "Columns")) or _FAX_COLUMNS
        if (
            columns == width
            and mupdf.pdf_to_int(mupdf.pdf_dict_gets(coding, "K")) < 0
            and not mupdf.pdf_to_bool(mupdf.pdf_dict_gets(coding, "EncodedByteAlign"))
            and fax.is_damaged(document.xref_stream_raw(xref), (width, height), fax.GROUP_4_CODING)
        ):
            return True
    return False


def _has_ending(source: Source) -> bool:
    with source.content() as content:
        return b"%%EOF" in content[-_TAIL_BYTES:]


@lru_cache(maxsize=16)
def _is_several(source: Source) -> bool:
    with source.content() as content:
        return bool(_ANOTHER_FILE.search(content))
