"""Labelled pages for the layout networks, with the errors that reading them would bring."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from appliance.geometry.boxes import Boxes
from appliance.layout.graph import Numbers
from appliance.layout.segmentation import KINDS
from appliance.layout.sketch import END_LENGTH, PageSketch
from appliance.layout.tagged import UNTAGGED
from appliance.layout.text_shape import BULLETS
from export.synthetic.layouts.galley import Galley, GalleyRun

PIXELS_PER_POINT = 200 / 72
UNKNOWN = UNTAGGED


@dataclass(frozen=True)
class LabelledSketch:
    sketch: PageSketch
    kinds: NDArray[np.bool_]  # lines by KINDS: those that are right
    blocks: Numbers  # of each line, in reading order, or UNKNOWN
    places: Numbers | None = None  # in a table: each line's cell, and then 1 if it is a header
    figures: dict[int, Boxes] | None = None  # by block; None where the order is not known


def simulate_reading(galley: Galley, size: tuple[float, float], seed: int) -> LabelledSketch:
    """The lines that a scan or a PDF of the galley would give. `size` is in points."""
    random = np.random.default_rng(seed)
    scanned = random.random() < 0.5
    has_words = any(run.text.strip(BULLETS + " ") for run in galley.runs)
    bullets_lost = scanned and has_words and random.random() < 0.2
    owned = [
        (number, run)
        for number, part in enumerate(galley.parts)
        for run in part.runs
        if run.text.strip(BULLETS + " " if bullets_lost else " ")
    ]
    lost = random.random(len(owned)) < [0.08 * scanned * (len(run.text) < 3) for _, run in owned]
    owned = [pair for pair, gone in zip(owned, lost, strict=True) if not gone] or owned
    blocks, runs = np.array([number for number, _ in owned]), [run for _, run in owned]
    texts = [run.text.strip(BULLETS + " " if bullets_lost else " ") for run in runs]
    boxes = _simulate_boxes(random, runs, scanned)
    rulings = np.array(galley.rulings).reshape(-1, 4) + np.array([0, 0, 0.6, 0.6])
    rulings = rulings[random.random(len(rulings)) > random.choice([0, 0, 0, 0.05, 0.3])]
    level = rulings[:, 2] - rulings[:, 0] > rulings[:, 3] - rulings[:, 1]
    drawings = np.array(galley.drawings).reshape(-1, 4)
    drawings = drawings + random.normal(0, 2, drawings.shape)
    # Large letters and formulas leave ink that their lines do not explain.
    large = boxes[:, 3] - boxes[:, 1] > 1.7 * np.median(boxes[:, 3] - boxes[:, 1])
    drawings = np.vstack([drawings, boxes[large & (random.random(len(boxes)) < 0.1)]])
    sketch = PageSketch(
        (size[0] * PIXELS_PER_POINT, size[1] * PIXELS_PER_POINT),
        texts,
        boxes * PIXELS_PER_POINT,
        _simulate_looks(random, runs, scanned),
        *(part * PIXELS_PER_POINT for part in (rulings[level], rulings[~level], drawings)),
    )
    kinds = np.array([[kind in part.kinds for kind in KINDS] for part in galley.parts])[blocks]
    places = np.array([(*(run.place or (0, 0, 0, 0)), run.in_header) for run in runs])
    areas = {n: part.area for n, part in enumerate(galley.parts) if part.area}
    figures = {n: np.array(area) * PIXELS_PER_POINT for n, area in areas.items()}
    page = LabelledSketch(sketch, kinds, blocks, places, figures)
    return _photograph(page, random) if scanned and random.random() < 0.12 else page


def augment(page: LabelledSketch, seed: int) -> LabelledSketch:
    """A real page as if in another face and on other paper, so that it is not learnt by heart."""
    random, sketch = np.random.default_rng(seed), page.sketch
    scale = np.tile([random.uniform(0.87, 1.15), 1], 2)
    before, after = random.uniform(-0.03, 0.06, (2, 2)) * sketch.size
    boxes, across, down, drawings = (
        part * scale + np.tile(before, 2)
        for part in (sketch.boxes, sketch.across, sketch.down, sketch.drawings)
    )
    heights = boxes[:, 3:] - boxes[:, 1:2]
    boxes += heights * random.normal(0, random.uniform(0, 0.04), boxes.shape)
    boxes += heights * random.uniform(-0.08, 0.08) * np.array([0, -1, 0, 1])
    looks = sketch.looks * np.exp(random.normal(0, 0.025, sketch.looks.shape))
    looks[:, :3] *= random.uniform(0.85, 1.2)
    looks[:, 4] *= random.random() > 0.3  # in grey
    size = tuple(sketch.size * scale[:2] + before + after)
    varied = PageSketch(size, sketch.texts, boxes, looks.astype(np.float32), across, down, drawings)
    return replace(page, sketch=varied)


def _photograph(page: LabelledSketch, random: np.random.Generator) -> LabelledSketch:
    """Seen at a slant, on a desk whose grain may pass for a drawing."""
    sketch, size = page.sketch, np.array(page.sketch.size)
    extent = np.maximum(size, sketch.boxes[:, 2:].max(axis=0))
    tilt, margin = random.normal(0, 0.09, 2) / extent, random.uniform(0, 0.25, 2) * extent

    def project(boxes: Boxes) -> Boxes:
        middles, halves = (boxes[:, 2:] + boxes[:, :2]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2
        depth = 1 + ((middles - extent / 2) @ tilt)[:, None].clip(-0.5, 0.5)
        middles = (middles - extent / 2) / depth + extent / 2 + margin
        return np.hstack([middles - halves / depth, middles + halves / depth])

    boxes, across, down, drawings = map(
        project, (sketch.boxes, sketch.across, sketch.down, sketch.drawings)
    )
    size = extent + 2 * margin
    if random.random() < 0.4:
        drawings = np.vstack([drawings, [0, 0, *size]])
    figures = {n: project(box[None])[0] for n, box in (page.figures or {}).items()}
    seen = PageSketch(tuple(size), sketch.texts, boxes, sketch.looks, across, down, drawings)
    return replace(page, sketch=seen, figures=figures)


def _simulate_boxes(random: np.random.Generator, runs: list[GalleyRun], scanned: bool) -> Boxes:
    """A PDF's boxes follow the font's size; the detector's follow the ink, and wobble."""
    x, y, width, size, height, short = np.array(
        [(r.x, r.y, r.width, r.style.size, r.height, len(r.text) < 12) for r in runs]
    ).T
    wobble = random.uniform(0.02, 0.09) if scanned else 0.008
    noise = random.normal(0, wobble, (4, len(runs))) * (1 + short * scanned)
    usual = random.uniform(0.85, 1.25) * (1 + 0.07 * short) if scanned else 1.1
    middle = y + (height + size * (height == 0)) / 2 + noise[0] * size / 2
    half = (height + size * usual * (height == 0)) * np.exp(noise[1]) / 2
    skew = random.normal(0, random.choice([0.001, 0.001, 0.008])) * scanned
    middle += skew * (x + width / 2 - x.mean())
    x += skew * (y.mean() - y)
    left, right = x + noise[2] * size, x + width + noise[3] * size
    return np.column_stack([left, middle - half, np.maximum(right, left + 1), middle + half])


def _simulate_looks(
    random: np.random.Generator, runs: list[GalleyRun], scanned: bool
) -> np.ndarray:
    """The columns are `appliance.layout.sketch.LOOKS`. An eighth, the length, scales the noise."""

    def describe(run: GalleyRun) -> list[float]:
        own, (lead, length) = run.style, run.lead or (run.style, 0.0)
        end = min(END_LENGTH * own.size, run.width + 0.1)
        whole, first, last = (
            min(1, max(0, reach) / span)
            for reach, span in (
                (length, run.width + 0.1),
                (length, end),
                (length - run.width + end, end),
            )
        )
        strokes = (
            own.stroke + share * (lead.stroke - own.stroke) for share in (whole, first, last)
        )
        return [
            *(stroke * own.size for stroke in strokes),
            own.slant + whole * (lead.slant - own.slant),
            own.colour + whole * (lead.colour - own.colour),
            max(own.contrast, lead.contrast * (whole > 0)) if whole < 1 else lead.contrast,
            own.paper,
            len(run.text),
        ]

    looks = np.array(list(map(describe, runs)))
    rough = random.uniform(1, 3) if scanned and random.random() < 0.4 else 1.0
    spread = rough * (0.015 + 0.16 / looks[:, 7:] ** 0.75)
    noise = random.normal(0, 1, looks.shape)
    blur = random.uniform(0.1, 0.35) * rough  # points. It thickens thin strokes most.
    looks[:, :3] = np.hypot(looks[:, :3], blur) * PIXELS_PER_POINT * np.exp(spread * noise[:, :1])
    looks[:, 1:3] *= np.exp(0.035 * rough * noise[:, 1:3] * (looks[:, 7:] > 7))
    looks[:, 3] += random.uniform(-0.035, 0) + 0.35 * spread[:, 0] * noise[:, 3]
    looks[:, 4] *= np.exp(0.2 * noise[:, 4]) * (random.random() > 0.15)
    looks[:, 4] += (rough - 1) * random.uniform(0, 0.3) * abs(1 + 0.3 * noise[:, 7])
    looks[:, 5] *= random.uniform(1.2 - 0.25 * rough, 1.1) * (
        1 - 0.6 * spread[:, 0] * abs(noise[:, 5])
    )
    looks[:, 6] *= 1 - (rough - 1) * (random.uniform(0, 0.1) + 0.01 * noise[:, 6])
    looks[:, 5:7] = looks[:, 5:7].clip(0, 1)
    return looks[:, :7].astype(np.float32)
