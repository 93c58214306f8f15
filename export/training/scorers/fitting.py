"""Fit logistic regressions on named numbers, and save a small model's weights."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from appliance.scoring import WEIGHTS_VERSION, Logistic, Weights
from backends.atomic_files import whole_file

Features = Mapping[str, float]

_LEAST_RISK = 1e-9  # keeps the loss finite for a wrong example that is given probability 1


def fit_logistics(
    examples: Sequence[Sequence[Features]],
    right: Sequence[bool],
    importance: Sequence[float],
    priors: Sequence[Logistic],
    l2_strength: float = 1.0,
) -> list[Logistic]:
    """Regressions whose product is the probability that an example is right; often just one.

    An example has one set of features for each of the `priors`, towards which the coefficients
    are drawn. So a site with few pages moves the shipped calibration only as far as they warrant.
    """
    names = [
        sorted({*prior.coefficients, *(name for example in examples for name in example[part])})
        for part, prior in enumerate(priors)
    ]
    tables = [
        np.array([[example[part].get(name, 0.0) for name in own] for example in examples])
        for part, own in enumerate(names)
    ]
    pairs = zip(priors, names, strict=True)
    start = np.array([prior.coefficients.get(name, 0.0) for prior, own in pairs for name in own])
    cuts = np.cumsum([len(own) for own in names])[:-1]
    truth, weight = np.array(right), np.array(importance)

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        factors = [expit(x @ w) for x, w in zip(tables, np.split(flat, cuts), strict=True)]
        product = np.clip(np.prod(factors, axis=0), _LEAST_RISK, 1 - _LEAST_RISK)
        slope = weight * np.where(truth, -1, product / (1 - product))
        gradient = [(slope * (1 - factor)) @ x for factor, x in zip(factors, tables, strict=True)]
        drift = flat - start
        cross_entropy = -weight @ np.log(np.where(truth, product, 1 - product))
        penalty = l2_strength * drift @ drift / 2
        return cross_entropy + penalty, np.hstack(gradient) + l2_strength * drift

    fitted = np.split(minimize(loss, start, jac=True, method="L-BFGS-B").x, cuts)
    return [
        Logistic(dict(zip(own, values.round(4).tolist(), strict=True)))
        for own, values in zip(names, fitted, strict=True)
    ]


def save_weights(folder: Path, name: str, weights: Weights) -> Path:
    with whole_file(path := folder / f"{name}.npz") as file:
        np.savez_compressed(file, allow_pickle=False, version=WEIGHTS_VERSION, **weights)
    return path
