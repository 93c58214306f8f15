"""The steps of one stage, and the score on examples that were held out."""

from collections.abc import Iterator
from typing import Any

import msgspec
import torch
from torch import nn

from export.training.errors import DivergedError, RecipeError
from export.training.learner import EncodedExample, Learner
from export.training.recipe import Stage, TrainingRecipe

MAX_GRADIENT_NORM = 1.0
BETAS = (0.9, 0.98)  # a shorter memory than Adam's own, which transformers are steadier with


class Score(msgspec.Struct):
    """Percentages. An answer is exact here just when greedy decoding would write it."""

    examples: int
    exact: float
    tokens: float


class StageLoop:
    def __init__(self, learner: Learner, recipe: TrainingRecipe, stage: Stage, device: str) -> None:
        self._learner, self._recipe, self._stage, self._device = learner, recipe, stage, device
        self._trained = _freeze(learner, stage)
        self._optimizers = _make_optimizers(learner.model, recipe, stage)

    def learn(self, batch: list[EncodedExample], step: int) -> float:
        """One step; gives the loss."""
        for module in self._learner.model.modules():  # a frozen norm keeps its statistics too
            own = list(module.parameters(recurse=False))
            module.training = not own or any(weight.requires_grad for weight in own)
        total = sum(self._weights(batch))
        loss = torch.zeros((), device=self._device)
        for piece, logits, answers in self._forward_in_pieces(batch):
            losses = nn.functional.cross_entropy(logits.float(), answers, reduction="none")
            share = losses @ torch.tensor(self._weights(piece), device=self._device) / total
            share.backward()
            loss += share.detach()
        if not nn.utils.clip_grad_norm_(self._trained, MAX_GRADIENT_NORM, foreach=True).isfinite():
            raise DivergedError(
                f"the stage `{self._stage.name}` diverged at step {step + 1}: "
                "start again with a lower learning rate"
            )
        for optimizer in self._optimizers:
            for group in optimizer.param_groups:
                group["lr"] = self._stage.rate_at(step)
            optimizer.step()
            optimizer.zero_grad()
        return loss.item()

    @torch.no_grad()
    def score(self, batch: list[EncodedExample]) -> Score:
        self._learner.model.eval()
        right: list[torch.Tensor] = []
        for piece, logits, answers in self._forward_in_pieces(batch):
            right += (logits.argmax(-1) == answers).split([len(one.answer) for one in piece])
        exact = sum(bool(tokens.all()) for tokens in right) / len(right)
        return Score(len(right), 100 * exact, 100 * torch.cat(right).float().mean().item())

    def state(self) -> list[dict[str, Any]]:
        return [optimizer.state_dict() for optimizer in self._optimizers]

    def restore(self, states: list[dict[str, Any]]) -> None:
        for optimizer, state in zip(self._optimizers, states, strict=True):
            optimizer.load_state_dict(state)

    def _weights(self, batch: list[EncodedExample]) -> list[float]:
        weight = self._stage.structure_weight
        return [weight if marked else 1.0 for encoded in batch for marked in encoded.structural]

    def _forward_in_pieces(
        self, batch: list[EncodedExample]
    ) -> Iterator[tuple[list[EncodedExample], torch.Tensor, torch.Tensor]]:
        for start in range(0, len(batch), self._recipe.at_once):
            piece = batch[start : start + self._recipe.at_once]
            with torch.autocast(self._device, torch.bfloat16, self._recipe.bfloat16):
                logits = self._learner.logits(piece)
            answers = [token for encoded in piece for token in encoded.answer]
            yield piece, logits, torch.tensor(answers, device=self._device)


def select_trained_weights(learner: Learner, stage: Stage) -> set[nn.Parameter]:
    norms = [module for module in learner.model.modules() if "Norm" in type(module).__name__]
    parts = learner.parts | {"norms": norms}
    frozen, unfrozen = (
        {weight for name in names for module in parts[name] for weight in module.parameters()}
        for names in (stage.frozen, stage.unfrozen)
    )
    if trained := set(learner.model.parameters()) - (frozen - unfrozen):
        return trained
    raise RecipeError(f"the stage `{stage.name}` freezes the whole model")


def _freeze(learner: Learner, stage: Stage) -> list[nn.Parameter]:
    trained = select_trained_weights(learner, stage)
    return [w for w in learner.model.parameters() if w.requires_grad_(w in trained).requires_grad]


def _make_optimizers(
    model: nn.Module, recipe: TrainingRecipe, stage: Stage
) -> list[torch.optim.Optimizer]:
    """Muon takes only the hidden layers' matrices. Biases and norms do not decay."""
    tables = [module.weight for module in model.modules() if isinstance(module, nn.Embedding)]
    hidden = {
        module.weight
        for module in model.modules()
        if recipe.optimizer == "muon"
        and isinstance(module, nn.Linear)
        and all(module.weight.shape != table.shape for table in tables)
    }
    trained = [weight for weight in model.parameters() if weight.requires_grad]
    rest = [weight for weight in trained if weight not in hidden]
    groups = [
        {"params": [w for w in rest if w.ndim > 1], "weight_decay": stage.weight_decay},
        {"params": [w for w in rest if w.ndim <= 1], "weight_decay": 0.0},
    ]
    adam = torch.optim.AdamW(groups, betas=BETAS, fused=True)
    if matrices := [weight for weight in trained if weight in hidden]:
        decay = stage.weight_decay
        return [
            adam,
            torch.optim.Muon(matrices, weight_decay=decay, adjust_lr_fn="match_rms_adamw"),
        ]
    return [adam]
