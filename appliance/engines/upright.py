"""Turn a scan into the frame in which its text reads level, left to right."""

from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np

from appliance.engines.orientation import (
    Orientation,
    direction_spread,
    find_orientation,
    main_direction,
)
from appliance.engines.show_through import without_show_through
from appliance.intake.frame import Frame, corners_of, map_points
from appliance.intake.ink import Ink
from appliance.intake.perspective import flat_frame, sheet_corners
from appliance.intake.scan import Pixels
from appliance.intake.skew import line_direction
from appliance.options import Turn
from appliance.recognize.models import Models
from appliance.recognize.strip import Strip

# Degrees. Resampling a page that is this straight would only blur it.
STRAIGHT_ENOUGH = 0.15
# Degrees. Beyond this the detector does better on the straightened page, so it looks again.
DETECT_AGAIN = 1.5
# Grey levels. Mirrored writing this faint is the back of the sheet, showing through.
SHOW_THROUGH_CONTRAST = 60
LEGIBLE = 0.4


@dataclass(frozen=True)
class Sheet:
    """A page in its reading frame. That is the upright frame, but for vertical Chinese."""

    scan: Pixels
    frame: Frame
    pixels: Pixels
    ink: Ink
    strips: list[Strip] = field(default_factory=list)
    rotation: Turn = 0
    skew: float = 0.0
    orientation: Orientation = field(default_factory=Orientation)

    @classmethod
    def of(cls, scan: Pixels) -> "Sheet":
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

    def on_scan(self, strips: list[Strip]) -> list[Strip]:
        """Lines are cut from the scan itself, so that a straightened page is resampled once."""
        return (
            strips if self.pixels is self.scan else [x.mapped(self.frame.to_scan) for x in strips]
        )

    def standing(self) -> "Sheet":
        """The sheet in its upright frame, in which vertical Chinese runs down the page."""
        orientation = replace(self.orientation, vertical=False)
        return replace(self.in_frame(self.upright), orientation=orientation)

    def turned_by(self, rotation: Turn) -> "Sheet":
        return replace(self.in_frame(self.frame.turned(rotation)), rotation=rotation)

    def in_frame(self, frame: Frame) -> "Sheet":
        if np.array_equal(frame.from_scan, self.frame.from_scan):
            return self
        pixels = frame.draw(self.scan)
        step = frame.from_scan @ self.frame.to_scan
        strips = [strip.mapped(step) for strip in self.strips]
        return replace(
            self, frame=frame, pixels=pixels, ink=Ink(pixels, self.ink.scale), strips=strips
        )


def upright_by_lines(models: Models, sheet: Sheet, forced: Turn | None) -> Sheet:
    """Orient the page with the detector and the reader. The result has the page's strips."""
    sheet = replace(sheet, strips=models.detector.find(sheet.pixels, sheet.ink))
    bleached = without_show_through(models.reader, sheet.pixels, sheet.ink, sheet.strips)
    if bleached is not None:
        sheet = Sheet.of(bleached)
        sheet = replace(sheet, strips=models.detector.find(sheet.pixels, sheet.ink))
    flat = _flattened(sheet)
    direction = main_direction(flat.strips)
    if direction is None:
        direction = float(-(forced or 0) % 180)
    elif direction_spread(flat.strips) < 1:  # else the paper is bent, and ink has no one direction
        direction = (
            line_direction(flat.ink, direction, [strip.outline for strip in flat.strips]) or 0.0
        )
    if forced is None:
        orientation = find_orientation(models.reader, flat.pixels, flat.strips, direction)
        turn = 180 * orientation.upside_down - direction
    else:
        orientation, turn = Orientation(legibility=1.0), forced + _beside_quarter(-direction)
    level = _turned(replace(flat, orientation=orientation), turn)
    if flat is sheet and abs(turn) < DETECT_AGAIN and not orientation.mirrored:
        return level
    return replace(level, strips=models.detector.find(level.pixels, level.ink))


def upright_by_ink(models: Models, sheet: Sheet, forced: Turn | None) -> Sheet:
    """Orient the page where the unified model is the only one that reads."""
    from appliance.engines.unified_turn import find_turn

    flat = _flattened(sheet)
    skew = _beside_quarter(-(line_direction(flat.ink) or 0.0))
    turn, sure = (
        (forced, True)
        if forced is not None
        else find_turn(models.unified, _turned(flat, skew).pixels)
    )
    return _turned(replace(flat, orientation=Orientation(sure=sure)), turn + skew)


def _beside_quarter(degrees: float) -> float:
    return (degrees + 45) % 90 - 45


def _flattened(sheet: Sheet) -> Sheet:
    """Undo a photo's perspective, unless its lines come out less parallel for it."""
    corners = sheet_corners(sheet.ink)
    if corners is None:
        return sheet
    keep = [strip.posts.reshape(-1, 2) for strip in sheet.strips]
    whole = corners_of(np.array([0, 0, *sheet.frame.size], float))[0]
    frame = flat_frame(corners, np.vstack(keep) if keep else whole)
    flat_strips = [strip.mapped(frame.from_scan) for strip in sheet.strips]
    worse = direction_spread(flat_strips) > direction_spread(sheet.strips) + 0.2
    return sheet if worse else sheet.in_frame(frame)


def _turned(sheet: Sheet, turn: float) -> Sheet:
    skew = _beside_quarter(turn)
    quarters = round(turn - skew)
    frame = sheet.frame.turned(turn if abs(skew) > STRAIGHT_ENOUGH else quarters)
    if sheet.orientation.mirrored:
        frame = frame.mirrored()
    # What flattening turned is skew too, as the client sees it.
    width, height = sheet.frame.size
    left, right = map_points(np.array([[0, height / 2], [width, height / 2]]), sheet.frame.to_scan)
    total = turn - float(np.angle(complex(*(right - left)), deg=True))
    if sheet.orientation.vertical:
        total += -90 if sheet.orientation.mirrored else 90
    rotation = cast(Turn, round(total - _beside_quarter(total)) % 360)
    return replace(sheet.in_frame(frame), rotation=rotation, skew=round(_beside_quarter(total), 2))
