"""Pages with their blocks, as calibration and the gate take them, and as the cache keeps them."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import msgspec
import numpy as np

from appliance.document import Block, BlockType, Page
from appliance.intake.files import load_page
from appliance.pixels import Pixels
from export.synthetic import Sample, degrade

# The pipeline undoes skew and perspective before any model reads the page.
AUGMENTATIONS = [
    [],
    ["blur", "noise"],
    ["low_resolution", "jpeg"],
    ["shadow", "stains", "noise"],
    ["moire", "blur", "jpeg"],
]
AUGMENTATION_STRENGTH = 0.5
CROP_MARGIN = 8
# Calibration's seeds start from 0, so that the gate never sees its pages.
HELD_OUT_SEED = 1_000_000


@dataclass(frozen=True)
class LabelledPage:
    pixels: Pixels  # upright
    blocks: list[Block]  # the truth, or for a site's page what the float models read

    def crops(self, kind: BlockType) -> list[tuple[Pixels, Block]]:
        found = []
        for block in self.blocks:
            if block.type == kind:
                left, top = (max(0, side - CROP_MARGIN) for side in block.bbox[:2])
                right, bottom = (side + CROP_MARGIN for side in block.bbox[2:])
                found.append((np.ascontiguousarray(self.pixels[top:bottom, left:right]), block))
        return found


def label_crop(pixels: Pixels, block: Block) -> LabelledPage:
    """A page that the one block fills."""
    height, width = pixels.shape[:2]
    return LabelledPage(pixels, [msgspec.structs.replace(block, bbox=(0, 0, width, height))])


def augment(samples: Iterable[Sample]) -> list[LabelledPage]:
    """The samples, each with the next augmentation."""
    degraded = (
        degrade(sample, AUGMENTATION_STRENGTH, number, effects) if effects else sample
        for number, sample in enumerate(samples)
        for effects in [AUGMENTATIONS[number % len(AUGMENTATIONS)]]
    )
    return [LabelledPage(sample.pixels, sample.blocks) for sample in degraded]


def load_upright(page: Page, path: Path) -> LabelledPage:
    """A page that Pagebox has read, with the pixels of its file set upright."""
    assert page.transform and page.upright_size
    pixels = load_page(path, page.index, None).pixels
    to_pixels = np.diag([pixels.shape[1] / page.width, pixels.shape[0] / page.height, 1])
    upright = cv2.warpPerspective(
        pixels,
        to_pixels @ page.transform,
        page.upright_size,
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderValue=(255, 255, 255),
    )
    blocks = [
        msgspec.structs.replace(block, bbox=block.upright_bbox or block.bbox, lines=[])
        for block in page.blocks
    ]
    return LabelledPage(np.asarray(upright, np.uint8), blocks)


def save_pages(pages: list[LabelledPage], folder: Path) -> None:
    (folder / "blocks.json").write_bytes(msgspec.json.encode([page.blocks for page in pages]))
    for number, page in enumerate(pages):
        np.save(folder / f"{number}.npy", page.pixels)


def load_pages(folder: Path) -> list[LabelledPage]:
    blocks = msgspec.json.decode((folder / "blocks.json").read_bytes(), type=list[list[Block]])
    return [
        LabelledPage(np.load(folder / f"{number}.npy"), own) for number, own in enumerate(blocks)
    ]
