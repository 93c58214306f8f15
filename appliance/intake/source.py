"""An input file: what kind it is, its bytes, and whether it is the one seen before."""

import mmap
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISREG
from typing import BinaryIO

from appliance.errors import NotADocumentError, UnreadableFileError
from appliance.intake.refusals import refusal_of
from appliance.protocol.limits import check_bytes

_HEAD_BYTES = 1024  # PDF viewers accept a header anywhere in this much
_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "TIFF": rb"II[*+]\x00|MM\x00[*+]",
    "PNM": rb"P[1-6]\s+[#\d]",
    "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\x00\x00\x00",
    "WebP": rb"RIFF.{4}WEBP",
    "JPEG 2000": rb"\x00\x00\x00\x0cjP  |\xff\x4f\xff\x51",
    "GIF": rb"GIF8[79]a",
    "AVIF": rb".{4}ftyp(?:.{4}){0,8}?avi[fs]",
    "HEIC": rb".{4}ftyp(?:.{4}){0,8}?(?:hei[cxms]|hev[cxms])",
    "PDF": rb".*%PDF-\d",
}


class Content(mmap.mmap):
    """A file's bytes, read only when touched. Writes are private and never reach the disk."""

    def getvalue(self) -> "Content":
        """Pillow hands this to libtiff. Without it, it would copy the whole file for each page."""
        return self


@dataclass(frozen=True)
class Source:
    """Two are equal only if they are the same file, unchanged."""

    path: Path
    kind: str
    identity: tuple[int, ...]

    @classmethod
    def inspect(cls, path: Path) -> "Source":
        try:
            status = path.stat()
            if not S_ISREG(status.st_mode):
                raise UnreadableFileError("this is not a regular file")
            check_bytes(status.st_size)
            with path.open("rb") as file:
                kind = _kind(file)
        except OSError as error:
            raise UnreadableFileError(f"the file cannot be read: {error.strerror}") from error
        return cls(path, kind, _identity(status))

    @contextmanager
    def content(self) -> Iterator[Content]:
        with (
            self.path.open("rb") as file,
            Content(file.fileno(), 0, access=mmap.ACCESS_COPY) as content,
        ):
            yield content


def _identity(status: os.stat_result) -> tuple[int, ...]:
    return status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns


def _kind(file: BinaryIO) -> str:
    head = file.read(_HEAD_BYTES)
    if not head:
        raise NotADocumentError("the file is empty")
    if refusal := refusal_of(head, file):  # first, as an archive or a mail may hold a PDF
        raise NotADocumentError(refusal)
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return kind
    raise NotADocumentError(f"the file is none of {', '.join(_SIGNATURES)}")
