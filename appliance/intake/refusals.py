"""Files that people send in good faith and that hold no page image: their names, and a remedy."""

import os
import re
from typing import BinaryIO

_TAIL_BYTES = 1 << 16  # a ZIP file lists its members at its end
_EXPORT = "save or print it as PDF, and send that"
_UNPACK = "unpack it, and send the files inside"
_ZIP = rb"PK(?:\x03\x04|\x05\x06|\x07\x08)"
# Documents that are ZIP files, by the members that each has.
_PACKAGES = {
    "a Word document": rb"word/document\d?\.xml",
    "an Excel workbook": rb"xl/workbook\.(?:xml|bin)",
    "a PowerPoint presentation": rb"ppt/presentation\.xml",
    "an XPS document": rb"\.(?:fdseq|fpage)",
    "an OpenDocument file": rb"mimetypeapplication/vnd\.oasis\.opendocument|META-INF/manifest\.xml",
    "an Apple Pages, Numbers or Keynote file": rb"Index/Document\.iwa",
    "an OFD document": rb"OFD\.xml",
    "an EPUB book": rb"mimetypeapplication/epub",
}
_SIGNATURES = {
    _ZIP: f"a ZIP archive: {_UNPACK}",
    rb"Rar!\x1a\x07": f"a RAR archive: {_UNPACK}",
    rb"7z\xbc\xaf\x27\x1c": f"a 7-Zip archive: {_UNPACK}",
    rb"\x1f\x8b\x08": f"a gzip archive: {_UNPACK}",
    rb".{257}ustar[\x00 ]": f"a tar archive: {_UNPACK}",
    rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1": (
        f"an older or locked Microsoft Office file (Word, Excel, PowerPoint or Outlook): {_EXPORT}"
    ),
    rb"\{\\rtf": f"an RTF document: {_EXPORT}",
}


def refusal_of(head: bytes, file: BinaryIO) -> str | None:
    """What to tell the sender, if the file is of such a kind."""
    if re.match(_ZIP, head):
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        members = head + file.read()
        for name, member in _PACKAGES.items():
            if re.search(member, members):
                return f"this is {name}: {_EXPORT}"
    for signature, refusal in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return f"this is {refusal}"
    return None
