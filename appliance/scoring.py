"""Small learned models that run on NumPy, and the files that hold their weights."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain, repeat
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from appliance.errors import BadOptionsError
from appliance.profile_files import find_site_weights

Weights = Mapping[str, NDArray[Any]]
Floats = NDArray[np.float32]

WEIGHTS_VERSION = 1
SHIPPED_WEIGHTS = Path(__file__).parent / "data" / "weights"
_SUREST = 1e-4  # keeps the log-odds of 0 and 1 finite


def load_weights(name: str) -> Weights:
    return read_weights(find_weights(name))


def find_weights(name: str) -> Path:
    """`name`.npz: the site's own if it has fitted one, or else the shipped one."""
    own = find_site_weights() / f"{name}.npz"
    return own if own.exists() else SHIPPED_WEIGHTS / own.name


@cache
def read_weights(path: Path) -> Weights:
    try:
        with np.load(path, allow_pickle=False) as archive:
            weights = dict(archive)
    except (OSError, ValueError, EOFError, BadZipFile) as error:
        raise BadOptionsError(f"cannot read the weights in {path}: {error}") from error
    if weights.get("version") != WEIGHTS_VERSION:
        raise BadOptionsError(f"{path} is of another version; fit it again with pagebox-fit")
    return weights


def log_odds(probability: float) -> float:
    bounded = min(max(probability, _SUREST), 1 - _SUREST)
    return float(np.log(bounded / (1 - bounded)))


def probability_of(logit: float) -> float:
    return float(1 + np.tanh(logit / 2)) / 2


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def grade(name: str, value: float, steps: Iterable[float]) -> str:
    """A number as a named feature: the first of the rising `steps` that it does not exceed."""
    for step in steps:
        if value <= step:
            return _name_grade(name, step)
    return f"{name} high"


@lru_cache(maxsize=4096, typed=True)
def _name_grade(name: str, step: float) -> str:
    return f"{name} up to {step}"


@dataclass(frozen=True)
class Logistic:
    """A logistic regression on named numbers. A name that it does not know counts for nothing."""

    coefficients: dict[str, float]

    @classmethod
    def unpack(cls, weights: Weights, part: str) -> Self:
        names, values = weights[f"{part}.names"], weights[f"{part}.coefficients"]
        return cls(dict(zip(names.tolist(), values.tolist(), strict=True)))

    def pack(self, part: str) -> Weights:
        names, values = list(self.coefficients), list(self.coefficients.values())
        return {f"{part}.names": np.array(names), f"{part}.coefficients": np.array(values)}

    def probability(self, features: Mapping[str, float]) -> float:
        known = self.coefficients
        return probability_of(sum(known.get(name, 0) * value for name, value in features.items()))


class Network:
    """An ensemble of small perceptrons over named features, each of which is present or not.

    Embeddings add up, so features that several examples share need to be embedded only once.
    """

    def __init__(self, weights: Weights) -> None:
        names = weights["features"].tobytes().decode().split("\n")
        self.features = {name: number for number, name in enumerate(names)}
        # Feature 0 is the unknown one, and is all zeros.
        self._embeddings: Floats = weights["embeddings"].astype(np.float32) * weights["scale"]
        self._hidden, self._bias, self._output = (weights[k] for k in ("hidden", "bias", "output"))

    def embed(self, examples: Sequence[Sequence[str]]) -> Floats:
        """Examples by members by width."""
        counts = np.array([len(features) for features in examples], dtype=np.intp)
        present = np.arange(counts.max(initial=0)) < counts[:, None]
        numbers = np.zeros(present.shape, np.intp)
        numbers[present] = list(map(self.features.get, chain.from_iterable(examples), repeat(0)))
        embedded = np.zeros((len(examples), *self._embeddings.shape[1:]), np.float32)
        for column in numbers.T:
            embedded += self._embeddings[column]
        return embedded

    def score(self, embedded: Floats) -> Floats:
        """Each member's logits: members by examples."""
        hidden = np.maximum(embedded, 0).transpose(1, 0, 2) @ self._hidden + self._bias
        logits: Floats = (np.maximum(hidden, 0) @ self._output)[..., 0]
        return logits

    def weigh(self, features: Sequence[str]) -> dict[str, float]:
        """By how much the logit of an example would fall without each of its features."""
        whole = self.embed([features])
        falls = self.score(whole) - self.score(whole - self.embed([[name] for name in features]))
        return dict(zip(features, falls.mean(axis=0).tolist(), strict=True))
