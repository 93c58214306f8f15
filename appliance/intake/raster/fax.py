"""Whether fax-coded data is sound, by listening to libtiff as it decodes.

Each row is coded against the one above, so one flipped bit can spoil the rest of a page. libtiff
complains and carries on, and Pillow passes none of that on. So its copy of libtiff is called here.
"""

import ctypes
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from ctypes import c_int, c_void_p

from PIL import ExifTags, _imaging
from PIL.TiffImagePlugin import ImageFileDirectory_v2

Tag = ExifTags.Base

GROUP_4 = 4
CODECS = (2, 3, GROUP_4)  # values of Compression
CODING_TAGS = (Tag.Compression, Tag.FillOrder, Tag.T4Options)
GROUP_4_CODING: Mapping[int, int] = {Tag.Compression: GROUP_4}
DAMAGED = "the fax data is damaged; part of the image may be garbled or missing"

_HEADER = b"II*\0\x08\0\0\0"
_Handler = ctypes.CFUNCTYPE(c_int, *[c_void_p] * 5)

_libtiff = ctypes.CDLL(_imaging.__file__)
_libtiff.TIFFOpenOptionsAlloc.restype = _libtiff.TIFFFdOpenExt.restype = c_void_p
_libtiff.TIFFSetErrorHandler(None)  # or Pillow's own decoding prints a line for each bad row


def is_damaged(data: bytes, size: tuple[int, int], coding: Mapping[int, int]) -> bool:
    """`coding` has the strip's CODING_TAGS. Group 4 data that outlasts its rows was misread."""
    width, height = size
    row = ctypes.create_string_buffer(width // 8 + 1)
    with _opened(_as_tiff(data, (width, height + 1), coding)) as (tiff, complaints):

        def decodes(number: int) -> bool:
            return _libtiff.TIFFReadScanline(tiff, row, number, 0) > 0 and not complaints

        if not (tiff and all(map(decodes, range(height)))):
            return True
        return coding[Tag.Compression] == GROUP_4 and decodes(height)


def _as_tiff(data: bytes, size: tuple[int, int], coding: Mapping[int, int]) -> bytes:
    tags = ImageFileDirectory_v2(_HEADER)
    tags.update(coding)
    tags[Tag.ImageWidth], tags[Tag.ImageLength] = size
    tags[Tag.PhotometricInterpretation] = 0
    tags[Tag.StripOffsets], tags[Tag.StripByteCounts] = 0, len(data)  # from the directory's end
    return _HEADER + tags.tobytes(len(_HEADER)) + data


@contextmanager
def _opened(content: bytes) -> Iterator[tuple[c_void_p, list[int]]]:
    """A handle with handlers of its own, so that threads do not hear each other's complaints."""
    complaints: list[int] = []

    def listen(_tiff: int, _user: int, _module: int, message: int, _values: int) -> bool:
        complaints.append(message)
        return True

    handler = _Handler(listen)
    options = c_void_p(_libtiff.TIFFOpenOptionsAlloc())
    _libtiff.TIFFOpenOptionsSetErrorHandlerExtR(options, handler, None)
    _libtiff.TIFFOpenOptionsSetWarningHandlerExtR(options, handler, None)
    with os.fdopen(os.memfd_create("fax"), "wb", buffering=0) as file:
        os.pwrite(file.fileno(), content, 0)
        tiff = c_void_p(_libtiff.TIFFFdOpenExt(file.fileno(), b"fax", b"r", options))
        _libtiff.TIFFOpenOptionsFree(options)
        complaints.clear()  # about our own tags
        try:
            yield tiff, complaints
        finally:
            if tiff:
                _libtiff.TIFFCleanup(tiff)
