"""Reads several receipts on one scan each by itself, since each has its own turn."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations, starmap

import cv2
import msgspec
import numpy as np

from appliance.document import Block, Page, PagePiece
from appliance.documents.splitting.outline import draw_outline
from appliance.documents.splitting.partition import (
    Group,
    are_two_bills,
    group_by_direction,
    group_by_gutter,
    is_bill,
)
from appliance.engines.assembly import PageReading, assemble_page
from appliance.geometry.boxes import union
from appliance.geometry.frame import Frame
from appliance.intake.scan import Scan
from appliance.options import Engine

_MAP_SIDE = 600  # pixels of the map that gives each place to the nearest paper
_MOST_READINGS = 24  # of one scan: a dozen receipts, parted two at a time


@dataclass(frozen=True)
class _Crop:
    reading: PageReading
    scan: Scan
    corner: tuple[int, int]  # in the whole scan's pixels


def read_pieces(
    page: Page, scan: Scan, reading: PageReading, read: Callable[[Scan], PageReading]
) -> Page:
    """Read each paper on the scan by itself.

    `page` is the whole scan as one, and stands unless two pieces are documents of their own.
    """
    if not page.engine or reading.source != "pixels" or reading.template or scan.comments:
        return page
    readings = iter(range(_MOST_READINGS))
    crops = _take_apart(_Crop(reading, scan, (0, 0)), read, page.engine, readings)
    return page if len(crops) < 2 else _assemble_pieces(page, scan, crops, page.engine)


def _take_apart(
    crop: _Crop, read: Callable[[Scan], PageReading], engine: Engine, readings: Iterator[int]
) -> list[_Crop]:
    image = crop.reading.image
    lines = [line for block in crop.reading.blocks for line in block.lines if line.words]
    groups = group_by_direction(image.polygons) or group_by_gutter(image.polygons, lines)
    if not groups or any(next(readings, None) is None for _ in groups):
        return [crop]
    on_scan = [[polygon.mapped(image.frame.to_scan) for polygon in group] for group in groups]
    parts = [
        part
        for scan, corner in _cut_out(crop, on_scan)
        for part in _take_apart(_Crop(read(scan), scan, corner), read, engine, readings)
        if part.reading.blocks
    ]
    outlines = (draw_outline(assemble_page(0, part.scan, engine, part.reading)) for part in parts)
    whole = [o for o in outlines if o and (is_bill(o) or o.content["machine-readable zone"])]
    return parts if any(starmap(are_two_bills, combinations(whole, 2))) else [crop]


def _cut_out(crop: _Crop, groups: list[Group]) -> Iterator[tuple[Scan, tuple[int, int]]]:
    """Every pixel goes to the paper whose text is nearest, so that no ink is left unread."""
    pixels = crop.scan.pixels
    height, width = pixels.shape[:2]
    scale = _MAP_SIDE / max(height, width)
    distances, papers = [], []
    for group in groups:
        away = np.ones((round(height * scale), round(width * scale)), np.uint8)
        for polygon in group:
            cv2.fillPoly(away, [(polygon.outline * scale).round().astype(np.int32)], 0)
        distances.append(cv2.distanceTransform(away, cv2.DIST_L2, 3))
        rows, columns = (np.array(np.nonzero(away == 0)) / scale).astype(int)
        papers.append(np.percentile(pixels[rows % height, columns % width], 75, axis=0))
    nearest = np.argmin(distances, axis=0).astype(np.uint8)
    owners = cv2.resize(nearest, (width, height), interpolation=cv2.INTER_NEAREST)
    for number, paper in enumerate(papers):
        x, y, across, down = cv2.boundingRect((owners == number).astype(np.uint8))
        place = slice(y, y + down), slice(x, x + across)
        own = pixels[place].copy()
        own[owners[place] != number] = paper
        if own.size:
            scan = replace(crop.scan, pixels=own, size=(across, down), size_points=None)
            yield scan, (crop.corner[0] + x, crop.corner[1] + y)


def _assemble_pieces(page: Page, scan: Scan, crops: list[_Crop], engine: Engine) -> Page:
    """The page has no one upright frame: each `upright_bbox` is in that of its piece."""
    parts = [assemble_page(page.index, scan, engine, _place_in_scan(crop, scan)) for crop in crops]
    blocks: list[Block] = []
    pieces = []
    for part in parts:
        own = [_renumber(block, len(blocks)) for block in part.blocks]
        span = len(blocks), len(blocks) + len(own)
        pieces.append(PagePiece(union(b.bbox for b in own), span, part.transform or []))
        blocks += own
    return msgspec.structs.replace(
        page,
        rotation=0,
        skew=0.0,
        mirrored=False,
        upright_size=scan.size,
        transform=np.eye(3).tolist(),
        confidence=min(part.confidence for part in parts),
        expected_errors=round(sum(part.expected_errors or 0 for part in parts), 3),
        review=list(dict.fromkeys(reason for part in parts for reason in part.review)),
        blocks=blocks,
        pairs=[pair for part in parts for pair in part.pairs],
        signatures=[signature for part in parts for signature in part.signatures],
        pieces=pieces,
    )


def _place_in_scan(crop: _Crop, scan: Scan) -> PageReading:
    """The same reading, with its frame reckoned from the whole scan."""
    image, (x, y) = crop.reading.image, crop.corner
    frame = Frame(image.frame.from_scan @ [[1, 0, -x], [0, 1, -y], [0, 0, 1]], image.frame.size)
    return replace(crop.reading, image=replace(image, scan=scan.pixels, frame=frame))


def _renumber(block: Block, offset: int) -> Block:
    described = None if block.caption_of is None else block.caption_of + offset
    return msgspec.structs.replace(block, caption_of=described)
