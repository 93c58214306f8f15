"""A page's pixels, ink and line polygons, in the frame in which it is read."""

from dataclasses import dataclass, field, replace

import numpy as np

from appliance.document import Line
from appliance.geometry.boxes import Boxes
from appliance.geometry.frame import Frame
from appliance.geometry.line_polygon import LinePolygon
from appliance.imaging.ink import Ink
from appliance.options import Turn
from appliance.pixels import Pixels
from appliance.preprocess.orientation import Orientation

# Grey levels. Mirrored writing this faint is the back of the sheet, showing through.
SHOW_THROUGH_CONTRAST = 60


LEGIBLE = 0.4


@dataclass(frozen=True)
class PageImage:
    """A page in its reading frame. That is the upright frame, but for vertical Chinese."""

    scan: Pixels
    frame: Frame
    pixels: Pixels
    ink: Ink
    polygons: list[LinePolygon] = field(default_factory=list)
    artwork: Boxes | None = None  # where a PDF may draw a seal, barcode or box; None: anywhere
    rotation: Turn = 0
    skew: float = 0.0
    orientation: Orientation = field(default_factory=Orientation)
    watermark: Line | None = None  # bleached off; its box is on the scan
    coarse_rows: bool = False  # as the scan's

    @classmethod
    def of(cls, scan: Pixels) -> "PageImage":
        return cls(scan, Frame.of(scan), scan, Ink(scan))

    @property
    def upright(self) -> Frame:
        return self.frame.turned(90) if self.orientation.vertical else self.frame

    @property
    def is_blank(self) -> bool:
        """Nothing but dust, or only the back of the sheet showing through."""
        legible = self.orientation.legibility > LEGIBLE and not self.orientation.mirrored
        faint = self.ink.contrast < SHOW_THROUGH_CONTRAST
        return self.ink.is_blank or (faint and not legible)

    def on_scan(self, polygons: list[LinePolygon]) -> list[LinePolygon]:
        """Lines are cut from the scan itself, so that a straightened page is resampled once."""
        return (
            polygons
            if self.pixels is self.scan
            else [x.mapped(self.frame.to_scan) for x in polygons]
        )

    def standing(self) -> "PageImage":
        """The page in its upright frame, in which vertical Chinese runs down the page."""
        orientation = replace(self.orientation, vertical=False)
        return replace(self.in_frame(self.upright), orientation=orientation)

    def turned_by(self, rotation: Turn) -> "PageImage":
        return replace(self.in_frame(self.frame.turned(rotation)), rotation=rotation)

    def in_frame(self, frame: Frame) -> "PageImage":
        if np.array_equal(frame.from_scan, self.frame.from_scan):
            return self
        pixels = frame.draw(self.scan)
        step = frame.from_scan @ self.frame.to_scan
        polygons = [polygon.mapped(step) for polygon in self.polygons]
        return replace(
            self, frame=frame, pixels=pixels, ink=Ink(pixels, self.ink.scale), polygons=polygons
        )
