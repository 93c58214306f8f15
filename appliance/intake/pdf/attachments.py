"""The files attached to a PDF: their names, and the bytes of small ones."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import pymupdf
from pymupdf import mupdf

MOST_FILES = 64  # an invoice has a few; a portfolio with more is flagged whatever they are
_LONGEST_NAME = 120


def names(document: pymupdf.Document) -> list[str]:
    return [name for name, _ in islice(_attached(document), MOST_FILES)]


def contents(document: pymupdf.Document, suffix: str, most_bytes: int) -> dict[str, bytes]:
    """By name. A file that is larger or cannot be inflated is left out."""
    return {
        name: data
        for name, stream in islice(_attached(document), MOST_FILES)
        if name.lower().endswith(suffix) and (data := _read(stream, most_bytes))
    }


def _attached(document: pymupdf.Document) -> Iterator[tuple[str, Any]]:
    """The catalogue lists files in a tree of names, and PDF/A-3 in an array too."""
    pdf = mupdf.pdf_specifics(document.this)
    tree = mupdf.pdf_load_name_tree(pdf, mupdf.PDF_ENUM_NAME_EmbeddedFiles)
    array = mupdf.pdf_dict_getp(mupdf.pdf_trailer(pdf), "Root/AF")
    entries = [mupdf.pdf_dict_get_val(tree, at) for at in range(mupdf.pdf_dict_len(tree))]
    entries += [mupdf.pdf_array_get(array, at) for at in range(mupdf.pdf_array_len(array))]
    seen = set()
    for entry in entries:
        stream = mupdf.pdf_dict_getsa(mupdf.pdf_dict_gets(entry, "EF"), "UF", "F")
        if mupdf.pdf_is_stream(stream) and (number := mupdf.pdf_to_num(stream)) not in seen:
            seen.add(number)
            name = mupdf.pdf_to_text_string(mupdf.pdf_dict_getsa(entry, "UF", "F"))
            yield name[:_LONGEST_NAME].encode(errors="replace").decode(), stream


def _read(stream: Any, most_bytes: int) -> bytes | None:
    """Measured before it is loaded, since a few kilobytes can inflate to gigabytes."""
    try:
        if mupdf.fz_skip(mupdf.pdf_open_stream(stream), most_bytes + 1) > most_bytes:
            return None
        return bytes(mupdf.fz_buffer_extract(mupdf.pdf_load_stream(stream)))
    except mupdf.FzErrorBase:
        return None
