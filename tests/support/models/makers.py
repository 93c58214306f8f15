"""Run in a maker's environment: `makers.py FAMILY FOLDER`.

It builds the maker's model from the folder's config.json with seeded weights, saves those as the
maker would, and writes down its pixels and logits for the folder's pictures.
"""

import importlib.util
import sys
import types
from pathlib import Path

import numpy as np
import torch
from PIL import Image


def enter(*packages):
    """Without running their `__init__`, which imports whole training frameworks."""
    for name in packages:
        module = types.ModuleType(name)
        module.__spec__ = importlib.util.find_spec(name)
        module.__path__ = list(module.__spec__.submodule_search_locations)
        sys.modules[name] = module


def unirec(folder):
    sys.path += importlib.util.find_spec("openocr").submodule_search_locations
    enter("openrec.modeling", "tools")
    from openrec.modeling.unirec_modeling.configuration_unirec import UniRecConfig
    from openrec.modeling.unirec_modeling.modeling_unirec import UniRecForConditionalGenerationNew
    from tools.infer_unirec_onnx import SimpleImageProcessor

    config = UniRecConfig.from_pretrained(folder)
    config._attn_implementation = "eager"
    model = seeded(UniRecForConditionalGenerationNew(config))
    torch.save({"state_dict": model.state_dict()}, folder / "model.pth")
    return model, lambda picture: torch.tensor(SimpleImageProcessor()(picture)["pixel_values"])


def unimernet(folder):
    enter("torchvision")  # whose compiled part fits only one build of PyTorch
    enter("unimernet", "unimernet.models")
    from unimernet.models.unimernet.encoder_decoder import DonutEncoderDecoder
    from unimernet.processors.formula_processor import FormulaImageEvalProcessor

    wrapper = seeded(DonutEncoderDecoder(folder, 50_000, 1, 0, 2))
    torch.save({"model": wrapper.state_dict(prefix="model.")}, folder / "unimernet_tiny.pth")
    processor = FormulaImageEvalProcessor([192, 672])
    return wrapper.model, lambda picture: processor(picture)[None].repeat(1, 3, 1, 1)


def seeded(model):
    """Biases, norms and tables start as zeros and ones, which would hide a mix-up among them."""
    torch.manual_seed(0)
    for name, weight in model.state_dict().items():
        if weight.ndim > 1 and "bias_table" not in name and weight.is_floating_point():
            weight.normal_(0, 0.02 if "embed" in name else 0.7 * weight[0].numel() ** -0.5)
        elif weight.is_floating_point():
            weight.add_(torch.rand_like(weight) * 0.4 - 0.2)
    # Learnt positions should count for as much as the tokens do, once those are scaled.
    for name, weight in model.state_dict().items():
        if "embed_positions" in name:
            weight.mul_(100)
    return model.eval()


if __name__ == "__main__":
    family, folder = sys.argv[1], Path(sys.argv[2])
    with torch.no_grad():
        model, prepare = {"unirec": unirec, "unimernet": unimernet}[family](folder)
        tokens = torch.tensor(np.load(folder / "tokens.npy"))
        for path in folder.glob("*.png"):
            pixels = prepare(Image.open(path).convert("RGB"))
            seen = {"pixels": pixels}
            if path.stem.startswith("read"):
                seen["logits"] = model(pixel_values=pixels, decoder_input_ids=tokens).logits
            np.savez(path.with_suffix(".npz"), **seen)
