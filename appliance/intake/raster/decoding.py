"""Decode one image with Pillow: as a viewer shows it, and as much of it as there is."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, cast

import pillow_heif
from PIL import ExifTags, Image, ImageFile, PngImagePlugin, UnidentifiedImageError

from appliance.errors import DamagedFileError
from appliance.intake.raster import jpeg, png, repairs
from appliance.intake.raster.fax_rows import is_standard_fax
from appliance.intake.raster.pixel_formats import (
    SIDEWAYS,
    as_viewed,
    from_image,
    with_square_pixels,
)
from appliance.intake.scan import Scan
from appliance.intake.source import Content, Source
from appliance.pixels import Pixels
from appliance.protocol.limits import check_pixels

# Our own limit is checked on every frame before it is decoded, and is higher than Pillow's.
Image.MAX_IMAGE_PIXELS = None
# Image editors and colour profiles outgrow Pillow's 1 MB. Its limit on all such chunks still holds.
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY
pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)

CUT_SHORT = "the image's data is cut short or damaged; what is missing was left white"
GARBLED = "the JPEG's data is damaged; part of the image may be displaced or missing"

_PLUGINS = {"PNM": "PPM", "JPEG 2000": "JPEG2000", "HEIC": "HEIF"}


def count_pages(source: Source) -> int:
    """One, once the header has shown that the image is within the limits."""
    with source.content() as content:
        data = io.BytesIO(repairs.mend_jpeg(content[:])[0]) if source.kind == "JPEG" else content
        with open_image(data, source.kind):
            return 1


def load_page(source: Source) -> Scan:
    with source.content() as content:
        if source.kind == "JPEG":
            return decode_jpeg(content[:])
        with open_image(content, source.kind) as image:
            if source.kind == "PNG" and (pixels := png.opaque_pixels(content[:])) is not None:
                return scan_of(pixels, True, _dpi(image))
            scan = decode(image)
            if getattr(image, "is_animated", False):
                scan.mark_incomplete("the file has several frames, and only the first was read")
            return scan


@contextmanager
def open_image(data: Content | io.BytesIO, kind: str) -> Iterator[ImageFile.ImageFile]:
    """Read the header alone, with the one decoder that the signature names."""
    try:
        image = Image.open(cast(IO[bytes], data), formats=[_PLUGINS.get(kind, kind.upper())])
    except UnidentifiedImageError as error:
        raise DamagedFileError(f"the {kind} header is damaged or of an unknown kind") from error
    with image:
        check_pixels(*image.size)
        yield image


def decode_jpeg(data: bytes) -> Scan:
    data, notes, whole = repairs.mend_jpeg(data)
    with open_image(io.BytesIO(data), "JPEG") as image:
        pixels, garbled = jpeg.sound_pixels(data, image)
        if pixels is None:
            scan = decode(image)
        else:
            scan = scan_of(as_viewed(pixels, _orientation(image)), True, _dpi(image))
    scan.notes += notes
    if not whole:
        scan.mark_incomplete(CUT_SHORT)
    elif garbled and not notes:  # a height that was measured may fall within a row of blocks
        scan.mark_incomplete(GARBLED)
    return scan


def decode(image: ImageFile.ImageFile) -> Scan:
    dpi = _dpi(image)
    whole = _load(image)
    pixels = from_image(image)
    if not whole:
        repairs.whiten_missing_rows(pixels)
    return scan_of(as_viewed(pixels, _orientation(image)), whole, dpi)


def scan_of(pixels: Pixels, whole: bool, dpi: tuple[float, float] = (0, 0)) -> Scan:
    scan = Scan(with_square_pixels(pixels, dpi), (pixels.shape[1], pixels.shape[0]), dpi=max(dpi))
    if scan.pixels is not pixels:
        scan.stored = pixels
        scan.coarse_rows = is_standard_fax(pixels, (scan.pixels.shape[1], len(scan.pixels)))
    if not whole:
        scan.mark_incomplete(CUT_SHORT)
    repairs.erase_padding(scan)
    return scan


def _dpi(image: Image.Image) -> tuple[float, float]:
    """Across and down the page as a viewer shows it."""
    across, down = map(float, image.info.get("dpi", (0, 0)))
    return (down, across) if _orientation(image) in SIDEWAYS else (across, down)


def _orientation(image: Image.Image) -> int:
    """What is still to be applied: Pillow itself turns a TIFF on loading, and drops its tag."""
    try:  # by the base class, since a PNG's own method would load it
        return cast(int, Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1))
    except (SyntaxError, struct.error):  # viewers pass over damaged EXIF data
        return 1


def _load(image: ImageFile.ImageFile) -> bool:
    """Whether all of it could be decoded. The rows before a fault are kept."""
    try:
        image.load()
    except (OSError, SyntaxError):
        image.tile = []
        if image.im.getbbox(False) is None:
            raise
        return False
    return True
