"""The keys or values of many layers in one buffer, which changes its shape without a copy of it."""

import math

import numpy as np
import openvino as ov
from numpy.typing import NDArray


class LayerStack:
    """NumPy has no bfloat16, so it holds bare bits: (inputs, rows, heads, room, width)."""

    def __init__(self, request: ov.InferRequest, ports: list[ov.ConstOutput], rows: int) -> None:
        self._request, self._ports = request, ports
        heads, width = (ports[0].partial_shape[axis].get_length() for axis in (1, 3))
        self._shape = (len(ports), rows, heads, 0, width)
        self._store = np.zeros(0, np.uint16)

    def write(self, places: NDArray[np.intp], additions: NDArray[np.uint16]) -> None:
        """Additions beyond the places are padding."""
        stacked = additions.reshape(*self._shape[:3], -1, self._shape[4])
        self._bits(self._shape)[..., places, :] = stacked[..., : len(places), :]

    def arrange(self, rows: NDArray[np.intp] | None, room: int) -> None:
        """Keep these rows, or all. New room holds stale values, which the mask must hide."""
        inputs, count, heads, _, width = before = self._shape
        rows = np.arange(count) if rows is None else rows
        self._shape = (inputs, len(rows), heads, room, width)
        size = math.prod(self._shape)
        grows = size > len(self._store)
        # Unchecked, since the only views that outlive a call are the request's, set anew below.
        self._store.resize(max(size, len(self._store)), refcheck=False)
        old, new = self._bits(before), self._bits(self._shape)
        for place in reversed(range(inputs)) if grows else range(inputs):
            kept = old[place][rows, :, :room]
            new[place, :, :, : kept.shape[2]] = kept
        self._store.resize(size, refcheck=False)
        for port, bits in zip(self._ports, self._bits(self._shape), strict=True):
            self._request.set_tensor(port, ov.Tensor(bits, bits.shape, port.element_type))

    def _bits(self, shape: tuple[int, ...]) -> NDArray[np.uint16]:
        return self._store[: math.prod(shape)].reshape(shape)
