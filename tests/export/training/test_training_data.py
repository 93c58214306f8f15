"""Recipes, generated examples, strata and labelled folders."""

from collections import Counter

import msgspec
import numpy as np
import pytest
from PIL import Image

from appliance.document import Block
from appliance.text.latex import tokens_of
from export.gate.labelled_pages import LabelledPage
from export.models.crops.architecture import Architecture
from export.synthetic import generate
from export.training.errors import LabelError, RecipeError
from export.training.examples import Example, generate_examples
from export.training.formula import UNIREC_READS
from export.training.labelled import read_labelled_examples
from export.training.recipe import Generated, Stage, read_recipe, shipped_names
from export.training.strata import Mix, stratum_of
from tests.support.models.training import label_formula, label_page, small_page

RECIPE = """
version = 1
role = "formula"
generated.short = { kinds = ["formula"], count = 9, most_tokens = 15 }
[[stage]]
name = "only"
steps = 10
batch = 2
learning_rate = 1e-3
mix = { short = 1 }
"""
PAGE = small_page("Invoice", "Pay soon.", [["Item", "Price"], ["Bolts", "12.50"]])


@pytest.mark.parametrize("name", shipped_names())
def test_a_shipped_recipe_is_sound(name):
    recipe = read_recipe(name)

    assert recipe.generated.keys() <= set(recipe.sources)
    if recipe.role == "formula" and recipe.model:
        assert msgspec.convert(recipe.model | {"vocabulary": 9}, Architecture).stride <= 32


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("version = 1", "version = 2", "version"),
        ("steps = 10", "steps = 0", r"stage\[0\].steps"),
        ("steps = 10", "stpes = 10", "unknown key `stage.0..stpes`"),
        ("1e-3", "nan", "learning_rate"),
        ("1e-3", "", "line 9"),
        ("short = 1 }", "long = 1 }", r"no \[generated.long\]"),
        ("batch = 2", "batch = 2\nfrozen = ['neck']", "neck"),
        ("batch = 2", "batch = 2\nplain = true", "for unified models"),
        ('["formula"]', '["paper"]', "most_tokens"),
        ("generated.short", "generated.labelled", "--labelled"),
    ],
)
def test_a_mistake_in_a_recipe_is_named(tmp_path, old, new, cause):
    (tmp_path / "recipe.toml").write_text(RECIPE.replace(old, new))

    with pytest.raises(RecipeError, match=cause):
        read_recipe(str(tmp_path / "recipe.toml"))


def test_an_unknown_recipe_lists_the_shipped_ones():
    with pytest.raises(RecipeError, match="raster-scan-small"):
        read_recipe("raster")


def test_the_rate_warms_up_and_falls_along_a_cosine():
    stage = Stage("only", 110, 1, 2.0, {"a": 1}, warm_up=1 / 11, final_rate=0.1)

    rates = [stage.rate_at(step) for step in (0, 9, 10, 60, 109)]

    assert rates == pytest.approx([0.2, 2, 2, 1.1, 0.2], abs=0.001)


def test_a_generated_formula_is_known_before_it_is_drawn():
    examples = generate_examples(Generated(["formula"], 5, most_tokens=15), None)

    assert [e.load().blocks[0].latex for e in examples] == [e.latex for e in examples]
    assert max(len(tokens_of(example.latex)) for example in examples) <= 15


def test_no_picture_of_a_held_out_formula_is_learnt():
    examples = generate_examples(Generated(["formula"], 4000), None)

    held_out = {example.latex for example in examples if example.is_held_out(0.1)}
    learnt = {example.latex for example in examples if not example.is_held_out(0.1)}

    assert not held_out & learnt
    assert len(held_out) / len(held_out | learnt) == pytest.approx(0.1, abs=0.02)
    assert all(Example("a", None, text.replace("=", " = ")).is_held_out(0.1) for text in held_out)


def test_a_crop_is_cut_from_a_generated_page_that_has_one():
    detect_formulas, without = generate_examples(
        Generated(["formula_page", "receipt"], 2, dpi=72), ["formula"]
    )

    assert [block.type for block in detect_formulas.load().blocks] == ["formula"]
    with pytest.raises(RecipeError, match="receipt holds nothing"):
        without.load()


def test_strata_follow_length_and_structure():
    rising = ["a+b", "a^2", r"\frac{a}{b}", r"\frac{a^{2}}{b}", r"a \\ b"]

    assert [stratum_of(latex)[1] for latex in rising] == [0, 1, 2, 3, 4]
    assert [stratum_of("a" * length)[0] for length in (10, 11, 15, 16, 999)] == [0, 1, 1, 2, 8]


def test_every_batch_has_the_shares_of_sources_and_strata():
    formulas = [Example("flat", None, "a") for _ in range(90)]
    formulas += [Example("stacked", None, r"\frac{a}{b}") for _ in range(10)]
    pages = [Example("page", None) for _ in range(3)]
    mix = Mix({"formulas": formulas, "pages": pages}, {"formulas": 4, "pages": 1})

    batches = [mix.draw(10, np.random.default_rng(seed)) for seed in range(200)]

    for batch in batches:
        assert Counter(one.name for one in batch) == {"flat": 6, "stacked": 2, "page": 2}
    assert {one for batch in batches for one in batch} == {*formulas, *pages}


def test_a_folder_gives_each_model_what_it_reads(tmp_path):
    formula = label_formula(tmp_path, "maths/a.png")
    label_page(tmp_path / "b.png", PAGE)
    (tmp_path / ".hidden").write_text("not a scan")

    def types(reads):
        examples = read_labelled_examples(tmp_path, reads)
        return [[block.type for block in example.load().blocks] for example in examples]

    assert types(None) == [["heading", "text", "table"], ["formula"]]
    assert types(UNIREC_READS) == [["heading"], ["text"], ["table"], ["formula"]]
    (only,) = read_labelled_examples(tmp_path, ["formula"])
    assert only.latex == formula.blocks[0].latex
    assert np.array_equal(only.load().pixels, formula.pixels[..., 0])


def test_a_turned_page_is_learnt_upright(tmp_path):
    height, width = PAGE.pixels.shape[:2]
    turned = LabelledPage(np.ascontiguousarray(np.rot90(PAGE.pixels)), PAGE.blocks)
    to_client = [[0, 1, 0], [-1, 0, width - 1], [0, 0, 1]]
    label_page(tmp_path / "a.png", turned, transform=to_client, upright_size=(width, height))

    (example,) = read_labelled_examples(tmp_path, None)

    assert np.array_equal(example.load().pixels, PAGE.pixels[..., 0])


def test_every_fault_of_a_folder_is_named_at_once(tmp_path):
    for name in ("good", "unlabelled", "lost", "broken", "dollars", "latin", "blank"):
        label_formula(tmp_path, f"{name}.png")
    (tmp_path / "unlabelled.tex").unlink()
    (tmp_path / "lost.png").unlink()
    (tmp_path / "broken.png").write_bytes(b"no picture")
    (tmp_path / "dollars.tex").write_text("$x$")
    (tmp_path / "latin.tex").write_bytes(b"\xe9")
    Image.new("L", (80, 40), 255).save(tmp_path / "blank.png")
    label_page(tmp_path / "resized.png", PAGE, width=99)
    label_page(
        tmp_path / "off.png", LabelledPage(PAGE.pixels, [Block("text", (0, 0, 999, 9), "a", 1)])
    )
    label_page(tmp_path / "other.png", PAGE)
    (tmp_path / "other.png.json").write_text('{"text": "a"}')

    with pytest.raises(LabelError) as refusal:
        read_labelled_examples(tmp_path, None)

    problems = dict(line.strip().split(": ", 1) for line in str(refusal.value).splitlines()[1:])
    causes = {
        "unlabelled.png": "needs one label",
        "lost.tex": "has no scan",
        "broken.png": "",
        "dollars.png": "no $ signs",
        "latin.png": "not UTF-8",
        "blank.png": "no ink",
        "resized.png": "label is for 99x",
        "off.png": "no box on the page",
        "other.png": "no result of `pagebox parse`",
    }
    assert problems.keys() == causes.keys()
    assert all(cause in problems[name] for name, cause in causes.items())


def test_a_folder_with_nothing_for_the_model_is_refused(tmp_path):
    sample = generate("table")
    label_page(tmp_path / "a.png", LabelledPage(sample.pixels, sample.blocks))

    with pytest.raises(LabelError, match="no labelled formula"):
        read_labelled_examples(tmp_path, ["formula"])
