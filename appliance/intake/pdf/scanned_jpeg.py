"""A scanner's PDF page is often one JPEG, which is decoded alone in half of MuPDF's time."""

import io
import re

import numpy as np
import pymupdf
from PIL import Image

from appliance.intake.pdf.contents import PlacedImage
from appliance.intake.raster.jpeg import sound_pixels
from appliance.pixels import Pixels

_PLAIN_COLOURS = re.compile(r"Device(Gray|RGB)|ICCBased\((Gray|RGB)")
_CHANGES_THE_LOOK = re.compile(rb"(?<![\w/])(W\*?|gs)(?!\w)")  # clipping, and transparency
_SAME_PLACE = 0.3  # points


def fills(page: pymupdf.Page, image: PlacedImage) -> bool:
    covering = (page.rect.width, 0, 0, page.rect.height, 0, 0)
    return not page.rotation and bool(np.allclose(image.transform, covering, atol=_SAME_PLACE))


def lone_jpeg(page: pymupdf.Page, image: PlacedImage, size: tuple[int, int]) -> Pixels | None:
    """The page's only image, if drawing the page at `size` would give just its pixels."""
    listed = page.get_images(full=True)
    if (
        len(listed) != 1
        or not fills(page, image)
        or image.masked
        or (image.width, image.height) != size
        or not _PLAIN_COLOURS.match(image.colour_space)
    ):
        return None
    document, (xref, *_, within_form) = page.parent, listed[0]
    keys = set(document.xref_get_keys(xref))
    if (
        within_form
        or document.xref_get_key(xref, "Filter")[1] not in ("/DCTDecode", "[/DCTDecode]")
        or keys & {"Decode", "DecodeParms", "Mask"}
        or _CHANGES_THE_LOOK.search(page.read_contents())
    ):
        return None
    data = document.xref_stream_raw(xref)
    try:
        with Image.open(io.BytesIO(data), formats=["JPEG"]) as header:
            return sound_pixels(data, header)[0] if header.size == size else None
    except OSError:  # MuPDF draws what it can of a damaged one, and reports it
        return None
