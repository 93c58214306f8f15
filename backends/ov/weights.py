"""A model's weights, mapped by us, so that their pages can go once the kernels have a copy."""

import mmap
from pathlib import Path

import numpy as np
import openvino as ov


class MappedModel:
    def __init__(self, core: ov.Core, path: Path) -> None:
        with weights_file(path).open("rb") as file:
            self._mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        weights = ov.Tensor(np.frombuffer(self._mapping, np.uint8), shared_memory=True)
        self.model = core.read_model(path.read_bytes(), weights)

    def release(self) -> None:
        """What is still needed comes back from the file."""
        self._mapping.madvise(mmap.MADV_DONTNEED)


def weights_file(path: Path) -> Path:
    return path.with_suffix(".bin")
