"""The table model by itself: the true text is poured into the grid that it finds.

The engine also uses ruling lines and alignment, which would hide a ruined model.
"""

from collections import defaultdict
from functools import partial
from statistics import mean

import numpy as np
from numpy.typing import NDArray

from appliance.document import Cell, Line
from appliance.models.table import Structure, TableModel
from backends.contract import Backend
from export.gate import measures
from export.gate.labelled_pages import HELD_OUT_SEED, LabelledPage, augment
from export.gate.suites.suite import Call, EvaluationSuite, Scores
from export.synthetic import generate

TABLES = 60  # one lost row then costs a third of the budget


def generate_pages() -> list[LabelledPage]:
    return augment(
        generate("table", HELD_OUT_SEED + number, "zh" if number % 2 else "en")
        for number in range(TABLES)
    )


def calls(backend: Backend, pages: list[LabelledPage]) -> list[Call]:
    model = TableModel(backend)
    return [partial(model.find, crop) for page in pages for crop, _ in page.crops("table")]


def score(backend: Backend, pages: list[LabelledPage]) -> Scores:
    model = TableModel(backend)
    found = ((model.find(page.pixels), page.blocks[0]) for page in pages)
    return {
        "teds": mean(measures.teds(true.cells, _cells(grid, true.lines)) for grid, true in found)
    }


def _cells(structure: Structure, lines: list[Line]) -> list[Cell]:
    if not (len(structure.rows) and len(structure.columns)):
        return []
    boxes = np.array([line.bbox for line in lines])
    rows = _bands(boxes[:, 1::2].mean(axis=1), structure.rows[:, 1::2])
    columns = _bands(boxes[:, ::2].mean(axis=1), structure.columns[:, ::2])
    texts: defaultdict[tuple[int, int], str] = defaultdict(str)
    for line, row, column in zip(lines, rows, columns, strict=True):
        texts[row, column] += line.text
    return [
        Cell(row, column, texts[row, column], (0, 0, 0, 0), 1.0)
        for row, column in np.ndindex(max(rows) + 1, max(columns) + 1)
    ]


def _bands(centres: NDArray[np.float64], bands: NDArray[np.float64]) -> list[int]:
    """For each centre, the place among the bands in use of the most probable that holds it."""
    outside = np.maximum(bands[:, 0] - centres[:, None], centres[:, None] - bands[:, 1]).clip(0)
    middles = bands.mean(axis=1)[outside.argmin(axis=1)]
    places: list[int] = np.unique(middles, return_inverse=True)[1].tolist()
    return places


SUITE = EvaluationSuite(
    "tables",
    roles=("table",),
    held_out=generate_pages,
    score=score,
    worst_float={"teds": 70},
    calls=calls,
    sample_counts={"table": 16},
)
