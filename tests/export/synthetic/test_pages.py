"""The generator's truth must be what its pixels show."""

import json
import subprocess
import sys
from collections import Counter
from decimal import Decimal
from itertools import product
from typing import get_args

import numpy as np
import pytest
from PIL import Image

from appliance.geometry.boxes import grown, share_inside, window
from export.synthetic import EFFECTS, Kind, calibration_mix, degrade, degrade_pixels, generate
from export.synthetic.fonts import Font, ink_of
from export.synthetic.pages.contract import contract
from export.synthetic.pages.form import form
from export.synthetic.pages.paper import paper
from export.synthetic.tables import table_crop
from export.synthetic.writer import _phrases


def words_of(sample):
    return [word for line in sample.lines for word in line.words]


@pytest.mark.parametrize(("kind", "language"), list(product(get_args(Kind), ["en", "zh"])))
def test_every_word_is_inked_on_the_page_and_inside_its_block(kind, language):
    for seed in range(3):
        sample = generate(kind, seed, language)
        height, width, _ = sample.pixels.shape
        for block in sample.blocks:
            assert share_inside(block.bbox, (0, 0, width, height)) == 1
            for line in block.lines:
                assert "".join(line.text.split()) == "".join(word.text for word in line.words)
                assert share_inside(line.bbox, block.bbox) == 1
        assert all(sample.pixels[window(word.bbox)].min() < 220 for word in words_of(sample))


def test_a_seed_gives_one_page_and_another_seed_another():
    first, again, other = (generate("invoice", seed) for seed in (4, 4, 5))
    assert np.array_equal(first.pixels, again.pixels) and first.blocks == again.blocks
    assert first.fields != other.fields


@pytest.mark.parametrize("family", ["times", "helvetica", "humanist"])
def test_the_fonts_have_every_character_of_the_wording(family):
    font = Font(family, 12)
    absent = {ink_of(character, font, 2).mask.tobytes() for character in "\u0530\u3040\u9fff"}
    phrases = [
        phrase for lang in ("en", "zh") for some in _phrases(lang).values() for phrase in some
    ]
    characters = set("".join(phrases) + "±¥€£•") - {" "}
    assert [c for c in characters if ink_of(c, font, 2).mask.tobytes() in absent] == []


def test_the_mix_is_three_tables_two_formulas_and_five_texts_in_both_languages():
    samples = list(calibration_mix(10, seed=3))
    assert Counter(s.category for s in samples) == {"table": 3, "formula": 2, "text": 5}
    assert {sample.language for sample in samples} == {"en", "zh"}
    formulas = [sample for sample in samples if sample.category == "formula"]
    assert all(any(block.latex for block in sample.blocks) for sample in formulas)


def test_cells_tile_their_table_and_some_are_merged():
    spans = set()
    for seed in range(12):
        (table,) = table_crop(seed, "en", rules="grid").blocks
        covered = Counter(
            (cell.row + down, cell.column + across)
            for cell in table.cells
            for down, across in product(range(cell.row_span), range(cell.column_span))
        )
        rows, columns = (1 + max(axis) for axis in zip(*covered, strict=True))
        assert len(covered) == rows * columns and set(covered.values()) == {1}
        spans |= {(cell.row_span > 1, cell.column_span > 1) for cell in table.cells}
    assert {(True, False), (False, True)} <= spans


def test_columns_are_read_down_and_then_across():
    body = [b for b in paper(1, "en", columns=3).blocks if b.type == "text" and len(b.lines) > 1]
    places = [(round(block.bbox[0] / 150), block.bbox[1]) for block in body]
    assert places == sorted(places) and len({column for column, _ in places}) == 3


def test_an_invoice_adds_up():
    sample = generate("vat_invoice", 2)
    subtotal, tax, total = (Decimal(sample.fields[name]) for name in ("subtotal", "tax", "total"))
    assert sum(Decimal(item["amount"]) for item in sample.line_items) == subtotal == total - tax


def test_filling_in_a_form_only_adds_ink():
    blank, one, other = (form(1, "en", filling=filling) for filling in (None, 1, 2))
    assert (one.pixels.sum(axis=2) <= blank.pixels.sum(axis=2) + 200).all()
    assert blank.fields == {} and one.fields.keys() == other.fields.keys() != set()
    assert one.fields != other.fields
    assert not any(box.checked for block in blank.blocks for box in block.checkboxes)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_seal_covers_the_same_page(language):
    plain, red, grey = (contract(2, language, seal=seal) for seal in (None, "red", "grey"))
    assert plain.blocks == red.blocks == grey.blocks
    assert np.ptp(red.pixels, axis=2).max() > 100 and np.ptp(grey.pixels, axis=2).max() == 0
    changed = (plain.pixels != grey.pixels).any(axis=2)
    covered = "".join(
        word.text for word in words_of(plain) if changed[window(grown(word.bbox, 12))].any()
    )
    name = plain.fields["party_a"].replace(" ", "")
    assert name[len(name) // 2 :][:3] in covered


@pytest.mark.parametrize("effects", [["skew"], ["skew", "low_resolution"]])
def test_boxes_follow_the_ink(effects):
    sample = degrade(table_crop(5, "en", dpi=300, rules="none"), 1, 3, effects)
    ink = sample.pixels.max(axis=2) < 128
    assert ink.any()
    for x0, y0, x1, y1 in (word.bbox for word in words_of(sample)):
        ink[window((x0 - 1, y0 - 1, x1 + 1, y1 + 1))] = False
    assert not ink.any()


@pytest.mark.parametrize("effect", EFFECTS)
@pytest.mark.parametrize("shape", [(120, 160), (120, 160, 3)])
def test_each_effect_changes_any_image_and_says_where_a_mark_went(effect, shape):
    pixels = np.full(shape, 250, np.uint8)
    pixels[30:42, 100:112] = 0
    original = pixels.copy()
    result, matrix = degrade_pixels(pixels, 1, 1, [effect])
    x, y, w = matrix @ (106, 36, 1)
    assert result[round(y / w), round(x / w)].max() < 80
    assert result.ndim == pixels.ndim and not np.array_equal(result, pixels)
    assert np.array_equal(pixels, original)
    assert np.array_equal(result, degrade_pixels(pixels, 1, 1, [effect])[0])


def test_an_unknown_effect_is_refused():
    with pytest.raises(ValueError, match="choose from watermark"):
        degrade_pixels(np.zeros((9, 9), np.uint8), effects=["smudge"])


def test_the_command_writes_a_page_and_its_truth(tmp_path):
    command = [sys.executable, "-m", "export.synthetic", tmp_path / "page.png"]
    subprocess.run([*command, "--truth", tmp_path / "truth.json"], check=True)
    truth = json.loads((tmp_path / "truth.json").read_text())
    assert Image.open(tmp_path / "page.png").width == truth["page"]["width"]
    assert "total" in truth["fields"]
