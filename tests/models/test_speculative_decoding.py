"""Passages found in the ink, and read side by side for a draft."""

from dataclasses import replace

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from appliance.engines.unified.passages import MOST_PASSAGES, find_passages
from appliance.geometry.boxes import share_inside
from appliance.imaging.ink import Ink
from appliance.models.unified.model import UnifiedRequest
from appliance.models.unified.speculative_decoding import DraftPassage, PassageSpeculation
from backends.rows import Rows
from export.synthetic import generate
from export.synthetic.pages.paper import paper


def passages_of(pixels):
    return find_passages(Ink(pixels), (0, 0, *pixels.shape[1::-1]))


def test_passages_keep_to_their_column_and_hold_most_of_the_prose():
    page = paper(1, "en", columns=2)
    middle = page.pixels.shape[1] / 2
    prose = [block for block in page.blocks if block.type == "text"]
    top = min(block.bbox[1] for block in prose if block.bbox[0] > middle)

    passages = passages_of(page.pixels)

    assert 8 <= len(passages) <= MOST_PASSAGES
    assert not any(p.bbox[0] < middle < p.bbox[2] for p in passages if p.bbox[1] > top)
    assert not any(share_inside(a.bbox, b.bbox) > 0.5 for a in passages for b in passages if a != b)
    written = sum(len(block.text) for block in prose)
    assert sum(passage.characters for passage in passages) == pytest.approx(written, rel=0.4)


@pytest.mark.parametrize("speck", [0, 3])
def test_paper_without_writing_has_no_passages(speck):
    pixels = np.full((300, 300), 255, np.uint8)
    pixels[99 : 99 + speck, 99 : 99 + speck] = 0

    assert passages_of(pixels) == []


def draft_from(vocabulary, *passages):
    """Each passage is its length, and what its branch would like to write."""
    speculation = PassageSpeculation(
        vocabulary, [DraftPassage((0, 0, 9, 9), n) for n, _ in passages], (9, 9)
    )
    scripts = [iter(vocabulary.tokenize(text)) for _, text in passages]
    going = range(len(passages))
    while going:
        logits = {s: np.zeros(vocabulary.tokenizer.get_vocab_size(), np.float32) for s in going}
        for branch, own in logits.items():
            own[vocabulary.tokenize(" on")], own[next(scripts[branch])] = 1, 2
        going = speculation.extend(logits)
    return vocabulary.detokenize(speculation.draft())


def test_branches_are_joined_where_one_runs_into_the_next(models):
    first = ">One two three four five six seven eight nine ten"
    second = ">four five six seven eight nine ten</text>"

    draft = draft_from(models.unified.vocabulary, (25, first), (30, second), (4, ">end</text>"))

    assert draft.split() == f"{first[1:]} end</text>".split()


def test_a_branch_neither_closes_early_nor_goes_on_for_ever(models):
    draft = draft_from(models.unified.vocabulary, (12, ">Read" + "</text>" * 9), (9, " again" * 99))

    assert draft.split() == ["Read", *["on"] * 2, *["again"] * 4]


def test_speculation_saves_steps_and_leaves_the_real_answer_alone(models, monkeypatch):
    pixels = generate("contract", 0, "en").pixels
    pixels = np.ascontiguousarray(pixels[len(pixels) // 4 : len(pixels) // 2])
    request = UnifiedRequest(pixels, "page", (1, 3), budget=250)
    steps, step = [], Rows.step
    monkeypatch.setattr(Rows, "step", lambda *given: steps.append(1) or step(*given))

    (plain,) = models.unified.read([request])
    plain_steps = len(steps)
    (speculated,) = models.unified.read([replace(request, passages=passages_of(pixels))])

    assert Levenshtein.normalized_similarity(speculated.text, plain.text) > 0.98
    assert len(steps) - plain_steps < 0.85 * plain_steps
