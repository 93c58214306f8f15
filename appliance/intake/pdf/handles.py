"""Open PDFs. Opening costs time in step with a file's length, so a long one is opened once."""

import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import pymupdf

from appliance.errors import DamagedFileError, NotADocumentError, PasswordError
from appliance.intake.pdf.lock import LOCK
from appliance.intake.source import Source
from appliance.protocol.limits import check_pages

IDLE_SECONDS = 2.0  # when pages come more slowly than this, opening is not what takes the time
_SHORT_FILE = 16  # pages; such a file opens in under a millisecond and is never kept
_USES = 400  # MuPDF keeps every object it has parsed until the file is closed

pymupdf.TOOLS.mupdf_display_errors(False)  # they would go to standard output, with the results

_Key = tuple[Source, str | None]


@dataclass
class _Handle:
    document: pymupdf.Document
    uses: int = 0
    timer: threading.Timer | None = None


_handles: dict[_Key, _Handle] = {}


@contextmanager
def opened(
    source: Source, password: str | None, index: int | None = None
) -> Iterator[pymupdf.Document]:
    """The document, under the lock. It is closed after its last page, or once it lies idle."""
    key = source, password
    with LOCK, _releasing():
        handle = _handles.pop(key, None) or _Handle(open_document(source, password))
        if handle.timer:
            handle.timer.cancel()
        handle.uses += 1
        pymupdf.TOOLS.reset_mupdf_warnings()  # so that those which follow are about this page
        wanted_again = False
        try:
            count = handle.document.page_count
            yield handle.document
            wanted_again = count > _SHORT_FILE and index != count - 1 and handle.uses < _USES
        finally:
            if wanted_again:
                _keep(key, handle)
            else:
                handle.document.close()


@contextmanager
def _releasing() -> Iterator[None]:
    """MuPDF closes a file when its last object is freed, and an error's frames hold objects."""
    try:
        yield
    except Exception as error:
        link: BaseException | None = error
        while link:
            traceback.clear_frames(link.__traceback__)
            link = link.__context__
        raise


def open_document(source: Source, password: str | None) -> pymupdf.Document:
    """The caller holds the lock, and closes the document."""
    try:
        with source.path.open("rb") as file:  # MuPDF takes no name that is not UTF-8
            document = pymupdf.open(f"/dev/fd/{file.fileno()}", filetype="pdf")
    except pymupdf.FileDataError as error:
        raise DamagedFileError("the PDF file is damaged beyond repair") from error
    try:
        _admit(document, password)
    except Exception:
        document.close()
        raise
    return document


def _admit(document: pymupdf.Document, password: str | None) -> None:
    if not document.is_pdf:
        raise NotADocumentError("the file mentions PDF but is not one")
    if document.needs_pass and not document.authenticate(password or ""):
        raise PasswordError(
            "the password does not open this PDF" if password else "this PDF needs a password"
        )
    _mend_count(document)
    if not document.page_count:
        raise DamagedFileError("the PDF file has no page that can be found")
    check_pages(document.page_count)


def _mend_count(document: pymupdf.Document) -> None:
    """MuPDF believes a count of pages that is too low, and would leave the rest out."""
    kind, reference = document.xref_get_key(document.pdf_catalog(), "Pages")
    if kind == "xref":
        tree = int(reference.split()[0])
        listed = document.xref_get_key(tree, "Kids")[1].count("R")
        if listed > document.page_count:
            document.xref_set_key(tree, "Count", str(listed))


def _keep(key: _Key, handle: _Handle) -> None:
    _handles[key] = handle
    handle.timer = threading.Timer(IDLE_SECONDS, _close_if_idle, (key, handle, handle.uses))
    handle.timer.daemon = True
    handle.timer.start()


def _close_if_idle(key: _Key, handle: _Handle, uses: int) -> None:
    with LOCK:
        if handle.uses == uses:
            _handles.pop(key).document.close()
