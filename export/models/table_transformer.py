"""Table Transformer: the rows, columns and spanning cells of a table."""

import re
from pathlib import Path

import torch
from transformers import ResNetConfig, TableTransformerConfig, TableTransformerForObjectDetection

from appliance.models import table
from export.models.checkpoint import Normalise, fill, read_json, read_weights
from export.models.family import GraphSource, ModelSource

# The published backbone is timm's, which needs torchvision. transformers has the same network.
BACKBONE = "model.backbone.conv_encoder.model."
TIMM_NAMES = {
    r"^conv1": "embedder.embedder.convolution",
    r"^bn1": "embedder.embedder.normalization",
    r"^layer(\d)": lambda found: f"encoder.stages.{int(found[1]) - 1}.layers",
    r"conv(\d)": lambda found: f"layer.{int(found[1]) - 1}.convolution",
    r"bn(\d)": lambda found: f"layer.{int(found[1]) - 1}.normalization",
    r"downsample\.0": "shortcut.convolution",
    r"downsample\.1": "shortcut.normalization",
}


class TableGraph(torch.nn.Module):
    def __init__(self, normalise: Normalise, model: torch.nn.Module) -> None:
        super().__init__()
        self.normalise, self.model = normalise, model

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        found = self.model(self.normalise(pixels))
        return found.logits.softmax(-1), found.pred_boxes


def load(folder: Path) -> ModelSource:
    stored = read_json(folder / "config.json")
    if (stored.get("backbone_config") or {}).get("model_type") != "resnet":
        stored["backbone_config"] = ResNetConfig(
            layer_type="basic",
            depths=[2, 2, 2, 2],
            hidden_sizes=[64, 128, 256, 512],
            out_features=["stage4"],
        )
    config = TableTransformerConfig(**stored)
    weights = {_own_name(name): weight for name, weight in read_weights(folder).items()}
    model = fill(TableTransformerForObjectDetection(config), weights)
    processor = read_json(folder / "preprocessor_config.json")
    normalise = Normalise(
        processor["image_mean"], processor["image_std"], processor.get("rescale_factor", 1 / 255)
    )
    sides = (table.SIDE_STEP, 480, table.LONG_SIDE)
    graph = GraphSource(
        TableGraph(normalise, model),
        example={"pixels": torch.zeros(1, 320, 480, 3, dtype=torch.uint8)},
        outputs=["probabilities", "boxes"],
        dynamic_axes={"pixels": {1: "height", 2: "width"}},
        axis_ranges={"height": sides, "width": sides},
    )
    labels = [config.id2label[number] for number in range(config.num_labels)]
    return ModelSource("table-transformer", {"table": graph}, {"labels": labels})


def _own_name(name: str) -> str:
    if not name.startswith(BACKBONE):
        return name
    name = name.removeprefix(BACKBONE)
    for pattern, replacement in TIMM_NAMES.items():
        name = re.sub(pattern, replacement, name)  # type: ignore[call-overload]
    return BACKBONE + name
