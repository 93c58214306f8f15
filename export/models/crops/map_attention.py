"""Attention over a map of (rows, height, width, channels): in windows, or as a raster scan."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, scaled_dot_product_attention


class MapAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query_key_value = nn.Linear(width, 3 * width)
        self.output = nn.Linear(width, width)

    def project(self, groups: Tensor) -> tuple[Tensor, ...]:
        """From (groups, places, channels) to three of (groups, heads, places, channels)."""
        projected: Tensor = self.query_key_value(groups).unflatten(2, (3 * self.heads, -1))
        return projected.transpose(1, 2).chunk(3, dim=1)


class RasterScanAttention(MapAttention):
    """Attention along each row gives the values of attention down each column.

    Every place so draws on every other, at a cost of HW(H + W) and not (HW)².
    """

    def forward(self, hidden: Tensor) -> Tensor:
        rows, height, width, channels = hidden.shape

        def by_column(by_row: Tensor) -> Tensor:
            spread = by_row.reshape(rows, height, self.heads, width, -1)
            return spread.transpose(1, 3).flatten(0, 1)

        query, key, value = self.project(hidden.flatten(0, 1))
        across = scaled_dot_product_attention(query, key, value)
        down = scaled_dot_product_attention(by_column(query), by_column(key), by_column(across))
        attended = down.reshape(rows, width, self.heads, height, -1).permute(0, 3, 1, 2, 4)
        output: Tensor = self.output(attended.reshape(rows, height, width, channels))
        return output


class WindowAttention(MapAttention):
    """Swin's, never shifted. The zeros that fill the last windows are attended to, as there."""

    def __init__(self, width: int, heads: int, window: int) -> None:
        super().__init__(width, heads)
        self.window = window
        self.offset_bias = nn.Parameter(torch.zeros((2 * window - 1) ** 2, heads))
        places = torch.cartesian_prod(torch.arange(window), torch.arange(window))
        down, across = (places[:, None] - places[None] + window - 1).unbind(2)
        self.offsets = nn.Buffer(down * (2 * window - 1) + across, persistent=False)

    def forward(self, hidden: Tensor) -> Tensor:
        rows, height, width, channels = hidden.shape
        side = self.window
        down, across = -(-height // side), -(-width // side)
        filled = pad(hidden, (0, 0, 0, across * side - width, 0, down * side - height))
        windows = filled.reshape(rows * down, side, across, side * channels).transpose(1, 2)
        query, key, value = self.project(windows.reshape(-1, side * side, channels))
        bias = self.offset_bias[self.offsets].permute(2, 0, 1)[None]
        attended = scaled_dot_product_attention(query, key, value, bias).transpose(1, 2)
        bands = attended.reshape(rows * down, across, side, side * channels).transpose(1, 2)
        whole = bands.reshape(rows, down * side, across * side, channels)
        output: Tensor = self.output(whole[:, :height, :width])
        return output
