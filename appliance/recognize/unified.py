"""The unified model: an image and a task in, tagged text out."""

import functools
import threading
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

from appliance.intake.scan import Pixels
from appliance.recognize.generation import Answer, Generator, Job
from appliance.recognize.unified_prompt import (
    IMAGE,
    Grid,
    Task,
    UnifiedSettings,
    blank_shade,
    choose_grid,
    cut_tiles,
    prompt_text,
    tile_inputs,
)
from appliance.recognize.unified_syntax import OPENINGS, DocTagSyntax
from backends.contract import Backend, Graph, Tensors
from backends.rows import MAX_ROWS

Features = NDArray[np.float32]


@dataclass(frozen=True)
class Request:
    pixels: Pixels
    task: Task
    grid: Grid | None = None  # None: what suits the task and the image's shape
    budget: int | None = None  # tokens; None: all that the model's context has room for
    overview: bool = True  # False: a white tile stands in for the view of the whole
    hint: str = ""  # a likely answer, which makes reading faster


@dataclass(frozen=True)
class Reading(Answer):
    text: str
    sureness: NDArray[np.float32]  # for each character, the probability of its token


class UnifiedModel:
    """Threads may share one. Its graphs are loaded when first needed."""

    def __init__(self, backend: Backend) -> None:
        bundle = backend.bundle
        self.settings = msgspec.convert(bundle.manifest.models["unified"].settings, UnifiedSettings)
        self._backend = backend
        self._tokenizer = Tokenizer.from_file(str(bundle.asset("unified", "tokenizer.json")))
        self._embeddings = np.load(bundle.asset("unified", "embeddings.npy"), mmap_mode="r")
        self._syntax = {task: DocTagSyntax(self._tokenizer, task) for task in OPENINGS}
        self._blank_features = functools.cache(self._encode_blank)
        self._loading = threading.Lock()
        self._graphs: tuple[Graph, Generator] | None = None

    def warm_up(self) -> None:
        self._blank_features(255)

    def read(self, requests: Sequence[Request], budget: int | None = None) -> list[Reading]:
        """Decode the requests in batches. `budget` caps the tokens of each."""
        readings: list[Reading] = []
        for start in range(0, len(requests), MAX_ROWS):  # bounds the tiles held at once
            batch = requests[start : start + MAX_ROWS]
            pairs = zip(batch, self._features(batch), strict=True)
            jobs = [self._job(request, features, budget) for request, features in pairs]
            readings += map(self._spelt, self._load()[1].generate(jobs))
        return readings

    def teacher_force(self, request: Request, tokens: Sequence[int]) -> list[int]:
        """What the model predicts in the place of each token, given the true ones before it."""
        job = self._job(request, self._features([request])[0], None)
        return self._load()[1].teacher_force(job, tokens)

    def encoder_inputs(self, request: Request) -> list[Tensors]:
        return [tile_inputs(tile) for tile in self._tiles(request)]

    def tokenize(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def detokenize(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(tokens, skip_special_tokens=False))

    def _load(self) -> tuple[Graph, Generator]:
        with self._loading:
            if not self._graphs:
                decoder = self._backend.load_decoder("unified", "decoder")
                self._graphs = (
                    self._backend.load_graph("unified", "encoder", "across"),
                    Generator(decoder, "embeddings", self._embed, self.settings.end_token),
                )
            return self._graphs

    def _grid(self, request: Request) -> Grid:
        return request.grid or choose_grid(request.pixels, request.task, self.settings)

    def _tiles(self, request: Request) -> list[Pixels]:
        side = self.settings.tile_side
        return cut_tiles(request.pixels, self._grid(request), side, request.overview)

    def _encode(self, tiles: list[Pixels]) -> list[Features]:
        outputs = self._load()[0].run([tile_inputs(tile) for tile in tiles])
        return [output["features"][0] for output in outputs]

    def _encode_blank(self, shade: int) -> Features:
        return self._encode([np.full((self.settings.tile_side,) * 2, shade, np.uint8)])[0]

    def _features(self, requests: Sequence[Request]) -> list[list[Features]]:
        """Tiles go to the encoder together, to keep every core busy; blank ones do not go."""
        tiled = [[(tile, blank_shade(tile)) for tile in self._tiles(r)] for r in requests]
        inked = {id(tile): tile for tiles in tiled for tile, shade in tiles if shade is None}
        encoded = dict(zip(inked, self._encode(list(inked.values())), strict=True))
        return [
            [encoded[id(t)] if shade is None else self._blank_features(shade) for t, shade in tiles]
            for tiles in tiled
        ]

    def _job(self, request: Request, features: list[Features], budget: int | None) -> Job:
        prompt = self._prompt(request.task, self._grid(request), features)
        room = self.settings.context - len(prompt)
        budget = min(room, budget or room, request.budget or room)
        return Job(prompt, budget, self._syntax[request.task], self.tokenize(request.hint))

    def _prompt(self, task: Task, grid: Grid, features: list[Features]) -> Features:
        first, *texts = (
            self._embed(np.array(self.tokenize(text), np.int64))
            for text in prompt_text(task, grid, self.settings).split(IMAGE)
        )
        return np.concatenate(
            [first, *(p for pair in zip(features, texts, strict=True) for p in pair)]
        )

    def _spelt(self, answer: Answer) -> Reading:
        stream = DecodeStream(skip_special_tokens=False)
        pieces, sureness, weakest = [], [], 1.0
        for token, probability in zip(answer.tokens, answer.probabilities, strict=True):
            weakest = min(weakest, probability)  # one character may take several tokens
            if piece := stream.step(self._tokenizer, token):
                pieces.append(piece)
                sureness += [weakest] * len(piece)
                weakest = 1.0
        return Reading(
            **vars(answer), text="".join(pieces), sureness=np.array(sureness, np.float32)
        )

    def _embed(self, tokens: NDArray[np.int64]) -> Features:
        rows = self._embeddings[tokens]
        return np.asarray(rows["values"] * rows["scale"][..., None])
