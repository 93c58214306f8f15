"""The batch of each step. It follows from the step's number, so resuming needs no more."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np
from torch.utils.data import Dataset

from appliance.pixels import resized
from export.gate.labelled_pages import LabelledPage
from export.synthetic.degradation import LEVEL_EFFECTS, degrade_pixels
from export.training.errors import RecipeError
from export.training.examples import Example
from export.training.learner import EncodedExample, Learner
from export.training.recipe import Stage
from export.training.strata import Mix

MOST_EFFECTS = 3
AUGMENTATION_STRENGTHS = (0.2, 0.8)
KEPT_BYTES = 2 * 2**30  # in each process; some 45,000 formulas

Kept = TypeVar("Kept", LabelledPage, EncodedExample)


class ExampleCache:
    """Encodes examples, and keeps what fits in memory: drawing takes longer than learning."""

    def __init__(self, learner: Learner) -> None:
        self._learner = learner
        self._kept: dict[Hashable, Any] = {}
        self._room = KEPT_BYTES

    def __reduce__(self) -> tuple[type["ExampleCache"], tuple[Learner]]:
        """A worker process starts with nothing kept."""
        return ExampleCache, (self._learner,)

    def encode(self, example: Example, plain: bool) -> EncodedExample:
        def prepare() -> EncodedExample:
            if encoded := self._learner.encode(self._keep(example, example.load), plain):
                return encoded
            raise RecipeError(f"{example.name} shows no ink")

        return self._keep((example, plain), prepare)

    def augment(self, example: Example, plain: bool, random: np.random.Generator) -> EncodedExample:
        page = self._keep(example, example.load)
        effects = random.choice(
            LEVEL_EFFECTS, random.integers(MOST_EFFECTS) + 1, replace=False
        ).tolist()
        strength, seed = random.uniform(*AUGMENTATION_STRENGTHS), int(random.integers(2**31))
        pixels, _ = degrade_pixels(page.pixels, strength, seed, effects)
        height, width = page.pixels.shape[:2]  # which the boxes are for
        encoded = self._learner.encode(
            LabelledPage(resized(pixels, width, height), page.blocks), plain
        )
        return encoded or self.encode(example, plain)

    def _keep(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        value: Kept = self._kept.get(key) or make()
        if key not in self._kept and value.pixels.nbytes <= self._room:
            self._kept[key] = value
            self._room -= value.pixels.nbytes
        return value


class Batches(Dataset[list[EncodedExample]]):
    def __init__(self, cache: ExampleCache, mix: Mix, stage: Stage, seed: tuple[int, int]) -> None:
        self._cache, self._mix, self._stage, self._seed = cache, mix, stage, seed

    def __getitem__(self, step: int) -> list[EncodedExample]:
        random, stage = np.random.default_rng([*self._seed, step]), self._stage
        return [
            self._cache.augment(example, stage.plain, random)
            if random.random() < stage.noisy
            else self._cache.encode(example, stage.plain)
            for example in self._mix.draw(stage.batch, random)
        ]
