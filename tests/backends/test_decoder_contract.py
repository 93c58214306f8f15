"""Every runtime's decoder against PyTorch with no cache, on a toy with cross-attention."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from appliance.models.generation.loop import GenerationJob, Generator
from backends.rows import HIDDEN, Rows
from export.models.family import ModelSource
from tests.support.models import toy_decoder
from tests.support.models.float_bundles import RUNTIMES, float_bundle, running

TOLERANCE = 0.01  # OpenVINO stores weights and cache in 16 bits; logits are about 1
LONGEST_MEMORY = 6


@pytest.fixture(scope="module")
def toy():
    torch.manual_seed(0)
    return toy_decoder.ToyDecoder().eval()


@pytest.fixture(scope="module")
def bundle(toy, tmp_path_factory):
    source = ModelSource("toy", {"decoder": toy_decoder.graph_source(toy)})
    return float_bundle(source, "formula", tmp_path_factory.mktemp("toy"))


@pytest.fixture(scope="module", params=RUNTIMES)
def decoder(request, bundle):
    with running(bundle, request.param) as backend:
        yield backend.load_decoder("formula", "decoder")


def memory(row):
    """What an encoder made of a crop. Crops differ in size."""
    shape = (toy_decoder.HEADS, 2 + row % (LONGEST_MEMORY - 1), toy_decoder.VALUE_WIDTH)
    return np.random.default_rng(row).normal(size=shape).astype(np.float32)


def constants(row):
    spare = LONGEST_MEMORY - memory(row).shape[1]
    bias = np.float32([0] * (LONGEST_MEMORY - spare) + [HIDDEN] * spare)
    padded = np.pad(memory(row), ((0, 0), (0, spare), (0, 0)), constant_values=9)
    return {"memory": padded, "memory_bias": bias[None, None]}


class Checked:
    """Rows whose every step is compared with the whole sequence run afresh."""

    def __init__(self, decoder, toy, count):
        own = [constants(row) for row in range(count)]
        self.rows = Rows(decoder, count, {n: np.stack([c[n] for c in own]) for n in own[0]})
        self.toy = toy
        self.sequences = [(memory(row), []) for row in range(count)]

    def step(self, *fed, scored=1):
        width = max(map(len, fed))
        tokens = np.array([[0] * (width - len(row)) + row for row in fed])
        valid = np.array([[False] * (width - len(row)) + [True] * len(row) for row in fed])
        step = self.rows.step({"tokens": tokens}, valid, scored)
        for row, (seen, sequence) in enumerate(self.sequences):
            sequence += fed[row]
            if fed[row]:
                expected = self.toy.whole(sequence, seen)[-scored:]
                np.testing.assert_allclose(step.logits[row], expected, atol=TOLERANCE)
        return step

    def keep(self, rows):
        self.rows.keep(rows)
        self.sequences = [(self.sequences[r][0], list(self.sequences[r][1])) for r in rows]

    def rewind(self, counts):
        self.rows.rewind(counts)
        for (_, sequence), count in zip(self.sequences, counts, strict=True):
            del sequence[len(sequence) - count :]

    def close(self):
        self.rows.close()


def test_a_step_gives_the_likeliest_tokens_and_their_probabilities(decoder, toy):
    with closing(Checked(decoder, toy, 1)) as rows:
        rows.step([1, 2, 3])
        step = rows.step([4, 5, 6], scored=3)

        expected = torch.tensor(step.logits).softmax(-1).max(-1)
        assert step.tokens.tolist() == expected.indices.tolist()
        tokens, probabilities = zip(*step.choices(0), strict=True)
        assert list(tokens) == expected.indices[0].tolist()
        np.testing.assert_allclose(probabilities, expected.values[0], rtol=1e-5)


def test_rows_of_a_ragged_batch_do_not_see_padding_or_each_other(decoder, toy):
    with closing(Checked(decoder, toy, 3)) as rows:
        rows.step([1, 2, 3, 4, 5], [6], [7, 8])
        rows.step([9], [10, 11, 12], [])
        rows.step([13], [14], [15])


def test_kept_rows_go_on_with_their_own_cache_and_constants(decoder, toy):
    with closing(Checked(decoder, toy, 4)) as rows:
        rows.step([1, 2], [3], [4, 5, 6], [7])
        rows.keep([3, 0, 2])
        rows.step([8], [9], [10])
        rows.keep([2, 0, 1])
        rows.keep([0, 0])
        rows.step([11], [12])
        rows.step([13], [13])


def test_rewound_tokens_leave_no_trace(decoder, toy):
    with closing(Checked(decoder, toy, 2)) as rows:
        rows.step([1, 2, 3], [4])
        rows.step([5, 6, 7], [8, 9, 10], scored=3)
        rows.rewind([2, 0])
        rows.step([11], [12])
        rows.rewind([3, 1])
        rows.step([13], [14])


@settings(max_examples=10)
@given(data=st.data())
def test_any_order_of_steps_keeps_and_rewinds(decoder, toy, data):
    tokens = st.lists(st.integers(0, toy_decoder.VOCABULARY - 1), min_size=1, max_size=4)
    with closing(Checked(decoder, toy, 3)) as rows:
        for _ in range(5):
            rows.step(*(data.draw(tokens) for _ in rows.sequences))
            rows.rewind([data.draw(st.integers(0, len(fed))) for _, fed in rows.sequences])
            places = st.integers(0, len(rows.sequences) - 1)
            rows.keep(data.draw(st.lists(places, min_size=1, max_size=3)))


def test_threads_hold_caches_of_their_own(decoder, toy):
    def decode(first):
        with closing(Checked(decoder, toy, 1)) as rows:
            for token in range(first, first + 12):
                rows.step([token])

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(decode, [0, 5, 10]))


def test_the_generation_loop_serves_cross_attention(decoder, toy):
    jobs = [
        GenerationJob(np.array([row]), 3 + 4 * row, constants=constants(row)) for row in range(3)
    ]

    answers = Generator(decoder, "tokens", lambda tokens: tokens, end_token=-1).generate(jobs)

    for row, answer in enumerate(answers):
        logits = toy.whole([row, *answer.tokens[:-1]], memory(row))
        assert answer.tokens == logits.argmax(-1).tolist()
        assert (len(answer.tokens), answer.stop) == (jobs[row].budget, "budget")


def test_a_long_prompt_and_the_steps_after_it_outgrow_any_first_buffer(decoder, toy):
    with closing(Checked(decoder, toy, 3)) as rows:
        rows.step(*([1 + place % 20 for place in range(n)] for n in (126, 5, 100)), scored=2)
        for token in range(4):
            rows.step([token], [token], [token])


def test_branches_see_their_root_and_themselves_and_leave_no_trace(decoder, toy, monkeypatch):
    monkeypatch.setattr("backends.ov.decoder.GROWTH", 32)  # so that its buffers shrink again

    def expect(logits, *sequences):
        expected = [toy.whole(sequence, memory(0))[-1] for sequence in sequences]
        np.testing.assert_allclose(logits[0], expected, atol=TOLERANCE)

    def branch(tokens, branches, scored):
        inputs = {"tokens": np.array([tokens])}
        return rows.rows.step(inputs, np.ones((1, len(tokens)), bool), scored, branches).logits

    with closing(Checked(decoder, toy, 1)) as rows:
        rows.step([1, 2])
        expect(branch([3, 4, 5, 6], [1, 2, 1, 3], 3), [1, 2, 4], [1, 2, 3, 5], [1, 2, 6])
        expect(branch([7, 8], [1, 3], 2), [1, 2, 3, 5, 7], [1, 2, 6, 8])
        branch([20, 21, 4, 5], [0, 0, 1, 3], 1)
        rows.rows.rewind([1])
        beside = branch([19, 6, 7], [0, 1, 3], 3)
        expect(beside, [1, 2, 20, 19], [1, 2, 3, 5, 7, 4, 6], [1, 2, 6, 8, 5, 7])
        rows.rows.rewind([2])
        branch([9] * 200, [1, 3] * 100, 1)
        rows.step([10, 11], scored=2)
        rows.step([12])
