"""Dewarping: on bent paper, move each column of pixels up or down until the rows are straight.

Only the reading sees the straightened page. Its boxes are bent again, since a client's frames are
all one matrix apart.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from appliance.geometry.boxes import Boxes
from appliance.geometry.line_polygon import LinePolygon, Points
from appliance.imaging.morphology import dilated
from appliance.imaging.ruling_lines import RulingLines
from appliance.imaging.skew import column_lean, edge_energy, sample_points
from appliance.preprocess.page_image import PageImage

ACROSS, DOWN = 4, 2  # the degrees of the surface's polynomial
LEAST_LENGTH, STEEPEST = 1.8, 40  # line heights and degrees, of a line that shows its slope
SHORT = 8  # line heights
FEWEST_SLOPES, MOST_LINKS = 8, 200
# Line heights: rows that sag by less stay apart; a line's place is this uncertain; and a
# neighbour this near to a line's row is on it.
LEAST_SAG, SCATTER, SAME_ROW = 0.5, 0.1, 0.45
# The surface must explain this share of the rises, and make the rows this much sharper.
# Creases, handwriting and columns that are out of step follow no one surface.
EXPLAINED, SHARPER = 0.45, 1.4
INK_POINTS = 8000
STEPS = 1, 1, 0.5, 0.5, 0.5, 0.2, 0.2, 0.2, 0.1  # of the scatter, in the search for sharper rows
STIFFNESS = 0.002  # keeps the surface level where no line says otherwise
GRID = 16  # pixels between the places at which the shift is worked out
LONGEST_SIDE = 2**15 - 1  # pixels, of what OpenCV can remap; a longer roll is read as it lies
STATIONS = np.linspace(0, 1, 9)


@dataclass(frozen=True)
class Bend:
    extent: Boxes  # of the text; far beyond it the paper is taken to run on level
    coefficients: Points
    lean: float = 0.0  # of the columns: across, for each pixel down
    margins: tuple[int, int] = (0, 0)  # that the straight page gains on each side

    def sag(self, points: Points) -> Points:
        """How far the paper at each place lies below its row's middle."""
        return np.asarray(_terms(points, self.extent) @ self.coefficients)

    def straighten(self, image: PageImage) -> PageImage:
        size = np.add(image.frame.size, 2 * np.array(self.margins))
        columns, rows = size // GRID + 2
        places = (np.mgrid[:columns, :rows].T + 0.5) * size / (columns, rows)
        shifts = cv2.resize((self._to_bent(places) - places).astype(np.float32), size.tolist())
        method = cv2.INTER_CUBIC | cv2.WARP_RELATIVE_MAP
        pixels = cv2.remap(image.pixels, shifts, np.empty(0), method, None, cv2.BORDER_REPLICATE)
        polygons = list(map(self._straighten_polygon, image.polygons))
        straight = replace(PageImage.of(np.asarray(pixels)), coarse_rows=image.coarse_rows)
        return replace(straight, polygons=polygons, orientation=image.orientation)

    def bend_boxes(self, boxes: Boxes) -> Boxes:
        """From the straight page to the bent one."""
        x0, y0, x1, y1 = boxes.T[:, :, None]
        xs = x0 + STATIONS * (x1 - x0)
        edges = self._to_bent(np.hstack([np.dstack([xs, y + 0 * xs]) for y in (y0, y1)]))
        return np.hstack([edges.min(axis=1), edges.max(axis=1)])

    def bend_rulings(self, rulings: RulingLines, bent: PageImage) -> RulingLines:
        """Each one's box keeps its shape, and moves with its middle."""

        def move(boxes: Boxes) -> Boxes:
            middles = (boxes[:, :2] + boxes[:, 2:]) / 2
            return np.asarray(boxes + np.tile(self._to_bent(middles) - middles, 2))

        scale = rulings.mask.shape[1] / (bent.frame.size[0] + 2 * self.margins[0])
        places = self._to_bent(np.argwhere(rulings.mask.T) / scale) * bent.ink.scale
        mask = np.zeros_like(bent.ink.mask)
        mask.flat[np.ravel_multi_index(tuple(places.T[::-1].astype(int)), mask.shape, "clip")] = 255
        return RulingLines(move(rulings.across), move(rulings.down), dilated(mask, 3))

    def to_straight(self, points: Points) -> Points:
        xs, ys = points[..., 0], points[..., 1] - self.sag(points)
        return np.stack([xs - self.lean * (ys - self.extent[1]), ys], axis=-1) + self.margins

    def _to_bent(self, points: Points) -> Points:
        bent = points - self.margins
        bent[..., 0] += self.lean * (bent[..., 1] - self.extent[1])
        rows = bent[..., 1].copy()
        for _ in range(4):
            bent[..., 1] = rows + self.sag(bent)
        return np.asarray(bent)

    def _straighten_polygon(self, polygon: LinePolygon) -> LinePolygon:
        if abs(polygon.forwards().direction) > STEEPEST:
            return LinePolygon(self.to_straight(polygon.points))
        middles = self.to_straight(polygon.forwards().points_at(STATIONS).mean(axis=1))
        if polygon.length < SHORT * polygon.height:  # its own slope is rougher than the surface's
            middles = np.column_stack([middles[[0, -1], 0], [middles[:, 1].mean()] * 2])
        return LinePolygon(middles[:, None] + [[0, -polygon.height / 2], [0, polygon.height / 2]])


def find_bend(image: PageImage) -> Bend | None:
    """The smooth surface along which an upright page's rows run; None if the page is flat."""
    level = [x for x in map(LinePolygon.forwards, image.polygons) if abs(x.direction) < STEEPEST]
    spines = [x.points.sum(axis=1) / 2 for x in level if x.length > LEAST_LENGTH * x.height]
    if len(spines) < FEWEST_SLOPES or image.orientation.vertical:
        return None
    slopes = np.array([np.vstack([x[part] for x in spines]) for part in (np.s_[:-1], np.s_[1:])])
    height, rises = float(np.median([x.height for x in level])), _rises(slopes)
    if np.abs(rises).mean() < SCATTER * height / 3:
        return None
    extent = np.hstack([slopes.min(axis=(0, 1)), slopes.max(axis=(0, 1)) + 1])
    middles = np.array([x.points[[len(x.points) // 2, ~(len(x.points) // 2)]] for x in level])
    middles = middles.mean(axis=(1, 2))
    # A short line's slope is rough, but enough to find its neighbour on the row.
    bend, pairs = _fit(slopes, extent, height), slopes
    for _ in range(3):
        pairs = np.hstack([slopes, _link_rows(middles, bend, height)])
        bend = _fit(pairs, extent, height)
    sags = bend.sag(pairs)
    before, after = np.abs(_rises(pairs)), np.abs(_rises(pairs) - (sags[1] - sags[0]))
    if np.ptp(sags) < LEAST_SAG * height or after.sum() > (1 - EXPLAINED) * before.sum():
        return None
    ink = sample_points(image.ink.mask, INK_POINTS) / np.float64(image.ink.scale)
    bend, gain = _sharpen(bend, ink, height)
    if gain < SHARPER:
        return None
    lean = column_lean(bend.to_straight(ink))
    margins = round(abs(lean) * image.frame.size[1]), round(np.abs(bend.sag(pairs)).max())
    fits = max(image.frame.size) + 2 * max(margins) < LONGEST_SIDE
    return replace(bend, lean=lean, margins=margins) if fits else None


def _sharpen(bend: Bend, ink: Points, height: float) -> tuple[Bend, float]:
    """The nearby bend at which the ink's rows are sharpest, and how much sharper than unbent."""
    terms, coefficients = _terms(ink, bend.extent), bend.coefficients

    def measure(ys: Points) -> float:
        return edge_energy((ys - ys.min()) / (SCATTER * height))

    # Steps that are independent of each other, and each move the ink by one pixel on average.
    moves, upper = np.linalg.qr(terms - terms.mean(axis=0))
    moves, steps = moves.T * len(ink) ** 0.5, np.linalg.pinv(upper).T * len(ink) ** 0.5
    ys = ink[:, 1] - terms @ coefficients
    best = measure(ys)
    for size in SCATTER * height * np.outer(STEPS, [1, -1]).ravel():
        for move, step in zip(moves, steps, strict=True):
            if (tried := measure(ys - size * move)) > best:
                best, ys, coefficients = tried, ys - size * move, coefficients + size * step
    return replace(bend, coefficients=coefficients), best / measure(ink[:, 1])


def _rises(pairs: Points) -> Points:
    return np.asarray(pairs[1, :, 1] - pairs[0, :, 1])


def _link_rows(middles: Points, bend: Bend, height: float) -> Points:
    """The middles of lines, and of the next one to the right on each one's row."""
    straight, every = bend.to_straight(middles), 1 + len(middles) // MOST_LINKS
    across, down = (straight - straight[::every, None]).transpose(2, 0, 1)
    gaps = np.where((across > height) & (np.abs(down) < SAME_ROW * height), across, np.inf)
    linked = np.isfinite(gaps.min(axis=1))
    return np.array([middles[::every][linked], middles[gaps.argmin(axis=1)[linked]]])


def _fit(pairs: Points, extent: Boxes, height: float) -> Bend:
    """Each pair is two places on one row. Those that stray count for less in each round."""
    terms, rises = np.diff(_terms(pairs, extent), axis=0)[0], _rises(pairs)
    weighted = terms.T
    for _ in range(3):
        normal = weighted @ terms + STIFFNESS * np.eye(terms.shape[1])
        coefficients = np.linalg.solve(normal, weighted @ rises)
        weighted = terms.T / (1 + ((rises - terms @ coefficients) / (SCATTER * height)) ** 2)
    return Bend(extent, coefficients)


def _terms(points: Points, extent: Boxes) -> Points:
    places = ((2 * points - extent[:2] - extent[2:]) / (extent[2:] - extent[:2])).clip(-1.2, 1.2)
    across = 2 * (places[..., :1] / 2).repeat(ACROSS, axis=-1).cumprod(axis=-1)  # waves are rare
    down = (places[..., 1:] / 4) ** np.arange(DOWN + 1)  # a bend changes slowly down the page
    return np.asarray(across[..., None] * down[..., None, :]).reshape(
        *points.shape[:-1], ACROSS * (DOWN + 1)
    )
