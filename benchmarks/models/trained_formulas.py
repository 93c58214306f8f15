"""How many unseen generated formulas a model of `pagebox-train` reads exactly, by the daemon."""

import argparse
import io
import math
import tempfile
from itertools import count
from pathlib import Path

import msgspec
from PIL import Image

from appliance.client import Client
from appliance.options import Options
from appliance.text.latex import tidy, tokens_of
from backends.bundle import Bundle
from export.gate.labelled_pages import AUGMENTATION_STRENGTH, AUGMENTATIONS
from export.gate.suites.crops import SHORT_TOKENS
from export.synthetic import Sample, degrade, generate
from export.synthetic.formulas import crop_latex
from export.training.examples import is_held_out
from export.training.recipe import TrainingRecipe
from export.training.run_folder import RECORD_NAME, Record
from export.training.trainer import split_sources
from tests.support.daemon_process import DaemonProcess

FIRST_SEED = 1_000_000_000  # beyond those of any recipe, so that the pictures are new too


def generate_unseen(recipe: TrainingRecipe, wanted: int, most_tokens: float) -> list[Sample]:
    """Different formulas of the held-out share. Those that merely did not come up in training
    would be the generator's rarest, and no fair sample of it."""
    learnt, _ = split_sources(recipe, None, ["formula"])
    known = {example.latex for examples in learnt.values() for example in examples}
    seeds: dict[str, int] = {}
    for seed in count(FIRST_SEED):
        latex = crop_latex(seed, "en")
        if len(tokens_of(latex)) <= most_tokens and is_held_out(latex, recipe.held_out):
            assert latex not in known
            seeds.setdefault(latex, seed)
        if len(seeds) == wanted:
            break
    return [generate("formula", seed) for seed in seeds.values()]


def augment(samples: list[Sample]) -> list[Sample]:
    kinds = [effects for effects in AUGMENTATIONS if effects]
    return [
        degrade(one, AUGMENTATION_STRENGTH, n, kinds[n % len(kinds)])
        for n, one in enumerate(samples)
    ]


def report(name: str, samples: list[Sample], client: Client) -> None:
    exact = unflagged = 0
    for sample in samples:
        Image.fromarray(sample.pixels).save(file := io.BytesIO(), "PNG")
        (page,) = client.parse(file.getvalue(), Options(subject="formula")).pages
        right = [block.latex for block in page.blocks] == [tidy(sample.blocks[0].text)]
        exact += right
        unflagged += not right and not page.review
    print(
        f"{name}: {exact} of {len(samples)} exact ({exact / len(samples):.1%}); "
        f"{unflagged} wrong and not flagged"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path, help="the --out of pagebox-train")
    parser.add_argument("bundle", type=Path, help="with that checkpoint as its formula model")
    parser.add_argument("--count", type=int, default=500)
    arguments = parser.parse_args()
    record = msgspec.json.decode((arguments.checkpoint / RECORD_NAME).read_bytes(), type=Record)
    if not record.recipe.held_out:
        parser.error("the recipe held no formulas out")
    for name, graph in Bundle.open(arguments.bundle).manifest.models["formula"].graphs.items():
        print(f"{name}: {graph.variants['ov'].recipe}")
    short = generate_unseen(record.recipe, arguments.count, SHORT_TOKENS)
    settings = {"paths": {"bundle": arguments.bundle}, "worker": {"backend": "ov"}}
    with tempfile.TemporaryDirectory() as folder, DaemonProcess(Path(folder), settings) as daemon:
        daemon.wait_until_ready()
        report(f"up to {SHORT_TOKENS} tokens", short, daemon.client)
        report(f"up to {SHORT_TOKENS} tokens, augmented", augment(short), daemon.client)
        report(
            "any length", generate_unseen(record.recipe, arguments.count, math.inf), daemon.client
        )


if __name__ == "__main__":
    main()
