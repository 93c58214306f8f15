"""Stream objects, which PyMuPDF adds in three steps."""

import pymupdf


def add_stream(pdf: pymupdf.Document, data: bytes, entries: str = "", compress: bool = True) -> int:
    """Add a stream with these `entries` in its dictionary, and give its xref."""
    xref = pdf.get_new_xref()
    pdf.update_object(xref, f"<<{entries}>>")
    pdf.update_stream(xref, data, compress=compress)
    return int(xref)
