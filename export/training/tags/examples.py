"""Strips with the tags of each step: of degraded generated lines, and of real ones."""

from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from appliance.geometry.line_polygon import LinePolygon
from appliance.intake.files import load_page
from appliance.models.line_tagger import STEP, Tag, cut_strip
from appliance.models.loader import Models
from appliance.ocr.tags.tagging import cut_strips
from appliance.pixels import Pixels
from appliance.preprocess.page_image import PageImage
from appliance.preprocess.text_detection import detect_text
from export.training.tags.faces import EM, Faces
from export.training.tags.lines import UNKNOWN, Labels, LineSetter, SetLine

# What a typeset document may well have, unlike a receipt.
_TYPESET = [Tag.BOLD, Tag.ITALIC, Tag.RAISED, Tag.LOWERED, Tag.ACCENT]


class TagExample(NamedTuple):
    strip: Pixels
    labels: Labels


def generate_examples(faces: Faces, count: int, seed: int) -> Iterator[TagExample]:
    random = Random(seed)
    setter = LineSetter(faces, random)
    grain = np.random.default_rng(seed).standard_normal((400, 2000), np.float32)
    for _ in range(count):
        line = setter.set_line()
        scale = random.choice([random.uniform(13, 22), *[random.uniform(20, 40)] * 3]) / EM
        scales = np.array([scale * random.choice([1, 1, 1, random.uniform(0.7, 1.15)]), scale])
        polygon = _detect(line, random)
        strip = cut_strip(
            _degrade(line.ink, scales, random, grain), LinePolygon(polygon.points * scales)
        )
        steps = strip.shape[1] // STEP
        columns = polygon.points_at((np.arange(steps) + 0.5) / steps)[:, 0, 0].astype(int)
        yield TagExample(strip, line.labels[columns.clip(0, len(line.labels) - 1)])


def cut_plain_examples(models: Models, path: Path) -> Iterator[TagExample]:
    """Whatever the detector finds on a page that has none of the marks, logos and all."""
    image = detect_text(
        models.detector, models.reader, PageImage.of(load_page(path, 0, None).pixels), None
    )
    for strip in cut_strips(image, [polygon.forwards() for polygon in image.polygons]):
        labels = np.zeros((strip.shape[1] // STEP, len(Tag)), np.int8)
        labels[:, _TYPESET if path.suffix == ".pdf" else [Tag.BOLD]] = UNKNOWN
        yield TagExample(strip, labels)


def _detect(line: SetLine, random: Random) -> LinePolygon:
    """A polygon as loose and as far askew as the detector's."""
    x0, y0, x1, y1 = line.box
    spare = max(0, 0.7 * EM - (y1 - y0)) / 2
    above, below = (spare + random.triangular(-0.14, 0.38, 0.08) * EM for _ in range(2))
    before, after = (random.uniform(0.05, 0.45) * EM for _ in range(2))
    points = LinePolygon.level(np.array([x0 - before, y0 - above, x1 + after, y1 + below])).points
    points[1, :, 1] += random.gauss(0, min(0.06 * EM, 0.015 * (x1 - x0)))
    return LinePolygon(points)


def _degrade(ink: Pixels, scales: np.ndarray, random: Random, grain: np.ndarray) -> Pixels:
    if random.random() < 0.06:  # a dot-matrix or worn thermal printer
        ink = ink.copy()
        ink[:: random.randint(4, 6)] = 0
        ink[:, random.randrange(4) :: random.choice([4, 5, 17, 41])] = 0
    small = cv2.resize(ink, None, fx=scales[0], fy=scales[1], interpolation=cv2.INTER_AREA)
    if random.random() < 0.3:
        return ~np.asarray(small, np.uint8)
    soft = cv2.GaussianBlur(small, (0, 0), random.uniform(0.3, 0.6 + 0.8 * scales[1])).astype(
        np.float32
    )
    y, x = random.randrange(200), random.randrange(800)
    soft += grain[y : y + soft.shape[0], x : x + soft.shape[1]] * random.choice([1, 2, 4, 10])
    if (kind := random.random()) < 0.25:
        return np.where(soft > random.uniform(0.27, 0.58) * soft.max(), 0, 255).astype(np.uint8)
    page = (240 - soft * random.uniform(0.4, 1.15)).clip(0, 255).astype(np.uint8)
    if kind < 0.55:
        return page
    _, file = cv2.imencode(".jpg", page, [cv2.IMWRITE_JPEG_QUALITY, random.randint(35, 90)])
    return np.asarray(cv2.imdecode(file, cv2.IMREAD_GRAYSCALE), np.uint8)
