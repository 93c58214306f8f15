"""Pictures are decoded in the caller's process, where nothing survives a crash or ends a hang."""

import pytest

from appliance.document import Failure, Page
from appliance.render.pictures import picture_of


@pytest.mark.parametrize(
    ("code", "decoded"), [("worker_crashed", False), ("timed_out", False), ("internal", True)]
)
def test_a_page_that_defeated_the_worker_is_not_decoded_again(source, code, decoded):
    page = Page(0, "error", error=Failure(code, "why"))
    assert (picture_of(page, source, None) is not None) == decoded
