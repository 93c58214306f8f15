"""What the loop needs of a model, whatever its family."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import torch
from tokenizers import Tokenizer

from appliance.pixels import Pixels
from export.gate.labelled_pages import LabelledPage
from export.training.examples import Reads
from export.training.recipe import Part


@dataclass(frozen=True)
class EncodedExample:
    """One example as the model takes it. Only the answer counts in the loss."""

    pixels: Pixels
    prompt: list[int]
    answer: list[int]
    structural: list[bool]  # for each token of the answer


class Learner(Protocol):
    model: torch.nn.Module
    parts: dict[Part, list[torch.nn.Module]]  # all but the norms

    def __init__(self, folder: Path) -> None:
        """Load a checkpoint."""

    def __getstate__(self) -> object:
        """What a worker process is sent: all that `encode` needs, and no weights."""

    @staticmethod
    def reads(model_type: object) -> Reads: ...

    @staticmethod
    def write_new(
        folder: Path, settings: dict[str, Any], pages: Iterable[LabelledPage], vocabulary: int
    ) -> None:
        """A checkpoint of random weights, with a tokenizer learnt from the pages' answers."""

    def encode(self, page: LabelledPage, plain: bool) -> EncodedExample | None:
        """None if the page shows nothing to read."""

    def logits(self, batch: list[EncodedExample]) -> torch.Tensor:
        """A row for each token of each answer, given the true tokens before it."""

    def save(self, folder: Path) -> None:
        """Write a checkpoint that the exporter takes."""


def tokenize_and_mark(
    tokenizer: Tokenizer, pieces: list[str], structure: re.Pattern[str]
) -> tuple[list[int], list[bool]]:
    """The tokens of each piece in turn, and whether each spells a part of the structure."""
    within = {at for found in structure.finditer("".join(pieces)) for at in range(*found.span())}
    tokens, structural, start = [], [], 0
    for piece in pieces:
        encoding = tokenizer.encode(piece, add_special_tokens=False)
        tokens += encoding.ids
        structural += [
            not within.isdisjoint(range(start + first, start + last))
            for first, last in encoding.offsets
        ]
        start += len(piece)
    return tokens, structural


def pad_decoder_inputs(
    batch: list[EncodedExample], device: torch.device
) -> tuple[torch.Tensor, torch.Tensor]:
    """The decoder's input, and the places whose next token belongs to an answer.

    Rows are padded at the end, which a causal decoder never looks at.
    """
    rows = [encoded.prompt + encoded.answer[:-1] for encoded in batch]
    longest = max(map(len, rows))
    tokens = torch.tensor([row + row[:1] * (longest - len(row)) for row in rows])
    scored = torch.zeros(tokens.shape, dtype=torch.bool)
    for places, encoded, row in zip(scored, batch, rows, strict=True):
        places[len(encoded.prompt) - 1 : len(row)] = True
    return tokens.to(device), scored.to(device)
