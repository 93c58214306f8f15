"""Fit the graph networks and the scorer of cuts, with PyTorch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from random import Random

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from appliance.layout.graph import SIDES
from appliance.layout.network import forward
from appliance.layout.reading_order import score_cuts
from appliance.scoring import Floats, Weights
from export.training.errors import DivergedError
from export.training.layout.targets import GraphExample
from export.training.scorers.descent import descend

BATCH_LINES = 2000
BATCH_CUTS = 1024
DROPOUT = 0.04  # of a line's features, so that no judgement hangs on one
CUT_JITTER = 0.05  # the noise on a cut's features, for the same reason
LABEL_SMOOTHING = 0.001  # so that no network is sure of what only generated pages do
MUON_RATE, MUON_DECAY, ADAM_RATE, WARM_UP_STEPS = 0.015, 0.03, 0.004, 30
MESSAGE = 32  # the width of what a line tells its neighbours, and of an edge's code
Parameters = dict[str, Tensor]


@dataclass(frozen=True)
class NetworkShape:
    width: int
    layers: int
    members: int
    one_of: bool  # whether a line has one of the classes, or each by itself


def fit_ensemble(
    examples: Sequence[GraphExample], shape: NetworkShape, steps: int, seed: int
) -> Weights:
    """Train each member for `steps`, and stack their weights."""
    seeds = range(seed * shape.members, (seed + 1) * shape.members)
    members = [_fit_graph_network(examples, shape, steps, own) for own in seeds]
    return {name: np.stack([member[name] for member in members]) for name in members[0]}


def _fit_graph_network(
    examples: Sequence[GraphExample], shape: NetworkShape, steps: int, seed: int
) -> Weights:
    first, width, sides = examples[0], shape.width, len(SIDES)
    edge = first.edges.shape[2]
    biased = {
        "edge": (edge, MESSAGE),
        "gate": (MESSAGE, MESSAGE),
        "node": (first.nodes.shape[1], 2 * width),
        "start": (2 * width, width),
        "self": (width, 2 * MESSAGE),
        "relations": (2 * MESSAGE, first.relations.shape[2]),
        "lines": (width, first.lines.shape[1]),
    }
    plain = {
        "sides": (sides * edge, 2 * width),
        "other": (width, 2 * MESSAGE),
        "between": (MESSAGE, 2 * MESSAGE),
    }
    hidden = width + MESSAGE
    for n in range(shape.layers):
        biased[f"{n}.own"] = width, hidden
        plain |= {f"{n}.send": (width, MESSAGE), f"{n}.out": (hidden, width)}
        heard = {"near": sides, "far": 2, "page": 1}
        plain |= {f"{n}.{name}": (count * MESSAGE, hidden) for name, count in heard.items()}
    weights, batches = _initialise(biased, plain, seed), _draw_batches(examples, Random(seed))
    return _optimise(weights, lambda: _measure_loss(weights, next(batches), shape.one_of), steps)


def fit_cut_scorer(features: Floats, right: np.ndarray, steps: int, seed: int) -> Weights:
    sizes = {"first": (features.shape[1], 96), "second": (96, 48), "cut": (48, 1)}
    weights = _initialise(sizes, {}, seed)
    inputs, truth = torch.from_numpy(features), torch.from_numpy(right).float()

    def measure_loss() -> Tensor:
        chosen = torch.randint(len(inputs), (BATCH_CUTS,))
        noisy = inputs[chosen] + CUT_JITTER * torch.randn(BATCH_CUTS, inputs.shape[1])
        return functional.binary_cross_entropy_with_logits(
            score_cuts(weights, noisy, torch.relu), truth[chosen]
        )

    return _optimise(weights, measure_loss, steps)


def _initialise(
    biased: dict[str, tuple[int, int]], plain: dict[str, tuple[int, int]], seed: int
) -> Parameters:
    torch.manual_seed(seed)
    weights = {
        name: torch.randn(size) * 0.7 * size[0] ** -0.5 for name, size in (biased | plain).items()
    }
    weights |= {f"{name}.bias": torch.zeros(size[1]) for name, size in biased.items()}
    return {name: values.requires_grad_() for name, values in weights.items()}


def _optimise(weights: Parameters, measure_loss: Callable[[], Tensor], steps: int) -> Weights:
    """Train the inner matrices by Muon, which needs far fewer steps, and the rest by Adam."""
    inner = {name for name, w in weights.items() if w.ndim == 2 and min(w.shape) >= MESSAGE // 2}
    optimisers = [
        torch.optim.Muon(
            [w for n, w in weights.items() if n in inner], MUON_RATE, MUON_DECAY, ns_steps=4
        ),
        torch.optim.AdamW([w for n, w in weights.items() if n not in inner], ADAM_RATE, fused=True),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            one, lambda n: min((n + 1) / WARM_UP_STEPS, 1, 1.5 * (1 - n / steps))
        )
        for one in optimisers
    ]
    optimisers[0].register_step_pre_hook(lambda *_: _clip_gradients(weights))
    descend((measure_loss() for _ in range(steps)), steps, schedules)
    return {name: values.detach().numpy().astype(np.float16) for name, values in weights.items()}


def _clip_gradients(weights: Parameters) -> None:
    if not torch.nn.utils.clip_grad_norm_(weights.values(), 1.0, foreach=True).isfinite():
        raise DivergedError("the fit diverged: start again with another --seed")


def _draw_batches(examples: Sequence[GraphExample], random: Random) -> Iterator[list[GraphExample]]:
    """Endless batches of one size, since each new shape costs PyTorch a compilation."""
    # A larger example would fill a batch as padding, and leave its loss undefined.
    examples = [example for example in examples if len(example.nodes) < BATCH_LINES]
    batch, lines = [], 0
    while True:
        for example in random.sample(examples, len(examples)):
            batch.append(example)
            lines += len(example.nodes)
            if lines >= BATCH_LINES:
                batch[-1] = example.cut(len(example.nodes) - (lines - BATCH_LINES))
                yield batch
                batch, lines = [], 0


def _measure_loss(weights: Parameters, batch: list[GraphExample], one_of: bool) -> Tensor:
    nodes, neighbours, edges, kinds, relations, importance = (
        torch.from_numpy(np.concatenate([getattr(example, field.name) for example in batch]))
        for field in fields(GraphExample)
    )
    sizes = torch.tensor([len(example.nodes) for example in batch])
    pages = torch.repeat_interleave(sizes)
    member = functional.one_hot(pages).bfloat16()  # which trains several times as fast
    answers = forward(
        {name: values.bfloat16() for name, values in weights.items()},
        nodes.bfloat16() * (torch.rand(nodes.shape) > DROPOUT),
        neighbours + (sizes.cumsum(0) - sizes)[pages, None],
        edges.bfloat16(),
        take=lambda rows, at: rows.index_select(0, at.flatten()).view(*at.shape, -1),
        pool=lambda rows: member @ ((member / sizes).T @ rows),
        relu=torch.relu,
    )
    lines, pairs = (answer.float() for answer in answers)
    if one_of:
        of_lines = lines.logsumexp(1) - lines.masked_fill(kinds == 0, -1e4).logsumexp(1)
    else:
        of_lines = _cross_entropy(lines, kinds).sum(1)
    of_pairs = _cross_entropy(pairs, relations).sum((1, 2)) / 2
    return torch.sum((of_lines + of_pairs) * importance) / importance.float().sum()


def _cross_entropy(logits: Tensor, truth: Tensor) -> Tensor:
    """Binary, and zero where the truth is NaN."""
    smoothed = truth.float().nan_to_num() * (1 - 2 * LABEL_SMOOTHING) + LABEL_SMOOTHING
    each = functional.binary_cross_entropy_with_logits(logits, smoothed, reduction="none")
    return each * truth.isfinite()
