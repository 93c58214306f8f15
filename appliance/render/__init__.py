"""A Document in the formats people use. Only PDF and HTML need more than the client install."""

from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO, Literal, get_args

import msgspec

from appliance.document import Document
from appliance.errors import BadOptionsError
from appliance.render import chunks, csv_tables, hocr, markdown, plain_text

Format = Literal["json", "md", "md-cited", "txt", "csv", "hocr", "chunks", "pdf", "pdfa", "html"]
FORMATS: tuple[Format, ...] = get_args(Format)
PICTURED = ("pdf", "pdfa", "html")  # these show the pages, so they need the file that was read
_SUFFIXES = {"md-cited": "md", "chunks": "jsonl", "pdfa": "pdf"}


def suffix(format: Format) -> str:
    return "." + _SUFFIXES.get(format, format)


def check_available(format: Format) -> None:
    """Refuse, before any page is read, a format that this install cannot write."""
    if format in PICTURED and not all(map(find_spec, ("cv2", "PIL", "pymupdf"))):
        raise BadOptionsError(
            f"the {format} format shows the pages, so it needs the runtime libraries: "
            "in the source folder, run pip install '.[runtime]'"
        )


def write(
    document: Document,
    format: Format,
    out: BinaryIO,
    source: Path,
    password: str | None = None,
    running_heads: bool = True,
) -> None:
    """Write the document in a format.

    `source` is the file that was parsed, from which PDF and HTML take the pictures.
    """
    match format:
        case "json":
            out.write(msgspec.json.encode(document) + b"\n")
        case "md" | "md-cited":
            _write_text(out, markdown.render(document, format == "md-cited", running_heads))
        case "txt":
            _write_text(out, plain_text.render(document, running_heads))
        case "csv":
            _write_text(out, csv_tables.render(document))
        case "hocr":
            _write_text(out, hocr.render(document, source.name))
        case "chunks":
            _write_text(out, chunks.render(document, source.name, running_heads))
        case "html":
            from appliance.render import html_view

            _write_text(out, html_view.render(document, source, password))
        case "pdf" | "pdfa":
            from appliance.render.pdf import searchable

            out.write(searchable.render(document, source, password, archival=format == "pdfa"))


# Control characters would drive a terminal or break an XML parser.
_UNPRINTABLE = dict.fromkeys(
    {*range(0x20), *range(0x7F, 0xA0), 0xFFFE, 0xFFFF} - set(b"\t\n\r"), "\ufffd"
)


def _write_text(out: BinaryIO, pieces: Iterable[str]) -> None:
    for piece in pieces:
        out.write(piece.translate(_UNPRINTABLE).encode(errors="replace"))
