"""Find the round or oval rim of a seal in a mask, though print crosses it and parts are faint."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from appliance.document import BBox
from appliance.imaging.morphology import Mask, Points, box_of, dilated, outlines, straight_runs

# Lengths are in pixels of a page reduced to about 100 dpi.
_LEAST_RADIUS = 24  # a seal 12 mm across
_RULING_LENGTH = 71  # longer than the straightest part of a rim
_MOST_OVAL = 1.9
_MOST_COMPONENTS = 24  # the largest; a page with more is a picture
_SMOOTH_STEPS = 4
_MOST_BRIDGED = 0.02  # of the page; with more ink, bridging only runs print together
_TRIALS = 48
_RIM_ON_INK = 0.72  # of the way round, where a rim must be inked...
_RIM_ON_EDGE = 0.52  # ...and have paper just outside. In plain text, chance gives 0.3.
_LEAST_ON_PAGE = 0.6
_LETTERED = 0.4  # of the way round; a pie chart, a drawn circle or a letter O has nothing there
_MOST_FILL = 0.5  # above this it is a solid emblem or a photo
_LETTER_BAND = (0.12, 0.42)  # depth below the rim, as a share of the shorter radius
_LEAST_STROKES = 16  # that a walk round the lettering crosses

_ANGLES = np.linspace(0, 2 * np.pi, 180, endpoint=False)

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Ring:
    x: float
    y: float
    long: float  # radii
    short: float
    tilt: float  # of the long axis, clockwise in radians

    def points(self, angles: Floats, depths: Floats | float = 0.0) -> tuple[Floats, Floats]:
        """x and y at `angles` clockwise from the long axis, and `depths` inside the rim."""
        along, across = (
            (self.long - depths) * np.cos(angles),
            (self.short - depths) * np.sin(angles),
        )
        cos, sin = np.cos(self.tilt), np.sin(self.tilt)
        return self.x + along * cos - across * sin, self.y + along * sin + across * cos

    def outline(self, margin: float = 0.0) -> Points:
        return np.column_stack(self.points(_ANGLES, -margin)).round().astype(np.int32)

    def box(self, scale: float) -> BBox:
        return box_of(self.outline(), scale)

    def enlarged(self, factor: float, origin: tuple[int, int]) -> "Ring":
        x, y = (self.x + 0.5) * factor - origin[0], (self.y + 0.5) * factor - origin[1]
        return Ring(x, y, self.long * factor, self.short * factor, self.tilt)


def find_rings(mask: Mask, gaps: int = 0) -> list[Ring]:
    """The rims that have lettering inside them. Breaks up to `gaps` long are bridged."""
    curved = mask & ~straight_runs(mask, _RULING_LENGTH)
    rings: list[Ring] = []
    _add_rings(rings, mask, curved)
    if gaps and cv2.countNonZero(curved) < _MOST_BRIDGED * curved.size:
        _add_rings(rings, mask, dilated(curved, gaps))
    return rings


def _add_rings(rings: list[Ring], mask: Mask, curved: Mask) -> None:
    bridged = curved | mask
    components = [
        points
        for points in outlines(curved, least_points=4 * _LEAST_RADIUS, holes=True)
        if min(cv2.boundingRect(points)[2:]) >= _LEAST_RADIUS
    ]
    # Widest first, so that a rim is tried before the lettering inside it.
    components.sort(key=lambda points: -min(cv2.boundingRect(points)[2:]))
    for points in map(_smooth, components[:_MOST_COMPONENTS]):
        while len(points := _outside(points, rings)) >= 2 * _LEAST_RADIUS:  # seals may overlap
            ring = _best_ring(mask, bridged, points)
            if ring is None or not _is_seal(mask, ring) or any(_same(ring, r) for r in rings):
                break
            rings.append(ring)


def _smooth(outline: Points) -> Points:
    """The points at which an outline runs on without a corner, and not along a line of print."""
    chord = np.abs(
        np.roll(outline, _SMOOTH_STEPS, axis=0) - np.roll(outline, -_SMOOTH_STEPS, axis=0)
    )
    smooth = (chord.max(axis=1) >= 2 * _SMOOTH_STEPS - 1) & (chord.min(axis=1) > 1)
    return np.asarray(outline[smooth])


def _outside(points: Points, rings: list[Ring]) -> Points:
    for ring in rings:
        points = points[np.hypot(*(points - (ring.x, ring.y)).T) > ring.long + 3]
    return points


def _same(ring: Ring, other: Ring) -> bool:
    return bool(np.hypot(ring.x - other.x, ring.y - other.y) < 0.4 * other.short)


def _best_ring(mask: Mask, bridged: Mask, points: Points) -> Ring | None:
    """Fit ellipses through points spread along the outline, and keep the best supported."""
    random = np.random.default_rng(0)
    starts = random.uniform(size=(_TRIALS, 1))
    spans = random.uniform(0.25, 1, size=(_TRIALS, 1)) ** 2
    picks = starts + spans * (np.arange(5) + random.uniform(0, 0.6, (_TRIALS, 5))) / 5
    samples = points[(picks * len(points)).astype(int) % len(points)]
    trials = [_ellipse(cv2.convexHull(points)), *map(_ellipse, samples), *map(_circle, samples)]
    rings = [ring for ring in trials if ring and ring.long < max(mask.shape) / 2]
    if not rings:
        return None
    best = rings[int(np.argmax(_edge_shares(bridged, rings)))]
    for reach in 6, 5, 3, 3:
        best = _snap(mask, best, reach)
    return best


def _ellipse(points: NDArray[np.number]) -> Ring | None:
    try:
        (x, y), (short, long), angle = cv2.fitEllipse(points.astype(np.float32))
    except cv2.error:  # under five points, or too nearly in line for its solver to converge
        return None
    plausible = short >= 2 * _LEAST_RADIUS and long <= _MOST_OVAL * short
    return Ring(x, y, long / 2, short / 2, np.radians(angle - 90)) if plausible else None


def _circle(points: Points) -> Ring | None:
    """Three points fix a circle from a shorter arc than an ellipse needs."""
    a, b, c = (complex(*point) for point in points[::2].tolist())
    ratio = (c - a) / (b - a) if a != b else 0j
    if not ratio.imag:
        return None
    centre = a + (b - a) * (ratio - abs(ratio) ** 2) / (2j * ratio.imag)
    radius = abs(centre - a)
    return Ring(centre.real, centre.imag, radius, radius, 0) if radius >= _LEAST_RADIUS else None


def _ink_at(mask: Mask, x: Floats, y: Floats) -> NDArray[np.bool_]:
    return np.asarray(cv2.remap(mask, x.astype("f4"), y.astype("f4"), cv2.INTER_NEAREST) > 0)


def _edge_shares(mask: Mask, rings: list[Ring]) -> Floats:
    columns = np.array([[r.x, r.y, r.long, r.short, r.tilt] for r in rings]).T[:, :, None]
    together, angles = Ring(*columns), _ANGLES[::3]
    inside = _ink_at(mask, *together.points(angles, 0.0)) | _ink_at(
        mask, *together.points(angles, 1.5)
    )
    return np.asarray((inside & ~_ink_at(mask, *together.points(angles, -2.5))).mean(axis=1))


def _snap(mask: Mask, ring: Ring, reach: int) -> Ring:
    """Fit again to the outermost ink near the rim, leaving out where print runs on outwards."""
    x, y = ring.points(_ANGLES, np.arange(-reach, reach + 1.0)[:, None])
    ink = _ink_at(mask, x, y)
    rays = np.flatnonzero(ink.any(axis=0) & ~ink[0])
    steps = ink.argmax(axis=0)[rays]
    return _ellipse(np.column_stack([x[steps, rays], y[steps, rays]])) or ring


def _is_seal(mask: Mask, ring: Ring) -> bool:
    x, y = ring.points(_ANGLES)
    on_page = (x >= 0) & (y >= 0) & (x < mask.shape[1]) & (y < mask.shape[0])
    if on_page.mean() < _LEAST_ON_PAGE:
        return False

    def ink(*depths: float) -> NDArray[np.bool_]:
        return _ink_at(mask, *ring.points(_ANGLES[on_page], np.array(depths)[:, None]))

    rim = ink(-0.5, 0.5, 1.5).any(axis=0)
    if rim.mean() < _RIM_ON_INK or (rim & ~ink(-2.5)[0]).mean() < _RIM_ON_EDGE:
        return False
    letters = ink(*np.linspace(*_LETTER_BAND, 8)[2:] * ring.short)
    strokes = np.count_nonzero(letters[:, 1:] & ~letters[:, :-1], axis=1).max()
    return bool(
        letters.any(axis=0).mean() >= _LETTERED
        and strokes >= _LEAST_STROKES
        and ink(*np.linspace(0, 0.9, 10) * ring.short).mean() <= _MOST_FILL
    )
