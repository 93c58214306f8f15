"""Idefics3 models, which read whole pages into DocTags."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from msgspec.structs import replace
from tokenizers import Tokenizer
from transformers import (
    Idefics3Config,
    Idefics3ForConditionalGeneration,
    Idefics3ImageProcessorPil,
    Idefics3Processor,
    PreTrainedTokenizerFast,
)

from appliance.models.formula.reader import InkedFormula, careful_request, quick_request
from appliance.models.unified.doctags import CELL_TAGS, ELEMENT_TAGS, GRID
from appliance.models.unified.model import UnifiedRequest
from appliance.models.unified.prompt import (
    IMAGE,
    TILE_EDGE,
    choose_grid,
    cut_tiles,
    prompt_text,
)
from appliance.models.unified.syntax import OPENINGS
from appliance.pixels import to_rgb
from export.checkpoints.sources import SAFE_WEIGHTS
from export.gate.doctags import TAG, answer_for, printed_text, task_of
from export.gate.labelled_pages import LabelledPage, label_crop
from export.models import idefics3
from export.models.checkpoint import Normalise
from export.training.errors import RecipeError
from export.training.examples import Reads
from export.training.learner import EncodedExample, pad_decoder_inputs, tokenize_and_mark
from export.training.recipe import Part
from export.training.vocabulary import learn_tokenizer

END = "<|end|>"
TILES_ALONG = 4
SPECIAL = [
    *(END, IMAGE, TILE_EDGE, "<global-img>"),
    *(f"<row_{r + 1}_col_{c + 1}>" for r in range(TILES_ALONG) for c in range(TILES_ALONG)),
    *(f"<{end}{tag}>" for tag in ("doctag", *ELEMENT_TAGS) for end in ("", "/")),
    *(f"<{tag}>" for tag in (*CELL_TAGS, "nl")),
    *(f"<loc_{place}>" for place in range(GRID + 1)),
]
# The instruction follows the image.
CHAT_TEMPLATE = "{% for part in messages[0].content %}{{ part.text or '<image>' }}{% endfor %}\n"
COORDINATE = re.compile(r"<loc_\d+>")


class UnifiedLearner:
    def __init__(self, folder: Path) -> None:
        self.model: Any = idefics3.read_model(folder)
        inner = self.model.model
        self.parts: dict[Part, list[torch.nn.Module]] = {
            "encoder": [inner.vision_model],
            "encoder_top": list(inner.vision_model.encoder.layers[-2:]),
            "projector": [inner.connector],
            "decoder": [inner.text_model, self.model.lm_head],
        }
        processor = idefics3.image_processor_config(folder)
        self._settings = idefics3.settings_of(folder, self.model.config, processor)
        self._tile_tokens = _tile_tokens(self.model.config)
        self._normalise = Normalise(
            processor["image_mean"], processor["image_std"], processor["rescale_factor"]
        )
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._files = {
            path.name: path.read_bytes() for path in folder.iterdir() if path.name != SAFE_WEIGHTS
        }

    def __getstate__(self) -> object:
        return {name: vars(self)[name] for name in ("_settings", "_tile_tokens", "_tokenizer")}

    @staticmethod
    def reads(model_type: object) -> Reads:
        return None

    @staticmethod
    def write_new(
        folder: Path, settings: dict[str, Any], pages: Iterable[LabelledPage], vocabulary: int
    ) -> None:
        settings = dict(settings)
        tiles_along = settings.pop("tiles_along", TILES_ALONG)
        if tiles_along not in range(1, TILES_ALONG + 1):
            raise ValueError(f"tiles_along must be from 1 to {TILES_ALONG}")
        if settings.get("model_type") != "idefics3":
            raise ValueError('a unified model has model_type = "idefics3"')
        _refuse_unknown(settings, Idefics3Config().to_dict())
        texts = (text for page in pages for text in TAG.split(answer_for(page)))
        learnt = learn_tokenizer([*texts, *idefics3.INSTRUCTIONS.values()], vocabulary, SPECIAL)
        tokenizer = PreTrainedTokenizerFast(tokenizer_object=learnt, eos_token=END)
        text = {"model_type": "llama", "vocab_size": len(tokenizer), "bos_token_id": None}
        settings["text_config"] = settings.get("text_config", {}) | text | {"eos_token_id": 0}
        config = Idefics3Config(**settings, image_token_id=SPECIAL.index(IMAGE), pad_token_id=None)
        side = config.vision_config.image_size
        images = Idefics3ImageProcessorPil(
            size={"longest_edge": tiles_along * side},
            max_image_size={"longest_edge": side},
            image_mean=[1.0] * 3,  # paper is zero: else it drowns the ink, and all pages look alike
            image_std=[0.25] * 3,
        )
        Idefics3Processor(
            images, tokenizer, image_seq_len=_tile_tokens(config), chat_template=CHAT_TEMPLATE
        ).save_pretrained(folder)
        Idefics3ForConditionalGeneration(config).save_pretrained(folder)

    def encode(self, page: LabelledPage, plain: bool) -> EncodedExample | None:
        if plain:
            texts = [replace(b, type="text", cells=[]) for b in page.blocks if printed_text(b)]
            page = LabelledPage(page.pixels, texts)
        request = UnifiedRequest(page.pixels, task_of(page))
        if request.task == "formula":
            if not (inked := InkedFormula.find(page.pixels)):
                return None
            # The box asks in either way, so half the pictures are learnt in each.
            request = (quick_request, careful_request)[int(inked.pixels.sum()) % 2](inked)
        if request.task != "page":
            page = label_crop(page.pixels, page.blocks[0])
        grid = request.grid or choose_grid(request.pixels, request.task, self._settings)
        tiles = cut_tiles(request.pixels, grid, self._settings.tile_side, request.overview)
        text = prompt_text(request.task, grid, self._settings)
        text = text.replace(IMAGE, IMAGE * self._tile_tokens)
        prompt = self._tokenizer.encode(text, add_special_tokens=False).ids
        room = self._settings.context - len(prompt)
        if room < 1:
            raise RecipeError(f"a prompt of {len(prompt)} tokens fills the model's whole context")
        answer = COORDINATE.sub("", answer_for(page)) if plain else answer_for(page)
        # The box writes the opening for the model, so it is tokenized apart here as well.
        opening = OPENINGS[request.task]
        tokens, structural = tokenize_and_mark(
            self._tokenizer, [opening, answer[len(opening) :]], TAG
        )
        return EncodedExample(
            np.stack([to_rgb(tile) for tile in tiles]),
            prompt,
            [*tokens, self._settings.end_token][:room],
            [*structural, True][:room],
        )

    def logits(self, batch: list[EncodedExample]) -> torch.Tensor:
        inner, device = self.model.model, self.model.device
        tiles = torch.from_numpy(np.concatenate([encoded.pixels for encoded in batch]))
        seen = inner.vision_model(self._normalise.to(device)(tiles.to(device))).last_hidden_state
        tokens, scored = pad_decoder_inputs(batch, device)
        embeddings = inner.text_model.embed_tokens(tokens)
        pictured = (tokens == self._tokenizer.token_to_id(IMAGE)) & ~scored
        embeddings[pictured] = inner.connector(seen).flatten(0, 1).to(embeddings.dtype)
        hidden = inner.text_model(inputs_embeds=embeddings, use_cache=False).last_hidden_state
        logits: torch.Tensor = self.model.lm_head(hidden[scored])
        return logits

    def save(self, folder: Path) -> None:
        for name, content in self._files.items():
            (folder / name).write_bytes(content)
        self.model.save_pretrained(folder)


def _refuse_unknown(settings: dict[str, Any], known: dict[str, Any]) -> None:
    """transformers keeps a mistyped size, and builds its default: eight billion weights."""
    for name, value in settings.items():
        if name not in known:
            raise ValueError(f"there is no setting `{name}`")
        if name.endswith("_config"):
            _refuse_unknown(value, known[name])
    for half in {"vision_config", "text_config"} & known.keys():
        if missing := {"hidden_size", "num_hidden_layers"} - settings.get(half, {}).keys():
            raise ValueError(f"`{half}` must give `{min(missing)}`")


def _tile_tokens(config: Any) -> int:
    vision = config.vision_config
    along, rest = divmod(vision.image_size, vision.patch_size * config.scale_factor)
    if rest:
        raise ValueError("image_size must be a multiple of patch_size times scale_factor")
    return int(along**2)
