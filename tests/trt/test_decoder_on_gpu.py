"""The contract of every decoder, with the cache in a real GPU's memory."""

from contextlib import closing

import numpy as np
import pytest

from backends.rows import Rows
from backends.selection import open_backend
from tests.backends.test_decoder_contract import *  # noqa: F403  (its tests run here again)
from tests.backends.test_decoder_contract import Checked, constants
from tests.support.models import tensorrt_double as double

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
