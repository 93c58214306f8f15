"""Tiny recipes, labelled folders, and an export of the unified role that leaves out the gate."""

from dataclasses import replace

import msgspec
from PIL import Image

from appliance.document import Document, Page
from export.assembly import bundler
from export.assembly.publish import publish
from export.bundle_layout import Contents
from export.cache import StepCache
from export.checkpoints.sources import find_checkpoint
from export.gate.evaluator import Evaluator
from export.gate.labelled_pages import LabelledPage
from export.gate.suites import unified
from export.quantize.recipes import INT8_WEIGHTS
from export.synthetic import generate
from export.synthetic.canvas import Canvas
from export.synthetic.fonts import Font
from export.synthetic.tables import Table, draw_table
from export.training.recipe import TrainingRecipe

TINY = {"size": [64, 128], "stem_width": 8, "depths": [0, 0, 2], "width": 32, "layers": 1}
TINY |= {"decoder_heads": 2, "feed_forward": 32, "max_tokens": 24}
TINY_MODELS = {
    "unirec": TINY | {"model_type": "unirec"},
    **{
        name: TINY | {"model_type": name, "heads": [1, 1, 2], "window": 4}
        for name in ("unimernet", "unimernet-raster-scan")
    },
}
STAGE = {"name": "first", "steps": 4, "batch": 4, "learning_rate": 3e-3, "mix": {"short": 1}}


def formula_recipe(*stages, family="unimernet-raster-scan", **keys):
    """Each of `stages` is what differs from STAGE."""
    recipe = {
        "version": 1,
        "role": "formula",
        "model": TINY_MODELS[family],
        "generated": {"short": {"kinds": ["formula"], "count": 6, "most_tokens": 15}},
        "held_out": 0,
        "stage": [STAGE | stage for stage in stages or [{}]],
    }
    return msgspec.convert(recipe | keys, TrainingRecipe)


def label_formula(folder, name, seed=0):
    sample = generate("formula", seed)
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(sample.pixels).save(folder / name)
    (folder / name).with_suffix(".tex").write_text(sample.blocks[0].latex)
    return sample


def label_page(path, labelled, **page):
    Image.fromarray(labelled.pixels).save(path)
    size = {"width": labelled.pixels.shape[1], "height": labelled.pixels.shape[0]}
    document = Document(pages=[Page(0, "ok", **size | page, blocks=labelled.blocks)])
    path.with_name(f"{path.name}.json").write_bytes(msgspec.json.encode(document))


def small_page(heading, text, rows, top=14):
    paper, font = Canvas((200, 170), 150), Font("helvetica", 11)
    y = paper.write(heading, 14, top, font.scaled(1.3).bold(), kind="heading")
    y = paper.write(text, 14, y + 8, font)
    draw_table(paper, Table(rows, ["left", "right"], "grid"), 14, y + 12, 150, font)
    return LabelledPage(paper.pixels(), paper.blocks)


def ungated_bundle(checkpoint, labelled, folder):
    """INT8 weights, with known answers from `labelled`. Only a trained model passes the gate."""
    cache = StepCache(folder / "steps")
    models = {"unified": bundler.trace(find_checkpoint("unified", str(checkpoint)), cache)}
    evaluator = Evaluator(cache, replace(unified.SUITE, held_out=lambda: [labelled]), models, "ov")
    choice = {key: evaluator.prepare(key, INT8_WEIGHTS, None) for key in evaluator.floats}
    answered = {
        key: replace(prepared, known_answer=evaluator.known_answer(key, choice))
        for key, prepared in choice.items()
    }
    return publish(Contents(models, {"ov": answered}), folder / "bundle")
