"""The ways to prepare each graph, fastest first. The gate takes the first that it passes."""

from dataclasses import dataclass
from typing import Literal

from backends.bundle import Precision, Target

Wanted = Literal["auto", "int8", "int4", "float"]


@dataclass(frozen=True)
class Recipe:
    """Dense layers are full convolutions and products with a weight matrix. Those that match
    `activations` compute in INT8, and the other matrices are only stored at the precision."""

    name: str
    precision: Precision
    activations: str | None = None  # a regular expression, searched in a layer's module path
    # Whether the depthwise and element-wise operations that match compute in INT8 too.
    beyond_dense: bool = False
    smoothing: float | None = None  # SmoothQuant's share of the outliers that goes to the weights
    group_size: int | None = None  # of INT4 weights that share a scale
    int4_layers: str = ""  # a regular expression like `activations`; the other matrices are INT8
    bfloat16: bool = True  # between INT8 layers, converting to it can cost more than it saves
    # Of weights that compute in INT8. With all eight, products may saturate without VNNI.
    seven_bits: bool = True

    @property
    def needs_samples(self) -> bool:
        return self.activations is not None or self.precision == "int4"


FLOAT = Recipe("float", "float")
INT8_WEIGHTS = Recipe("int8 weights", "int8")

# The convolutions of squeeze-and-excitation scale whole channels, and take no time.
NOT_EXCITATION = "^(?!.*squeeze_excitation.*/(Conv|Multiply))"
TOLERANT_LAYERS = r"\b(head|gate|up|output)/|logits"  # OpenVINO names the head for its output
# In Granite-Docling, these MLPs give outliers that no scale can hold: 61.5 becomes 6.1.
NOT_OUTLYING = r"^(?!.*(layers\.(5|8|9|10|11)\.mlp\.fc2|patch_embedding|connector))"

# With its depthwise convolutions in INT8, a reader changes a tenth of the characters. Its small
# attention layers take no time in float.
LINE_RECIPES = [
    Recipe("int8 smoothed", "int8", f"{NOT_EXCITATION}(?!context)", smoothing=0.5, bfloat16=False),
    INT8_WEIGHTS,
]

# By the graph's name. FLOAT follows each list.
RECIPES = {
    "detector": [
        Recipe("int8", "int8", NOT_EXCITATION, beyond_dense=True, bfloat16=False),
        Recipe("int8 dense", "int8", NOT_EXCITATION),
    ],
    "glance": LINE_RECIPES,
    "reader": LINE_RECIPES,
    "table": [
        Recipe("int8 backbone", "int8", "backbone"),
        Recipe("int8 late backbone", "int8", r"backbone.*stages\.[23]"),  # nearly all its weights
        INT8_WEIGHTS,
    ],
    # Rounded weights are most of its error, and too few are large for eight bits to saturate.
    "encoder": [
        Recipe("int8 smoothed", "int8", NOT_OUTLYING, smoothing=0.8, seven_bits=False),
        Recipe("int8 smoothed but fc2", "int8", "^(?!.*(fc2|patch_embedding))", smoothing=0.8),
        INT8_WEIGHTS,
    ],
    # For the bytes saved, four bits cost attention's inputs seven times what they cost `gate`, and
    # `down` twice.
    "decoder": [
        Recipe("int4 in groups of 64", "int4", group_size=64, int4_layers=TOLERANT_LAYERS),
        Recipe("int4 in groups of 32", "int4", group_size=32, int4_layers=TOLERANT_LAYERS),
        # TensorRT's symmetric weights lose more, and need these.
        Recipe("int4 head and gate", "int4", group_size=64, int4_layers=r"\b(head|gate)/|logits"),
        Recipe("int4 head", "int4", group_size=64, int4_layers=r"\bhead/|logits"),
        INT8_WEIGHTS,
    ],
    "crop_encoder": [
        Recipe("int8 smoothed", "int8", "^(?!encoder.stem)", smoothing=0.5),
        Recipe("int8 smoothed but fc2", "int8", "^(?!encoder.stem|.*fc2)", smoothing=0.8),
        INT8_WEIGHTS,
    ],
    "crop_decoder": [
        Recipe("int4 in groups of 64", "int4", group_size=64),
        Recipe("int4 in groups of 32", "int4", group_size=32),
        INT8_WEIGHTS,
    ],
}
# ONNX Runtime computes most of their INT8 convolutions in float, and so takes a quarter longer.
CONVOLUTIONAL = {"detector", "glance", "reader"}
# By NVIDIA's "Quantization Schemes". TensorRT-RTX builds others too, so it cannot tell.
TENSORRT_GROUP_SIZES = (64, 128)


def recipes_for(graph: str, wanted: Wanted, target: Target = "ov") -> list[Recipe]:
    """INT4 is only made on request, and a graph with no INT4 recipe is then INT8."""
    known = [*RECIPES[graph], FLOAT]
    if target == "trt":
        known = [x for x in known if x.group_size in (None, *TENSORRT_GROUP_SIZES)]
    if wanted == "auto":
        slower = target == "onnx" and graph in CONVOLUTIONAL
        return [x for x in known if x.precision != "int4" and not (slower and x.activations)]
    return [recipe for recipe in known if recipe.precision == wanted] or recipes_for(graph, "int8")
