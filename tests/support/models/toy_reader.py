"""A family small enough to take through the whole exporter in seconds.

It reads digits that are drawn as codes of 64 dots, one to a row of pixels.
"""

import json
from functools import partial

import numpy as np
import torch
from safetensors.torch import save_file

from appliance.document import Block
from export.gate import measures
from export.gate.labelled_pages import LabelledPage
from export.gate.suites.suite import EvaluationSuite
from export.models import Family
from export.models.checkpoint import fill, read_json, read_weights
from export.models.family import GraphSource, ModelSource

DOTS = 64
CODES = np.random.default_rng(0).random((10, DOTS)) < 0.5
FAMILY = Family("reader", __name__)


class Network(torch.nn.Module):
    def __init__(self, ink):
        super().__init__()
        self.ink = ink
        self.match = torch.nn.Linear(DOTS, DOTS)
        self.head = torch.nn.Linear(DOTS, 10)

    def forward(self, pixels):
        darkness = 1 - (pixels.float() - self.ink).abs() / 255
        return self.head(self.match(darkness).relu())


def weights():
    match = torch.zeros(DOTS, DOTS)
    match[:10] = torch.tensor(CODES * 2.0 - 1)
    return {
        "match.weight": match,
        "match.bias": torch.full((DOTS,), -4.0),
        "head.weight": torch.eye(10, DOTS),
        "head.bias": torch.zeros(10),
    }


def save_checkpoint(folder, ink=0, alphabet="0123456789"):
    folder.mkdir()
    config = {"model_type": "toy", "ink": ink, "alphabet": alphabet}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "README.md").write_text("---\nlicense: mit\n---\n")
    save_file(weights(), folder / "model.safetensors")
    return folder


def load(folder):
    config = read_json(folder / "config.json")
    graph = GraphSource(
        fill(Network(config["ink"]), read_weights(folder)),
        example={"pixels": torch.zeros(1, 5, DOTS, dtype=torch.uint8)},
        outputs=["scores"],
        dynamic_axes={"pixels": {1: "digits"}},
        axis_ranges={"digits": (1, 50, 100)},
    )
    return ModelSource("toy", {"reader": graph}, assets={"alphabet": config["alphabet"].encode()})


def generate_pages(seed=1, count=8):
    random = np.random.default_rng(seed)
    drawn = [random.integers(0, 10, 50) for _ in range(count)]
    return [
        LabelledPage(
            (~CODES[digits] * 235 + random.integers(0, 20, (50, DOTS))).astype(np.uint8),
            [Block("text", (0, 0, DOTS, 50), " ".join(map(str, digits)), 1.0)],
        )
        for digits in drawn
    ]


def calls(backend, pages):
    graph = backend.load_graph("reader", "reader", "within")
    alphabet = backend.bundle.asset("reader", "alphabet").read_text()

    def read(page):
        (found,) = graph.run([{"pixels": page.pixels[None]}])
        return " ".join(alphabet[best] for best in found["scores"][0].argmax(axis=1))

    return [partial(read, page) for page in pages]


def score(backend, pages):
    pairs = [
        (s.blocks[0].text, read()) for s, read in zip(pages, calls(backend, pages), strict=True)
    ]
    return {"cer": measures.character_error(pairs), "numbers": measures.exact_numbers(pairs)}


SUITE = EvaluationSuite(
    "toy", ("reader",), generate_pages, score, {"cer": 10}, calls, {"reader": 8}
)
