"""The trainings of the form models: NumPy runs what PyTorch has learnt."""

import numpy as np

from appliance.forms.network import PairNetwork
from appliance.marks.checkbox_shapes import State, classify
from export.training.forms import checkbox_network, pair_network
from export.training.forms.grids import write_form


def test_a_seed_gives_one_form():
    first, again, other = (write_form(seed).read()[0] for seed in (3, 3, 4))
    texts = [[(line.text, line.bbox) for line in lines] for lines in (first, again, other)]
    assert texts[0] == texts[1] != texts[2]


def test_the_pair_network_learns_the_roles_of_a_few_forms():
    examples, names = pair_network.generate_examples(8, 0)
    network = PairNetwork(pair_network.fit_pairs(examples, names, 30, 0))
    example = max(examples, key=lambda example: len(example.roles))
    owned = (example.features[example.owners == n] for n in range(len(example.roles)))
    roles, _ = network.predict([[names[n] for n in own] for own in owned], example.graph)
    assert np.mean(roles.argmax(axis=1) == example.roles) > 0.85


def test_the_checkbox_network_learns_the_boxes_of_a_few_strips():
    parts = list(checkbox_network.generate_examples(12, 0))
    weights = checkbox_network.fit_checkboxes(parts, 50, 0)
    crops, sizes, states = map(np.concatenate, zip(*parts, strict=True))
    found = classify(weights, crops, sizes).argmax(axis=1)
    assert np.mean((found == State.NO_BOX) == (states == State.NO_BOX)) > 0.85
