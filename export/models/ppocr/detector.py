"""PP-OCRv6's detector, restated so that a processor runs it faster."""

from typing import Any

import torch
from torch.nn.utils.fusion import fuse_conv_bn_eval

from export.models.checkpoint import Normalise


class DetectorGraph(torch.nn.Module):
    """Gives the probability of text at each pixel.

    The head's two 2x2 transposed convolutions never mix neighbours, so they are restated as 1x1
    convolutions that give the 16 pixels of each cell as channels. That is a fifth less time in all.
    """

    def __init__(self, normalise: Normalise, model: Any) -> None:
        super().__init__()
        self.normalise, self.body, self.reduce = normalise, model.model, model.head.conv_down
        up, final = model.head.conv_up, model.head.conv_final
        first = fuse_conv_bn_eval(up.convolution, up.norm, transpose=True)
        self.quarters, self.activation = _pointwise(first, copies=1), up.act_fn
        self.sixteenths = _pointwise(final, copies=4)
        raster = torch.arange(16).view(2, 2, 2, 2).permute(0, 2, 1, 3).flatten()
        for parameter in self.sixteenths.parameters():
            parameter.data = parameter.data[raster]

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        features = self.reduce(self.body(self.normalise(pixels)).last_hidden_state)
        text = self.sixteenths(self.activation(self.quarters(features))).sigmoid()
        return torch.nn.functional.pixel_shuffle(text, 4)


def _pointwise(transposed: Any, copies: int) -> torch.nn.Conv2d:
    """One output channel for each copy of the input, position in the kernel, and filter."""
    if transposed.kernel_size != (2, 2):
        raise ValueError("the detector's head must upsample with 2x2 kernels")
    matrix = torch.block_diag(*[transposed.weight.data.permute(2, 3, 1, 0).flatten(0, 2)] * copies)
    layer = torch.nn.Conv2d(matrix.shape[1], matrix.shape[0], 1)
    layer.weight = torch.nn.Parameter(matrix[..., None, None])
    layer.bias = torch.nn.Parameter(transposed.bias.data.repeat(4 * copies))
    return layer
