"""One decoded page, before any turning or straightening."""

from dataclasses import dataclass, field

from appliance.document import BBox, Line, Reason
from appliance.options import Turn
from appliance.pixels import Pixels


@dataclass
class Scan:
    pixels: Pixels  # square pixels, as a viewer shows the page
    size: tuple[int, int]  # width and height of the client's grid, which `pixels` covers exactly
    size_points: tuple[float, float] | None = None
    dpi: float = 0.0  # what a raster file claims for `pixels`, often falsely; 0 if nothing
    notes: list[str] = field(default_factory=list)
    review: list[Reason] = field(default_factory=list)
    # The visible text of a born-digital page, placed on `pixels`. Not yet checked against them.
    embedded_lines: list[Line] = field(default_factory=list)
    embedded_turn: Turn = 0  # the clockwise turn that makes those lines upright
    # Boxes on `pixels` of the raster images and markings whose text `embedded_lines` lacks.
    picture_boxes: list[BBox] = field(default_factory=list)
    form_values: dict[str, str] = field(default_factory=dict)

    def mark_incomplete(self, note: str) -> None:
        self.notes.append(note)
        if "incomplete_file" not in self.review:
            self.review.append("incomplete_file")
