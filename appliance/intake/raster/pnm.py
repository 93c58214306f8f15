"""PNM, as scanners write it: perhaps cut short, 16 bits deep, or several pages end to end."""

import io
import re
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from appliance.errors import DamagedFileError
from appliance.intake.raster import decoding
from appliance.intake.raster.pixel_formats import eight_bit, grey_if_neutral
from appliance.intake.scan import Scan
from appliance.intake.source import Content, Source
from appliance.pixels import Pixels
from appliance.protocol.limits import check_pages, check_pixels

_NUMBER = rb"(?:\s|#[^\r\n]*+)++(\d{1,10})"
_BINARY_HEADER = re.compile(rb"\s*+P(?:(4)|([56]))" + _NUMBER * 2 + rb"(?(2)" + _NUMBER + rb")\s")


class _Header(NamedTuple):
    width: int
    height: int
    channels: int
    bits: int
    white: int
    start: int

    @property
    def row_bytes(self) -> int:
        return -(-self.width * self.channels * self.bits // 8)

    @property
    def end(self) -> int:
        return self.start + self.row_bytes * self.height


@lru_cache(maxsize=16)
def page_offsets(source: Source) -> tuple[int, ...]:
    offsets = [0]
    with source.content() as content:
        header = _header(content, 0)
        while header and (following := _header(content, header.end)):
            offsets.append(header.end)
            check_pages(len(offsets))
            header = following
    return tuple(offsets)


def load_page(source: Source, index: int) -> Scan:
    with source.content() as content:
        header = _header(content, page_offsets(source)[index])
        if header is None:  # the plain-text kinds
            with decoding.open_image(io.BytesIO(content[:]), "PNM") as image:
                return decoding.decode(image)
        check_pixels(header.width, header.height)
        data = content[header.start : header.end]
    if not (header.width and header.white and len(data) >= header.row_bytes):
        raise DamagedFileError("the PNM file has a header but no image")
    pixels = _samples(data, header)
    missing = header.height - len(pixels)
    page = cv2.copyMakeBorder(pixels, 0, missing, 0, 0, cv2.BORDER_CONSTANT, value=(255,) * 3)
    return decoding.scan_of(grey_if_neutral(np.asarray(page, np.uint8)), whole=not missing)


def _header(content: Content, offset: int) -> _Header | None:
    found = _BINARY_HEADER.match(content, min(offset, len(content)))
    if not found:
        return None
    bilevel, kind, width, height, peak = found.groups()
    white = int(peak or 1)
    bits = 1 if bilevel else 8 if white < 256 else 16
    return _Header(int(width), int(height), 3 if kind == b"6" else 1, bits, white, found.end())


def _samples(data: bytes, header: _Header) -> Pixels:
    """The whole rows that `data` holds. Pillow would decode deep colour one sample at a time."""
    count = len(data) // header.row_bytes
    rows = np.frombuffer(data, np.uint8, count * header.row_bytes).reshape(count, -1)
    if header.bits == 1:
        return np.unpackbits(~rows, axis=1, count=header.width) * np.uint8(255)
    if header.bits == 16:
        rows = eight_bit(rows.view(">u2"))
    elif header.white != 255:
        rows = np.asarray(cv2.convertScaleAbs(rows, alpha=255 / header.white), np.uint8)
    return rows.reshape(count, -1, 3) if header.channels == 3 else rows
