"""Whether a file has the ending that its format demands. It needs no decoder."""

import os
import re
import struct
from typing import BinaryIO, Literal

Ending = Literal["whole", "cut", "unknown"]

_SAMPLE_BYTES = 1024
# Zeros are not stripped from the end: SMB clients set a file's size first, and fill it later.
_LAST_BYTES = {
    rb"\xff\xd8\xff": b"\xff\xd9",
    rb"\x89PNG": b"IEND\xaeB`\x82",
    rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51": b"\xff\xd9",
    rb"(?!PK).*%PDF-": b"%%EOF",
}
_TIFF_ORDERS = {b"II*\0": "<", b"MM\0*": ">"}
_TIFF_DATA_TAGS = {273: 279, 324: 325}  # the offsets of strips or tiles, and their lengths
_TIFF_SHORT = 3


def find_ending(file: BinaryIO) -> Ending:
    head, size = file.read(_SAMPLE_BYTES), file.seek(0, os.SEEK_END)
    if not any(head):
        return "cut"
    if order := _TIFF_ORDERS.get(head[:4]):
        # A TIFF is valid after each page, so it cannot show that no more are coming.
        return "cut" if _is_tiff_cut(file, order, size) else "unknown"
    file.seek(max(size - _SAMPLE_BYTES, 0))
    for signature, last in _LAST_BYTES.items():
        if re.match(signature, head, re.DOTALL):
            return "whole" if file.read().rstrip().endswith(last) else "cut"
    if head.startswith(b"RIFF"):
        return "cut" if size < int.from_bytes(head[4:8], "little") + 8 else "unknown"
    return "unknown"


def _is_tiff_cut(file: BinaryIO, order: str, size: int) -> bool:
    """Whether the last page's directory, or the last of its pixels, is still missing."""

    def read(offset: int, form: str) -> tuple[int, ...]:
        file.seek(offset)
        return struct.unpack(order + form, file.read(struct.calcsize(order + form)))

    def last_value(entry: int) -> int:
        kind, count, elsewhere = read(entry + 2, "HII")
        form, width = ("H", 2) if kind == _TIFF_SHORT else ("I", 4)
        return read((elsewhere if count * width > 4 else entry + 8) + (count - 1) * width, form)[0]

    try:
        seen, entries, (directory,) = set(), range(0), read(4, "I")
        while directory and directory not in seen:
            seen.add(directory)
            entries = range(directory + 2, directory + 2 + 12 * read(directory, "H")[0], 12)
            (directory,) = read(entries.stop, "I")
        tags = {read(entry, "H")[0]: entry for entry in entries}
        return not any(
            0 < last_value(tags[offsets]) <= size - last_value(tags[lengths])
            for offsets, lengths in _TIFF_DATA_TAGS.items()
            if offsets in tags and lengths in tags
        )
    except struct.error:
        return True
