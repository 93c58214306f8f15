import contextlib
import itertools

import httpx2
import pytest

from tests.support.bridges import BridgeProcess


@pytest.fixture(scope="module")
def start_gateway(tmp_path_factory):
    folder, numbers = tmp_path_factory.mktemp("gateways"), itertools.count()
    with contextlib.ExitStack() as stack:

        def start(daemon, *flags, listen="127.0.0.1:0"):
            arguments = ("gateway", "--listen", listen, "--state", daemon.state, *flags)
            return stack.enter_context(
                BridgeProcess(daemon, folder / f"{next(numbers)}", *arguments)
            )

        yield start


@pytest.fixture(scope="module")
def http(daemon, start_gateway):
    """A caller of one gateway with default settings."""
    daemon.wait_until_ready()
    with httpx2.Client(base_url=start_gateway(daemon).url, trust_env=False, timeout=60) as caller:
        yield caller
