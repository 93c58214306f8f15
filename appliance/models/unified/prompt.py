"""The unified model's input: an image cut into tiles, and the text that goes round them."""

import math
from typing import Literal

import msgspec
import numpy as np
from PIL import Image

from appliance.imaging.ink import FAINTEST_INK
from appliance.pixels import Pixels, to_rgb
from backends.contract import Tensors

UnifiedTask = Literal["page", "text", "table", "formula"]  # text: a page that is one paragraph
TileGrid = tuple[int, int]  # rows and columns of tiles

IMAGE = "<image>"
TILE_EDGE = "<fake_token_around_image>"


class UnifiedSettings(msgspec.Struct, frozen=True):
    tile_side: int
    tiles_along: int  # the longer side of a page
    prompts: dict[str, str]  # for each task, with IMAGE where the tiles go
    end_token: int
    context: int  # the most tokens of prompt and answer together


def choose_grid(pixels: Pixels, task: UnifiedTask, settings: UnifiedSettings) -> TileGrid:
    """The model's own processor rounds the shorter side up, which gives a letter page four more
    tiles than it can use."""
    height, width = pixels.shape[:2]
    along = settings.tiles_along
    across = max(1, math.ceil(along * min(height, width) / max(height, width) - 0.3))
    return (along, across) if height > width else (across, along)


def cut_tiles(pixels: Pixels, grid: TileGrid, side: int, overview: bool = True) -> list[Pixels]:
    """The image stretched over the grid, row by row, and then the whole of it as one tile."""
    rows, columns = grid
    whole = Image.fromarray(pixels).resize((columns * side, rows * side), Image.Resampling.LANCZOS)
    tiles = [tile for row in np.split(np.asarray(whole), rows) for tile in np.hsplit(row, columns)]
    if not overview:
        return [*tiles, np.full_like(tiles[0], 255)]
    if len(tiles) == 1:
        return tiles * 2
    return [*tiles, np.asarray(whole.resize((side, side), Image.Resampling.LANCZOS))]


def tile_inputs(tile: Pixels) -> Tensors:
    return {"pixels": np.ascontiguousarray(to_rgb(tile))[None]}


def blank_shade(tile: Pixels) -> int | None:
    """The tile's grey, to the nearest of a few, if it shows nothing."""
    if np.ptp(tile) >= FAINTEST_INK:
        return None
    return 255 - (255 - int(tile.max())) // FAINTEST_INK * FAINTEST_INK


def prompt_text(task: UnifiedTask, grid: TileGrid, settings: UnifiedSettings) -> str:
    """The prompt, with one IMAGE for each tile of `cut_tiles`."""
    rows, columns = (range(1, count + 1) for count in grid)
    lines = ("".join(f"{TILE_EDGE}<row_{r}_col_{c}>{IMAGE}" for c in columns) for r in rows)
    tiles = "\n".join(lines) + f"\n\n{TILE_EDGE}<global-img>{IMAGE}{TILE_EDGE}"
    return settings.prompts["page" if task == "text" else task].replace(IMAGE, tiles)
