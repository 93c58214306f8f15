"""Where the grid network is unsure, a bundle's table model votes too."""

from dataclasses import replace

import numpy as np

from appliance.geometry.boxes import Boxes, centred_in
from appliance.layout.network import Prediction
from appliance.models.table import Structure
from appliance.tables.grid import SAME_BAND

VOTE = 1.5  # log-odds


def add_votes(found: Prediction, boxes: Boxes, structure: Structure) -> Prediction:
    """Two phrases in one of the model's rows or columns are the likelier to share ours."""
    relations = found.relations.copy()
    for axis, bands in enumerate((structure.columns, structure.rows)):
        if len(bands):
            inside = np.array([centred_in(boxes, band) for band in bands])
            first, second = inside.argmax(axis=0)[found.pairs.T]
            known = inside.max(axis=0)[found.pairs].all(axis=1)
            relations[:, SAME_BAND[axis]] += VOTE * known * np.where(first == second, 1, -1)
    return replace(found, relations=relations)
