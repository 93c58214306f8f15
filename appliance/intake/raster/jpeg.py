"""A quick way through a sound JPEG, by a decoder that, unlike Pillow's, tells of damaged data."""

import re

import numpy as np
import simplejpeg  # type: ignore[import-untyped]
from PIL import Image

from appliance.intake.raster.pixel_formats import grey_if_neutral
from appliance.pixels import Pixels

_COLOUR_SPACES = {"L": "GRAY", "RGB": "RGB"}  # by Pillow's mode
# libjpeg says that it lost its place only in these words.
_LOST = re.compile(r"premature end|bad Huffman|bad arithmetic|RST|marker 0xd[0-7]")
_LEFT_OVER = re.compile(r"(\d+) extraneous bytes before marker 0xd9")
_SLACK_BYTES = 32  # that some cameras leave after sound data


def sound_pixels(data: bytes, header: Image.Image) -> tuple[Pixels | None, bool]:
    """The pixels, or None if the file is left to a lenient decoder; and whether data is lost."""
    if header.mode not in _COLOUR_SPACES:
        return None, False
    try:
        pixels = np.asarray(simplejpeg.decode_jpeg(data, _COLOUR_SPACES[header.mode]), np.uint8)
    except ValueError as error:
        return None, _tells_of_loss(str(error), data)
    return pixels[..., 0] if header.mode == "L" else grey_if_neutral(pixels), False


def is_garbled(data: bytes) -> bool:
    """For a stream that something else decodes. At its smallest, all of its data is still read."""
    try:
        simplejpeg.decode_jpeg(data, "GRAY", min_height=1, min_width=1)
    except ValueError as error:
        return _tells_of_loss(str(error), data)
    return False


def _tells_of_loss(complaint: str, data: bytes) -> bool:
    """Data left over when the image is full was misread, unless it is a scanner's filler."""
    if left_over := _LEFT_OVER.search(complaint):
        tail = data.rpartition(b"\xff\xd9")[0][-_SLACK_BYTES:]
        return int(left_over[1]) > _SLACK_BYTES and len(set(tail)) > 1
    return bool(_LOST.search(complaint))
