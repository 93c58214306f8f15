"""What a family of checkpoints hands to the exporter."""

from dataclasses import dataclass, field
from typing import Any

import torch


@dataclass(frozen=True)
class GraphSource:
    """A PyTorch module that becomes one graph of the bundle."""

    module: torch.nn.Module
    example: dict[str, torch.Tensor]  # input name to tensor, in the order of `forward`
    outputs: list[str]
    # Input name to {axis: name}. Axes of one name have one length; all other axes are fixed.
    dynamic_axes: dict[str, dict[int, str]] = field(default_factory=dict)
    # The smallest, usual and largest length of each named axis.
    axis_ranges: dict[str, tuple[int, int, int]] = field(default_factory=dict)
    # A decoder's past inputs, each with the output that holds its next value.
    cache: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ModelSource:
    """A loaded checkpoint. Each family's module has `load(folder) -> ModelSource`."""

    family: str
    graphs: dict[str, GraphSource]
    settings: dict[str, Any] = field(default_factory=dict)  # goes into the manifest
    assets: dict[str, bytes] = field(default_factory=dict)  # file name to content
