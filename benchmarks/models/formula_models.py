"""UniRec and UniMERNet on OpenVINO against their PyTorch source, at the published sizes.

The weights are seeded, so nothing is gated: each graph takes its first recipe. Both sides read one
generated formula greedily, with a key/value cache, for a fixed number of tokens and with no drafts.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

import numpy as np
import torch

from appliance.models.formula.crop_input import prepare
from appliance.models.formula.crop_model import DECODER, ENCODER, padded_memory
from appliance.models.generation.vocabulary import Vocabulary
from appliance.pixels import Pixels
from backends.bundle import Bundle
from backends.contract import Backend
from backends.rows import Rows
from backends.selection import open_backend
from export.assembly.bundler import trace
from export.assembly.calibration import generate_calibration_pages
from export.bundle_layout import Contents, lay_out
from export.cache import StepCache
from export.checkpoints.sources import find_checkpoint
from export.gate.evaluator import Evaluator
from export.gate.suites.crops import SUITE
from export.models.crops.network import CropNetwork, read_network
from export.quantize.recipes import Wanted, recipes_for
from export.synthetic import generate
from tests.support.models.seeded_crops import PUBLISHED, save_seeded

# Yields once when the crop is encoded, and then after each token.
Reader = Callable[[Pixels], Iterator[None]]


def export(checkpoint: Path, precision: Wanted, cache: StepCache, folder: Path) -> None:
    model = trace(find_checkpoint("formula", str(checkpoint)), cache)
    evaluator = Evaluator(cache, SUITE, {"formula": model}, "ov")
    choice = {
        key: evaluator.prepare(
            key, recipes_for(key[1], precision)[0], generate_calibration_pages(cache)
        )
        for key in evaluator.floats
    }
    lay_out(Contents({"formula": model}, {"ov": choice}), folder, os.link)


def in_pagebox(backend: Backend) -> Reader:
    encoder = backend.load_graph("formula", ENCODER, "within")
    decoder = backend.load_decoder("formula", DECODER)
    vocabulary = Vocabulary(backend.bundle, "formula")

    def read(picture: Pixels) -> Iterator[None]:
        (memory,) = encoder.run([{"pixels": picture[None]}])
        constants = padded_memory(memory, memory["memory.0.key"].shape[2])
        tokens, valid = np.zeros((1, 1), np.int64), np.ones((1, 1), bool)
        with closing(Rows(decoder, 1, {name: t[None] for name, t in constants.items()})) as rows:
            while True:
                yield
                tokens = rows.step({"embeddings": vocabulary.embed(tokens)}, valid).tokens

    return read


def in_pytorch(network: CropNetwork, dtype: torch.dtype) -> Reader:
    decoder = network.to(dtype).requires_grad_(False).decoder
    network.encoder.normalise.register_forward_hook(lambda _, __, output: output.to(dtype))

    def read(picture: Pixels) -> Iterator[None]:
        memory = decoder.remember(network.encoder(torch.tensor(picture)[None]))
        past, bias = decoder.blank(1, 0), torch.zeros(1, 1, 1, 1, dtype=dtype)
        tokens, scored = torch.zeros(1, 1, dtype=torch.int64), torch.tensor([0])
        while True:
            yield
            inputs = decoder.tokens(tokens), torch.tensor([past[0].shape[2]]), bias, scored, bias
            logits, *past = decoder(*inputs, *memory, *past)
            tokens = logits.argmax(-1)

    return read


def time_reading(read: Reader, picture: Pixels, tokens: int) -> tuple[float, float, float]:
    """Milliseconds of the encoder, of a token, and of the whole crop."""
    start, steps = time.perf_counter(), read(picture)
    next(steps)
    encoded = time.perf_counter()
    for _ in range(tokens):
        next(steps)
    end = time.perf_counter()
    return 1e3 * (encoded - start), 1e3 * (end - encoded) / tokens, 1e3 * (end - start)


def compare(readers: list[Reader], picture: Pixels, tokens: int, runs: int) -> list[str]:
    """Medians of runs in which the two take turns, after one to warm up."""
    timed = [[time_reading(read, picture, tokens) for read in readers] for _ in range(1 + runs)]
    ours, theirs = (map(median, zip(*side, strict=True)) for side in zip(*timed[1:], strict=True))
    return [f"{a:.1f} / {b:.1f} = {b / a:.1f}x" for a, b in zip(ours, theirs, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="keeps checkpoints and bundles: 10 GB for all")
    parser.add_argument("--family", nargs="+", choices=PUBLISHED, default=PUBLISHED)
    parser.add_argument("--precision", choices=["int8", "int4"], default="int8")
    parser.add_argument("--dtype", choices=["float32", "bfloat16"], default="float32")
    parser.add_argument("--tokens", type=int, default=64)
    parser.add_argument("--runs", type=int, default=3, help="0 only exports")
    arguments = parser.parse_args()
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    print("Milliseconds, Pagebox / PyTorch\n\n| family | pixels | encoder | token | crop |")
    print("|---" * 5 + "|")
    for family in arguments.family:
        checkpoint = arguments.work / family
        bundle = arguments.work / f"{family}-{arguments.precision}"
        if not bundle.exists():
            save_seeded(PUBLISHED[family], checkpoint)
            with tempfile.TemporaryDirectory(dir=arguments.work) as draft:
                export(
                    checkpoint, arguments.precision, StepCache(arguments.work), Path(draft, "new")
                )
                Path(draft, "new").rename(bundle)
        if arguments.runs:
            picture = prepare(generate("formula", 1).pixels, PUBLISHED[family].settings)
            readers = [
                in_pagebox(open_backend(Bundle.open(bundle), "ov")),
                in_pytorch(read_network(checkpoint)[0], getattr(torch, arguments.dtype)),
            ]
            cells = compare(readers, picture, arguments.tokens, arguments.runs)
            size = "x".join(map(str, picture.shape[:2]))
            print(f"| {' | '.join([family, size, *cells])} |", flush=True)


if __name__ == "__main__":
    main()
