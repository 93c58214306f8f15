"""A page's picture in a PDF: the source's own data where PDF can hold it, or as small a copy."""

import io
import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pymupdf
from PIL import ExifTags, Image

from appliance.intake.scan import Scan
from appliance.intake.source import Source
from appliance.pixels import Pixels
from appliance.render.pdf.archival import SIDES
from appliance.render.pdf.streams import add_stream
from appliance.render.pictures import encode_jpeg

_USUAL_DPI = 200  # for a file that claims less than any scanner gives, or nothing
_LEAST_DPI = 100
_LONGEST_JPEG = 65_500
_QUALITIES = (85, 80, 75, 70, 60, 50)  # the first that fits; below the last, print suffers
_ALLOWANCE = 1.1  # times the size of the page in its source
_START_OF_SCAN, _ADOBE, _HUFFMAN_FRAMES = 0xDA, 0xEE, (0xC0, 0xC1, 0xC2)
_PNG_CHANNELS = {0: 1, 2: 3, 3: 1}  # by colour type: grey, colour, and a palette
# By EXIF orientation: where the image's unit square lies in the page's.
_PLACES = {
    1: (1, 0, 0, 1, 0, 0), 2: (-1, 0, 0, 1, 1, 0), 3: (-1, 0, 0, -1, 1, 1), 4: (1, 0, 0, -1, 0, 1),
    5: (0, -1, -1, 0, 1, 1), 6: (0, -1, 1, 0, 0, 1), 7: (0, 1, 1, 0, 0, 0), 8: (0, 1, -1, 0, 1, 0),
}  # fmt: skip


class _Image(NamedTuple):
    data: bytes
    size: tuple[int, int]
    codec: str
    colours: str
    bits: int = 8
    parameters: str = "null"
    orientation: int = 1


def add_picture_page(pdf: pymupdf.Document, scan: Scan, source: Source | None) -> pymupdf.Page:
    height, width = scan.pixels.shape[:2]
    scale = min(
        72 / (scan.dpi if scan.dpi >= _LEAST_DPI else _USUAL_DPI), SIDES[1] / max(width, height)
    )
    sides = scan.size_points or (width * scale, height * scale)
    sheet = pdf.new_page(-1, *(min(max(side, SIDES[0]), SIDES[1]) for side in sides))
    image = _reuse_source_image(scan, source) or _encode(scan)
    xref = add_stream(
        pdf,
        image.data,
        f"/Subtype/Image/Width {image.size[0]}/Height {image.size[1]}"
        f"/BitsPerComponent {image.bits}/ColorSpace {image.colours}",
        compress=False,
    )
    pdf.xref_set_key(xref, "Filter", f"/{image.codec}")
    if image.parameters != "null":
        pdf.xref_set_key(xref, "DecodeParms", image.parameters)
    place = pymupdf.Matrix(_PLACES[image.orientation]) * pymupdf.Matrix(*sheet.rect[2:])
    drawing = f"q {' '.join(f'{value:.4f}' for value in place)} cm /Scan Do Q"
    pdf.xref_set_key(sheet.xref, "Resources", f"<</XObject<</Scan {xref} 0 R>>>>")
    contents = add_stream(pdf, drawing.encode(), compress=False)
    pdf.xref_set_key(sheet.xref, "Contents", f"{contents} 0 R")
    return sheet


def _reuse_source_image(scan: Scan, source: Source | None) -> _Image | None:
    """Only of a file that needed no repair."""
    if not source or scan.notes or source.kind not in ("JPEG", "PNG"):
        return None
    data = source.path.read_bytes()
    with Image.open(io.BytesIO(data)) as header:
        orientation = Image.Image.getexif(header).get(ExifTags.Base.Orientation, 1)
    image = _from_jpeg(data) if source.kind == "JPEG" else _from_png(data)
    return image._replace(orientation=orientation) if image and orientation in _PLACES else image


def _encode(scan: Scan) -> _Image:
    """Exactly, unless that takes more room than the source did and JPEG takes less."""
    pixels = scan.pixels if scan.stored is None else scan.stored
    picture = Image.fromarray(pixels)
    colours = picture.getcolors(256)
    if colours and {colour for _, colour in colours} <= {0, 255}:
        bilevel = picture.convert("1")
        return min(_as_fax(bilevel), _as_png(bilevel), key=lambda image: len(image.data))
    room = _ALLOWANCE * scan.stored_bytes
    exact = _as_png(_with_palette(picture, len(colours)) if colours else picture)
    if len(exact.data) <= room or max(picture.size) > _LONGEST_JPEG:
        return exact
    return min(exact, _as_jpeg(pixels, room), key=lambda image: len(image.data))


def _with_palette(picture: Image.Image, count: int) -> Image.Image:
    """Exact for this many colours. The quantiser is slow, and greys need none."""
    if picture.mode != "L":
        return picture.quantize(count)
    greys = np.flatnonzero(picture.histogram())
    numbered = picture.point(np.searchsorted(greys, range(256)).tolist())
    numbered.putpalette(greys.repeat(3).tolist())
    return numbered


def _as_jpeg(pixels: Pixels, room: float) -> _Image:
    for quality in _QUALITIES:
        data = encode_jpeg(pixels, quality, optimize=True)
        if not room or len(data) <= room:
            break
    return _Image(data, pixels.shape[1::-1], "DCTDecode", _device(1 if pixels.ndim == 2 else 3))


def _as_png(picture: Image.Image) -> _Image:
    file = io.BytesIO()
    picture.save(file, "PNG")
    image = _from_png(file.getvalue())
    assert image
    return image


def _as_fax(picture: Image.Image) -> _Image:
    """Pillow would code black as 0, and the code's short runs suit black as 1."""
    file = io.BytesIO()
    white_is_zero = {ExifTags.Base.PhotometricInterpretation: 0}
    picture.save(file, "TIFF", compression="group4", strip_size=1 << 30, tiffinfo=white_is_zero)
    tags = Image.open(file).getexif()
    data = file.getvalue()[tags[ExifTags.Base.StripOffsets] :][
        : tags[ExifTags.Base.StripByteCounts]
    ]
    parameters = f"<</K -1/Columns {picture.width}/Rows {picture.height}>>"
    return _Image(data, picture.size, "CCITTFaxDecode", _device(1), 1, parameters)


def _from_jpeg(data: bytes) -> _Image | None:
    """Without the thumbnails, places and further pictures that cameras add, which no page shows."""
    kept, frame, at = [data[:2]], b"", 2
    while data[at] == 0xFF and (marker := data[at + 1]) != _START_OF_SCAN:
        segment = data[at : at + 2 + int.from_bytes(data[at + 2 : at + 4])]
        frame = segment if marker in _HUFFMAN_FRAMES else frame
        kept += [segment] if marker < 0xE0 or marker == _ADOBE else []
        at += len(segment)
        if at + 1 >= len(data):
            return None
    end = data.find(b"\xff\xd9", at)
    if not frame or data[at] != 0xFF or end < 0:
        return None
    bits, height, width, channels = struct.unpack_from(">BHHB", frame, 4)
    data = b"".join([*kept, data[at : end + 2]])
    usual = bits == 8 and channels in (1, 3)
    return _Image(data, (width, height), "DCTDecode", _device(channels)) if usual else None


def _from_png(data: bytes) -> _Image | None:
    """PDF has PNG's compression, but neither its interlacing nor its transparency."""
    chunks = list(_read_png_chunks(data))
    named = dict(chunks)
    width, height, bits, kind, _, _, interlaced = struct.unpack(">2I5B", named[b"IHDR"])
    if interlaced or bits > 8 or kind not in _PNG_CHANNELS or b"tRNS" in named:
        return None
    colours = _device(channels := _PNG_CHANNELS[kind])
    if kind == 3:
        colours = f"[/Indexed/DeviceRGB {len(named[b'PLTE']) // 3 - 1}<{named[b'PLTE'].hex()}>]"
    parameters = f"<</Predictor 15/Colors {channels}/BitsPerComponent {bits}/Columns {width}>>"
    stream = b"".join(body for name, body in chunks if name == b"IDAT")
    return _Image(stream, (width, height), "FlateDecode", colours, bits, parameters)


def _read_png_chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    at = 8
    while at + 8 <= len(data):
        length, name = struct.unpack_from(">I4s", data, at)
        yield name, data[at + 8 : at + 8 + length]
        at += length + 12


def _device(channels: int) -> str:
    return "/DeviceGray" if channels == 1 else "/DeviceRGB"
