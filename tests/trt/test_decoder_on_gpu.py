"""The contract of every decoder, with the cache in a real GPU's memory."""

from contextlib import closing

import numpy as np
import pytest

from backends.rows import Rows
from backends.selection import open_backend
from tests.backends.test_decoder_contract import (  # noqa: F401  (they run here again)
    Checked,
    bundle,
    constants,
    test_a_step_gives_the_likeliest_tokens_and_their_probabilities,
    test_any_order_of_steps_keeps_and_rewinds,
    test_kept_rows_go_on_with_their_own_cache_and_constants,
    test_rewound_tokens_leave_no_trace,
    test_rows_of_a_ragged_batch_do_not_see_padding_or_each_other,
    test_the_generation_loop_serves_cross_attention,
    test_threads_hold_caches_of_their_own,
    toy,
)
from tests.support import tensorrt_double as double

# ruff: noqa: F811  (fixtures)

pytestmark = pytest.mark.gpu


@pytest.fixture(scope="module")
def decoder(bundle):
    with double.doubled(on_gpu=True) as (builder, _):
        builder.build_engines(bundle, bundle.folder, print)
        yield open_backend(bundle, "trt", cache=bundle.folder).load_decoder("formula", "decoder")


def test_a_full_batch_takes_its_prompts_in_parts_and_grows_step_by_step(decoder, toy):
    prompts = [[(row * place) % 24 for place in range(130 + 4 * row)] for row in range(16)]
    with closing(Checked(decoder, toy, 16)) as rows:
        rows.step(*prompts, scored=100)
        rows.keep([15, 2, 9])
        for token in range(60):
            rows.step(*[[token % 24]] * 3)


def test_closed_caches_leave_no_memory_behind(decoder):
    before = double.bytes_in_use(double.real_cuda)
    for _ in range(20):
        with closing(
            Rows(decoder, 2, {n: np.stack([c, c]) for n, c in constants(0).items()})
        ) as rows:
            rows.step({"tokens": np.ones((2, 200), np.int64)}, np.ones((2, 200), bool))
            assert double.bytes_in_use(double.real_cuda) > before
            rows.keep([1])

    assert double.bytes_in_use(double.real_cuda) == before
