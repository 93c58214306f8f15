"""Carry results from one frame of the page to another."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from msgspec.structs import replace

from appliance.document import BBox, Block, Cell, Checkbox, Line, Page, Phrase, Signature, Word
from appliance.geometry.boxes import Boxes, boxes_of, rounded
from appliance.geometry.frame import Matrix, map_boxes

Part = Block | Line | Word | Cell | Checkbox | Phrase | Signature
SomePart = TypeVar("SomePart", bound=Part)

_CHILDREN: dict[type, tuple[str, ...]] = {
    Block: ("cells", "checkboxes", "lines", "struck"),
    Line: ("words",),
}
_SINGULAR = 0.1  # near 45 degrees, a box no longer tells width from height


def move_parts(
    parts: Sequence[SomePart],
    transform: Matrix | Callable[[Boxes], Boxes],
    size: tuple[int, int] | None = None,
    keep_upright: bool = False,
) -> list[SomePart]:
    """Copies with every box mapped, and kept on a page of that size.

    With `keep_upright` the old box becomes `upright_bbox`: a block's always, others if they move.
    """
    old = boxes_of(list(_walk(parts)))
    mapped = transform(old) if callable(transform) else map_boxes(old, transform)
    boxes = iter(mapped.clip(0, np.tile(size, 2) if size else None).round().astype(int).tolist())

    def move(part: SomePart) -> SomePart:
        changes: dict[str, Any] = {"bbox": tuple(next(boxes))}
        if keep_upright and (changes["bbox"] != part.bbox or isinstance(part, Block)):
            changes["upright_bbox"] = part.bbox
        for name in _CHILDREN.get(type(part), ()):
            changes[name] = list(map(move, getattr(part, name)))
        return replace(part, **changes)

    return list(map(move, parts))


def _walk(parts: Sequence[Part]) -> Iterator[Part]:
    for part in parts:
        yield part
        for name in _CHILDREN.get(type(part), ()):
            yield from _walk(getattr(part, name))


def upright_box(part: Part, page: Page) -> BBox:
    """The part's box in the upright frame. Earlier releases stored it for blocks alone."""
    if part.upright_bbox or page.transform in (None, [[1, 0, 0], [0, 1, 0], [0, 0, 1]]):
        return part.upright_bbox or part.bbox
    inverse, unswell = _invert(tuple(map(tuple, page.transform or ())))
    x0, y0, x1, y1 = part.bbox
    x, y, w = (a * (x0 + x1) / 2 + b * (y0 + y1) / 2 + c for a, b, c in inverse)
    across, down = (max(1, a * (x1 - x0) + b * (y1 - y0)) / 2 for a, b in unswell)
    return rounded((x / w - across, y / w - down, x / w + across, y / w + down))


@lru_cache(maxsize=16)
def _invert(transform: tuple[tuple[float, ...], ...]) -> tuple[list[list[float]], ...]:
    """For centres and for sizes. A client's box encloses a turned rectangle, and mapping its
    corners would swell it again, so the second matrix solves for the size that it had."""
    matrix = np.array(transform)
    return np.linalg.inv(matrix).tolist(), np.linalg.pinv(abs(matrix[:2, :2]), _SINGULAR).tolist()
