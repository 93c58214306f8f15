"""The unified model: an image and a task in, tagged text out."""

import functools
import math
import threading
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass

import msgspec
import numpy as np
from numpy.typing import NDArray

from appliance.executor import aside
from appliance.models.generation.loop import GenerationJob, Generator, batches
from appliance.models.generation.vocabulary import DecodedText, Vocabulary
from appliance.models.unified.prompt import (
    IMAGE,
    TileGrid,
    UnifiedSettings,
    UnifiedTask,
    blank_shade,
    choose_grid,
    cut_tiles,
    prompt_text,
    tile_inputs,
)
from appliance.models.unified.speculative_decoding import DraftPassage, PassageSpeculation
from appliance.models.unified.syntax import OPENINGS, DocTagSyntax
from appliance.pixels import Pixels
from backends.contract import Backend, Graph

Features = NDArray[np.float32]

# A batch pads its prompts to the longest, and holds about 2 MB of cache for each tile.
MOST_TILES_IN_A_BATCH = 48


@dataclass(frozen=True)
class UnifiedRequest:
    pixels: Pixels
    task: UnifiedTask
    grid: TileGrid | None = None  # None: what suits the task and the image's shape
    budget: int | None = None  # tokens; None: all that the model's context has room for
    overview: bool = True  # False: a white tile stands in for the view of the whole
    draft: str = ""  # a likely answer, which makes reading faster
    passages: Sequence[DraftPassage] = ()  # without a draft, these are read first to make one


class UnifiedModel:
    """Threads may share one. Its graphs are loaded when first needed."""

    def __init__(self, backend: Backend) -> None:
        bundle = backend.bundle
        self.settings = msgspec.convert(bundle.manifest.models["unified"].settings, UnifiedSettings)
        self._backend = backend
        self.vocabulary = Vocabulary(bundle, "unified")
        self._syntax = {task: DocTagSyntax(self.vocabulary.tokenizer, task) for task in OPENINGS}
        self._blank_features = functools.cache(self._encode_blank)
        self._loading, self._batching = threading.Lock(), threading.Lock()
        self._graphs: tuple[Graph, Generator] | None = None

    def warm_up(self) -> None:
        self._blank_features(255)

    def read(self, requests: Sequence[UnifiedRequest]) -> list[DecodedText]:
        """Decode the requests in batches. Threads take turns at those, which bounds the memory."""
        readings: dict[int, DecodedText] = {}
        tiles = [1 + math.prod(self._grid(request)) for request in requests]
        for places in batches(tiles, MOST_TILES_IN_A_BATCH):
            batch = [requests[place] for place in places]
            with self._batching if len(batch) > 1 else nullcontext():
                jobs = list(map(self._job, batch, self._features(batch)))
                answers = self._load()[1].generate(jobs)
            readings.update(zip(places, map(self.vocabulary.spelt, answers), strict=True))
        return [readings[place] for place in range(len(requests))]

    def teacher_force(self, request: UnifiedRequest, tokens: Sequence[int]) -> list[int]:
        """What the model predicts in the place of each token, given the true ones before it."""
        job = self._job(request, self._features([request])[0])
        return self._load()[1].teacher_force(job, tokens)

    def _load(self) -> tuple[Graph, Generator]:
        with self._loading:
            if not self._graphs:
                encoder = aside(self._backend.load_graph, "unified", "encoder", "across")
                decoder = self._backend.load_decoder("unified", "decoder")
                embed, end = self.vocabulary.embed, self.settings.end_token
                self._graphs = encoder.result(), Generator(decoder, "embeddings", embed, end)
            return self._graphs

    def _grid(self, request: UnifiedRequest) -> TileGrid:
        return request.grid or choose_grid(request.pixels, request.task, self.settings)

    def _tiles(self, request: UnifiedRequest) -> list[Pixels]:
        side = self.settings.tile_side
        return cut_tiles(request.pixels, self._grid(request), side, request.overview)

    def _encode(self, tiles: list[Pixels]) -> list[Features]:
        outputs = self._load()[0].run(map(tile_inputs, tiles))
        return [output["features"][0] for output in outputs]

    def _encode_blank(self, shade: int) -> Features:
        return self._encode([np.full((self.settings.tile_side,) * 2, shade, np.uint8)])[0]

    def _features(self, requests: Sequence[UnifiedRequest]) -> list[list[Features]]:
        """Tiles go to the encoder together, to keep every core busy; blank ones do not go."""
        tiled = [[(tile, blank_shade(tile)) for tile in self._tiles(r)] for r in requests]
        inked = {id(tile): tile for tiles in tiled for tile, shade in tiles if shade is None}
        encoded = dict(zip(inked, self._encode(list(inked.values())), strict=True))
        return [
            [encoded[id(t)] if shade is None else self._blank_features(shade) for t, shade in tiles]
            for tiles in tiled
        ]

    def _job(self, request: UnifiedRequest, features: list[Features]) -> GenerationJob:
        prompt = self._prompt(request.task, self._grid(request), features)
        room = self.settings.context - len(prompt)
        budget = min(room, request.budget or room)
        draft, speculation = self.vocabulary.tokenize(request.draft), None
        if len(request.passages) > 1 and not draft:
            height, width = request.pixels.shape[:2]
            speculation = PassageSpeculation(self.vocabulary, request.passages, (width, height))
        return GenerationJob(
            prompt, budget, self._syntax[request.task], draft, speculation=speculation
        )

    def _prompt(self, task: UnifiedTask, grid: TileGrid, features: list[Features]) -> Features:
        first, *texts = (
            self.vocabulary.embed(np.array(self.vocabulary.tokenize(text), np.int64))
            for text in prompt_text(task, grid, self.settings).split(IMAGE)
        )
        return np.concatenate(
            [first, *(p for pair in zip(features, texts, strict=True) for p in pair)]
        )
