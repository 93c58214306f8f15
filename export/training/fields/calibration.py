"""Fit the confidence of fields to how often they are right, on documents the network never saw."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, get_args

import numpy as np

from appliance.document import FieldType
from appliance.fields.candidates import key_of_value
from appliance.fields.confidence import Calibration
from appliance.fields.extraction import weigh_evidence
from appliance.fields.features.labelling import LEARNT_KINDS
from appliance.scoring import Logistic, Network, Weights
from export.training.errors import LabelError
from export.training.fields.examples import FieldExample, weigh_groups
from export.training.scorers.fitting import Features, fit_logistics

_KINDS = [f"{kind} {type_}" for kind in LEARNT_KINDS for type_ in get_args(FieldType)]
# Before any fit: the network's belief and the reader's confidence are taken at their word.
UNFITTED = Calibration(Logistic({"belief": 1.0}), Logistic({"legibility": 1.0}), [], [], _KINDS)
_L2_STRENGTH = 2  # a kind of field with few examples must not stray far from the rest
_MANY = 200  # values of a kind, from which it may count as easier than the rest
_PSEUDO_COUNT = 5  # imagined values at each threshold, which smooth the error rates
_THRESHOLDS = np.r_[0.999, 0.995, np.arange(99, 49, -1) / 100]


class JudgedValue(NamedTuple):
    """One chosen value."""

    evidence: tuple[Features, Features]
    right: bool
    group: str
    scanned: bool


def judge_values(
    examples: Iterable[FieldExample], network: Network, in_folds: bool
) -> Iterator[JudgedValue]:
    """The values that the network chooses and no check refuses, each right or wrong.

    With `in_folds`, an example is judged only by the member that was not trained on it.
    """
    for example in examples:
        text, profile = example.read()
        members = slice(example.fold, example.fold + 1) if in_folds else slice(None)
        judgement = weigh_evidence(text, profile, network, members=members)
        for name in example.truth:
            if name in judgement.chosen and judgement.judge(name, UNFITTED, 0).status == "ok":
                wanted = (key_of_value(profile.fields[name].type, v) for v in example.accepts(name))
                right = judgement.chosen[name].key in wanted
                yield JudgedValue(judgement.weigh(name), right, example.group, example.scanned)


def fit_calibration(outcomes: list[JudgedValue], prior: Calibration) -> Weights:
    if not outcomes:
        raise LabelError("none of the labelled fields was found, so there is nothing to calibrate")
    evidence, right, groups, _ = zip(*outcomes, strict=True)
    weights = weigh_groups(groups)
    importance = (weights / weights.mean()).tolist()
    priors = [prior.choosing, prior.reading]
    choosing, reading = fit_logistics(evidence, right, importance, priors, _L2_STRENGTH)
    offsets = choosing.coefficients
    # A few documents do not show that a kind is easier than the rest.
    for kind in (kind for kind in _KINDS if kind in offsets):
        if sum(kind in choice for choice, _ in evidence) < _MANY:
            offsets[kind] = min(0, offsets[kind])
    # A type of value that was not seen counts as being as hard as its document's hardest.
    for document in LEARNT_KINDS:
        own = [kind for kind in _KINDS if kind.startswith(document)]
        hardest = min(offsets.get(kind, 0) for kind in own)
        offsets |= {kind: offsets.get(kind, hardest) for kind in own}
    real = [outcome for outcome in outcomes if outcome.scanned] or outcomes
    pairs = (outcome.evidence for outcome in real)
    confidence = np.array([choosing.probability(c) * reading.probability(r) for c, r in pairs])
    wrong = ~np.array([outcome.right for outcome in real])
    # Few values say little, so some count too that are just as sure as the threshold.
    rates = [np.mean([*[1 - t] * _PSEUDO_COUNT, *wrong[confidence >= t]]) for t in _THRESHOLDS]
    curve = {"thresholds": _THRESHOLDS, "error_rates": np.array(rates)}
    untried = [kind for kind in prior.untried if not any(kind in choice for choice, _ in evidence)]
    parts = {**choosing.pack("choosing"), **reading.pack("reading")}
    return {**parts, **curve, "untried": np.array(untried, str)}
