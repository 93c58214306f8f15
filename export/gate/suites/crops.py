"""The model of the `formula` role: formulas, and for UniRec lines of text, decoded freely.

A site's model may know only short formulas, or no text. So most of the formulas are short, and
a model is asked for none that has more tokens than it can write.
"""

from functools import partial
from itertools import count, islice
from statistics import mean

from appliance.document import Block, BlockType
from appliance.models.formula.crop_input import CropFamily
from appliance.models.formula.crop_model import DECODER, ENCODER, CropModel
from appliance.models.formula.crop_reader import CropFormulaReader
from appliance.models.formula.reader import InkedFormula
from appliance.pixels import Pixels
from appliance.text.latex import tokens_of
from appliance.text.table_markup import table_html
from backends.contract import Backend
from export.errors import RefusedError
from export.gate import measures
from export.gate.labelled_pages import HELD_OUT_SEED, LabelledPage, augment, label_crop
from export.gate.suites.suite import Call, EvaluationSuite, Scores
from export.synthetic import generate
from export.synthetic.formulas import crop_latex

SHORT_FORMULAS, OTHER_FORMULAS, SHORT_TOKENS = 64, 32, 15
FEWEST_FORMULAS = 16  # with fewer, one slip is more than a precision's budget
TEXT_PAGES, TEXT_LINES = 5, 48
# Past this CER a model does not read text at all, and chance would decide between two that do not.
ILLITERATE = 50
CALIBRATION_TOKENS = 200  # each costs a row of logits


def generate_pages() -> list[LabelledPage]:
    seeds = count(HELD_OUT_SEED)
    short = (seed for seed in seeds if len(tokens_of(crop_latex(seed, "en"))) <= SHORT_TOKENS)
    chosen = [*islice(seeds, OTHER_FORMULAS), *islice(short, SHORT_FORMULAS)]
    pages = augment(
        generate("contract", HELD_OUT_SEED + number, "zh" if number % 2 else "en")
        for number in range(TEXT_PAGES)
    )
    lines = [
        label_crop(crop, line)
        for page in pages
        for crop, line in LabelledPage(page.pixels, _lines(page)).crops("text")
    ]
    return (
        augment(generate("formula", seed) for seed in chosen)
        + lines[:: -(-len(lines) // TEXT_LINES)]
    )


def _lines(page: LabelledPage) -> list[Block]:
    return [Block("text", line.bbox, line.text, 1.0) for b in page.blocks for line in b.lines]


def calls(backend: Backend, pages: list[LabelledPage]) -> list[Call]:
    model = CropModel(backend)
    uses = [
        (inked.pixels, block)
        for crop, block in _crops(pages, "formula")
        if (inked := InkedFormula.find(crop))
    ]
    if model.settings.family == "unirec":
        uses += _crops(pages, "table") + _crops(pages, "text")[: max(len(uses), 1)]
    return [
        partial(model.teacher_force, crop, _tokens(model, block)[:CALIBRATION_TOKENS])
        for crop, block in uses
    ]


def score(backend: Backend, pages: list[LabelledPage]) -> Scores:
    model = CropModel(backend)
    longest = model.settings.max_tokens
    writable = [page for page in pages if len(_tokens(model, page.blocks[0])) <= longest]
    formulas = [page for page in writable if page.blocks[0].latex]
    if len(formulas) < FEWEST_FORMULAS:
        raise RefusedError(
            f"the formula model writes at most {longest} tokens, too few for the gate's formulas"
        )
    readings = CropFormulaReader(model).read([page.pixels for page in formulas])
    scores = {
        "formulas": mean(
            max(0.0, measures.latex_similarity([(page.blocks[0].latex or "", reading.latex)]))
            for page, reading in zip(formulas, readings, strict=True)
        )
    }
    lines = [page for page in writable if not page.blocks[0].latex]
    if lines and model.settings.family == "unirec":
        scores["cer"] = _character_error(model, lines)
    return scores


def _character_error(model: CropModel, lines: list[LabelledPage]) -> float:
    budgets = [2 * len(_tokens(model, line.blocks[0])) for line in lines]
    readings = model.read([line.pixels for line in lines], budgets)
    error = measures.character_error(
        [(line.blocks[0].text, read.text) for line, read in zip(lines, readings, strict=True)]
    )
    return error if error < ILLITERATE else 100.0


def _crops(pages: list[LabelledPage], kind: BlockType) -> list[tuple[Pixels, Block]]:
    return [pair for page in pages for pair in page.crops(kind)]


def crop_answer(block: Block, family: CropFamily) -> str:
    """What the published checkpoints write for a block."""
    if not block.latex:
        return table_html(block.cells) if block.cells else block.text
    return rf"\[{block.latex}\]" if family == "unirec" else " ".join(tokens_of(block.latex))


def _tokens(model: CropModel, block: Block) -> list[int]:
    answer = crop_answer(block, model.settings.family)
    return [*model.vocabulary.tokenize(answer), model.settings.end_token]


SUITE = EvaluationSuite(
    "formula",
    roles=("formula",),
    held_out=generate_pages,
    score=score,
    # Short formulas are so alike that a model which sees nothing still gets two fifths.
    worst_float={"formulas": 70},
    calls=calls,
    sample_counts={ENCODER: 24, DECODER: 24},
)
