"""Barcodes and QR codes. The decoder is shown only the patches mottled enough to hold one."""

from collections.abc import Iterator

import cv2
import numpy as np
import zxingcpp
from numpy.typing import NDArray

from appliance.document import BBox, Block, Line
from appliance.geometry.boxes import share_inside, window
from appliance.imaging.morphology import box_of, dilated, eroded, opened, outlines, padded, reduced
from appliance.imaging.ruling_lines import LIGHT_PAPER
from appliance.marks.dot_matrix import redraw_code
from appliance.pixels import Pixels, resized, to_grey

_SMALL_PAGE = 500_000  # pixels; searched whole, since a code may fill it
_FINE_CELLS = 40_000  # about 1.3 mm each on A4
_COARSE_CELLS, _COARSE_PAGE = 2_000, 250_000  # cells and pixels, for a code of very wide bars
_SAMPLES = 4  # each way in a cell
_SHADE_WINDOW = 5  # cells
_INKED = 0.45  # of the way from paper to the darkest ink
# Shares of the samples. A code is about half ink, and bold text a third at most.
_CORE, _DARK = 0.40, 0.26
# Shares of the samples that lie on an edge of ink, of which a tint or a photo has few.
_CORE_GRAIN, _GRAIN = 0.35, 0.27
_LEAST_CONTRAST = 90  # grey levels
_IN_A_CODE = 0.8  # of a line's box; the digits under the bars have less of theirs inside
_QUIET_ZONE = 2  # cells
_JOIN = 7  # cells; bridges the light stretches inside a code
_REACH = 31  # cells round a core in which paler parts of its code may lie
_FINE_PATCH = 60_000  # pixels; a patch smaller than this may have bars under two pixels wide


def find_barcodes(pixels: Pixels) -> list[Block]:
    blocks: list[Block] = []
    for patch, zoom in _patches(pixels):
        if not any(zoom < 1 and share_inside(block.bbox, patch) for block in blocks):
            found = _decode(pixels, patch, zoom)
            blocks += [x for x in found if not any(_same(x, other) for other in blocks)]
    return sorted(blocks, key=lambda block: (block.bbox[1], block.bbox[0]))


def drop_lines_in_codes(lines: list[Line], codes: list[Block]) -> list[Line]:
    """The reader makes letters of bars."""
    return [x for x in lines if all(share_inside(x.bbox, code.bbox) < _IN_A_CODE for code in codes)]


def _patches(pixels: Pixels) -> list[tuple[BBox, float]]:
    """Where to look, and at what scale."""
    height, width = pixels.shape[:2]
    if width * height <= _SMALL_PAGE:
        return [((0, 0, width, height), 1.0)]
    zoom = (_COARSE_PAGE / (width * height)) ** 0.5
    fine, coarse = _find_mottled(pixels, _FINE_CELLS), _find_mottled(pixels, _COARSE_CELLS)
    return [(patch, 1.0) for patch in fine] + [(patch, zoom) for patch in coarse]


def _find_mottled(pixels: Pixels, cells: int) -> list[BBox]:
    height, width = pixels.shape[:2]
    scale = (cells / (width * height)) ** 0.5
    grid = max(1, round(width * scale)), max(1, round(height * scale))
    # Single pixels, since thin bars would average to a grey that a tint has too.
    size = grid[0] * _SAMPLES, grid[1] * _SAMPLES
    samples = to_grey(np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST)))

    def by_cell(image: Pixels) -> Pixels:
        return np.asarray(cv2.blur(resized(image, *grid), (3, 3)), np.uint8)

    # Paper and ink are those hereabouts, so that a faded code is judged by its own.
    middles = slice(_SAMPLES // 2, None, _SAMPLES), slice(_SAMPLES // 2, None, _SAMPLES)
    paper = dilated(dilated(samples, _SAMPLES)[middles], _SHADE_WINDOW)
    darkest = eroded(eroded(samples, _SAMPLES)[middles], _SHADE_WINDOW)
    level = cv2.addWeighted(paper, 1, cv2.max(paper - darkest, _LEAST_CONTRAST), -_INKED, 0)
    ink = (samples < level.repeat(_SAMPLES, 0).repeat(_SAMPLES, 1)) * np.uint8(255)
    cover = by_cell(ink)
    grain = by_cell(dilated(ink, 3) ^ eroded(ink, 3))
    cores = opened(((cover > 255 * _CORE) & (grain > 255 * _CORE_GRAIN)).view(np.uint8), 3)
    dark = opened(((cover > 255 * _DARK) & (grain > 255 * _GRAIN)).view(np.uint8), 3)
    return [
        padded(box_of(outline, scale), round(_QUIET_ZONE / scale), pixels)
        for outline in outlines(dilated(dark & dilated(cores, _REACH), _JOIN))
        if cores[window(box_of(outline))].any()
    ]


def _decode(pixels: Pixels, patch: BBox, zoom: float) -> Iterator[Block]:
    crop = pixels[window(patch)]
    crop, zoom = reduced(crop, crop.shape[0] * crop.shape[1] * zoom**2) if zoom < 1 else (crop, 1)
    grey = np.ascontiguousarray(to_grey(crop))
    codes = zxingcpp.read_barcodes(grey, try_invert=False)
    if not codes and np.mean([grey[[0, -1]].mean(), grey[:, [0, -1]].mean()]) < LIGHT_PAPER:
        codes = zxingcpp.read_barcodes(~grey, try_invert=False)  # light on a dark ground
    if not codes and zoom == 1:
        yield from _decode_dotted(grey, patch, pixels)
        if grey.size < _FINE_PATCH:
            zoom = 2
            larger = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
            codes = zxingcpp.read_barcodes(larger, try_invert=False, try_downscale=False)
    for code in codes:
        at = code.position
        corners = [(p.x, p.y) for p in (at.top_left, at.top_right, at.bottom_right, at.bottom_left)]
        yield _block(code, np.array(corners) // zoom + patch[:2], pixels)


def _decode_dotted(grey: Pixels, patch: BBox, pixels: Pixels) -> Iterator[Block]:
    for picture, corners in redraw_code(grey):
        for code in zxingcpp.read_barcodes(picture, zxingcpp.BarcodeFormat.QRCode):
            yield _block(code, corners + patch[:2], pixels)
            return


def _block(code: zxingcpp.Barcode, corners: NDArray[np.number], pixels: Pixels) -> Block:
    box = padded(box_of(corners.astype(np.int32)), 0, pixels)
    return Block("barcode", box, code.text, 1.0, symbology=str(code.format))


def _same(block: Block, other: Block) -> bool:
    """Patches may overlap, and then both hold the code."""
    return block.text == other.text and share_inside(block.bbox, other.bbox) > 0
