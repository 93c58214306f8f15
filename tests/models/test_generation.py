"""The generation loop, on a decoder that recites scripts."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from appliance.models.generation.loop import GenerationJob, Generator, Syntax
from appliance.models.unified.syntax import DocTagSyntax
from backends.rows import MAX_ROWS, MAX_SLOTS

END, LOST = 0, 1


class Reciter:
    """Goes on with the script that the prompt names, if it has seen just that script so far."""

    def __init__(self, scripts):
        self.scripts = scripts
        self.vocabulary = 1 + max([LOST, *(token for script in scripts for token in script)])
        self.steps = self.open_caches = 0

    def open(self, rows, constants):
        self.fed = np.zeros((rows, 0), int)
        self.open_caches += 1
        return self

    def run(self, inputs):
        self.steps += 1
        self.fed = np.hstack([self.fed, inputs["tokens"]])
        logits = np.zeros((len(self.fed), len(inputs["scored"]), self.vocabulary), np.float32)
        for row, place in np.ndindex(logits.shape[:2]):
            visible = inputs["bias"][row, 0, inputs["scored"][place]] == 0
            name, *said = self.fed[row][visible].tolist()
            script = [*self.scripts[name], END, END]
            logits[row, place, script[len(said)] if said == script[: len(said)] else LOST] = 20
        return logits

    def keep(self, rows):
        self.fed = self.fed[rows]

    def close(self):
        self.open_caches -= 1


def generate(*scripts, budget=5000, **job):
    reciter = Reciter(scripts)
    jobs = [GenerationJob(np.array([name]), budget, **job) for name in range(len(scripts))]
    answers = Generator(reciter, "tokens", lambda tokens: tokens, END).generate(jobs)
    assert reciter.open_caches == 0
    return answers, reciter.steps


class Patient(Syntax):
    def most_repeats(self, cycle):
        return 10**6


class FiveSixSeven(Patient):
    def forced(self, tokens):
        return [6, 7] if tokens[-1:] == [5] else []


TOKENS = st.lists(st.integers(2, 5), max_size=40)


@given(scripts=st.lists(TOKENS, min_size=1, max_size=4), draft=TOKENS, budget=st.integers(1, 99))
def test_batches_drafts_and_forced_tokens_never_change_an_answer(scripts, draft, budget):
    scripts = [[t for token in s for t in ([5, 6, 7] if token == 5 else [token])] for s in scripts]

    answers, _ = generate(*scripts, budget=budget, draft=draft, syntax=FiveSixSeven())

    for script, answer in zip(scripts, answers, strict=True):
        assert answer.tokens == script[:budget]
        assert answer.stop == ("end" if len(script) < budget else "budget")
        assert len(answer.probabilities) == len(answer.tokens)


def test_a_batch_takes_the_steps_of_its_longest_answer():
    assert generate([2, 3], list(range(2, 30)), [4])[1] == 29


def test_more_jobs_than_a_batch_holds_are_all_answered():
    scripts = [[2 + name] for name in range(MAX_ROWS + 3)]

    assert [answer.tokens for answer in generate(*scripts)[0]] == scripts


def test_forced_tokens_take_no_steps():
    assert generate([2, 5, 6, 7, 3], syntax=FiveSixSeven())[1] == generate([2, 5, 3])[1]


def test_a_draft_with_mistakes_saves_most_steps():
    script = list(range(2, 202))
    draft = [token if token % 50 else 999 for token in script]
    reciter_knows = [*script, 999]

    (answer,), steps = generate(reciter_knows, draft=draft)

    assert answer.tokens == reciter_knows
    assert steps < len(script) / 3


@pytest.mark.parametrize("cycle", [[7], [7, 8, 9], list(range(10, 110))])
def test_a_loop_is_stopped_and_cut_back_to_one_round(cycle):
    (answer,), _ = generate([2, 3, *cycle * 1000])

    assert (answer.tokens, answer.stop) == ([2, 3, *cycle], "loop")


def test_an_answer_that_never_ends_stops_when_the_cache_is_full():
    (answer,), _ = generate([2] * (MAX_SLOTS + 99), budget=10**6, syntax=Patient())

    assert answer.stop == "budget"
    assert MAX_SLOTS - 20 < len(answer.tokens) <= MAX_SLOTS


@pytest.fixture(scope="module")
def tokenizer(models):
    return Tokenizer.from_file(str(models.backend.bundle.asset("unified", "tokenizer.json")))


def read_doctags(tokenizer, text):
    script = tokenizer.encode(text).ids
    (answer,), steps = generate(script, syntax=DocTagSyntax(tokenizer, "page"))
    return tokenizer.decode(answer.tokens, skip_special_tokens=False), answer.stop, steps


BOX = "<loc_1><loc_22><loc_333><loc_500>"


@pytest.mark.parametrize(
    "body",
    [
        f"<otsl>{BOX}" + ("<ecel>" * 6 + "<nl>") * 30 + "</otsl>",
        f"<otsl>{BOX}" + "<fcel>Bolt M6<fcel>1<fcel>0.40<nl>" * 45 + "</otsl>",
        f"<text>{BOX}Chapter 1" + " ." * 90 + " 7</text>",
    ],
    ids=["empty grid", "equal rows", "dot leaders"],
)
def test_what_really_repeats_is_no_loop(tokenizer, body):
    assert read_doctags(tokenizer, f"<doctag>{body}")[:2] == (f"<doctag>{body}", "end")


def test_the_same_block_in_the_same_place_is_a_loop_at_once(tokenizer):
    block = f"<text>{BOX}Total</text>\n"

    text, stop, steps = read_doctags(tokenizer, "<doctag>" + block * 50)

    assert (text, stop) == ("<doctag>" + block, "loop")
    assert steps < 20


def test_only_the_numbers_of_a_box_are_predicted(tokenizer):
    text = f"<doctag><formula>{BOX}\\mu 12</formula>"
    free = 1 + 4 + len(tokenizer.encode(">\\mu 12</formula>").ids) + 1

    assert read_doctags(tokenizer, text) == (text, "end", free)
