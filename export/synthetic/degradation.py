"""A seeded chain of effects, with the truth's boxes carried along."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from appliance.geometry.transform import move_parts
from appliance.pixels import Pixels
from export.synthetic.effects import CHAIN, Matrix
from export.synthetic.sample import Sample

EFFECTS = [effect.__name__ for effect in CHAIN]
# Those that keep lines level, as the pipeline has made them before any model reads a page.
LEVEL_EFFECTS = [effect for effect in EFFECTS if effect not in ("skew", "perspective")]


def degrade_pixels(
    pixels: Pixels, strength: float = 0.5, seed: int = 0, effects: Collection[str] | None = None
) -> tuple[Pixels, Matrix]:
    """Degrade any grey or RGB image. The matrix takes its points to those of the new one."""
    if not 0 <= strength <= 1:
        raise ValueError(f"the strength must be from 0 to 1, not {strength}")
    random = np.random.default_rng(seed)
    if effects is None:
        drawn = [effect.__name__ for effect, chance in CHAIN.items() if random.random() < chance]
        effects = drawn or ["noise"]
    if unknown := set(effects) - set(EFFECTS):
        raise ValueError(f"no effect is called {min(unknown)}; choose from {', '.join(EFFECTS)}")
    matrix = np.eye(3)
    for effect in CHAIN:
        if strength and effect.__name__ in effects:
            result = effect(pixels, strength, random)
            pixels, step = result if isinstance(result, tuple) else (result, np.eye(3))
            matrix = step @ matrix
    return pixels, matrix


def degrade(
    sample: Sample, strength: float = 0.5, seed: int = 0, effects: Collection[str] | None = None
) -> Sample:
    pixels, matrix = degrade_pixels(sample.pixels, strength, seed, effects)
    return replace(sample, pixels=pixels, blocks=move_parts(sample.blocks, matrix))
