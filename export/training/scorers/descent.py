"""Gradient descent, for the small networks that PyTorch trains."""

from collections.abc import Iterable, Sequence
from statistics import fmean

import torch
from torch.optim.lr_scheduler import LRScheduler

from export import progress

REPORTS = 10


def descend(losses: Iterable[torch.Tensor], steps: int, schedules: Sequence[LRScheduler]) -> None:
    """Take a step of each schedule's optimiser for each loss, which must be computed on demand."""
    recent = []
    for step, loss in enumerate(losses, 1):
        torch.autograd.backward(loss)
        for schedule in schedules:
            schedule.optimizer.step()
            schedule.optimizer.zero_grad()
            schedule.step()
        recent.append(loss.item())
        if step % max(1, steps // REPORTS) == 0:
            progress.say(f"step {step} of {steps}: loss {fmean(recent):.4f}")
            recent.clear()
