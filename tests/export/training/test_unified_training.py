"""Unified models from the trainer to the daemon."""

import pickle

import pytest
from msgspec.structs import replace
from safetensors.torch import load_file

from appliance.document import Block
from appliance.models.unified.model import UnifiedModel, UnifiedRequest
from backends.selection import open_backend
from export.checkpoints.sources import find_checkpoint
from export.gate.labelled_pages import LabelledPage
from export.synthetic import generate
from export.training.errors import RecipeError
from export.training.recipe import Generated, read_recipe
from export.training.trainer import TrainingRequest, train
from export.training.unified import UnifiedLearner
from tests.support.daemon_process import DaemonProcess
from tests.support.models.training import label_page, small_page, ungated_bundle

PAGES = [
    small_page("Invoice", "Pay within thirty days.", [["Item", "Price"], ["Bolts", "12.50"]]),
    small_page("Delivery note", "Left at the gate.", [["Part", "Count"], ["Nuts", "480"]], top=40),
    small_page("Stock", "Counted by night.", [["Bay", "Tons"], ["A", "7"], ["B", "31"]], top=26),
]
# With smaller tiles, the engine would cut these pages up to make their letters legible.
SIZES = {"hidden_size": 48, "intermediate_size": 96, "num_attention_heads": 2}
TINY = {
    "model_type": "idefics3",
    "tiles_along": 2,
    "scale_factor": 4,
    "vision_config": SIZES | {"image_size": 256, "patch_size": 32, "num_hidden_layers": 3},
    "text_config": SIZES | {"num_hidden_layers": 2, "max_position_embeddings": 256},
}


@pytest.fixture(scope="module")
def learner(tmp_path_factory):
    folder = tmp_path_factory.mktemp("new")
    UnifiedLearner.write_new(folder, TINY, PAGES, 512)
    return UnifiedLearner(folder)


def spelt(learner, tokens):
    return learner._tokenizer.decode(tokens, skip_special_tokens=False)


def test_plain_reading_has_no_boxes_and_no_cells(learner):
    encoded = learner.encode(PAGES[0], plain=True)

    assert spelt(learner, encoded.answer) == (
        "<doctag><text>Invoice</text>\n<text>Pay within thirty days.</text>\n"
        "<text>Item\tPrice\nBolts\t12.50</text>\n</doctag><|end|>"
    )


def test_a_worker_process_encodes_alike_without_the_weights(learner):
    sent = pickle.loads(pickle.dumps(learner))

    ours, theirs = (each.encode(PAGES[0], plain=False) for each in (learner, sent))

    assert (ours.prompt, ours.answer) == (theirs.prompt, theirs.answer)
    assert not hasattr(sent, "model")


@pytest.mark.parametrize("plain", [False, True])
def test_what_a_barcode_holds_is_not_learnt_as_print(learner, plain):
    code = Block("barcode", (5, 5, 40, 40), "ORDER-7741", 1.0)

    encoded = learner.encode(LabelledPage(PAGES[0].pixels, [*PAGES[0].blocks, code]), plain)

    answer = spelt(learner, encoded.answer)
    assert "7741" not in answer and ("<picture>" in answer) != plain


def test_tags_are_structure_and_text_is_not(learner):
    encoded = learner.encode(PAGES[0], plain=False)
    text = [t for t, marked in zip(encoded.answer, encoded.structural, strict=True) if not marked]

    assert spelt(learner, text) == "Invoice\nPay within thirty days.\nItemPriceBolts12.50\n"


@pytest.mark.parametrize(
    ("kind", "instruction"), [("table", "table to OTSL"), ("formula", "formula to LaTeX")]
)
def test_a_lone_crop_gets_its_instruction_after_the_image(learner, kind, instruction):
    sample = generate(kind)

    encoded = learner.encode(LabelledPage(sample.pixels, sample.blocks), plain=False)

    assert spelt(learner, encoded.prompt).endswith(f"image>Convert {instruction}.")
    assert "<loc_0><loc_0><loc_500><loc_500>" in spelt(learner, encoded.answer)
    assert len(encoded.prompt) + len(encoded.answer) <= 256


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"scale_factr": 2}, "no setting `scale_factr`"),
        ({"text_config": {"hidden_size": 48}}, "num_hidden_layers"),
        ({"scale_factor": 3}, "multiple of patch_size"),
        ({"text_config": TINY["text_config"] | {"num_attention_heads": 5}}, "heads"),
    ],
)
def test_a_mistake_in_the_model_is_named(tmp_path, change, cause):
    label_page(tmp_path / "a.png", PAGES[0])
    recipe = replace(read_recipe("adapt-unified"), model=TINY | change, held_out=0)
    recipe = replace(recipe, stages=[replace(recipe.stages[0], mix={"labelled": 1})])

    with pytest.raises(RecipeError, match=cause):
        train(TrainingRequest(recipe, tmp_path / ".out", labelled=tmp_path))


def parsed(bundle, paths, folder):
    with DaemonProcess(folder, {"paths": {"bundle": bundle.folder}}) as daemon:
        daemon.wait_until_ready()
        return [daemon.client.parse(path).pages[0] for path in paths]


@pytest.mark.release
def test_a_tiny_model_learns_pages_in_three_stages_and_the_daemon_returns_them(tmp_path):
    (labelled := tmp_path / "labelled").mkdir()
    paths = [labelled / f"{number}.png" for number in range(len(PAGES))]
    for path, page in zip(paths, PAGES, strict=True):
        label_page(path, page)
    shipped = read_recipe("unified")
    stages = [
        replace(s, steps=n, batch=3, learning_rate=15 * s.learning_rate, mix={"labelled": 1})
        for s, n in zip(shipped.stages, (100, 160, 40), strict=True)
    ]
    recipe = replace(shipped, model=TINY, stages=stages, held_out=0, bfloat16=False)

    train(TrainingRequest(recipe, tmp_path / "model", labelled=labelled))
    bundle = ungated_bundle(tmp_path / "model", PAGES[0], tmp_path)

    for page, truth in zip(parsed(bundle, paths, tmp_path / "box"), PAGES, strict=True):
        assert page.engine == "unified"
        assert [(b.type, b.text, b.html) for b in page.blocks] == [
            (b.type, b.text, b.html) for b in truth.blocks
        ]
        for block, true_block in zip(page.blocks, truth.blocks, strict=True):
            assert block.bbox == pytest.approx(true_block.bbox, abs=2)


def test_a_checkpoint_is_adapted_with_its_encoder_frozen_but_for_the_top(learner, tmp_path):
    (start := tmp_path / "start").mkdir()
    learner.save(start)
    (start / "README.md").write_text("license: apache-2.0\n")
    (labelled := tmp_path / "labelled").mkdir()
    label_page(labelled / "a.png", PAGES[0])
    shipped = read_recipe("adapt-unified")
    stage = replace(shipped.stages[0], steps=2, batch=2, mix={"labelled": 1})
    recipe = replace(shipped, stages=[stage], held_out=0)

    train(
        TrainingRequest(recipe, tmp_path / "out", find_checkpoint("unified", str(start)), labelled)
    )

    before, after = (load_file(f / "model.safetensors") for f in (start, tmp_path / "out"))
    kept = {name for name in before if before[name].equal(after[name])}
    below_top = ("vision_model.embeddings", "vision_model.encoder.layers.0.")
    frozen = {n for n in before if any(part in n for part in below_top) and "norm" not in n}
    assert kept >= frozen
    assert not {name for name in kept - frozen if name.endswith("weight")}
    assert find_checkpoint("unified", str(tmp_path / "out")).licence == "apache-2.0"


@pytest.mark.release
def test_the_whole_page_design_exports_and_runs_as_the_unified_role(tmp_path):
    shipped = read_recipe("unified")
    pages = Generated(["paper", "contract", "invoice", "form"], 24, ("en", "zh"))
    stage = replace(shipped.stages[1], steps=1, batch=1, mix={"pages": 1})
    recipe = replace(shipped, generated={"pages": pages}, stages=[stage], held_out=0)
    train(TrainingRequest(recipe, tmp_path / "model"))
    weights = load_file(tmp_path / "model" / "model.safetensors")

    def millions(part):
        return sum(weight.numel() for name, weight in weights.items() if part in name) / 1e6

    bundle = ungated_bundle(tmp_path / "model", PAGES[0], tmp_path)
    model = UnifiedModel(open_backend(bundle, "ov"))
    (reading,) = model.read([UnifiedRequest(generate("contract").pixels, "page", budget=8)])

    sizes = [millions(part) for part in ("vision_model", "connector", "text_model")]
    assert sizes == pytest.approx([23, 4, 78], rel=0.07)
    assert bundle.precisions("ov") == {"unified": "int8"}
    assert model.settings.context == 4096
    assert model.settings.tile_side * model.settings.tiles_along == 1792
    assert reading.text.startswith("<doctag>")
    assert len(reading.tokens) > 1
    assert len(model.vocabulary.tokenize("<otsl><loc_500><fcel><nl></otsl>")) == 5
