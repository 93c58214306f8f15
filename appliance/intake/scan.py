"""One decoded page, before any turning or straightening."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from appliance.document import BBox, Block, BlockType, Line, Reason
from appliance.geometry.boxes import Boxes
from appliance.options import Turn
from appliance.pixels import Pixels


class Specimen(NamedTuple):
    """One of a PDF's glyphs, and the character that it claims to be."""

    font: str
    text: str
    glyph_id: int | None
    advance: int  # in thousandths of the font size, as are the heights of its ink
    head: int
    foot: int
    box: BBox  # of its advance and its ink
    turn: Turn


class Watermark(NamedTuple):
    """Text of a PDF that lies across the page's own."""

    comment: Block
    outline: NDArray[np.float64]
    shade: float


class TaggedLine(NamedTuple):
    """A line of a tagged PDF. Its block, table row and cell are numbered in reading order."""

    bbox: BBox
    kind: BlockType
    block: int
    level: int | None = None  # of a heading
    row: int = 0
    cell: int = 0


@dataclass
class Scan:
    pixels: Pixels  # square pixels, as a viewer shows the page
    size: tuple[int, int]  # width and height of the client's grid, which `pixels` covers exactly
    size_points: tuple[float, float] | None = None
    dpi: float = 0.0  # what a raster file claims for `pixels`, often falsely; 0 if nothing
    stored: Pixels | None = None  # the pixels as the file has them, if they are not square
    coarse_rows: bool = False  # a standard fax, whose rows were doubled
    stored_bytes: int = 0  # what the page takes in a raster file
    notes: list[str] = field(default_factory=list)
    review: list[Reason] = field(default_factory=list)
    # The visible text of a born-digital page, placed on `pixels`. Not yet checked against them.
    embedded_lines: list[Line] = field(default_factory=list)
    embedded_turn: Turn = 0  # the clockwise turn that makes those lines upright
    line_fonts: list[set[str]] = field(default_factory=list)  # for each of those lines
    specimens: list[Specimen] = field(default_factory=list)
    tags: list[TaggedLine] = field(default_factory=list)
    watermarks: list[Watermark] = field(default_factory=list)
    picture_boxes: list[BBox] = field(default_factory=list)  # of the images beside that text
    artwork: Boxes = field(default_factory=lambda: np.empty((0, 4)))  # all but letters and rulings
    hides_text: bool = False  # the PDF page paints text that cannot be seen
    comments: list[Block] = field(default_factory=list)  # a PDF's sticky notes
    icon_boxes: list[BBox] = field(default_factory=list)  # where a note or attachment shows
    form_values: dict[str, str] = field(default_factory=dict)

    def mark_incomplete(self, note: str) -> None:
        self.notes.append(note)
        if "incomplete_file" not in self.review:
            self.review.append("incomplete_file")
