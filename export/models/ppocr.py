"""PP-OCRv6: the text line detector and the CTC reader."""

import json
from pathlib import Path
from typing import Any

import torch
from transformers import PPOCRV6SmallDetForObjectDetection, PPOCRV6SmallRecForTextRecognition

from appliance.recognize import detector, reader
from export.models.checkpoint import Normalise, fill, read_json, read_weights
from export.models.family import GraphSource, ModelSource


class DetectorGraph(torch.nn.Module):
    def __init__(self, normalise: Normalise, model: torch.nn.Module) -> None:
        super().__init__()
        self.normalise, self.model = normalise, model

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        text: torch.Tensor = self.model(self.normalise(pixels)).last_hidden_state
        return text


class ReaderGraph(torch.nn.Module):
    """Gives each step's best class alone: the full scores are 9 MB a line."""

    def __init__(self, normalise: Normalise, model: Any) -> None:
        super().__init__()
        self.normalise, self.model = normalise, model

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        probabilities, classes = self.model(self.normalise(pixels)).last_hidden_state.max(-1)
        return classes, probabilities


def load_detector(folder: Path) -> ModelSource:
    # The defaults are those of transformers' processor, which states them in RGB order.
    processor = {"image_mean": [0.406, 0.456, 0.485], "image_std": [0.225, 0.224, 0.229]}
    processor |= read_json(folder / "preprocessor_config.json")
    model = _load_for_rgb(PPOCRV6SmallDetForObjectDetection, folder)
    sides = (detector.SIDE_STEP, 1024, detector.TILE_SIDE)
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
    processor = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3, "size": {"height": 48}}
    processor |= read_json(folder / "preprocessor_config.json")
    model = _load_for_rgb(PPOCRV6SmallRecForTextRecognition, folder)
    alphabet = processor.get("character_list", [])
    if len(alphabet) != model.config.head_out_channels:
        raise ValueError(
            f"the reader has {model.config.head_out_channels} classes, but `character_list` in "
            f"preprocessor_config.json names {len(alphabet)} (the blank comes first)"
        )
    height = processor["size"]["height"]  # type: ignore[call-overload]
    graph = GraphSource(
        ReaderGraph(_normalise(processor, step=-1), model),
        example={"pixels": torch.zeros(1, height, 320, 3, dtype=torch.uint8)},
        outputs=["classes", "probabilities"],
        dynamic_axes={"pixels": {2: "width"}},
        axis_ranges={"width": (reader.WIDTHS[0], 960, reader.WIDTHS[-1])},
    )
    assets = {"alphabet.json": json.dumps(alphabet, ensure_ascii=False).encode()}
    return ModelSource("pp_ocrv6_small_rec", {"reader": graph}, {"height": height}, assets)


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
