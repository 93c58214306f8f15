"""The generator of layouts, and the command that trains on it."""

import numpy as np
from typer.testing import CliRunner

from appliance.layout.graph import build_graph
from appliance.layout.network import forward, predict
from appliance.layout.segmentation import KINDS
from appliance.scoring import read_weights
from export.training.layout.generation import generate_page
from export.training.scorers.cli import app

UNSEEN = range(10**6, 10**6 + 40)


def test_a_seed_gives_one_page():
    first, again, other = (generate_page(seed).sketch for seed in (1, 1, 2))
    assert first.texts == again.texts != other.texts
    assert np.array_equal(first.boxes, again.boxes)


def test_the_shipped_weights_fit_todays_features():
    right, seen = [], set()
    for page in map(generate_page, UNSEEN):
        kinds = predict("layout", build_graph(page.sketch)).lines.argmax(axis=1)
        right += page.kinds[np.arange(len(kinds)), kinds].tolist()
        seen |= {KINDS[kind] for kind in kinds}
    assert np.mean(right) > 0.95
    assert seen >= {"text", "heading", "list_item", "table", "figure", "header", "footer"}


def test_the_command_writes_weights_that_run_and_that_a_seed_repeats(tmp_path):
    for name, only in (("all", []), ("one", ["--only=layout"])):
        flags = ["layout", f"--out={tmp_path / name}", "--pages=12", "--steps=2", *only]
        assert CliRunner().invoke(app, flags).exit_code == 0
    written = {path.stem for path in (tmp_path / "all").iterdir()}
    assert written == {"layout", "reading_order", "table_grid"}
    weights, again = (read_weights(tmp_path / name / "layout.npz") for name in ("all", "one"))
    assert all(np.array_equal(weights[key], again[key]) for key in weights)
    graph = build_graph(generate_page(0).sketch)
    first = {name: values[0] for name, values in weights.items() if name != "version"}
    lines, _ = forward(first, graph.nodes, graph.neighbours, graph.edges)
    assert lines.shape == (len(graph.nodes), len(KINDS)) and np.isfinite(lines).all()
