"""Carry results from one frame of the page to another."""

import copy
from collections.abc import Iterator, Sequence

import numpy as np

from appliance.document import Block, Cell, Checkbox, Line, Word
from appliance.geometry.boxes import boxes_of
from appliance.geometry.frame import Matrix, map_boxes

Part = Block | Line | Word | Cell | Checkbox


def move_blocks(blocks: list[Block], transform: Matrix, size: tuple[int, int]) -> None:
    """Map every box in place, and keep it on a page of that size."""
    _move(
        list({id(part): part for block in blocks for part in _parts(block)}.values()),
        transform,
        size,
    )


def move_lines(lines: list[Line], transform: Matrix) -> list[Line]:
    if np.array_equal(transform, np.eye(3)):
        return lines
    moved = copy.deepcopy(lines)
    _move([*moved, *(word for line in moved for word in line.words)], transform, None)
    return moved


def _parts(block: Block) -> Iterator[Part]:
    yield block
    yield from block.cells
    yield from block.checkboxes
    yield from block.struck
    yield from block.lines
    for line in block.lines:
        yield from line.words


def _move(parts: Sequence[Part], transform: Matrix, size: tuple[int, int] | None) -> None:
    boxes = map_boxes(boxes_of(parts), transform).clip(0, np.tile(size, 2) if size else None)
    for part, (x0, y0, x1, y1) in zip(parts, boxes.round().astype(int).tolist(), strict=True):
        part.bbox = x0, y0, x1, y1
