"""Deskewing: turn a scan into the frame in which its text reads level, left to right."""

from dataclasses import replace
from typing import cast

import numpy as np

from appliance.geometry.frame import corners_of, map_points
from appliance.imaging.perspective import flat_frame, sheet_corners
from appliance.imaging.skew import line_direction
from appliance.models.reader import Reader
from appliance.models.unified.model import UnifiedModel
from appliance.options import Turn
from appliance.preprocess.orientation import (
    Orientation,
    direction_spread,
    find_orientation,
    main_direction,
)
from appliance.preprocess.orientation_by_ink import find_turn
from appliance.preprocess.page_image import PageImage

# Degrees. Resampling a page that is this straight would only blur it.
STRAIGHT_ENOUGH = 0.15


def deskew_by_lines(reader: Reader, image: PageImage, forced: Turn | None) -> PageImage:
    """Orient the page by its polygons, and by which way up they can be read."""
    flat = _flatten(image)
    direction = main_direction(flat.polygons)
    if direction is None:
        direction = float(-(forced or 0) % 180)
    elif (
        direction_spread(flat.polygons) < 1
    ):  # else the paper is bent, and ink has no one direction
        direction = (
            line_direction(flat.ink, direction, [polygon.outline for polygon in flat.polygons])
            or 0.0
        )
    if forced is None:
        orientation = find_orientation(reader, flat.pixels, flat.polygons, direction)
        turn = 180 * orientation.upside_down - direction
    else:
        orientation, turn = Orientation(legibility=1.0), forced + _beside_quarter(-direction)
    return _rotate(replace(flat, orientation=orientation), turn)


def deskew_by_ink(model: UnifiedModel, image: PageImage, forced: Turn | None) -> PageImage:
    """Orient the page where the unified model is the only one that reads."""
    flat = _flatten(image)
    skew = _beside_quarter(-(line_direction(flat.ink) or 0.0))
    turn, sure = (
        (forced, True) if forced is not None else find_turn(model, _rotate(flat, skew).pixels)
    )
    return _rotate(replace(flat, orientation=Orientation(sure=sure)), turn + skew)


def _beside_quarter(degrees: float) -> float:
    return (degrees + 45) % 90 - 45


def _flatten(image: PageImage) -> PageImage:
    """Undo a photo's perspective, unless its lines come out less parallel for it."""
    corners = sheet_corners(image.ink)
    if corners is None:
        return image
    keep = [polygon.points.reshape(-1, 2) for polygon in image.polygons]
    whole = corners_of(np.array([0, 0, *image.frame.size], float))[0]
    frame = flat_frame(corners, np.vstack(keep) if keep else whole)
    flat_polygons = [polygon.mapped(frame.from_scan) for polygon in image.polygons]
    worse = direction_spread(flat_polygons) > direction_spread(image.polygons) + 0.2
    return image if worse else image.in_frame(frame)


def _rotate(image: PageImage, turn: float) -> PageImage:
    skew = _beside_quarter(turn)
    quarters = round(turn - skew)
    frame = image.frame.turned(turn if abs(skew) > STRAIGHT_ENOUGH else quarters)
    if image.orientation.mirrored:
        frame = frame.mirrored()
    # What flattening turned is skew too, as the client sees it.
    width, height = image.frame.size
    left, right = map_points(np.array([[0, height / 2], [width, height / 2]]), image.frame.to_scan)
    total = turn - float(np.angle(complex(*(right - left)), deg=True))
    if image.orientation.vertical:
        total += -90 if image.orientation.mirrored else 90
    rotation = cast(Turn, round(total - _beside_quarter(total)) % 360)
    return replace(image.in_frame(frame), rotation=rotation, skew=round(_beside_quarter(total), 2))
