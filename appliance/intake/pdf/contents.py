"""What a page paints: glyphs, shapes and images. The page is interpreted once, for all three."""

import math
import re
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pymupdf
from numpy.typing import NDArray
from pymupdf import mupdf

from appliance.geometry.boxes import Boxes, centred_in, overlapping

_FLAGS = (
    pymupdf.TEXT_CLIP
    | pymupdf.TEXT_MEDIABOX_CLIP
    | pymupdf.TEXT_ACCURATE_BBOXES
    | pymupdf.TEXT_COLLECT_VECTORS
)
_PAINTED = mupdf.FZ_STEXT_FILLED | mupdf.FZ_STEXT_STROKED
_STROKED_TEXT = 1  # a type of span in the trace
_PICTURES = ("fill-image", "fill-imgmask", "fill-shade")
# Many fonts tell their style by their name alone. TeX's are CMBX, CMTI and the like.
_BOLD_NAME = re.compile(r"(?i:bold|black|heavy|demi)|L-Medi|^(CM|SF)(SS)?BX|[-.,](B|Bd|BI|BdIt)$")
_ITALIC_NAME = re.compile(r"(?i:ital|obli)|^(CM|SF)(BX)?(TI|SL)|[-.,](I|It|BI|BdIt|BoldIt)$")

Rect = tuple[float, float, float, float]


class Span(NamedTuple):
    """What a stretch of glyphs has in common."""

    font: str
    size: float
    degrees: int | None  # the clockwise turn that makes it upright; None for vertical writing
    colour: int
    opacity: float
    bold: bool
    italic: bool
    backwards: bool  # runs from right to left
    order: int  # of painting, among spans and shapes


class Shape(NamedTuple):
    """A path, or one of the rectangles that a path is made of."""

    order: int
    colour: int
    solid: bool  # filled, and opaque
    rectangle: bool


class PlacedImage(NamedTuple):
    width: int
    height: int
    transform: tuple[float, ...]  # from the unit square to the page
    channels: int  # 0 for a stencil
    colour_space: str
    masked: bool
    rect: Rect


@dataclass
class PageContents:
    """In points on the page as a viewer shows it. The arrays have a row for each of `text`."""

    pictures: list[PlacedImage]
    shaded: bool
    shapes: list[Shape] = field(default_factory=list)
    shape_rects: Boxes = field(default_factory=lambda: np.empty((0, 4)))
    spans: list[Span] = field(default_factory=list)
    text: str = ""
    span_numbers: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, np.intp))
    rects: Boxes = field(
        default_factory=lambda: np.empty((0, 4))
    )  # the advance by the ink's height
    origins: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 2)))
    glyph_ids: list[int | None] = field(default_factory=list)
    outlined: list[bool] = field(default_factory=list)  # as bold is faked
    under_picture: list[bool] = field(default_factory=list)
    has_unpainted_text: bool = False
    has_unreadable_text: bool = False
    has_sizeless_text: bool = False  # which is in none of the spans

    @cached_property
    def only_pictures(self) -> bool:
        return not (self.text or self.shapes or self.shaded or self.has_unreadable_text)

    @cached_property
    def is_grey(self) -> bool:
        colours = {span.colour for span in self.spans} | {shape.colour for shape in self.shapes}
        return (
            not (self.shaded or self.has_unreadable_text)
            and all(colour == (colour & 0xFF) * 0x010101 for colour in colours)
            and all(picture.channels == 1 for picture in self.pictures)
        )


def read_contents(drawing: pymupdf.DisplayList) -> PageContents:
    finder = _PictureFinder()
    _play(drawing, finder)
    contents = PageContents(finder.pictures, finder.shaded)
    try:
        _add_glyphs_and_shapes(contents, drawing)
    except ValueError:  # a code point beyond Unicode; the page is drawn all the same
        return PageContents(finder.pictures, finder.shaded, has_unreadable_text=True)
    return contents


def _add_glyphs_and_shapes(contents: PageContents, drawing: pymupdf.DisplayList) -> None:
    chars: list[dict[str, Any]] = []
    lengths, rects = [], []
    for block in pymupdf.TextPage(drawing.get_textpage(_FLAGS)).extractRAWDICT()["blocks"]:
        order = block["number"]
        if block.get("alpha"):
            solid = block["alpha"] == 255 and not block["stroked"]
            contents.shapes.append(Shape(order, block["color"], solid, block["isrect"]))
            rects.append(block["bbox"])
        for line in block.get("lines", ()):
            for span in line["spans"]:
                if span["char_flags"] & _PAINTED and span["alpha"]:
                    contents.spans.append(_span(span, line, order))
                    chars += span["chars"]
                    lengths.append(len(span["chars"]))
                elif not all(char["c"].isspace() for char in span["chars"]):
                    contents.has_unpainted_text = True
    contents.shape_rects = np.reshape(rects, (-1, 4))
    if not chars:
        return
    origins = list(map(itemgetter("origin"), chars))
    contents.text = "".join(map(itemgetter("c"), chars))
    contents.span_numbers = np.repeat(np.arange(len(lengths)), lengths)
    contents.rects = np.fromiter(chain(*map(itemgetter("bbox"), chars)), float).reshape(-1, 4)
    contents.origins = np.fromiter(chain(*origins), float).reshape(-1, 2)

    trace: list[dict[str, Any]] = []
    _play(drawing, pymupdf.extra.JM_new_texttrace_device(trace))
    contents.has_sizeless_text = not all(span["size"] for span in trace)
    ids = {at: id for span in trace for _, id, at, _ in span["chars"] if id >= 0}
    outlined = {
        char[2] for span in trace if span["type"] == _STROKED_TEXT for char in span["chars"]
    }
    covered = _under_pictures(drawing, trace) if contents.pictures or contents.shaded else set()
    contents.glyph_ids = list(map(ids.get, origins))
    contents.outlined = list(map(outlined.__contains__, origins))
    contents.under_picture = list(map(covered.__contains__, origins))


def _span(span: dict[str, Any], line: dict[str, Any], order: int) -> Span:
    (x, y), font, flags = line["dir"], span["font"], span["flags"]
    bold, italic = _named_style(font)
    return Span(
        font,
        span["size"],
        None if line["wmode"] else round(math.degrees(math.atan2(-y, x))) % 360,
        span["color"],
        span["alpha"] / 255,
        bold or bool(flags & pymupdf.TEXT_FONT_BOLD),
        italic or bool(flags & pymupdf.TEXT_FONT_ITALIC),
        bool(span["bidi"] % 2),
        order,
    )


@lru_cache(maxsize=256)
def _named_style(font: str) -> tuple[bool, bool]:
    return bool(_BOLD_NAME.search(font)), bool(_ITALIC_NAME.search(font))


def _under_pictures(
    drawing: pymupdf.DisplayList, trace: list[dict[str, Any]]
) -> set[tuple[float, float]]:
    """The origins of the glyphs that an image was painted over, such as a scan."""
    log: list[tuple[str, Rect]] = []
    _play(drawing, pymupdf.JM_new_bbox_device(log, False))
    orders = [order for order, (kind, _) in enumerate(log) if kind in _PICTURES]
    rects = np.reshape([log[order][1] for order in orders], (-1, 4))
    covered: set[tuple[float, float]] = set()
    for span in trace if orders else ():
        if span["seqno"] < orders[-1]:
            later, box = rects[np.searchsorted(orders, span["seqno"]) :], span["bbox"]
            for rect in later[overlapping(later, box)]:
                under = centred_in(np.array([char[3] for char in span["chars"]]), rect)
                covered.update(span["chars"][at][2] for at in np.flatnonzero(under))
    return covered


def _play(drawing: pymupdf.DisplayList, device: Any) -> None:
    everywhere = mupdf.FzRect(mupdf.fz_infinite_rect)
    mupdf.fz_run_display_list(drawing.this, device, mupdf.FzMatrix(), everywhere, mupdf.FzCookie())
    mupdf.fz_close_device(device)


class _PictureFinder(mupdf.FzDevice2):  # type: ignore[misc]
    """PyMuPDF's own list interprets the page again, and draws every gradient to measure it."""

    def __init__(self) -> None:
        super().__init__()
        self.pictures: list[PlacedImage] = []
        self.shaded = False
        self.use_virtual_fill_image()
        self.use_virtual_fill_image_mask()
        self.use_virtual_fill_shade()

    def fill_image(self, _context: Any, image: Any, place: Any, *_: Any) -> None:
        transform = place.a, place.b, place.c, place.d, place.e, place.f
        rect = tuple(pymupdf.Rect(0, 0, 1, 1) * pymupdf.Matrix(transform))
        space = image.colorspace
        channels, name = (space.n, space.name) if space else (0, "")
        masked = bool(image.mask)
        self.pictures.append(PlacedImage(image.w, image.h, transform, channels, name, masked, rect))

    fill_image_mask = fill_image

    def fill_shade(self, *_: Any) -> None:
        self.shaded = True
