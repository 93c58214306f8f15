"""A source's title and author."""

import struct
from xml.etree import ElementTree

import pymupdf
from PIL import ExifTags, Image

from appliance.errors import PageboxError
from appliance.intake.raster.decoding import open_image
from appliance.intake.source import Source

_LONGEST = 2000  # characters
_XMP_ITEM = ".//{http://purl.org/dc/elements/1.1/}%s//{*}li"


def credits_of(source: pymupdf.Document | Source | None) -> tuple[str, str]:
    """Either is empty where the file does not say."""
    found: list[object] = ["", ""]
    if isinstance(source, pymupdf.Document):
        xmp = source.get_xml_metadata()
        found = [
            source.metadata["title"] or _from_xmp(xmp, "title"),
            source.metadata["author"] or _from_xmp(xmp, "creator"),
        ]
    elif source and source.kind in ("TIFF", "JPEG", "PNG"):
        found = _from_image(source)
    title, author = (
        "".join(filter(str.isprintable, " ".join(text.split())))[:_LONGEST]
        if isinstance(text, str)
        else ""
        for text in found
    )
    return title, author


def _from_xmp(xmp: str, name: str) -> str | None:
    try:
        return ElementTree.fromstring(xmp).findtext(_XMP_ITEM % name)
    except ElementTree.ParseError:
        return None


def _from_image(source: Source) -> list[object]:
    try:
        with source.content() as content, open_image(content, source.kind) as image:
            tags = Image.Image.getexif(image)  # a PNG's own method would load it
            return [
                image.info.get("Title") or tags.get(ExifTags.Base.DocumentName),
                image.info.get("Author") or tags.get(ExifTags.Base.Artist),
            ]
    except (PageboxError, OSError, SyntaxError, struct.error):  # a header that had to be repaired
        return ["", ""]
