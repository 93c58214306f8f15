"""A page as the layout networks see it: boxes, texts, the look of the type, and obstacles."""

from dataclasses import dataclass

import cv2
import numpy as np

from appliance.document import BBox, Line
from appliance.geometry.boxes import Boxes, boxes_of, height_of, window
from appliance.imaging.ruling_lines import RulingLines
from appliance.preprocess.page_image import PageImage
from appliance.scoring import Floats

# Stroke widths are in pixels. The width at each end of a line shows a run-in heading.
LOOKS = ("stroke", "first_stroke", "last_stroke", "slant", "colour", "contrast", "paper")
END_LENGTH = 3  # line heights: about a word
CROP_MARGIN = 1.5  # line heights


@dataclass(frozen=True)
class PageSketch:
    """Generated pages are made in this form, without any pixels."""

    size: tuple[float, float]
    texts: list[str]
    boxes: Boxes
    looks: Floats  # lines by LOOKS
    across: Boxes  # ruling lines
    down: Boxes
    drawings: Boxes


def sketch_page(
    image: PageImage, lines: list[Line], rulings: RulingLines, drawings: list[BBox]
) -> PageSketch:
    boxes = boxes_of(lines)
    # A slanted or bent line's own box is higher than its type.
    heights = np.array([max(height_of(word.bbox) for word in line.words[-3:]) for line in lines])
    sizes = boxes[:, 2:] - boxes[:, :2]
    slack = (sizes[:, 1] - heights).clip(0) / 2 * (sizes[:, 0] > sizes[:, 1])
    boxes[:, 1::2] += np.outer(slack, [1, -1])
    looks = np.array([_measure_look(image, line.bbox) for line in lines], np.float32)
    return PageSketch(
        image.frame.size,
        [line.text for line in lines],
        boxes,
        looks.reshape(-1, len(LOOKS)),
        rulings.across,
        rulings.down,
        np.array(drawings, float).reshape(-1, 4),
    )


def crop_sketch(page: PageSketch) -> PageSketch:
    """The lines as a page of their own, with the ruling lines that are near them."""
    margin = CROP_MARGIN * np.median(page.boxes[:, 3] - page.boxes[:, 1]).clip(1)
    low, high = page.boxes[:, :2].min(axis=0) - margin, page.boxes[:, 2:].max(axis=0) + margin

    def crop(boxes: Boxes) -> Boxes:
        cut = boxes.clip(np.tile(low, 2), np.tile(high, 2)) - np.tile(low, 2)
        return np.asarray(cut[(cut[:, 2:] > cut[:, :2]).all(axis=1)])

    boxes, nothing = page.boxes - np.tile(low, 2), np.empty((0, 4))
    size = tuple(high - low)
    return PageSketch(
        size, page.texts, boxes, page.looks, crop(page.across), crop(page.down), nothing
    )


def _measure_look(image: PageImage, box: BBox) -> tuple[float, ...]:
    ink, area = image.ink, image.ink.within(box)
    patch = ink.strength[area]
    if min(patch.shape) < 2:
        return (0.0,) * len(LOOKS)
    end = END_LENGTH * len(patch)
    strokes = (_stroke_width(part) / ink.scale for part in (patch, patch[:, :end], patch[:, -end:]))
    # Slanted strokes change less along one diagonal than along the other.
    falling = cv2.norm(patch[1:, 1:], patch[:-1, :-1], cv2.NORM_L1)
    rising = cv2.norm(patch[1:, :-1], patch[:-1, 1:], cv2.NORM_L1)
    shades = cv2.mean(image.pixels[window(box)])[: 3 if image.pixels.ndim == 3 else 1]
    return (
        *strokes,
        (falling - rising) / (falling + rising + 1),
        (max(shades) - min(shades)) / (cv2.mean(patch)[0] + 1),
        cv2.minMaxLoc(patch)[1] / 255,
        cv2.mean(ink.paper[area])[0] / 255,
    )


def _stroke_width(patch: np.ndarray) -> float:
    """Twice the ink's area over its outline."""
    steps = ((patch[1:], patch[:-1]), (patch[:, 1:], patch[:, :-1]))
    return 2 * cv2.sumElems(patch)[0] / (1 + sum(cv2.norm(a, b, cv2.NORM_L1) for a, b in steps))
