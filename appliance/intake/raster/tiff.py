"""Multi-page TIFF. The pages are listed once, so that each is then reached in one step."""

import struct
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import repeat
from typing import IO, NamedTuple, cast

from PIL import ExifTags
from PIL.TiffImagePlugin import COMPRESSION_INFO, ImageFileDirectory_v2

from appliance.errors import DamagedFileError
from appliance.intake.raster import decoding, fax
from appliance.intake.raster.jpeg import is_garbled
from appliance.intake.scan import Scan
from appliance.intake.source import Content, Source
from appliance.protocol.limits import check_pages

Tag = ExifTags.Base

_WHITE_IS_ZERO = 0
_REDUCED_COPY = 1  # a bit of NewSubfileType
_SHORT = 3
_OLD_JPEG, _JPEG = 6, 7  # values of Compression
_MOST_TAGS = 4096  # libtiff's own limit for a directory


class _Layout(NamedTuple):
    """How a classic or big TIFF of either byte order stores its directories."""

    order: str
    length: struct.Struct
    entry: struct.Struct
    offset: struct.Struct

    @classmethod
    def of(cls, content: Content) -> "_Layout":
        order = "<" if content[:2] == b"II" else ">"
        codes = ("Q", "HHQ8s", "Q") if b"+" in content[2:4] else ("H", "HHI4s", "I")
        return cls(order, *(struct.Struct(order + code) for code in codes))

    def read(self, content: Content, offset: int) -> tuple[dict[int, int], int]:
        """A directory's whole-number tags, and the offset of the next."""
        (count,) = self.length.unpack_from(content, offset)
        if not 0 < count <= _MOST_TAGS:
            raise struct.error("not a directory")
        start = offset + self.length.size
        end = start + count * self.entry.size
        tags = {
            tag: struct.unpack_from(self.order + ("H" if kind == _SHORT else "I"), value)[0]
            for tag, kind, _, value in self.entry.iter_unpack(content[start:end])
        }
        return tags, self.offset.unpack_from(content, end)[0]


@lru_cache(maxsize=16)
def page_offsets(source: Source) -> tuple[int | None, ...]:
    """Where each page's directory is. None stands for the pages lost where the chain breaks."""
    pages: list[int | None] = []
    seen: set[int] = set()
    page_width = 0
    with source.content() as content:
        layout = _Layout.of(content)
        (offset,) = layout.offset.unpack_from(content, layout.offset.size)
        while offset and offset not in seen:
            seen.add(offset)
            check_pages(len(seen))
            try:
                tags, following = layout.read(content, offset)
            except (struct.error, OverflowError):
                pages.append(None)
                break
            width = tags.get(Tag.ImageWidth, 0)
            # Some writers set the thumbnail bit on real pages, so the size must agree with it.
            if not (tags.get(Tag.NewSubfileType, 0) & _REDUCED_COPY and 2 * width <= page_width):
                pages.append(offset)
                page_width = width
            offset = following
    if not any(pages):
        raise DamagedFileError("the TIFF file is cut short before its first page")
    return tuple(pages)


def load_page(source: Source, index: int) -> Scan:
    offset = page_offsets(source)[index]
    if offset is None:
        raise DamagedFileError("the TIFF file breaks off here: this page and any after it are lost")
    with source.content() as content:
        # In our private view of the file, make this page the first.
        pointer = _Layout.of(content).offset
        pointer.pack_into(content, pointer.size, offset)
        tags = ImageFileDirectory_v2(content[: 2 * pointer.size])
        content.seek(offset)
        tags.load(cast(IO[bytes], content))
        codec = tags.get(Tag.Compression, 1)
        try:
            return _decode(content, tags)
        except (DamagedFileError, OSError, ValueError, KeyError) as error:
            if jpeg := _wrapped_jpeg(content, tags):
                scan = decoding.decode_jpeg(jpeg)
                scan.notes.append("the TIFF's tags are wrong; the JPEG inside it was read alone")
                return scan
            name = COMPRESSION_INFO.get(codec, "unknown")
            raise DamagedFileError(
                f"the page cannot be decoded as TIFF compression {codec} ({name}): {error}"
            ) from error


def _decode(content: Content, tags: ImageFileDirectory_v2) -> Scan:
    with decoding.open_image(content, "TIFF") as image:
        image.info.setdefault("dpi", image.info.get("resolution", (0, 0)))
        scan = decoding.decode(image)
        # Pillow inverts such a page itself only up to 8 bits.
        deep = image.mode.startswith(("I", "F"))
        if deep and tags.get(Tag.PhotometricInterpretation) == _WHITE_IS_ZERO:
            scan.pixels = 255 - scan.pixels
        # Of deep colour Pillow keeps the high byte, which is nearly empty if 12 bits are in use.
        if not deep and 16 in tags.get(Tag.BitsPerSample, ()):
            scan.pixels <<= 8 - int(scan.pixels.max()).bit_length()
    if deep or 16 in tags.get(Tag.BitsPerSample, ()):
        scan.stored = None  # it lacks those corrections
    scan.stored_bytes = sum(tags.get(Tag.StripByteCounts) or tags.get(Tag.TileByteCounts, ()))
    # libtiff only warns of damaged JPEG data, and Pillow does not pass the warning on.
    if any(map(is_garbled, _jpeg_streams(content, tags))):
        scan.mark_incomplete(decoding.GARBLED)
    if tags.get(Tag.Compression) in fax.CODECS and _has_damaged_fax(content, tags):
        scan.mark_incomplete(fax.DAMAGED)
    return scan


def _has_damaged_fax(content: Content, tags: ImageFileDirectory_v2) -> bool:
    coding: dict[int, int] = {tag: tags[tag] for tag in fax.CODING_TAGS if tag in tags}
    width, height = tags[Tag.ImageWidth], tags[Tag.ImageLength]
    if Tag.TileOffsets in tags:
        sizes: Iterable[tuple[int, int]] = repeat((tags[Tag.TileWidth], tags[Tag.TileLength]))
    else:
        rows = tags.get(Tag.RowsPerStrip) or height
        sizes = ((width, min(rows, height - top)) for top in range(0, height, rows))
    strips = zip(_strips(content, tags), sizes, strict=False)
    return any(fax.is_damaged(data, size, coding) for data, size in strips)


def _strips(content: Content, tags: ImageFileDirectory_v2) -> Iterator[bytes]:
    """The stored data of each strip or tile."""
    starts = tags.get(Tag.StripOffsets) or tags.get(Tag.TileOffsets, ())
    lengths = tags.get(Tag.StripByteCounts) or tags.get(Tag.TileByteCounts, ())
    for start, length in zip(starts, lengths, strict=False):
        yield content[start : start + length] if length else content[start:]


def _jpeg_streams(content: Content, tags: ImageFileDirectory_v2) -> Iterator[bytes]:
    """Each strip or tile as a JPEG of its own, with the tables that they share."""
    codec = tags.get(Tag.Compression)
    single = len(tags.get(Tag.StripOffsets, ())) == 1
    if codec == _JPEG:
        # The tables' end marker and the strip's start marker are left out.
        tables = tags.get(Tag.JPEGTables, b"")[:-2] or b"\xff\xd8"
        yield from (tables + strip[2:] for strip in _strips(content, tags))
    elif codec == _OLD_JPEG and single and (whole := _wrapped_jpeg(content, tags)):
        yield whole


def _wrapped_jpeg(content: Content, tags: ImageFileDirectory_v2) -> bytes | None:
    """The complete JPEG stream that old scanners wrap in a TIFF, whatever its tags claim."""
    strips = tags.get(Tag.StripOffsets, ())
    lengths = tags.get(Tag.StripByteCounts, ())
    start = tags.get(Tag.JpegIFOffset) or (strips[0] if len(strips) == 1 else 0)
    if content[start : start + 3] != b"\xff\xd8\xff":
        return None
    ends = [at + length for at, length in zip(strips, lengths, strict=False)]
    return content[start : max([start + tags.get(Tag.JpegIFByteCount, 0), *ends])]
