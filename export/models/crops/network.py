"""UniRec or UniMERNet as one module to train, and its checkpoint folder."""

from pathlib import Path

import msgspec
import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer
from torch import Tensor, nn

from export.models.checkpoint import fill, read_json, read_weights
from export.models.crops import published
from export.models.crops.architecture import Architecture
from export.models.crops.decoder import CrossDecoder
from export.models.crops.unimernet import UniMerNetEncoder
from export.models.crops.unirec import UniRecEncoder

TRANSLATIONS = {
    published.UNIREC: published.from_unirec,
    published.UNIMERNET: published.from_unimernet,
}


class CropNetwork(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.encoder = (UniRecEncoder if architecture.is_unirec else UniMerNetEncoder)(architecture)
        self.decoder = CrossDecoder(architecture)

    def forward(self, pixels: Tensor, tokens: Tensor) -> Tensor:
        """The logits after each token. Rows begin with the start token, and end in any padding."""
        memory = self.decoder.remember(self.encoder(pixels))
        rows, length = tokens.shape
        places = torch.arange(length, device=tokens.device)
        causal = memory[0].new_full((1, 1, length, length), -torch.inf).triu(1)
        nothing_hidden = memory[0].new_zeros(1, 1, 1, 1)
        inputs = self.decoder.tokens(tokens), places, causal, places, nothing_hidden
        logits: Tensor = self.decoder(*inputs, *memory, *self.decoder.blank(rows, 0))[0]
        return logits


def save_network(network: CropNetwork, tokenizer: Tokenizer, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    config = msgspec.json.encode(network.architecture)
    (folder / "config.json").write_bytes(msgspec.json.format(config))
    tokenizer.save(str(folder / "tokenizer.json"))
    weights = {name: weight.contiguous() for name, weight in network.state_dict().items()}
    save_file(weights, folder / "model.safetensors")


def read_network(folder: Path) -> tuple[CropNetwork, Tokenizer]:
    """From what `save_network` wrote, or from the makers' own files."""
    config, weights = read_json(folder / "config.json"), read_weights(folder)
    tokenizer = Tokenizer.from_buffer((folder / "tokenizer.json").read_bytes())
    tokenizer.no_padding()
    tokenizer.no_truncation()
    if translate := TRANSLATIONS.get(config["model_type"]):
        architecture, weights = translate(config, weights, tokenizer)
    else:
        architecture = msgspec.convert(config, Architecture)
    if tokenizer.get_vocab_size() > architecture.vocabulary:
        raise ValueError(
            f"the tokenizer has {tokenizer.get_vocab_size()} tokens, "
            f"and the model {architecture.vocabulary}"
        )
    network = CropNetwork(architecture)
    fill(network, weights)
    return network, tokenizer
