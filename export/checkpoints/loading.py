"""A checkpoint as PyTorch modules, whatever form its weights came in."""

import contextlib
import importlib
import pickle
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import torch
from safetensors import SafetensorError
from safetensors.torch import save_file

from export.checkpoints.sources import SAFE_WEIGHTS, Checkpoint
from export.errors import CheckpointError
from export.models.family import ModelSource

Loaded = TypeVar("Loaded")

# Where trainers put the state dict, beside the optimizer's.
STATE_KEYS = ("state_dict", "model_state_dict", "model")
# What DistributedDataParallel and torch.compile add to every name.
WRAPPER_PREFIXES = ("module.", "_orig_mod.")
CAUSE_LENGTH = 400  # PyTorch lists every weight that does not fit


@contextlib.contextmanager
def open_checkpoint(checkpoint: Checkpoint) -> Iterator[ModelSource]:
    load = getattr(importlib.import_module(checkpoint.family.module), checkpoint.family.loader)
    with open_checkpoint_with(load, checkpoint) as source:
        yield source


@contextlib.contextmanager
def open_checkpoint_with(
    load: Callable[[Path], Loaded], checkpoint: Checkpoint
) -> Iterator[Loaded]:
    """Give what `load` makes of a folder in the hub's layout, with weights in safetensors."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for path in checkpoint.settings:
            (folder / path.name).symlink_to(path.absolute())
        if checkpoint.weights.suffix == ".safetensors":
            (folder / SAFE_WEIGHTS).symlink_to(checkpoint.weights.absolute())
        else:
            save_file(_state_dict(checkpoint.weights), folder / SAFE_WEIGHTS, {"format": "pt"})
        try:
            source = load(folder)
        except (OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
            cause = " ".join(str(error).replace(f"{folder}/", "").split())[:CAUSE_LENGTH]
            raise CheckpointError(
                f"{checkpoint.source} does not load as a {checkpoint.family.role}: "
                f"{type(error).__name__}: {cause}"
            ) from error
        yield source


def _state_dict(path: Path) -> dict[str, torch.Tensor]:
    refusal = CheckpointError(
        f"{path} is not a plain state dict, and nothing else is unpickled: "
        "save `model.state_dict()`"
    )
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, IndexError, KeyError) as error:
        raise refusal from error
    if not isinstance(stored, dict):
        raise refusal
    state = next((stored[key] for key in STATE_KEYS if isinstance(stored.get(key), dict)), stored)
    if not state or not all(isinstance(weight, torch.Tensor) for weight in state.values()):
        raise refusal
    for prefix in WRAPPER_PREFIXES:
        if all(name.startswith(prefix) for name in state):
            state = {name.removeprefix(prefix): weight for name, weight in state.items()}
    # Cloned, since safetensors refuses tied weights.
    return {name: weight.contiguous().clone() for name, weight in state.items()}
