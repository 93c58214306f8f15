"""The unified model: pages and tables by teacher forcing, and formulas decoded freely.

The teacher is the truth, and not the float model's output. So a token where float was wrong, or
undecided, does not count against a candidate.
"""

import re
from functools import partial
from statistics import mean

from msgspec.structs import replace

from appliance.document import Block, Cell
from appliance.intake.scan import Pixels
from appliance.recognize.formula import UnifiedFormulaReader
from appliance.recognize.unified import Request, UnifiedModel
from appliance.recognize.unified_prompt import Task
from backends.contract import Backend
from export import measures
from export.sheets import HELD_OUT_SEED, Sheet, worn
from export.synthetic import Kind, generate
from export.trials.trial import Call, Scores, Trial

# Tiles are the cost, and tables have the most numbers to the tile. All are English: the model's
# Chinese is so unsure that chance would decide, and the box flags it anyway.
COUNTS: dict[Kind, int] = {"table_page": 1, "table": 14, "formula": 16}
KINDS = [kind for kind, count in COUNTS.items() for _ in range(count)]
CALIBRATION_TOKENS = 400  # each costs a row of logits

SCALE = 500  # of DocTags' coordinates
TAGS = {
    "heading": "section_header_level_1",
    "table": "otsl",
    "figure": "picture",
    "header": "page_header",
    "footer": "page_footer",
    **{name: name for name in ("list_item", "formula", "caption", "footnote", "code")},
}
TAG = re.compile(r"</?[a-z_0-9]+>")
CELL_TAG = re.compile(r"<(?:[feulx]cel|[cr]hed|srow)>")


def sheets() -> list[Sheet]:
    return worn(generate(kind, HELD_OUT_SEED + number) for number, kind in enumerate(KINDS))


def calls(backend: Backend, sheets: list[Sheet]) -> list[Call]:
    model = UnifiedModel(backend)
    formulas = [
        Sheet(crop, [replace(block, bbox=(0, 0, crop.shape[1], crop.shape[0]))])
        for sheet in sheets
        for crop, block in sheet.crops("formula")[:2]
    ]
    return [
        partial(model.teacher_force, request, model.tokenize(answer)[:CALIBRATION_TOKENS])
        for request, answer in map(_use, sheets + formulas)
    ]


def score(backend: Backend, sheets: list[Sheet]) -> Scores:
    model = UnifiedModel(backend)
    forced = [
        (answer, model.detokenize(model.teacher_force(request, model.tokenize(answer))))
        for request, answer in map(_use, sheets)
        if request.task != "formula"
    ]
    texts = [(_plain(truth), _plain(read)) for truth, read in forced]
    tables = [pair for pair in forced if pair[0].startswith("<otsl>")]
    formulas = [sheet for sheet in sheets if _task(sheet) == "formula"]
    readings = UnifiedFormulaReader(lambda: model).read([sheet.pixels for sheet in formulas])
    latex = [
        (sheet.blocks[0].latex or "", reading.latex)
        for sheet, reading in zip(formulas, readings, strict=True)
    ]
    return {
        "cer": measures.character_error(texts),
        "numbers": measures.exact_numbers(texts),
        "teds": mean(measures.teds(_cells(truth), _cells(read)) for truth, read in tables),
        "formulas": measures.latex_similarity(latex),
    }


def _task(sheet: Sheet) -> Task:
    lone_tasks: dict[tuple[str, ...], Task] = {("table",): "table", ("formula",): "formula"}
    return lone_tasks.get(tuple(block.type for block in sheet.blocks), "page")


def _use(sheet: Sheet) -> tuple[Request, str]:
    """A request for the sheet, and its right answer."""
    task = _task(sheet)
    body = "\n".join(_doctags(block, sheet.pixels) for block in sheet.blocks)
    answer = f"<doctag>{body}\n</doctag>" if task == "page" else body
    # Crops get the fewest tiles that float still reads well: damage shows first in small print.
    height, width = sheet.pixels.shape[:2]
    grid = None if task == "page" else (2 if 2 * height > width else 1, 2)
    return Request(sheet.pixels, task, grid), answer


def _doctags(block: Block, pixels: Pixels) -> str:
    height, width = pixels.shape[:2]
    places = (side / size for side, size in zip(block.bbox, (width, height) * 2, strict=True))
    box = "".join(f"<loc_{min(max(round(SCALE * place), 0), SCALE)}>" for place in places)
    tag = TAGS.get(block.type, "text")
    return f"<{tag}>{box}{_otsl(block.cells) or block.latex or block.text}</{tag}>"


def _otsl(cells: list[Cell]) -> str:
    rows: dict[int, dict[int, str]] = {}
    for cell in cells:
        own = "<ecel>" if not cell.text else "<ched>" if cell.header else "<fcel>"
        for down in range(cell.row_span):
            for right in range(cell.column_span):
                tag = [[own + cell.text, "<lcel>"], ["<ucel>", "<xcel>"]][down > 0][right > 0]
                rows.setdefault(cell.row + down, {})[cell.column + right] = tag
    return "".join(
        "".join(row[column] for column in sorted(row)) + "<nl>" for _, row in sorted(rows.items())
    )


def _cells(otsl: str) -> list[Cell]:
    """The grid's places, merged or not."""
    return [
        Cell(row, column, _plain(text), (0, 0, 0, 0), 1.0)
        for row, line in enumerate(otsl.split("<nl>"))
        for column, text in enumerate(CELL_TAG.split(line)[1:])
    ]


def _plain(doctags: str) -> str:
    return TAG.sub(" ", doctags)


TRIAL = Trial(
    "unified",
    roles=("unified",),
    sheets=sheets,
    score=score,
    worst_float={"cer": 20, "numbers": 60, "formulas": 50},
    calls=calls,
    sample_counts={"encoder": 16, "decoder": 24},
)
