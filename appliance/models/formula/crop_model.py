"""The model of the `formula` role, UniRec or UniMERNet: crops in, their text out."""

import re
from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from appliance.models.formula.crop_input import CropSettings, prepare
from appliance.models.generation.loop import GenerationJob, Generator, batches
from appliance.models.generation.vocabulary import DecodedText, Vocabulary
from appliance.pixels import Pixels
from backends.contract import Backend, Tensors
from backends.rows import HIDDEN

ENCODER, DECODER = "crop_encoder", "crop_decoder"
MEMORY_BIAS = "memory_bias"  # the decoder's other constants are the encoder's outputs
# Of the crops decoded together, padding included. UniRec keeps 36 bytes for each of these.
MOST_PIXELS = 4_000_000

UNKNOWN = "\ufffd"
# What UniRec writes beside the page's own text. `sn` is the end of a printed line.
MARKS = [
    (re.compile(r"\A\s*图中(?:没有可识别的|没有|无)文本。\s*\Z"), ""),  # "there is no text"
    (re.compile(r"(?<=[^\W\d_])-<\|sn\|>(?=[a-z])|<\|(?:bos|pad)\|>|\uffff"), ""),
    (re.compile(r" ?<\|sn\|>"), " "),
    (re.compile(r"<\|unk\|>"), UNKNOWN),
    (re.compile(r"(?:(?<=<t[dh])|(?<=\d\"))(?=(?:col|row)span=)"), " "),
]


class CropModel:
    """Threads may share one."""

    def __init__(self, backend: Backend) -> None:
        entry = backend.bundle.manifest.models["formula"]
        self.settings = msgspec.convert(entry.settings, CropSettings)
        self.vocabulary = Vocabulary(backend.bundle, "formula")
        self._encoder = backend.load_graph("formula", ENCODER, "within")
        decoder = backend.load_decoder("formula", DECODER)
        end_token = self.settings.end_token
        self._generator = Generator(decoder, "embeddings", self.vocabulary.embed, end_token)

    def read(self, crops: Sequence[Pixels], budgets: Sequence[int]) -> list[DecodedText]:
        """Crops may differ in size. Each has a budget of tokens."""
        pictures = [prepare(crop, self.settings) for crop in crops]
        readings: dict[int, DecodedText] = {}
        areas = [picture.shape[0] * picture.shape[1] for picture in pictures]
        for batch in batches(areas, MOST_PIXELS):
            jobs = self._jobs([pictures[i] for i in batch], [budgets[i] for i in batch])
            spelt = map(self.vocabulary.spelt, self._generator.generate(jobs))
            readings.update(zip(batch, map(strip_marks, spelt), strict=True))
        return [readings[number] for number in range(len(crops))]

    def teacher_force(self, crop: Pixels, tokens: Sequence[int]) -> list[int]:
        """What the model predicts in the place of each token, given the true ones before it."""
        (job,) = self._jobs([prepare(crop, self.settings)], [len(tokens)])
        return self._generator.teacher_force(job, tokens[: job.budget])

    def _jobs(self, pictures: list[Pixels], budgets: list[int]) -> list[GenerationJob]:
        """Each picture is encoded alone, since padding would change it. Its features are padded."""
        memories = self._encoder.run([{"pixels": picture[None]} for picture in pictures])
        longest = max(map(_places, memories))
        start = self.vocabulary.embed(np.array([self.settings.start_token]))
        return [
            GenerationJob(
                start,
                min(budget, self.settings.max_tokens),
                constants=padded_memory(memory, longest),
            )
            for memory, budget in zip(memories, budgets, strict=True)
        ]


def strip_marks(reading: DecodedText) -> DecodedText:
    text, sureness = reading.text, reading.sureness.tolist()
    for pattern, replacement in MARKS:
        for found in reversed(list(pattern.finditer(text))):
            sureness[slice(*found.span())] = [float(replacement != UNKNOWN)] * len(replacement)
        text = pattern.sub(replacement, text)
    return replace(reading, text=text, sureness=np.array(sureness, np.float32))


def _places(memory: Tensors) -> int:
    return int(next(iter(memory.values())).shape[2])


def padded_memory(memory: Tensors, length: int) -> Tensors:
    own = _places(memory)
    widths = (0, 0), (0, length - own), (0, 0)
    padded = {name: np.pad(t[0], widths) if own < length else t[0] for name, t in memory.items()}
    bias = np.where(np.arange(length) < own, np.float32(0), HIDDEN)
    return padded | {MEMORY_BIAS: bias[None, None]}
