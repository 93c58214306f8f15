"""Render a PDF page, with its form fields and annotations, at a scale that suits its content."""

import math

import numpy as np
import pymupdf

from appliance.intake.pdf import damage
from appliance.intake.pdf.annotations import read_annotations
from appliance.intake.pdf.contents import PageContents, PlacedImage, read_contents
from appliance.intake.pdf.handles import opened
from appliance.intake.pdf.scanned_jpeg import fills, lone_jpeg
from appliance.intake.pdf.tags import read_tags
from appliance.intake.pdf.text.placing import place_text, small_print_size
from appliance.intake.raster.fax_rows import is_standard_fax
from appliance.intake.raster.pixel_formats import grey_if_neutral, stretch_to
from appliance.intake.scan import Scan
from appliance.intake.source import Source
from appliance.pixels import Pixels
from appliance.protocol.limits import check_pixels

# Scales are in pixels to the point.
_DRAWN_SCALE = 200 / 72  # enough for body text, formulas and thin rules
_FINEST_SCALE = 400 / 72  # no print needs more
_SMALL_PRINT_PIXELS = 20  # the least font size at which the reader is sure of itself
_ORDINARY_PIXELS = 16_000_000  # A4 at 400 dpi. Within this, a scan keeps its own resolution.
_MOST_PIXELS = 36_000_000  # A3 at 400 dpi, and a little more
_LEAST_SIDE = 1000  # pixels along a drawn page, whose size in points may be arbitrary
_SCAN_SHARE = 0.25  # images that cover less of the page are logos and do not set the scale


def count_pages(source: Source, password: str | None) -> int:
    with opened(source, password) as document:
        return int(document.page_count)


def load_page(source: Source, index: int, password: str | None) -> Scan:
    with opened(source, password, index) as document:
        scan, contents = _load(source, document, index)
        # This frees decoded images, but also colour tables that take 6 ms to make again.
        if contents.pictures or contents.shaded:
            pymupdf.TOOLS.store_shrink(100)
    place_text(contents, scan)  # needs no PyMuPDF, and so no lock
    return scan


def _load(source: Source, document: pymupdf.Document, index: int) -> tuple[Scan, PageContents]:
    """Apart from the above, so that the page is freed under the lock."""
    page = document[index]
    drawing = page.get_displaylist()
    contents = read_contents(drawing)
    for picture in contents.pictures:
        check_pixels(picture.width, picture.height)
    scale = _scale(page, contents)
    # A whole number of pixels each way, so that the page covers the grid exactly.
    size = max(1, round(page.rect.width * scale)), max(1, round(page.rect.height * scale))
    pixels, coarse_rows = None, False
    if contents.only_pictures and len(contents.pictures) == 1:
        (picture,) = contents.pictures
        stored = picture.width, picture.height
        if fills(page, picture) and size[0] == stored[0] and size[1] > 1.5 * stored[1]:  # a fax
            rows = _render(drawing, stored, contents.is_grey)
            pixels, coarse_rows = stretch_to(rows, size), is_standard_fax(rows, size)
        else:
            pixels = lone_jpeg(page, picture, size)
    if pixels is None:
        pixels = _render(drawing, size, contents.is_grey)
    scan = Scan(pixels, (pixels.shape[1], pixels.shape[0]), (page.rect.width, page.rect.height))
    scan.coarse_rows = coarse_rows
    damage.report(source, page, scan)
    read_annotations(page, scan)
    scan.tags = read_tags(page, scale)
    return scan, contents


def _scale(page: pymupdf.Page, contents: PageContents) -> float:
    area = page.rect.get_area()
    ordinary = math.sqrt(_ORDINARY_PIXELS / area)
    scanned = _scan_scale(page, contents.pictures)
    if scanned > max(_FINEST_SCALE, ordinary):
        scanned /= math.ceil(scanned / max(_FINEST_SCALE, ordinary))  # whole steps stay sharp
    drawn = 0.0
    if not (scanned and contents.only_pictures):
        drawn = max(min(_DRAWN_SCALE, ordinary), _LEAST_SIDE / max(page.rect[2:]))
        if small_size := small_print_size(contents):
            drawn = max(drawn, min(_SMALL_PRINT_PIXELS / small_size, _FINEST_SCALE))
    return min(max(scanned, drawn), math.sqrt(_MOST_PIXELS / area))


def _scan_scale(page: pymupdf.Page, images: list[PlacedImage]) -> float:
    """The finest resolution that a good share of the page is stored at, or 0."""
    layers = []
    for image in images:
        a, b, c, d, _, _ = image.transform
        if area := abs(a * d - b * c):
            scale = max(image.width / math.hypot(a, b), image.height / math.hypot(c, d))
            layers.append((scale, area))
    covered = 0.0
    for scale, area in sorted(layers, reverse=True):
        covered += area
        if covered >= _SCAN_SHARE * page.rect.get_area():
            masked = any(image.masked for image in images)
            return float(scale * (_mask_gain(page) if masked else 1))
    return 0.0


def _mask_gain(page: pymupdf.Page) -> float:
    """A layered scan keeps its text in a mask that is finer than the colours it lets through."""
    gain = 1.0
    for _, mask, width, *_ in page.get_images():
        kind, value = page.parent.xref_get_key(mask, "Width") if mask else ("null", "")
        if kind == "int" and width:
            gain = max(gain, int(value) / width)
    return gain


def _render(drawing: pymupdf.DisplayList, size: tuple[int, int], grey: bool) -> Pixels:
    (width, height), bounds = size, drawing.rect
    pixmap = drawing.get_pixmap(
        matrix=pymupdf.Matrix(width / bounds.width, height / bounds.height),
        colorspace=pymupdf.csGRAY if grey else pymupdf.csRGB,
        alpha=False,
    )
    shape = (pixmap.height, pixmap.width) if grey else (pixmap.height, pixmap.width, 3)
    samples = np.frombuffer(pixmap.samples_mv, np.uint8).reshape(shape)
    pixels = grey_if_neutral(samples)
    return pixels.copy() if pixels is samples else pixels
