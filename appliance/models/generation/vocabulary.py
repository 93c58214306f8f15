"""A generative model's tokens: their spelling, and the embeddings that its decoder takes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

from appliance.models.generation.loop import Generation
from backends.bundle import Bundle, Role

TOKENIZER_NAME, EMBEDDINGS_NAME = "tokenizer.json", "embeddings.npy"
GROUP = 64  # of four-bit values that share a scale


@dataclass(frozen=True)
class DecodedText(Generation):
    text: str
    sureness: NDArray[np.float32]  # for each character, the probability of its token


def embedding_table(values: NDArray[np.float32]) -> NDArray[np.void]:
    """Eight bits a value and a scale for each token: a quarter of the size in float."""
    table = np.empty(len(values), [("scale", np.float32), ("values", np.int8, values.shape[1])])
    table["scale"] = np.maximum(np.abs(values).max(axis=1) / 127, np.finfo(np.float32).tiny)
    table["values"] = np.rint(values / table["scale"][:, None])
    return table


def four_bit_table(values: NDArray[np.float32]) -> NDArray[np.void]:
    """Half the size again: two values to a byte, each a level from -7.5 to 7.5."""
    size = math.gcd(values.shape[1], GROUP)
    groups = values.reshape(len(values), -1, size)
    shape = groups.shape[1]
    table = np.empty(
        len(values), [("scale", "f2", (shape, 1)), ("pairs", "u1", (shape, size // 2))]
    )
    table["scale"] = np.maximum(np.abs(groups).max(axis=2, keepdims=True) / 8, np.finfo("f2").tiny)
    levels = np.rint(groups / table["scale"] + 7.5).clip(0, 15).astype(np.uint8)
    table["pairs"] = levels[..., : size // 2] << 4 | levels[..., size // 2 :]
    return table


class Vocabulary:
    def __init__(self, bundle: Bundle, role: Role) -> None:
        self.tokenizer = Tokenizer.from_file(str(bundle.asset(role, TOKENIZER_NAME)))
        self._embeddings = np.load(bundle.asset(role, EMBEDDINGS_NAME), mmap_mode="r")

    def tokenize(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False).ids)

    def detokenize(self, tokens: Sequence[int]) -> str:
        return str(self.tokenizer.decode(tokens, skip_special_tokens=False))

    def embed(self, tokens: NDArray[np.int64]) -> NDArray[np.float32]:
        rows = self._embeddings[tokens]
        if "values" in rows.dtype.names:
            return np.asarray(rows["values"] * rows["scale"][..., None])
        levels = np.concatenate(np.divmod(rows["pairs"], 16), axis=-1, dtype=np.float32) - 7.5
        width = math.prod(levels.shape[-2:])
        return np.asarray(levels * rows["scale"]).reshape(*tokens.shape, width)

    def spelt(self, answer: Generation) -> DecodedText:
        stream = DecodeStream(skip_special_tokens=False)
        pieces, sureness, weakest = [], [], 1.0
        for token, probability in zip(answer.tokens, answer.probabilities, strict=True):
            weakest = min(weakest, probability)  # one character may take several tokens
            if piece := stream.step(self.tokenizer, token):
                pieces.append(piece)
                sureness += [weakest] * len(piece)
                weakest = 1.0
        return DecodedText(
            **vars(answer), text="".join(pieces), sureness=np.array(sureness, np.float32)
        )
