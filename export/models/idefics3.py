"""Idefics3 checkpoints that write DocTags, such as Granite-Docling: the `unified` role."""

import io
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoTokenizer, Idefics3ForConditionalGeneration

from appliance.models.generation.vocabulary import (
    EMBEDDINGS_NAME,
    TOKENIZER_NAME,
    embedding_table,
    four_bit_table,
)
from appliance.models.unified.prompt import UnifiedSettings
from backends.rows import MAX_ROWS, MAX_SLOTS
from export.bundle_layout import INT4_TWIN
from export.models.attention import CACHE_AXES, STEP_AXES, cache_names
from export.models.checkpoint import Normalise, read_json
from export.models.family import GraphSource, ModelSource
from export.models.idefics3_graphs import TextDecoder, TileEncoder

INSTRUCTIONS = {
    "page": "Convert this page to docling.",
    "table": "Convert table to OTSL.",
    "formula": "Convert formula to LaTeX.",
}


def read_model(folder: Path) -> Any:
    model, report = Idefics3ForConditionalGeneration.from_pretrained(
        folder, dtype=torch.float32, output_loading_info=True
    )
    if missing := sorted(report["missing_keys"]):
        raise ValueError(f"{len(missing)} weights are missing, such as {missing[0]}")
    return model


def load(folder: Path) -> ModelSource:
    model, processor = read_model(folder), image_processor_config(folder)
    embeddings = model.get_input_embeddings().weight.detach().numpy()
    return ModelSource(
        family="idefics3",
        graphs={"encoder": _encoder(model, processor), "decoder": _decoder(model)},
        settings=msgspec.to_builtins(settings_of(folder, model.config, processor)),
        assets={
            # Half of the published file is indentation.
            TOKENIZER_NAME: msgspec.json.format((folder / TOKENIZER_NAME).read_bytes(), indent=-1),
            EMBEDDINGS_NAME: _saved(embedding_table(embeddings)),
            EMBEDDINGS_NAME + INT4_TWIN: _saved(four_bit_table(embeddings)),
        },
    )


def _encoder(model: Any, processor: Any) -> GraphSource:
    side = model.config.vision_config.image_size
    example = {"pixels": torch.zeros(1, side, side, 3, dtype=torch.uint8)}
    normalise = Normalise(
        processor["image_mean"], processor["image_std"], processor["rescale_factor"]
    )
    return GraphSource(TileEncoder(model, normalise).eval(), example, ["features"])


def _decoder(model: Any) -> GraphSource:
    config = model.config.text_config
    cache = cache_names(config.num_hidden_layers)
    rows, new, past = 2, 3, 4  # unlike, and above 1, so that the tracer ties no axes together
    past_shape = (rows, config.num_key_value_heads, past, config.head_dim)
    longest = config.max_position_embeddings
    return GraphSource(
        TextDecoder(model).eval(),
        example={
            "embeddings": torch.randn(rows, new, config.hidden_size) * config.initializer_range,
            "positions": torch.arange(past, past + new).repeat(rows, 1),
            "bias": torch.zeros(rows, 1, new, past + new),
            "scored": torch.arange(1, new),
            **{name: torch.randn(past_shape) for name in cache},
        },
        outputs=["logits", *cache.values()],
        dynamic_axes={
            **STEP_AXES,
            **dict.fromkeys(cache, CACHE_AXES),
        },
        axis_ranges={
            "rows": (1, 1, MAX_ROWS),
            "new": (1, 1, longest),
            "scored": (1, 1, longest),
            "past": (0, 1023, MAX_SLOTS - 1),
            "total": (1, 1024, MAX_SLOTS),
        },
        cache=cache,
    )


def settings_of(folder: Path, config: Any, processor: Any) -> UnifiedSettings:
    tokenizer: Any = AutoTokenizer.from_pretrained(folder)
    side = config.vision_config.image_size

    def prompt(instruction: str) -> str:
        content = [{"type": "image"}, {"type": "text", "text": instruction}]
        messages = [{"role": "user", "content": content}]
        return str(
            tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
        )

    return UnifiedSettings(
        tile_side=side,
        tiles_along=max(1, processor["size"]["longest_edge"] // side),
        prompts={task: prompt(instruction) for task, instruction in INSTRUCTIONS.items()},
        end_token=tokenizer.eos_token_id,
        context=config.text_config.max_position_embeddings,
    )


def image_processor_config(folder: Path) -> Any:
    """transformers 4 gave it a file of its own, and 5 nests it in the processor's."""
    own = folder / "preprocessor_config.json"
    if own.exists():
        return read_json(own)
    return read_json(folder / "processor_config.json")["image_processor"]


def _saved(table: NDArray[np.void]) -> bytes:
    file = io.BytesIO()
    np.save(file, table)
    return file.getvalue()
