"""Other votes on a table's grid: a PDF's tags, and a bundle's table model where it is unsure."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from appliance.geometry.boxes import Boxes, boxes_of, centred_in
from appliance.intake.scan import TaggedLine
from appliance.layout.network import Prediction
from appliance.layout.tagged import LEAST_AGREEMENT, TAG_VOTE, UNTAGGED, find_owners
from appliance.models.table import Structure
from appliance.tables.grid import SAME_BAND, SAME_CELL

VOTE = 1.5  # log-odds


def add_tagged_cells(found: Prediction, boxes: Boxes, tags: Sequence[TaggedLine]) -> Prediction:
    """Tags give cells and rows. Of columns they say only that two cells of a row share none."""
    places = np.array([*((tag.row, tag.cell) for tag in tags), (UNTAGGED, UNTAGGED)])
    first, second = places[find_owners(boxes, boxes_of(tags))][found.pairs.T]
    known = np.minimum(first, second)[:, 0] != UNTAGGED
    row, cell = np.where(first == second, 1, -1).T * known
    votes = np.zeros_like(found.relations)
    votes[:, SAME_CELL], votes[:, SAME_BAND[1]], votes[:, SAME_BAND[0]] = (
        cell,
        row,
        cell * (row > 0),
    )
    if (votes * found.relations > 0).sum() < LEAST_AGREEMENT * np.count_nonzero(votes):
        return found
    return replace(found, relations=found.relations + 2 * TAG_VOTE * votes)


def add_model_votes(found: Prediction, boxes: Boxes, structure: Structure) -> Prediction:
    """Two phrases in one of the model's rows or columns are the likelier to share ours."""
    relations = found.relations.copy()
    for axis, bands in enumerate((structure.columns, structure.rows)):
        if len(bands):
            inside = np.array([centred_in(boxes, band) for band in bands])
            first, second = inside.argmax(axis=0)[found.pairs.T]
            known = inside.max(axis=0)[found.pairs].all(axis=1)
            relations[:, SAME_BAND[axis]] += VOTE * known * np.where(first == second, 1, -1)
    return replace(found, relations=relations)
