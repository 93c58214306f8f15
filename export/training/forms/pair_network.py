"""The pair network in PyTorch, layer for layer, with its examples and its training."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from appliance.forms.graph import SLOTS, FormGraph
from appliance.forms.network import ROUNDS, Relation, Role
from appliance.forms.pairs import describe_page
from appliance.forms.wording import LEXICAL, describe_text
from appliance.scoring import Weights
from export.training.forms.grids import write_form
from export.training.forms.sheet import Entity, TrueWord
from export.training.scorers.descent import descend

_NODE, _EDGE = 64, 32
_BATCH, _LEARNING_RATE = 10, 0.012  # the batch is in forms
_RAREST = 12  # a feature seen less often is left out
# Real forms have other words than ours. So these shares of fragments, and of words, are hidden.
_FRAGMENT_DROPOUT, _WORD_DROPOUT = 0.3, 0.25
_JITTER = 0.15  # of the measures, as real forms are less regular too
_ROLE_WEIGHT = 1 / 3  # in the loss, beside the ties
_NO_TIE = -100  # PyTorch's mark for a target that does not count

Numbers = NDArray[np.int64]


class PairExample(NamedTuple):
    graph: FormGraph
    features: Numbers
    owners: Numbers  # the fragment of each feature
    roles: Numbers
    ties: Numbers


def generate_examples(forms: int, seed: int) -> tuple[list[PairExample], list[str]]:
    """The examples, and the names of their features."""
    examples, numbers = [], {"": 0}
    for number in range(forms):
        fragments, graph = describe_page(*write_form(seed * forms + number).read())
        if graph is None:
            continue
        entities = []
        for fragment in fragments:
            words = (word for word, _ in fragment.words if isinstance(word, TrueWord))
            entities.append(Counter(word.entity for word in words).most_common(1)[0][0] or Entity())
        ties = [
            [_find_tie(entity, entities[n]) if n != own else _NO_TIE for n in near]
            for own, (entity, near) in enumerate(
                zip(entities, graph.neighbours.tolist(), strict=True)
            )
        ]
        wording = [describe_text(fragment.text) for fragment in fragments]
        features = [numbers.setdefault(name, len(numbers)) for names in wording for name in names]
        owners = np.repeat(np.arange(len(wording)), list(map(len, wording)))
        roles = np.array([entity.role for entity in entities])
        examples.append(PairExample(graph, np.array(features), owners, roles, np.array(ties)))
    common = np.bincount(np.hstack([example.features for example in examples])) >= _RAREST
    renumbered = np.where(common, np.cumsum(common), 0)
    names = ["", *(name for name, number in numbers.items() if common[number])]
    return [x._replace(features=renumbered[x.features]) for x in examples], names


def _find_tie(own: Entity, other: Entity) -> Relation:
    if own is other and own.role != Role.OTHER:
        return Relation.SAME_PHRASE
    if own.key is other:
        return Relation.ITS_KEY
    return Relation.ITS_VALUE if other.key is own else Relation.NOTHING


class _Network(nn.Module):
    def __init__(self, features: int, like: FormGraph) -> None:
        super().__init__()
        self.embeddings = nn.Parameter(torch.randn(features, _NODE) * 0.02)
        self.slots = nn.Parameter(torch.randn(SLOTS, _EDGE) * 0.5)
        sizes = {"nodes": (like.nodes.shape[1], _NODE), "edges": (like.edges.shape[2], _EDGE)}
        sizes |= {"roles": (_NODE, len(Role)), "ties": (_EDGE, len(Relation))}
        for n in range(ROUNDS):
            sizes |= {f"send{n}": (_NODE, 2 * _EDGE), f"pass{n}": (_EDGE, _EDGE)}
            sizes |= {f"gather{n}": (_NODE + SLOTS * _EDGE, _NODE), f"update{n}": (_NODE, _NODE)}
        self.layers = nn.ModuleDict({name: nn.Linear(*size) for name, size in sizes.items()})

    def forward(self, features: Tensor, starts: Tensor, *graph: Tensor) -> tuple[Tensor, Tensor]:
        layers, (described, tied, neighbours) = self.layers, graph
        nodes = nn.functional.embedding_bag(
            features, self.embeddings, starts, mode="sum", padding_idx=0
        )
        nodes = nodes + layers["nodes"](described)
        edges = layers["edges"](tied) + self.slots
        for number in range(ROUNDS):
            normal = nn.functional.rms_norm(nodes, [_NODE], eps=1e-5)
            own, other = layers[f"send{number}"](normal).chunk(2, dim=1)
            others = other.index_select(0, neighbours.flatten()).view_as(edges)
            messages = (layers[f"pass{number}"](edges) + own[:, None] + others).relu()
            messages = messages * tied[..., :1]
            edges = edges + messages
            hidden = layers[f"gather{number}"](torch.hstack([normal, messages.flatten(1)])).relu()
            nodes = nodes + layers[f"update{number}"](hidden)
        return layers["roles"](nodes), layers["ties"](edges)

    def pack(self, features: list[str]) -> Weights:
        weights = {}
        for name, value in self.named_parameters():
            array = value.detach().numpy().astype(np.float16)
            weights[name.removeprefix("layers.")] = array.T.copy() if "weight" in name else array
        weights["embeddings"][0] = 0
        return {**weights, "features": np.frombuffer("\n".join(features).encode(), np.uint8)}


def fit_pairs(examples: list[PairExample], features: list[str], epochs: int, seed: int) -> Weights:
    torch.manual_seed(seed)
    network, random = _Network(len(features), examples[0].graph), np.random.default_rng(seed)
    lexical = np.array([LEXICAL in name for name in features])
    named = dict(network.named_parameters())
    inner = [named.pop(name) for name in list(named) if name.removesuffix(".weight")[-1].isdigit()]
    optimisers = [
        torch.optim.Muon(inner, _LEARNING_RATE, weight_decay=0.03),
        torch.optim.AdamW(
            named.values(), _LEARNING_RATE / 2, weight_decay=0.1, eps=1e-6, fused=True
        ),
    ]
    batches = max(1, len(examples) // _BATCH)
    schedules = [
        torch.optim.lr_scheduler.LinearLR(x, 1, 0.01, epochs * batches) for x in optimisers
    ]
    losses = (
        _compute_loss(network, [examples[n] for n in batch], lexical, random)
        for _ in range(epochs)
        for batch in np.array_split(random.permutation(len(examples)), batches)
    )
    descend(losses, epochs * batches, schedules)
    return network.pack(features)


def _compute_loss(
    network: _Network,
    batch: list[PairExample],
    lexical: NDArray[np.bool_],
    random: np.random.Generator,
) -> Tensor:
    firsts = np.cumsum([0, *(len(example.roles) for example in batch)])
    placed = list(zip(batch, firsts, strict=False))
    features = np.hstack([example.features for example in batch])
    owners = np.hstack([example.owners + first for example, first in placed])
    hidden = (random.random(firsts[-1]) < _FRAGMENT_DROPOUT)[owners]
    kept = ~(lexical[features] & (hidden | (random.random(len(features)) < _WORD_DROPOUT)))
    nodes = np.vstack([example.graph.nodes for example in batch])
    inputs = [
        features[kept],
        np.searchsorted(owners[kept], np.arange(firsts[-1])),
        nodes + _JITTER * random.standard_normal(nodes.shape, np.float32),
        np.vstack([example.graph.edges for example in batch]),
        np.vstack([example.graph.neighbours + first for example, first in placed]),
    ]
    roles, ties = network(*map(torch.from_numpy, inputs))
    true_roles = torch.from_numpy(np.hstack([example.roles for example in batch]))
    true_ties = torch.from_numpy(np.vstack([example.ties for example in batch]))
    # Classes go before fragments: PyTorch is slow over a short last axis.
    of_roles = nn.functional.cross_entropy(roles.T[None], true_roles[None], label_smoothing=0.02)
    of_ties = nn.functional.cross_entropy(ties.flatten(0, 1).T[None], true_ties.flatten()[None])
    return _ROLE_WEIGHT * of_roles + of_ties
