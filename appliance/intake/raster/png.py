"""A quick way through a whole PNG of 8-bit colour. Any other is left to Pillow.

Pillow spends most of its time inflating row by row, which libdeflate does at once in a tenth of
that. And a PNG filters each channel apart, so channels that are stored alike are unfiltered once.
"""

import re
import struct

import cv2
import deflate
import numpy as np
from PIL import Image

from appliance.intake.raster.pixel_formats import BAND_ROWS, grey_if_neutral
from appliance.pixels import Pixels

_HEADER = struct.Struct(">16xIIBBxxB")  # width, height, bits, colour type, interlacing
_CHUNK = struct.Struct(">I4s")
_SIGNATURE_BYTES, _CHECKSUM_BYTES = 8, 4
_CHANNELS = {2: 3, 6: 4}  # by colour type
_CHANGES_THE_LOOK = (b"tRNS", b"acTL", b"eXIf")
_TEXTS = (b"tEXt", b"zTXt", b"iTXt")
# Text that may hold an orientation: EXIF by another name, and XMP that says so or is compressed.
_MAY_TURN = re.compile(rb"exif|tiff:Orientation|adobe\.xmp\0(?!\0\0)")
_FILTERS = 5
# What each filter makes of the first and of every later byte of a row of 255s under another.
_OPAQUE = np.array([[255, 255], [255, 0], [0, 0], [128, 0], [0, 0]], np.uint8)


def opaque_pixels(data: bytes) -> Pixels | None:
    """None if the file is of another kind, damaged, or anywhere transparent."""
    width, height, bits, colour_type, interlaced = _HEADER.unpack_from(data)
    if bits != 8 or interlaced or colour_type not in _CHANNELS or height < 2:
        return None
    channels = _CHANNELS[colour_type]
    try:
        raw = deflate.zlib_decompress(_stream(data), height * (1 + width * channels))
        rows = np.frombuffer(raw, np.uint8).reshape(height, 1 + width * channels)
    except (deflate.DeflateError, struct.error, ValueError):
        return None
    if rows[:, 0].max() >= _FILTERS or (channels == 4 and not _is_opaque(rows)):
        return None
    filtered = rows[:, 1:].reshape(height, width, channels)
    colours = grey_if_neutral(filtered)
    if colours.ndim == 2:
        return _unfiltered(rows[:, :1], colours)
    planes = [_unfiltered(rows[:, :1], np.asarray(plane)) for plane in cv2.split(filtered)[:3]]
    return np.asarray(cv2.merge(planes), np.uint8)


def _stream(data: bytes) -> bytes:
    parts, offset, kind = [], _SIGNATURE_BYTES, b""
    while kind != b"IEND":
        length, kind = _CHUNK.unpack_from(data, offset)
        body = data[offset + _CHUNK.size : offset + _CHUNK.size + length]
        if kind in _CHANGES_THE_LOOK or (kind in _TEXTS and _MAY_TURN.search(body)):
            return b""
        if kind == b"IDAT":
            parts.append(body)
        offset += _CHUNK.size + length + _CHECKSUM_BYTES
    return b"".join(parts)


def _is_opaque(rows: Pixels) -> bool:
    """The top row has nothing above it, so it alone is unfiltered."""
    if _unfiltered(rows[:1, :1], rows[:1, 4::4]).min() < 255:
        return False
    for top in range(1, len(rows), BAND_ROWS):
        band = rows[top : top + BAND_ROWS]
        alpha = cv2.extractChannel(band[:, 1:].reshape(len(band), -1, 4), 3)
        expected = _OPAQUE[band[:, 0]]
        if (alpha[:, :1] != expected[:, :1]).any() or (alpha[:, 1:] != expected[:, 1:]).any():
            return False
    return True


def _unfiltered(filters: Pixels, plane: Pixels) -> Pixels:
    """Pillow undoes the filters only of what it inflates, so it is given stored blocks."""
    if not filters.any():
        return np.ascontiguousarray(plane)
    stored = deflate.zlib_compress(np.hstack([filters, plane]), 0)
    return np.array(Image.frombytes("L", plane.shape[::-1], stored, "zip", "L"))
