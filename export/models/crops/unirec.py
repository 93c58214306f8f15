"""UniRec's encoder, FocalSVTR: convolutions of growing reach in the place of attention."""

from torch import Tensor, nn
from torch.nn.functional import gelu

from export.models.checkpoint import Normalise
from export.models.crops.architecture import Architecture
from export.models.crops.layers import MLP_RATIO, FeedForward, MapConvolution

KERNELS = (3, 5, 7)


class UniRecEncoder(nn.Module):
    """RGB bytes of (rows, height, width, 3) to features of (rows, places, channels)."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        widths = architecture.widths
        self.normalise = Normalise([0.5] * 3, [0.5] * 3, 1 / 255)
        self.stem = nn.Sequential(
            _stem_half(3, widths[0] // 2), _stem_half(widths[0] // 2, widths[0])
        )
        self.stages = nn.ModuleList(
            nn.Sequential(*(_FocalBlock(width) for _ in range(depth)))
            for width, depth in zip(widths, architecture.depths, strict=True)
        )
        halvings = (
            nn.Sequential(MapConvolution(width, 2 * width, 2, stride=2), nn.LayerNorm(2 * width))
            for width in widths[:-1]
        )
        self.after = nn.ModuleList([*halvings, nn.Linear(widths[-1], widths[-1])])

    def forward(self, pixels: Tensor) -> Tensor:
        hidden: Tensor = self.stem(self.normalise(pixels)).permute(0, 2, 3, 1)
        for stage, after in zip(self.stages, self.after, strict=True):
            hidden = after(stage(hidden))
        return hidden.flatten(1, 2)


def _stem_half(before: int, after: int) -> nn.Module:
    convolution = nn.Conv2d(before, after, 3, stride=2, padding=1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.GELU())


class _FocalBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.parts = [width, width, *[1] * (len(KERNELS) + 1)]
        self.query_context_gates = nn.Linear(width, sum(self.parts))
        self.levels = nn.ModuleList(
            MapConvolution(width, width, kernel, padding="same", groups=width, bias=False)
            for kernel in KERNELS
        )
        self.modulator = nn.Linear(width, width)
        self.output = nn.Linear(width, width)
        self.mlp = FeedForward(width, MLP_RATIO * width, nn.GELU())

    def forward(self, hidden: Tensor) -> Tensor:
        projected = self.query_context_gates(self.norm(hidden))
        query, context, *gates, whole_gate = projected.split(self.parts, dim=3)
        gated = []
        for level, gate in zip(self.levels, gates, strict=True):
            context = gelu(level(context))
            gated.append(context * gate)
        gathered = sum(gated, gelu(context.mean((1, 2), keepdim=True)) * whole_gate)
        output: Tensor = self.mlp(hidden + self.output(query * self.modulator(gathered)))
        return output
