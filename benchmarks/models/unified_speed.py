"""The unified engine against transformers with the same weights, page by page in one run.

Pagebox's time is the whole pipeline's: decoding the file, turning it, reading it, and reading
again what was left out. That of transformers is its processor and one greedy `generate`.
"""

import argparse
import os
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers import AutoProcessor, Idefics3ForConditionalGeneration

from appliance.intake.files import load_page
from appliance.models.loader import Models
from appliance.models.unified.model import UnifiedRequest
from appliance.options import Options
from appliance.pipeline import read_page
from backends.bundle import Bundle
from backends.selection import open_backend
from export.models.idefics3 import INSTRUCTIONS


class Transformers:
    def __init__(self, checkpoint: str, dtype: str) -> None:
        torch.set_num_threads(len(os.sched_getaffinity(0)))
        self._processor: Any = AutoProcessor.from_pretrained(checkpoint)
        self._model: Any = Idefics3ForConditionalGeneration.from_pretrained(checkpoint, dtype=dtype)

    def read(self, path: Path, most_tokens: int, **sizing: Any) -> int:
        """Give the number of tokens written."""
        image = Image.fromarray(load_page(path, 0, None).pixels).convert("RGB")
        content = [{"type": "image"}, {"type": "text", "text": INSTRUCTIONS["page"]}]
        prompt = self._processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        inputs = self._processor(text=prompt, images=[image], return_tensors="pt", **sizing)
        # The checkpoint's own settings switch the cache off, which would flatter us.
        output = self._model.generate(
            **inputs, max_new_tokens=most_tokens, do_sample=False, use_cache=True
        )
        return int(output.shape[1] - inputs["input_ids"].shape[1])


def unified_only(folder: Path) -> Models:
    bundle = Bundle.open(folder)
    bundle.manifest.models = {"unified": bundle.manifest.models["unified"]}
    return Models(open_backend(bundle, "ov"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path, nargs="+")
    parser.add_argument("--bundle", type=Path, default=Path("build/test-bundle"))
    parser.add_argument("--dtype", default="bfloat16", help="float32 is faster without AVX512-BF16")
    parser.add_argument("--most-tokens", type=int, default=4096, help="for transformers")
    arguments = parser.parse_args()
    models = unified_only(arguments.bundle)
    peer = Transformers(models.backend.bundle.manifest.models["unified"].source, arguments.dtype)
    models.unified.read([UnifiedRequest(np.full((8, 8), 255, np.uint8), "page", budget=2)])
    peer.read(arguments.pages[0], 2, do_image_splitting=False)
    print(f"{models.backend.device}, {len(os.sched_getaffinity(0))} cores\n")
    print(
        "| page | characters | Pagebox, s | tokens | transformers, s | ratio |" + "\n|" + "---|" * 6
    )
    our_total = their_total = 0.0
    for path in arguments.pages:
        start = time.perf_counter()
        page = read_page(models, path, 0, Options(engine="unified"))
        between = time.perf_counter()
        tokens = peer.read(path, arguments.most_tokens)
        ours, theirs = between - start, time.perf_counter() - between
        our_total, their_total = our_total + ours, their_total + theirs
        characters = sum(len(block.text) for block in page.blocks)
        looped = ", never ended" * (tokens == arguments.most_tokens)  # which flatters us
        row = f"| {path.name} | {characters} | {ours:.1f} | {tokens}{looped} | {theirs:.1f} |"
        print(f"{row} {theirs / ours:.1f} |", flush=True)
    print(f"| all | | {our_total:.1f} | | {their_total:.1f} | {their_total / our_total:.1f} |")


if __name__ == "__main__":
    main()
