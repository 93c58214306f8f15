"""PP-OCRv6: the text line detector and the CTC reader."""

import json
from pathlib import Path
from typing import Any

import torch
from torch.nn.utils.fusion import fuse_conv_bn_eval
from transformers import PPOCRV6SmallDetForObjectDetection, PPOCRV6SmallRecForTextRecognition

from appliance.recognize import detector, reader
from export.models.checkpoint import Normalise, fill, read_json, read_weights
from export.models.family import GraphSource, ModelSource

IMPOSSIBLE = -100.0  # a score that no real class falls to
RIVAL_GROUPS = 8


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


class ReaderGraph(torch.nn.Module):
    """Gives each step's two best classes, with their probabilities.

    A plain arg-max over 18,000 classes takes a third of the model's time. So the classes are dealt
    into groups; each group's maximum is one vector operation, and only the two best groups are
    searched. Their classes and the other groups' maxima hold nearly all of the probability.
    """

    GROUPS = 128

    def __init__(self, normalise: Normalise, model: Any) -> None:
        super().__init__()
        self.normalise, self.body, self.context = normalise, model.model, model.head.encoder
        head = model.head.head
        spare = -head.out_features % self.GROUPS + self.GROUPS * (head.out_features < self.GROUPS)
        self.head = torch.nn.Linear(head.in_features, head.out_features + spare)
        self.head.weight.data = torch.nn.functional.pad(head.weight.data, (0, 0, 0, spare))
        self.head.bias.data = torch.nn.functional.pad(head.bias.data, (0, spare), value=IMPOSSIBLE)

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        features = self.body(self.normalise(pixels)).last_hidden_state
        scores = self.head(self.context(features).last_hidden_state).unflatten(2, (-1, self.GROUPS))
        group_scores, groups = scores.amax(2).topk(RIVAL_GROUPS)
        members = scores.gather(3, groups[:, :, None, :2].expand(-1, -1, scores.shape[2], -1))
        candidates = torch.cat([members.flatten(2), group_scores[..., 2:]], 2)
        probabilities, places = candidates.softmax(2)[..., : 2 * scores.shape[2]].topk(2)
        return places // 2 * self.GROUPS + groups.gather(2, places % 2), probabilities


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
