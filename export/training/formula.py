"""UniRec and both forms of UniMERNet, which read a crop with no prompt."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from appliance.models.formula.crop_input import prepare
from appliance.models.formula.reader import InkedFormula
from export.gate.labelled_pages import LabelledPage
from export.gate.suites.crops import crop_answer
from export.models.crops import published
from export.models.crops.architecture import Architecture
from export.models.crops.network import CropNetwork, read_network, save_network
from export.training.examples import Reads
from export.training.learner import EncodedExample, pad_decoder_inputs, tokenize_and_mark
from export.training.recipe import Part
from export.training.vocabulary import learn_tokenizer

SPECIAL = ["<s>", "<pad>", "</s>"]  # in the order of Architecture's defaults
UNIMERNET_READS: Reads = ["formula"]
UNIREC_READS: Reads = ("formula", "table", "text", "heading", "list_item", "caption", "footnote")
STRUCTURE = re.compile(
    r"[{}^_&]|\\\\|\\(?:[dt]?frac|sqrt|binom|left|right|begin|end)(?![a-z])"
    r"|</?t(?:able|[rdh])\b[^>]*>"
)


class FormulaLearner:
    def __init__(self, folder: Path) -> None:
        self._network, self._tokenizer = read_network(folder)
        self.model: torch.nn.Module = self._network
        self._architecture = self._network.architecture
        # cuDNN plans anew for each shape, and UniRec's crops come in hundreds.
        torch.backends.cudnn.enabled = not self._architecture.is_unirec
        encoder, after = self._network.encoder, self._network.encoder.after
        blocks = [block for stage in encoder.stages for block in stage.children()]
        self.parts: dict[Part, list[torch.nn.Module]] = {
            "encoder": [*(p for p in encoder.children() if p is not after), *after[:-1]],
            "encoder_top": blocks[-2:],
            "projector": [after[-1]],
            "decoder": [self._network.decoder],
        }

    def __getstate__(self) -> object:
        return {"_architecture": self._architecture, "_tokenizer": self._tokenizer}

    @staticmethod
    def reads(model_type: object) -> Reads:
        return UNIREC_READS if model_type in ("unirec", published.UNIREC) else UNIMERNET_READS

    @staticmethod
    def write_new(
        folder: Path, settings: dict[str, Any], pages: Iterable[LabelledPage], vocabulary: int
    ) -> None:
        if own := settings.keys() & {"vocabulary", "start_token", "pad_token", "end_token"}:
            raise ValueError(f"`{min(own)}` follows from the tokenizer: leave it out")
        wanted = msgspec.convert(settings | {"vocabulary": vocabulary}, Architecture)
        answers = (crop_answer(page.blocks[0], wanted.model_type) for page in pages)
        tokenizer = learn_tokenizer(answers, vocabulary, SPECIAL)
        architecture = msgspec.structs.replace(wanted, vocabulary=tokenizer.get_vocab_size())
        save_network(CropNetwork(architecture), tokenizer, folder)

    def encode(self, page: LabelledPage, plain: bool) -> EncodedExample | None:
        architecture, pixels = self._architecture, page.pixels
        if page.blocks[0].type == "formula":
            if not (inked := InkedFormula.find(pixels)):
                return None
            pixels = inked.pixels
        answer = crop_answer(page.blocks[0], architecture.model_type)
        tokens, structural = tokenize_and_mark(self._tokenizer, [answer], STRUCTURE)
        return EncodedExample(
            prepare(pixels, architecture.settings),
            [architecture.start_token],
            [*tokens, architecture.end_token][: architecture.max_tokens],
            [*structural, True][: architecture.max_tokens],
        )

    def logits(self, batch: list[EncodedExample]) -> torch.Tensor:
        """Padding would change what UniRec sees, so each size of crop goes through alone."""
        device = self._network.decoder.head.weight.device
        by_size = defaultdict(list)
        for place, encoded in enumerate(batch):
            by_size[encoded.pixels.shape].append(place)
        rows: dict[int, torch.Tensor] = {}
        for places in by_size.values():
            alike = [batch[place] for place in places]
            pixels = torch.from_numpy(np.stack([encoded.pixels for encoded in alike])).to(device)
            tokens, scored = pad_decoder_inputs(alike, device)
            # On windows and rows this short, the fused kernel's gradient takes far longer.
            with sdpa_kernel(SDPBackend.MATH):
                logits = self._network(pixels, tokens)[scored]
            rows.update(zip(places, logits.split([len(one.answer) for one in alike]), strict=True))
        return torch.cat([rows[place] for place in range(len(batch))])

    def save(self, folder: Path) -> None:
        save_network(self._network, self._tokenizer, folder)
