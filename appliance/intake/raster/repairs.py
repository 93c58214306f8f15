"""Mend what sheet feeders and broken transfers do to an image."""

import io
import re

import numpy as np
from PIL import Image

from appliance.errors import DamagedFileError
from appliance.intake.scan import Scan
from appliance.pixels import Pixels
from appliance.protocol.limits import MAX_PIXELS

_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_START_OF_SCAN = 0xDA
_END_OF_IMAGE = b"\xff\xd9"
# The end of the image, or before it the DNL segment, which gives the height after the data.
_AFTER_DATA = re.compile(rb"\xff(?:\xd9|\xdc\x00\x04(..))", re.DOTALL)
_SEGMENT = re.compile(rb"\xff([^\x00\xff])(..)", re.DOTALL)
_TALLEST_JPEG = 65500  # libjpeg's limit; feeders write this or more when they do not know yet
_BLOCK = 8  # a JPEG block, which is also the most that libjpeg can shrink by while decoding
_DECODER_GREY = 128  # what libjpeg paints where data is missing
_LEAST_GREY_TAIL = 0.02  # of the height; less is a rule or a border
_UNLIKE_PAPER = 40  # grey levels


def mend_jpeg(data: bytes) -> tuple[bytes, list[str], bool]:
    """The stream with its true height and an ending, notes on that, and whether it was whole."""
    height_at, scan_at = _jpeg_landmarks(data)
    stated = height = int.from_bytes(data[height_at : height_at + 2])
    after = _AFTER_DATA.search(data, scan_at)
    if after and after[1]:
        height, data = int.from_bytes(after[1]), data[: after.start()] + data[after.end() :]
    whole = after is not None and data.find(_END_OF_IMAGE, after.start()) >= 0
    if not whole:
        data += _END_OF_IMAGE
    if not 0 < height < _TALLEST_JPEG:
        height = _measured_height(data, height_at)
    if height == stated:
        return data, [], whole
    note = f"the JPEG's placeholder height {stated} was replaced by {height}"
    return _with_height(data, height_at, height), [note], whole


def whiten_missing_rows(pixels: Pixels) -> None:
    """A decoder that stops early leaves black rows: at the bottom, or at the top of a BMP."""
    written = np.flatnonzero(pixels.reshape(len(pixels), -1).any(axis=1))
    if not len(written):
        raise DamagedFileError("none of the image's data can be decoded")
    pixels[: written[0]] = 255
    pixels[written[-1] + 1 :] = 255


def erase_padding(scan: Scan) -> None:
    """Paint over the flat filler that follows a page shorter than its header says."""
    pixels = scan.pixels
    filler = int(pixels.flat[-1])
    if filler == 255:
        return
    start = _flat_tail_start(pixels, filler)
    share = 1 - start / len(pixels)
    if not start or share < (_LEAST_GREY_TAIL if filler == _DECODER_GREY else 0.5):
        return
    paper = int(np.median(pixels[:start:_BLOCK, ::_BLOCK]))
    if abs(paper - filler) > _UNLIKE_PAPER:
        pixels[start:] = paper
        scan.mark_incomplete(f"the last {share:.0%} of the image is padding, and was ignored")


def _flat_tail_start(pixels: Pixels, value: int) -> int:
    start = len(pixels)
    while start and (pixels[start - 1] == value).all():
        start -= 1
    return start


def _jpeg_landmarks(data: bytes) -> tuple[int, int]:
    """Where the frame header keeps the height, and where the compressed data starts."""
    position, height_at = 2, None
    while segment := _SEGMENT.search(data, position):
        marker = segment[1][0]
        position = segment.start(2) + int.from_bytes(segment[2])
        if marker in _FRAME_MARKERS:
            height_at = segment.end() + 1
        elif marker == _START_OF_SCAN and height_at:
            return height_at, position
    raise DamagedFileError("the JPEG file ends before its image starts")


def _with_height(data: bytes, height_at: int, height: int) -> bytes:
    return data[:height_at] + height.to_bytes(2) + data[height_at + 2 :]


def _measured_height(data: bytes, height_at: int) -> int:
    """Decode a thumbnail of the tallest image allowed, and see where the data runs out."""
    width = int.from_bytes(data[height_at + 2 : height_at + 4])
    tallest = min(_TALLEST_JPEG, MAX_PIXELS // width + _BLOCK)
    with Image.open(io.BytesIO(_with_height(data, height_at, tallest)), formats=["JPEG"]) as image:
        image.draft("L", (1, 1))
        thumbnail = np.asarray(image.convert("L"))
    return min(tallest, _BLOCK * _flat_tail_start(thumbnail, _DECODER_GREY))
