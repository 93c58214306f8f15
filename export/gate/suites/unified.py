"""The unified model: pages and tables by teacher forcing, and formulas decoded freely.

The teacher is the truth, and not the float model's output. So a token where float was wrong, or
undecided, does not count against a candidate.
"""

import re
from functools import partial
from statistics import mean

from appliance.document import Cell
from appliance.models.formula.reader import UnifiedFormulaReader
from appliance.models.unified.model import UnifiedModel, UnifiedRequest
from backends.contract import Backend
from export.gate import measures
from export.gate.doctags import TAG, answer_for, task_of
from export.gate.labelled_pages import HELD_OUT_SEED, LabelledPage, augment, label_crop
from export.gate.suites.suite import Call, EvaluationSuite, Scores
from export.synthetic import Kind, generate

# Tiles are the cost, and tables have the most numbers to the tile. All are English: the model's
# Chinese is so unsure that chance would decide, and the box flags it anyway.
COUNTS: dict[Kind, int] = {"table_page": 1, "table": 14, "formula": 16}
KINDS = [kind for kind, count in COUNTS.items() for _ in range(count)]
CALIBRATION_TOKENS = 400  # each costs a row of logits

CELL_TAG = re.compile(r"<(?:[feulx]cel|[cr]hed|srow)>")


def generate_pages() -> list[LabelledPage]:
    return augment(generate(kind, HELD_OUT_SEED + number) for number, kind in enumerate(KINDS))


def calls(backend: Backend, pages: list[LabelledPage]) -> list[Call]:
    model = UnifiedModel(backend)
    formulas = [label_crop(*crop) for page in pages for crop in page.crops("formula")[:2]]
    return [
        partial(model.teacher_force, request, tokens[:CALIBRATION_TOKENS])
        for request, answer in map(_make_request, pages + formulas)
        for tokens in [model.vocabulary.tokenize(answer)]
    ]


def score(backend: Backend, pages: list[LabelledPage]) -> Scores:
    model = UnifiedModel(backend)
    forced = [
        (answer, _predict(model, request, answer))
        for request, answer in map(_make_request, pages)
        if request.task != "formula"
    ]
    texts = [(_strip_tags(truth), _strip_tags(read)) for truth, read in forced]
    tables = [pair for pair in forced if pair[0].startswith("<otsl>")]
    formulas = [page for page in pages if task_of(page) == "formula"]
    readings = UnifiedFormulaReader(lambda: model).read([page.pixels for page in formulas])
    latex = [
        (page.blocks[0].latex or "", reading.latex)
        for page, reading in zip(formulas, readings, strict=True)
    ]
    return {
        "cer": measures.character_error(texts),
        "numbers": measures.exact_numbers(texts),
        "teds": mean(measures.teds(_cells(truth), _cells(read)) for truth, read in tables),
        "formulas": measures.latex_similarity(latex),
    }


def _make_request(page: LabelledPage) -> tuple[UnifiedRequest, str]:
    """A request for the page, and its right answer."""
    task = task_of(page)
    # Crops get the fewest tiles that float still reads well: damage shows first in small print.
    height, width = page.pixels.shape[:2]
    grid = None if task == "page" else (2 if 2 * height > width else 1, 2)
    return UnifiedRequest(page.pixels, task, grid), answer_for(page)


def _predict(model: UnifiedModel, request: UnifiedRequest, answer: str) -> str:
    tokens = model.teacher_force(request, model.vocabulary.tokenize(answer))
    return model.vocabulary.detokenize(tokens)


def _cells(otsl: str) -> list[Cell]:
    """The grid's places, merged or not."""
    return [
        Cell(row, column, _strip_tags(text), (0, 0, 0, 0), 1.0)
        for row, line in enumerate(otsl.split("<nl>"))
        for column, text in enumerate(CELL_TAG.split(line)[1:])
    ]


def _strip_tags(doctags: str) -> str:
    return TAG.sub(" ", doctags)


SUITE = EvaluationSuite(
    "unified",
    roles=("unified",),
    held_out=generate_pages,
    score=score,
    worst_float={"cer": 20, "numbers": 60, "formulas": 50},
    calls=calls,
    sample_counts={"encoder": 16, "decoder": 24},
)
