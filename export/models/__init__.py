"""The families of checkpoints that can be exported, one module for each.

A module is imported only when its model is exported, since that brings in PyTorch.
"""

from dataclasses import dataclass

from backends.bundle import Role


@dataclass(frozen=True)
class Family:
    role: Role
    module: str
    loader: str = "load"  # the module's function from a folder to a `ModelSource`


# By the `model_type` in a checkpoint's config.json.
FAMILIES = {
    "idefics3": Family("unified", "export.models.idefics3"),
    "pp_ocrv6_small_det": Family("detector", "export.models.ppocr.loading", "load_detector"),
    "pp_ocrv6_small_rec": Family("reader", "export.models.ppocr.loading", "load_reader"),
    "table-transformer": Family("table", "export.models.table_transformer"),
    # UniRec and UniMERNet: as their makers publish them, and then as `pagebox-train` writes them.
    **dict.fromkeys(
        ("m2m_100", "vision-encoder-decoder", "unirec", "unimernet", "unimernet-raster-scan"),
        Family("formula", "export.models.crops.graphs"),
    ),
}

DEFAULT_CHECKPOINTS: dict[Role, str] = {
    "unified": "ibm-granite/granite-docling-258M",
    "detector": "PaddlePaddle/PP-OCRv6_small_det_safetensors",
    "reader": "PaddlePaddle/PP-OCRv6_small_rec_safetensors",
    "table": "microsoft/table-transformer-structure-recognition",
}
