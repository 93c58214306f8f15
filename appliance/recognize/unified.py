"""The unified model: an image and a task in, tagged text out."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from appliance.intake.scan import Pixels
from appliance.recognize.generation import Answer, Generator, Job
from appliance.recognize.unified_prompt import (
    IMAGE,
    Grid,
    Task,
    UnifiedSettings,
    choose_grid,
    cut_tiles,
    prompt_text,
    tile_inputs,
)
from appliance.recognize.unified_syntax import DocTagSyntax
from backends.contract import Backend, Graph, Tensors

Features = NDArray[np.float32]


@dataclass(frozen=True)
class Request:
    pixels: Pixels
    task: Task
    grid: Grid | None = None  # None: what suits the task and the image's shape
    budget: int | None = None  # tokens; None: all that the model's context has room for
    hint: str = ""  # a likely answer, which makes reading faster


@dataclass(frozen=True)
class Reading(Answer):
    text: str


class UnifiedModel:
    """Threads may share one. Its graphs are loaded when first needed."""

    def __init__(self, backend: Backend) -> None:
        bundle = backend.bundle
        self.settings = msgspec.convert(bundle.manifest.models["unified"].settings, UnifiedSettings)
        self._backend = backend
        self._tokenizer = Tokenizer.from_file(str(bundle.asset("unified", "tokenizer.json")))
        self._embeddings = np.load(bundle.asset("unified", "embeddings.npy"), mmap_mode="r")
        self._syntax = DocTagSyntax(self._tokenizer)
        self._loading = threading.Lock()
        self._graphs: tuple[Graph, Generator] | None = None

    def read(self, requests: Sequence[Request], budget: int | None = None) -> list[Reading]:
        """Decode the requests as one batch."""
        jobs = [self._job(request, budget) for request in requests]
        answers = self._load()[1].generate(jobs)
        return [Reading(a.tokens, a.probabilities, a.stop, self.detokenize(a.tokens)) for a in answers]

    def teacher_force(self, request: Request, tokens: Sequence[int]) -> list[int]:
        """What the model predicts in the place of each token, given the true ones before it."""
        return self._load()[1].teacher_force(self._job(request, None), tokens)

    def encoder_inputs(self, request: Request) -> list[Tensors]:
        tiles = cut_tiles(request.pixels, self._grid(request), self.settings.tile_side)
        return [tile_inputs(tile) for tile in tiles]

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

    def _job(self, request: Request, budget: int | None) -> Job:
        features = [o["features"][0] for o in self._load()[0].run(self.encoder_inputs(request))]
        prompt = self._prompt(request.task, self._grid(request), features)
        room = self.settings.context - len(prompt)
        budget = min(room, budget or room, request.budget or room)
        return Job(prompt, budget, self._syntax, self.tokenize(request.hint))

    def _prompt(self, task: Task, grid: Grid, features: list[Features]) -> Features:
        first, *texts = (
            self._embed(np.array(self.tokenize(text), np.int64))
            for text in prompt_text(task, grid, self.settings).split(IMAGE)
        )
        return np.concatenate([first, *(p for pair in zip(features, texts, strict=True) for p in pair)])

    def _embed(self, tokens: NDArray[np.int64]) -> Features:
        rows = self._embeddings[tokens]
        return np.asarray(rows["values"] * rows["scale"][..., None])
