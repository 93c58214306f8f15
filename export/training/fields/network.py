"""Train the ensemble that appliance.scoring.Network runs. Each member is kept from one fold."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from appliance.fields.features.labelling import ROLE
from appliance.scoring import Weights
from export.training.fields.encoding import Bags, Encoded, Numbers
from export.training.fields.examples import FOLDS, weigh_groups
from export.training.scorers.descent import descend

_WIDTH, _HIDDEN = 32, 24
_BATCH = 24  # documents
_LEARNING_RATE, _WEIGHT_DECAY = 0.005, 0.3
_EPS = 1e-3  # far above Adam's usual, so that a rare word moves less than a common one
_REPEATS = 3  # in an epoch, of a scanned document that is alone in its group
# Shares that are hidden, so that no one word is leant on and a site's own profile works too.
_WORD_DROPOUT, _OTHER_DROPOUT, _ROLE_DROPOUT = 0.5, 0.2, 0.12


class _Ensemble(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.embeddings = nn.Parameter(torch.randn(features, FOLDS * _WIDTH) * 0.02)
        self.hidden = nn.Parameter(torch.randn(FOLDS, _WIDTH, _HIDDEN) / _WIDTH**0.5)
        self.bias = nn.Parameter(torch.zeros(FOLDS, 1, _HIDDEN))
        self.output = nn.Parameter(torch.randn(FOLDS, _HIDDEN, 1) / _HIDDEN**0.5)

    def embed(self, bags: Bags) -> Tensor:
        starts = torch.from_numpy((np.cumsum(bags.sizes) - bags.sizes).astype(np.int32))
        features = torch.from_numpy(bags.features)
        return nn.functional.embedding_bag(features, self.embeddings, starts, mode="sum")

    def forward(self, candidates: Bags, entries: Bags, candidate_of: Tensor) -> Tensor:
        """Entries by members."""
        embedded = self.embed(candidates).index_select(0, candidate_of) + self.embed(entries)
        first = embedded.relu().view(-1, FOLDS, _WIDTH).transpose(0, 1)
        return (torch.baddbmm(self.bias, first, self.hidden).relu() @ self.output)[..., 0].T

    def pack(self, features: list[str], shown: NDArray[np.float64]) -> Weights:
        """`shown` is how often each feature was let through; from now on it always is."""
        arrays = {name: value.detach().numpy() for name, value in self.named_parameters()}
        embeddings = arrays["embeddings"].reshape(-1, FOLDS, _WIDTH) * shown[:, None, None]
        scale = np.abs(embeddings).max() / np.iinfo(np.int8).max
        return arrays | {
            "features": np.frombuffer("\n".join(features).encode(), np.uint8),
            "embeddings": (embeddings / scale).round().astype(np.int8),
            "scale": np.array(scale, np.float32),
        }


class _Masking:
    """Renumbers features, and leaves out those that were pruned or are hidden by chance."""

    def __init__(self, features: list[str], renumbered: Numbers, seed: int) -> None:
        self._renumbered, self.random = renumbered, np.random.default_rng(seed)
        self._roles = np.array([name.startswith(ROLE) for name in features])
        worded = np.array([": " in name for name in features]) & ~self._roles
        self.shown = 1 - np.where(worded, _WORD_DROPOUT, _OTHER_DROPOUT * ~self._roles)
        self.shown[0] = 0

    def apply(self, parts: list[Bags], nameless: Sequence[bool]) -> Bags:
        bags = Bags.join(parts)
        features = self._renumbered[bags.features]
        kept = self.random.random(len(features), np.float32) < self.shown[features]
        anonymous = np.repeat(nameless, [len(part.features) for part in parts])
        kept &= ~(self._roles[features] & anonymous)
        so_far = np.concatenate([[0], np.cumsum(kept)])[np.cumsum(bags.sizes)]
        return Bags(features[kept], np.diff(so_far, prepend=0))


def fit_network(
    documents: list[Encoded], features: list[str], renumbered: Numbers, epochs: int, seed: int
) -> Weights:
    torch.manual_seed(seed)
    ensemble, masking = _Ensemble(len(features)), _Masking(features, renumbered, seed)
    weights = weigh_groups([document.group for document in documents])
    repeats = np.where([document.scanned for document in documents], _REPEATS * weights, 1)
    starts = range(0, round(repeats.sum()), _BATCH)
    optimiser = torch.optim.AdamW(
        ensemble.parameters(), weight_decay=_WEIGHT_DECAY, eps=_EPS, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _LEARNING_RATE, epochs * len(starts), pct_start=0.1, cycle_momentum=False
    )

    def draw_batches() -> Iterator[list[Encoded]]:
        # Evenly spaced draws give each document its number of turns, rounded up or down.
        draws = np.arange(masking.random.random(), repeats.sum())
        order = masking.random.permutation(np.searchsorted(repeats.cumsum(), draws))
        for start in starts:
            yield [documents[n] for n in order.take(range(start, start + _BATCH), mode="wrap")]

    batches = (batch for _ in range(epochs) for batch in draw_batches())
    losses = (_compute_loss(ensemble, batch, masking) for batch in batches)
    descend(losses, epochs * len(starts), [schedule])
    return ensemble.pack(features, masking.shown)


def _compute_loss(ensemble: _Ensemble, batch: list[Encoded], masking: _Masking) -> Tensor:
    """The negative log likelihood that a right entry wins, summed over a document's fields."""
    nameless = (masking.random.random(len(batch)) < _ROLE_DROPOUT).tolist()
    firsts = np.cumsum([0, *(len(document.candidates.sizes) for document in batch[:-1])])
    candidate_of = np.hstack([d.candidate_of + n for d, n in zip(batch, firsts, strict=True)])
    logits = ensemble(
        masking.apply([document.candidates for document in batch], nameless),
        masking.apply([document.entries for document in batch], nameless),
        torch.from_numpy(candidate_of),
    )
    sizes = torch.from_numpy(np.hstack([document.entries_per_field for document in batch]))
    field_of = torch.repeat_interleave(sizes)
    right = torch.from_numpy(np.hstack([document.right for document in batch]))
    losses = _logsumexp(logits, field_of) - _logsumexp(logits[right], field_of[right])
    folds = torch.tensor([d.fold for d in batch for _ in d.entries_per_field])
    return (losses * (folds[:, None] != torch.arange(FOLDS))).sum() / (len(batch) * FOLDS)


def _logsumexp(logits: Tensor, field_of: Tensor) -> Tensor:
    """Over the entries of each field."""
    blank = torch.zeros(int(field_of[-1]) + 1, FOLDS)
    places = field_of[:, None].expand_as(logits)
    most = blank.scatter_reduce(0, places, logits.detach(), "amax", include_self=False)
    return blank.index_add(0, field_of, (logits - most[field_of]).exp()).log() + most
