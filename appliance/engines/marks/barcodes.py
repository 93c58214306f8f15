"""Barcodes and QR codes. The decoder is shown only the patches dark enough to hold one."""

from collections.abc import Iterator

import cv2
import numpy as np
import zxingcpp

from appliance.boxes import share_inside, window
from appliance.document import Block, Box
from appliance.engines.marks.masks import box_of, closed, grown, opened, outlines, padded, reduced
from appliance.intake.ink import to_grey
from appliance.intake.scan import Pixels

_SMALL_PAGE = 500_000  # pixels; searched whole, since a code may fill it
_CELLS = 40_000  # about 1.3 mm each on A4
_PAPER_WINDOW = 31  # cells
# Shares of the contrast. A code is about half ink, and bold text a third at most.
_CORE, _DARK = 0.36, 0.26
_GRAIN = 0.2  # a code swings between ink and paper, and a tint or a photo does not
_LEAST_CONTRAST = 90  # grey levels
_QUIET_ZONE = 2  # cells
_JOIN = 7  # cells; bridges the light stretches inside a code
_FINE_PATCH = 60_000  # pixels; a patch smaller than this may have bars under two pixels wide


def find_barcodes(pixels: Pixels) -> list[Block]:
    blocks: list[Block] = []
    for patch in _patches(pixels):
        for block in _decode(pixels, patch):
            if not any(_same(block, other) for other in blocks):
                blocks.append(block)
    return sorted(blocks, key=lambda block: (block.bbox[1], block.bbox[0]))


def _patches(pixels: Pixels) -> list[Box]:
    height, width = pixels.shape[:2]
    if width * height <= _SMALL_PAGE:
        return [(0, 0, width, height)]
    cells, scale = reduced(pixels, _CELLS)
    cells = to_grey(cells)
    # Single pixels show how dark the ink is hereabouts, so a faded code is judged by its own.
    samples = cv2.resize(pixels, cells.shape[::-1], interpolation=cv2.INTER_NEAREST)
    samples = to_grey(np.asarray(samples, np.uint8))
    paper = closed(cells, _PAPER_WINDOW).astype(np.float32)
    contrast = (paper - cv2.erode(samples, np.ones((_JOIN, _JOIN), np.uint8))).clip(
        min=_LEAST_CONTRAST
    )
    darkness = (paper - cv2.blur(cells, (3, 3))) / contrast
    grain = cv2.blur(cv2.absdiff(samples, cv2.blur(cells, (5, 5))), (5, 5)) / contrast
    cores = opened(((darkness > _CORE) & (grain > _GRAIN)).view(np.uint8), 3)
    extents = grown(opened((darkness > _DARK).view(np.uint8), 3), _JOIN)
    return [
        padded(box_of(outline, scale), round(_QUIET_ZONE / scale), pixels)
        for outline in outlines(extents)
        if cores[window(box_of(outline))].any()
    ]


def _decode(pixels: Pixels, patch: Box) -> Iterator[Block]:
    grey = np.ascontiguousarray(to_grey(pixels[window(patch)]))
    zoom, codes = 1, zxingcpp.read_barcodes(grey, try_invert=False)
    if not codes and grey.size < _FINE_PATCH:
        zoom = 2
        larger = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        codes = zxingcpp.read_barcodes(larger, try_invert=False, try_downscale=False)
    for code in codes:
        at = code.position
        corners = [(p.x, p.y) for p in (at.top_left, at.top_right, at.bottom_right, at.bottom_left)]
        box = box_of((np.array(corners) // zoom + patch[:2]).astype(np.int32))
        yield Block("barcode", padded(box, 0, pixels), code.text, 1.0, symbology=str(code.format))


def _same(block: Block, other: Block) -> bool:
    """Patches may overlap, and then both hold the code."""
    return block.text == other.text and share_inside(block.bbox, other.bbox) > 0
