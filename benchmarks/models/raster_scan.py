"""Raster-Scan Attention against window and global attention: one layer on each stage's map.

Global attention is given twice: with its scores held whole, as the paper compares it, and by
PyTorch's fused kernel, which the other two use. Memory is the peak of PyTorch's tensors.
"""

import os
from contextlib import nullcontext
from itertools import accumulate

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

from benchmarks.meters import time_call
from export.models.crops.architecture import STEM_STRIDE
from export.models.crops.map_attention import MapAttention, RasterScanAttention, WindowAttention
from tests.support.models.seeded_crops import PUBLISHED

SIZES = (192, 672), (384, 1344)
MOST_SCORE_BYTES = 2.5e9
LEAST_SECONDS = 0.2  # for which each layer is run again and again


class GlobalAttention(MapAttention):
    def __init__(self, width: int, heads: int, fused: bool) -> None:
        super().__init__(width, heads)
        self.fused = fused

    def forward(self, hidden: Tensor) -> Tensor:
        query, key, value = self.project(hidden.flatten(1, 2))
        with nullcontext() if self.fused else sdpa_kernel(SDPBackend.MATH):
            attended = scaled_dot_product_attention(query, key, value)
        output: Tensor = self.output(attended.transpose(1, 2).reshape(hidden.shape))
        return output


def measure(layer: MapAttention, hidden: Tensor) -> str:
    """The fastest run, of which the first is watched for its memory."""
    with torch.autograd.profiler.profile(profile_memory=True) as watched:
        seconds = [time_call(layer, hidden)]
    while sum(seconds) < LEAST_SECONDS:
        seconds.append(time_call(layer, hidden))
    assert watched.kineto_results
    events = sorted(watched.kineto_results.events(), key=lambda event: event.start_ns())
    peak = max(accumulate(event.nbytes() for event in events if event.name() == "[memory]"))
    return f"{1e3 * min(seconds):.1f} ms, {peak / 1e6:.0f} MB"


@torch.no_grad()
def main() -> None:
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    paper = PUBLISHED["unimernet-raster-scan"]
    print("| input | map | window | Raster-Scan | global, fused | global, whole scores |")
    print("|---" * 6 + "|")
    for size in SIZES:
        for stage, (width, heads) in enumerate(zip(paper.widths, paper.heads, strict=True)):
            down, across = (side // (STEM_STRIDE << stage) for side in size)
            hidden = torch.randn(1, down, across, width)
            score_bytes = 4 * heads * (down * across) ** 2
            cells = [
                f"{size[0]}x{size[1]}",
                f"{down}x{across}x{width}",
                measure(WindowAttention(width, heads, paper.window), hidden),
                measure(RasterScanAttention(width, heads), hidden),
                measure(GlobalAttention(width, heads, fused=True), hidden),
                measure(GlobalAttention(width, heads, fused=False), hidden)
                if score_bytes < MOST_SCORE_BYTES
                else f"not run: {score_bytes / 1e9:.0f} GB of scores",
            ]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
