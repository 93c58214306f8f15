"""Tiny recipes, labelled folders, and an export of the unified role that leaves out the gate."""

from dataclasses import replace

import msgspec
from PIL import Image

from appliance.document import Document, Page
from export import bundler
from export.cache import Cache
from export.layout import Contents
from export.publish import publish
from export.recipes import INT8_WEIGHTS
from export.sheets import Sheet
from export.sources import find_checkpoint
from export.synthetic import generate
from export.synthetic.fonts import Font
from export.synthetic.sheet import Sheet as Paper
from export.synthetic.tables import Table, draw_table
from export.training.recipe import Recipe
from export.trials import unified
from export.workshop import Workshop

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
    return msgspec.convert(recipe | keys, Recipe)


def label_formula(folder, name, seed=0):
    sample = generate("formula", seed)
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(sample.pixels).save(folder / name)
    (folder / name).with_suffix(".tex").write_text(sample.blocks[0].latex)
    return sample


def label_page(path, sheet, **page):
    Image.fromarray(sheet.pixels).save(path)
    size = {"width": sheet.pixels.shape[1], "height": sheet.pixels.shape[0]}
    document = Document(pages=[Page(0, "ok", **size | page, blocks=sheet.blocks)])
    path.with_name(f"{path.name}.json").write_bytes(msgspec.json.encode(document))


def small_page(heading, text, rows, top=14):
    paper, font = Paper((200, 170), 150), Font("helvetica", 11)
    y = paper.write(heading, 14, top, font.scaled(1.3).bold(), kind="heading")
    y = paper.write(text, 14, y + 8, font)
    draw_table(paper, Table(rows, ["left", "right"], "grid"), 14, y + 12, 150, font)
    return Sheet(paper.pixels(), paper.blocks)


def ungated_bundle(checkpoint, sheet, folder):
    """INT8 weights, with known answers from `sheet`. Only a well-trained model passes the gate."""
    cache = Cache(folder / "steps")
    models = {"unified": bundler.trace(find_checkpoint("unified", str(checkpoint)), cache)}
    workshop = Workshop(cache, replace(unified.TRIAL, sheets=lambda: [sheet]), models, "ov")
    choice = {key: workshop.prepare(key, INT8_WEIGHTS, None) for key in workshop.floats}
    answered = {
        key: replace(prepared, known_answer=workshop.known_answer(key, choice))
        for key, prepared in choice.items()
    }
    return publish(Contents(models, {"ov": answered}), folder / "bundle")
