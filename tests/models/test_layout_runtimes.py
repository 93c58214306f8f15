"""Layout analysis on a box where only one of the CPU's runtimes works."""

import sys

import numpy as np
import pytest

from appliance.models.layout import LayoutModel
from export.synthetic import generate


@pytest.mark.parametrize(("runtime", "broken"), [("onnx", "ov"), ("ov", "ort")])
def test_either_runtime_alone_gives_the_same_analysis(monkeypatch, runtime, broken):
    page = generate("paper", 0, dpi=72)
    grey = np.ascontiguousarray(page.pixels[..., 1])
    lines = [line for block in page.blocks for line in block.lines]

    def analyse(model):
        return model.analyse(model.encode_image(grey), grey.shape[::-1], lines)

    usual = analyse(LayoutModel(("ov", "onnx")))
    monkeypatch.setitem(sys.modules, f"backends.{broken}.graph", None)  # its import now fails
    alone = analyse(LayoutModel((runtime,)))

    assert np.abs(alone.edge_probabilities - usual.edge_probabilities).mean() < 0.01
