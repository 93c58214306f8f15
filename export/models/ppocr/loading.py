"""PP-OCRv6: the text line detector and the CTC reader."""

import json
from pathlib import Path
from typing import Any

import torch
from transformers import PPOCRV6SmallDetForObjectDetection, PPOCRV6SmallRecForTextRecognition

from appliance.models import detector
from appliance.models.canvas import STEP
from export.models.checkpoint import Normalise, fill, read_json, read_weights
from export.models.family import GraphSource, ModelSource
from export.models.ppocr.detector import DetectorGraph
from export.models.ppocr.reader import ReaderGraph

# A glance has two rows of features where the full height has three.
GLANCE_SHARE = 2 / 3
# In steps. A glance takes most lines of a page whole, and the full height mostly single words.
CANVAS_STEPS = {"glance": 160, "reader": 72}
STEPS_PER_LINE = 6  # a canvas has room for lines that are this short on average


def load_detector(folder: Path) -> ModelSource:
    # The defaults are those of transformers' processor, which states them in RGB order.
    processor = {"image_mean": [0.406, 0.456, 0.485], "image_std": [0.225, 0.224, 0.229]}
    processor |= read_json(folder / "preprocessor_config.json")
    model = _load_for_rgb(PPOCRV6SmallDetForObjectDetection, folder)
    sides = (detector.SIDES[0], 1152, detector.SIDES[-1])
    graph = GraphSource(
        DetectorGraph(_normalise(processor, step=1), model),
        example={"pixels": torch.zeros(1, 256, 384, 3, dtype=torch.uint8)},
        outputs=["text"],
        dynamic_axes={"pixels": {1: "height", 2: "width"}},
        axis_ranges={"height": sides, "width": sides},
    )
    return ModelSource("pp_ocrv6_small_det", {"detector": graph})


def load_reader(folder: Path) -> ModelSource:
    # This processor states its statistics in BGR order.
    processor: dict[str, Any] = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    processor |= read_json(folder / "preprocessor_config.json")
    model = _load_for_rgb(PPOCRV6SmallRecForTextRecognition, folder)
    alphabet = processor.get("character_list", [])
    if len(alphabet) != model.config.head_out_channels:
        raise ValueError(
            f"the reader has {model.config.head_out_channels} classes, but `character_list` in "
            f"preprocessor_config.json names {len(alphabet)} (the blank comes first)"
        )
    height = processor.get("size", {}).get("height", 48)
    heights = {"glance": round(GLANCE_SHARE * height), "reader": height}
    module = ReaderGraph(_normalise(processor, step=-1), model)
    graphs = {
        name: GraphSource(
            module,
            example={
                "pixels": torch.zeros(1, heights[name], steps * STEP, 3, dtype=torch.uint8),
                "spans": torch.zeros(steps // STEPS_PER_LINE, steps),
            },
            outputs=["classes", "probabilities"],
        )
        for name, steps in CANVAS_STEPS.items()
    }
    assets = {"alphabet.json": json.dumps(alphabet, ensure_ascii=False).encode()}
    return ModelSource("pp_ocrv6_small_rec", graphs, assets=assets)


def _normalise(processor: dict[str, Any], step: int) -> Normalise:
    mean, deviation = processor["image_mean"][::step], processor["image_std"][::step]
    return Normalise(mean, deviation, processor.get("rescale_factor", 1 / 255))


def _load_for_rgb(architecture: Any, folder: Path) -> Any:
    """These models take BGR. Reversing their first filters spares swapping each image."""
    config = architecture.config_class.from_pretrained(folder)
    model = fill(architecture(config), read_weights(folder))
    first = next(layer for layer in model.modules() if isinstance(layer, torch.nn.Conv2d))
    first.weight.data = first.weight.data.flip(1)
    return model
